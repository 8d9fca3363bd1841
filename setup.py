"""Builds the C++ extensions. Everything else is declared in pyproject.toml."""

from glob import glob

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import setup


def extension(module: str, folder: str) -> Pybind11Extension:
    return Pybind11Extension(
        module,
        sources=sorted(glob(f"cpp/{folder}/*.cpp") + glob(f"cpp/bindings/{folder}*.cpp")),
        depends=sorted(glob(f"cpp/{folder}/*.hpp") + glob("cpp/bindings/*.hpp")),
        include_dirs=["cpp"],
        cxx_std=17,
        extra_compile_args=["-O3", "-Wall", "-Wextra", "-Wconversion", "-pthread"],
        extra_link_args=["-pthread"],
    )


ParallelCompile().install()
setup(ext_modules=[extension("spamsvm.svm._native", "svm")])
