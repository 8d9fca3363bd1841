# Everything goes into .venv and build/, so none of it touches your own model.
PYTHON ?= python3
VENV ?= .venv
FUZZ_ROUNDS ?= 20000

BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
SANITIZE := -std=c++17 -O1 -g -pthread -Icpp -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -Wall -Wextra -Wconversion -Werror

.PHONY: demo demo-web test lint sanitize clean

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

clean:
	rm -rf $(VENV) build dist *.egg-info spamsvm/*/*.so

$(INSTALLED): pyproject.toml setup.py $(wildcard cpp/*.hpp cpp/*/* cpp/*/*/*)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[test,browser]'
	touch $@

build/svm_check: tests/native/svm_check.cpp $(wildcard cpp/svm/*/*)
build/text_fuzz: tests/native/text_fuzz.cpp $(wildcard cpp/text/* cpp/html/* cpp/features/* cpp/mail/*)
build/svm_check build/text_fuzz:
	mkdir -p build
	$(CXX) $(SANITIZE) $(filter %.cpp,$^) -o $@
