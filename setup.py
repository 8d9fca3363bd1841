"""Builds the C++ extensions. Everything else is declared in pyproject.toml."""

from glob import glob
from importlib.resources import files
from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import setup
from setuptools.command.build_ext import build_ext


def public_suffix_rules() -> list[bytes]:
    """Returns the rules of the public suffix list, sorted, both in UTF-8 and in Punycode."""
    text = (files("publicsuffixlist") / "public_suffix_list.dat").read_text(encoding="utf-8")
    rules = {line.split()[0] for line in text.splitlines() if line.strip() and line[:2] != "//"}
    rules |= {".".join(map(ascii_label, rule.split("."))) for rule in rules}
    return sorted(rule.encode() for rule in rules)


def ascii_label(label: str) -> str:
    return label if label.isascii() else "xn--" + label.encode("punycode").decode()


class BuildWithPublicSuffixes(build_ext):
    """Compiles the list in, since reading it would take longer than judging a message."""

    def build_extensions(self) -> None:
        escaped = (
            "".join(chr(byte) if byte < 0x80 else f"\\{byte:o}" for byte in rule)
            for rule in public_suffix_rules()
        )
        folder = Path(self.build_temp, "generated")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "public_suffixes.inc").write_text("".join(f'"{rule}\\n"\n' for rule in escaped))
        self.compiler.add_include_dir(str(folder))
        super().build_extensions()


def extension(name: str, *other_folders: str) -> Pybind11Extension:
    patterns = [f"cpp/{folder}/**/*.cpp" for folder in (name, *other_folders)]
    patterns.append(f"cpp/bindings/{name}*.cpp")
    return Pybind11Extension(
        f"spamsvm.{name}._native",
        sources=sorted(path for pattern in patterns for path in glob(pattern, recursive=True)),
        depends=sorted(glob("cpp/**/*.hpp", recursive=True) + glob("cpp/*/*.inc")),
        include_dirs=["cpp"],
        cxx_std=17,
        extra_compile_args=["-O3", "-Wall", "-Wextra", "-Wconversion", "-pthread"],
        extra_link_args=["-pthread"],
    )


ParallelCompile().install()
setup(
    ext_modules=[extension("mail"), extension("features", "text", "html"), extension("svm")],
    cmdclass={"build_ext": BuildWithPublicSuffixes},
)
