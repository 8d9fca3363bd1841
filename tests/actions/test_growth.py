"""What changes when the samples are many. The bounds are lowered, so that a few are many."""

import pytest
from support import message, prose, sample, write_mail

from spamsvm import SpamFilter
from spamsvm.actions.train import train
from spamsvm.learning import update_models
from spamsvm.learning.evidence.labelled_mail import Places, batches_from
from spamsvm.mail.mailboxes.found import Tally
from spamsvm.model.model import Model
from spamsvm.progress import Progress
from spamsvm.store import cache

HAM, SPAM = ([sample(label, n) for n in range(400)] for label in ("ham", "spam"))


@pytest.fixture
def large(tmp_path, monkeypatch):
    monkeypatch.setattr(update_models, "_MANY_SAMPLES", 500)
    spam_filter = SpamFilter(tmp_path / "model")
    spam_filter.train(HAM, SPAM)
    return spam_filter, lambda: Model(str(tmp_path / "model")).summary


def test_a_little_new_mail_is_learned_without_a_full_fit(large):
    spam_filter, summary = large
    novel = [message(prose("any", n) + "gleep florn " * 5, seed=f"n{n}") for n in range(6)]
    before = spam_filter.classify(novel[0])[0].score
    spam_filter.train(HAM, SPAM + novel[1:])
    assert (summary().fitted, summary().quick_updates, summary().spam) == (800, 5, 405)
    assert spam_filter.classify(novel[0])[0].score > before + 0.3
    spam_filter.train(HAM, SPAM + novel[1:])
    assert summary().quick_updates == 5
    spam_filter.train(HAM + [sample("ham", 1000 + n) for n in range(20)], SPAM)
    assert (summary().fitted, summary().quick_updates) == (825, 0)


def test_train_with_no_mail_is_always_a_full_fit(large):
    spam_filter, summary = large
    spam_filter.train([sample("ham", 1000)])
    assert summary().quick_updates == 1
    spam_filter.train()
    assert (summary().fitted, summary().quick_updates) == (801, 0)


def test_new_mail_that_looks_mislabelled_waits(large):
    spam_filter, summary = large
    missed = sample("spam", 1000)
    spam_filter.train([missed, sample("ham", 1000)])
    assert summary().quick_updates == 1 and spam_filter.classify(missed)[0].verdict == "spam"


def test_a_full_cache_stops_growing_and_changes_no_score(tmp_path, monkeypatch):
    SpamFilter(tmp_path / "roomy").train(HAM, SPAM)
    monkeypatch.setattr(cache, "_MOST_BYTES", 0)
    tight = SpamFilter(tmp_path / "tight")
    expected = SpamFilter(tmp_path / "roomy").classify(sample("spam", 999))[0].score
    for mail in ((HAM, SPAM), ()):
        tight.train(*mail)
        assert tight.classify(sample("spam", 999))[0].score == expected
    sizes = [(tmp_path / name / "cache.sqlite").stat().st_size for name in ("tight", "roomy")]
    assert sizes[0] < sizes[1] / 3


def test_a_first_training_reads_mail_once_though_its_oldest_has_no_footer(tmp_path):
    footer = "\nTo leave this list, write to the address in the header of any of its posts.\n"

    def post(label, number):
        return message(prose(label, number) + footer * (number >= 160), seed=number)

    _, ham, _, spam = write_mail(tmp_path, 1000, post)
    stages, progress = [], Progress()
    progress.start = lambda stage, total=None: stages.append(stage)
    model = str(tmp_path / "model")
    train(
        model,
        batches_from(model, Places([str(ham)], [str(spam)]), Tally(), progress),
        {},
        progress=progress,
    )
    assert Model(model).settings.profile.boilerplate
    assert stages[:2] == ["reading", "fitting"]
