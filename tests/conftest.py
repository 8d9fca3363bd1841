import shutil

import pytest
from support import run, write_mail


@pytest.fixture(autouse=True)
def _keep_away_from_the_users_model(monkeypatch, tmp_path):
    monkeypatch.setenv("SPAMSVM_MODEL", str(tmp_path / "default-model"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "configuration"))


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """Trained on sample(label, 0) to sample(label, 119) of each class. Not to be changed."""
    folder = tmp_path_factory.mktemp("trained")
    run("train", folder / "model", *write_mail(folder, 120))
    return folder / "model"


@pytest.fixture
def own_model(model, tmp_path):
    return shutil.copytree(model, tmp_path / "own-model")
