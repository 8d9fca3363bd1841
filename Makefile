# Everything goes into .venv and build/, so none of it touches your own model.
PYTHON ?= python3
VENV ?= .venv
FUZZ_ROUNDS ?= 20000

# Without cached bytecode, each of the tests' many commands would compile all its source.
unexport PYTHONDONTWRITEBYTECODE

BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
SANITIZE := -std=c++17 -O1 -g1 -pthread -Icpp -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -Wall -Wextra -Wconversion -Werror

BUILD_TOOLS := $(shell $(PYTHON) -c 'import shlex, tomllib; \
	print(shlex.join(tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"]))')

.PHONY: demo demo-web test lint sanitize dist clean

demo: $(INSTALLED)
	PATH=$(abspath $(BIN)):$$PATH sh scripts/demo.sh build/demo

demo-web: $(INSTALLED)
	rm -rf build/demo-web
	$(BIN)/python scripts/demo_history.py build/demo-web
	$(BIN)/spamsvm web --model build/demo-web --port 0

test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

lint: $(INSTALLED)
	$(BIN)/python -m pip install --quiet ruff mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

sanitize: build/svm_check build/text_fuzz
	build/svm_check
	build/text_fuzz $(FUZZ_ROUNDS)

# The wheel is built from the source package, and tagged for the oldest C library that it runs on.
dist: $(INSTALLED)
	$(BIN)/python -m pip install --quiet auditwheel build patchelf
	rm -rf dist build/dist
	$(BIN)/python -m build --quiet --no-isolation --outdir build/dist
	PATH=$(abspath $(BIN)):$$PATH auditwheel repair --strip --wheel-dir dist build/dist/*.whl
	mv build/dist/*.tar.gz dist

clean:
	rm -rf $(VENV) build dist *.egg-info spamsvm/*/*.so

# An isolated build has new paths each time, so ccache could reuse nothing of it.
$(INSTALLED): pyproject.toml setup.py $(wildcard cpp/*.hpp cpp/*/* cpp/*/*/*)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade $(BUILD_TOOLS)
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable '.[test,browser]'
	touch $@

sanitized = $(patsubst %.cpp,build/sanitized/%.o,$(wildcard $(1)))
build/svm_check: $(call sanitized,tests/native/svm_check.cpp cpp/svm/*/*.cpp)
build/text_fuzz: $(call sanitized,tests/native/text_fuzz.cpp $(patsubst %,cpp/%/*.cpp,text html features mail))
build/svm_check build/text_fuzz:
	$(CXX) $(SANITIZE) $^ -o $@

build/sanitized/%.o: %.cpp $(wildcard cpp/*.hpp cpp/*/*.hpp cpp/*/*/*.hpp cpp/*/*.inc)
	@mkdir -p $(@D)
	$(CXX) $(SANITIZE) -c $< -o $@
