import math
import random

import pytest
from support import message, prose, sample

from spamsvm import SpamFilter
from spamsvm.learning import update_models
from spamsvm.learning.calibration import calibrate, threshold
from spamsvm.model.calibration import Calibration
from spamsvm.model.model import Model
from spamsvm.model.readiness import forecast
from spamsvm.model.settings import Settings


def scores(mean, spread, count, seed=0):
    rng = random.Random(f"{mean} {seed}")
    return [rng.gauss(mean, spread) for _ in range(count)]


def share_from(cutoff, values):
    return sum(value >= cutoff for value in values) / len(values)


def calibrated(ham, spam):
    return calibrate(ham, spam, threshold(ham, spam, 0.001), Settings())


@pytest.mark.parametrize("loss", [0.001, 0.005])
def test_the_cutoff_loses_about_the_stated_share_of_new_ham(loss):
    cutoff = threshold(scores(-1, 0.45, 20_000), scores(1, 0.45, 8000), loss)
    assert loss / 2 < share_from(cutoff, scores(-1, 0.45, 200_000, seed=1)) < loss * 1.5


@pytest.mark.parametrize("ham", [12, 40, 400, 4000])
@pytest.mark.parametrize("spam", [3, 30, 1000])
def test_more_caution_never_lowers_the_cutoff(ham, spam):
    known = scores(-0.8, 0.4, ham), scores(0.6, 0.5, spam)
    cutoffs = [threshold(*known, 10 ** (-power / 4)) for power in range(2, 24)]
    assert cutoffs == sorted(cutoffs)


@pytest.mark.parametrize("seed", range(5))
def test_wrong_labels_do_not_drag_the_cutoff_out(seed):
    ham = scores(-0.9, 0.3, 3880, seed) + scores(0.9, 0.3, 60, seed + 10)
    spam = scores(0.9, 0.3, 1940, seed) + scores(-0.9, 0.3, 120, seed + 10)
    assert share_from(threshold(ham, spam, 0.001), scores(0.9, 0.3, 5000)) > 0.85


@pytest.mark.parametrize("seed", range(5))
def test_wrong_labels_in_a_mailbox_of_mostly_spam_do_not_stop_the_catch(seed):
    ham = scores(-1.1, 0.3, 1000, seed) + scores(1.2, 0.4, 90, seed + 10)
    spam = scores(1.2, 0.4, 3000, seed) + scores(-1.1, 0.3, 30, seed + 10)
    cutoff = threshold(ham, spam, 0.001)
    assert share_from(cutoff, scores(1.2, 0.4, 5000, seed + 20)) > 0.9
    assert share_from(cutoff, scores(-1.1, 0.3, 5000, seed + 20)) == 0


def test_a_weak_fit_on_little_mail_is_not_taken_for_wrong_labels():
    ham = scores(-0.2, 0.4, 30) + [0.6, 0.7, 0.8, 0.9]
    assert threshold(ham, scores(0.3, 0.4, 30), 0.001) > 0.7


def test_good_mail_that_was_junked_does_not_lower_the_cutoff():
    ham, spam = scores(-1.4, 0.15, 800), scores(1, 0.2, 130)
    junked = scores(-1.4, 0.15, 24, seed=1)
    assert threshold(ham, spam + junked, 0.001) == threshold(ham, spam, 0.001) > 0.35


def test_the_cutoff_goes_no_lower_than_the_spam_needs():
    ham = scores(-1.3, 0.1, 500)
    assert threshold(ham, [0.1, 0.5, 0.6], 0.001) == 0.1


@pytest.mark.parametrize("ham, floor", [(300, 0.5), (700, 0.42), (1000, 0.35), (5000, 0.35)])
def test_the_floor_falls_as_more_ham_is_known(ham, floor):
    cutoff = threshold(scores(-1.3, 0.1, ham), scores(1, 0.1, 500), 0.001)
    assert cutoff == pytest.approx(floor, abs=0.005)


