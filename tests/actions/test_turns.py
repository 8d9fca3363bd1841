"""Users' filters are refitted in turns, between which the lock is free."""

import pytest
from server.harness import Server, request, wait_until
from support import sample

from spamsvm.actions.learn import learn
from spamsvm.actions.train import train
from spamsvm.learning import user_refit_queue
from spamsvm.learning.evidence.batch import Batch
from spamsvm.mail.mailboxes.found import Found
from spamsvm.model.personal import file_of

USERS = ["ada", "bo", "cy"]


def files_of(model):
    return [(model / file_of(user)).read_bytes() for user in USERS]


@pytest.fixture
def site(own_model, monkeypatch):
    """Has three users, and turns of one user each."""
    for number, user in enumerate(USERS):
        learn(str(own_model), "spam", [Found(sample("ham", 500 + number), "test")], user=user)
    for name in ("_FIRST_TURN_SECONDS", "_TURN_SECONDS"):
        monkeypatch.setattr(user_refit_queue, name, -1)
    return own_model


def test_a_lesson_comes_between_the_turns_and_all_are_refitted(site, monkeypatch):
    def teach_meanwhile(directory):
        outcomes.extend(learn(directory, "ham", [Found(sample("spam", 9), "test")], user="di")[0])

    before, outcomes = files_of(site), []
    (site / "users/notes.txt").touch()
    monkeypatch.setattr(user_refit_queue, "_give_way", teach_meanwhile)
    train(str(site), [], {"C": 1})
    assert outcomes == ["added", "unchanged"] and not user_refit_queue.are_due(str(site))
    assert not set(before) & set(files_of(site)) and (site / "users/notes.txt").exists()


@pytest.mark.parametrize("finisher", ["train", "server"])
def test_a_refit_that_was_stopped_is_finished(site, monkeypatch, tmp_path, finisher):
    def stop(_directory):
        raise KeyboardInterrupt

    before = files_of(site)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(user_refit_queue, "_give_way", stop)
        train(str(site), [], {"C": 1})
    assert files_of(site)[1:] == before[1:]
    if finisher == "train":
        train(str(site), [Batch("ham", [])], {})
    else:
        server = Server(
            tmp_path / "log", ["serve", "--model", site, "--port", 0, "--per-user", "--allow-tell"]
        )
        try:
            lesson = ["User: di", "Message-class: ham", "Set: local"]
            server.ask(request("TELL", sample("spam", 9), *lesson))
            wait_until(lambda: not user_refit_queue.are_due(str(site)))
        finally:
            server.stop()
    assert not set(before) & set(files_of(site))
