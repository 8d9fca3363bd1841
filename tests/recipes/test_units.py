import re
import subprocess

import pytest
from recipes.systems import RECIPES
from support import SPAMSVM, require_program


@pytest.mark.parametrize("unit", sorted(RECIPES.glob("*.service")), ids=lambda path: path.name)
def test_systemd_accepts_the_unit(unit, tmp_path):
    text = unit.read_text().replace("/usr/local/bin/spamsvm", SPAMSVM)
    (tmp_path / unit.name).write_text(text)
    line = [require_program("systemd-analyze"), "verify", tmp_path / unit.name]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr
    # It does not check this: a path that is missing keeps the unit from starting.
    paths = " ".join(re.findall(r"(?m)^Read\w+Paths=(.*)", text)).split()
    assert all(path.startswith("-") for path in paths)
