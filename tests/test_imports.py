import ast
import os

import pytest
from support import ROOT, run, sample

# Each part may import itself and the parts on the lines above it.
LAYERS = [
    "__version__ errors",
    "overwriting progress stdin text",
    "svm mail",
    "workers",
    "features",
    "model",
    "decision",
    "store",
    "learning",
    "actions",
    "evaluation pages",
    "server imap",
    "checks",
    "web bogofilter api",
    "cli",
]
LAYER_OF = {part: number for number, line in enumerate(LAYERS) for part in line.split()}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "spamsvm")


def test_imports_point_one_way():
    for path in (ROOT / "spamsvm").rglob("*.py"):
        part = path.relative_to(ROOT / "spamsvm").parts[0].removesuffix(".py")
        if not part.startswith("__"):
            others = set(imported_parts(path)) - {part}
            assert all(LAYER_OF[other] < LAYER_OF[part] for other in others), path


@pytest.mark.parametrize(
    ("command", "also_slow"),
    [("filter", "click sqlite3 email hashlib"), ("classify", "sqlite3"), ("learn spam", "")],
)
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_quick_commands_import_nothing_slow(own_model, kernel, command, also_slow):
    run("train", own_model, "--kernel", kernel)
    name, *arguments = command.split()
    watching = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    log = run(name, own_model, *arguments, stdin=sample("spam", 900), env=watching).stderr.decode()
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "spamsvm.features._native" in imported
    assert ("spamsvm.svm.solvers" in imported) == (kernel == "rbf" or name == "learn")
    assert not imported & {
        "numpy",
        "scipy",
        "sklearn",
        "pandas",
        "tqdm",
        "flask",
        "jinja2",
        *also_slow.split(),
    }