def test_scarce_ham_may_put_the_cutoff_past_the_margin():
    assert threshold(scores(0.2, 0.4, 15), scores(1.2, 0.1, 1000), 0.001) > 1


def test_with_little_spam_the_scores_are_shifted_so_that_their_sign_still_decides():
    ham, spam = scores(-1.2, 0.12, 500), [-0.9, -0.6, -0.5]
    learned = calibrated(ham, spam)
    verdicts = [learned.verdict(score + learned.shift) for score in (-1.2, -0.5)]
    assert verdicts == ["ham", "spam"] and learned.spam_cutoff > 0
    assert learned.known_cutoff > learned.spam_cutoff + 1


def test_the_probability_is_the_true_one():
    learned = calibrated(scores(-1, 0.6, 30_000), scores(1, 0.6, 10_000))
    for score in (-0.5, 0, 0.5):
        odds = math.exp(2 * score / 0.6**2) / 3
        assert learned.probability(score) == pytest.approx(odds / (1 + odds), abs=0.04)


def test_the_probability_rises_even_if_the_scores_are_useless():
    learned = calibrated(scores(0.2, 0.1, 500), scores(-0.2, 0.1, 500))
    assert 0 <= learned.probability(-1e9) < learned.probability(0) < learned.probability(1e9) <= 1


def test_with_no_cutoffs_the_sign_decides():
    assert list(map(Calibration(0, 0).verdict, (-1e-9, 0, 1e-9))) == ["ham", "ham", "spam"]


SPAMMERS = ["desk@one.test", "promo@two.invalid", "win@three.example"]


def mixed(number, sender):
    return message(prose("spam", number, 20) + prose("ham", number, 10), seed=number, sender=sender)


@pytest.fixture
def young(tmp_path):
    spam_filter = SpamFilter(tmp_path / "m")
    spam = [mixed(500 + n, sender) for n, sender in enumerate(SPAMMERS)]
    spam_filter.train([sample("ham", n) for n in range(300)], spam)
    return spam_filter


def test_three_spam_stop_a_stranger_but_not_someone_known(young):
    strangers = young.classify([mixed(600 + n, "new@four.test") for n in range(20)])
    known = young.classify([mixed(600 + n, "ada@example.org") for n in range(20)])
    assert sum(it.verdict == "spam" and it.score > 0 for it in strangers) >= 10
    assert "spam" not in {it.verdict for it in known}
    assert {it.verdict for it in young.classify([sample("ham", 700 + n) for n in range(50)])} == {
        "ham"
    }


def test_the_cutoff_keeps_up_with_the_first_corrections(young, tmp_path):
    before = Model(tmp_path / "m").calibration.shift
    for number in range(9):
        young.learn("spam", mixed(510 + number, f"other{number}@example.net"))
    model = Model(tmp_path / "m")
    assert model.calibration.shift < before and model.summary.quick_spam <= 3


@pytest.mark.parametrize(
    ("others", "junk", "expected"),
    [
        (4, 50, "junks nothing"),
        (500, 0, "warn of impostors"),
        (500, 5, "more spam to Junk"),
        (20, 200, "more good mail"),
        (500, 50, "most spam"),
    ],
)
def test_the_forecast_fits_the_mail_that_was_found(others, junk, expected):
    assert expected in forecast(others, junk)


@pytest.mark.parametrize(("words", "is_full_fit"), [("ham", False), ("spam", True)])
def test_known_senders_whose_scores_jump_bring_a_full_fit(
    tmp_path, monkeypatch, words, is_full_fit
):
    monkeypatch.setattr(update_models, "_MANY_SAMPLES", 200)
    spam_filter = SpamFilter(tmp_path / "m")
    spam = [mixed(1000 + n, f"desk{n}@example.net") for n in range(100)]
    spam_filter.train([sample("ham", n) for n in range(200)], spam)
    spam_filter.train([sample(words, 500 + n) for n in range(4)])
    assert Model(tmp_path / "m").summary.quick_updates == (0 if is_full_fit else 4)
