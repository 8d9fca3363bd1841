"""Builds the C++ extensions. Everything else is declared in pyproject.toml."""

from glob import glob

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import setup


def extension(name: str, *other_folders: str) -> Pybind11Extension:
    patterns = [f"cpp/{folder}/*.cpp" for folder in (name, *other_folders)]
    patterns.append(f"cpp/bindings/{name}*.cpp")
    return Pybind11Extension(
        f"spamsvm.{name}._native",
        sources=sorted(path for pattern in patterns for path in glob(pattern)),
        depends=sorted(glob("cpp/**/*.hpp", recursive=True) + glob("cpp/*/*.inc")),
        include_dirs=["cpp"],
        cxx_std=17,
        extra_compile_args=["-O3", "-Wall", "-Wextra", "-Wconversion", "-pthread"],
        extra_link_args=["-pthread"],
    )


ParallelCompile().install()
setup(ext_modules=[extension("features", "text", "html"), extension("svm")])
