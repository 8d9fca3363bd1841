import math
import random
import statistics

import pytest
from scipy.stats import t as student

from spamsvm.learning.cutoffs import HIGHEST_USUAL_CUTOFF, calibrate
from spamsvm.model.calibration import Calibration


def scores(mean, spread, count, seed=0):
    rng = random.Random(f"{mean} {seed}")
    return [rng.gauss(mean, spread) for _ in range(count)]


def share_from(cutoff, values):
    return sum(value >= cutoff for value in values) / len(values)


@pytest.mark.parametrize("rate", [0.001, 0.005])
def test_the_cutoff_loses_about_the_stated_share_of_new_ham(rate):
    cutoff = calibrate(scores(-1, 0.45, 20_000), scores(1, 0.45, 8000), rate).spam_cutoff
    assert rate / 2 < share_from(cutoff, scores(-1, 0.45, 200_000, seed=1)) < rate * 1.5


@pytest.mark.parametrize("seed", range(5))
def test_wrong_labels_do_not_drag_the_cutoff_out(seed):
    ham = scores(-0.9, 0.3, 3880, seed) + scores(0.9, 0.3, 60, seed + 10)
    spam = scores(0.9, 0.3, 1940, seed) + scores(-0.9, 0.3, 120, seed + 10)
    assert share_from(calibrate(ham, spam, 0.001).spam_cutoff, scores(0.9, 0.3, 5000)) > 0.85


def test_scarce_ham_leans_on_the_default():
    cutoff = calibrate(scores(-1, 0.1, 30), scores(1, 0.1, 30), 0.001).spam_cutoff
    assert cutoff == pytest.approx(Calibration().spam_cutoff, abs=0.03)


def test_one_odd_ham_does_not_set_the_cutoff():
    ham, spam = scores(-1, 0.3, 500), scores(1, 0.3, 1500)
    assert calibrate([*ham, 0.8], spam, 0.001).spam_cutoff < 0.55


def test_a_long_tail_does_not_take_the_cutoff_past_the_margin():
    ham = scores(-1, 0.3, 5000) + scores(1, 0.3, 20)
    learned = calibrate(ham, scores(3, 0.3, 5000), 0.0001)
    assert Calibration().spam_cutoff < learned.spam_cutoff <= HIGHEST_USUAL_CUTOFF < 1


@pytest.mark.parametrize("count", [10, 20, 30])
def test_with_scarce_ham_the_cutoff_is_students_bound_and_may_pass_the_margin(count):
    ham = scores(0.2, 0.4, count)
    spread = statistics.stdev(ham) * math.sqrt(1 + 1 / count)
    bound = statistics.mean(ham) + student.ppf(0.999, count - 1) * spread
    assert calibrate(ham, scores(1.2, 0.1, 1000), 0.001).spam_cutoff == pytest.approx(bound, 0.1)
    assert bound > 1


def test_the_more_spam_outnumbers_ham_the_higher_the_cutoff():
    ham = scores(-1, 0.4, 1000)
    cutoffs = [calibrate(ham, scores(1, 0.3, n), 0.001).spam_cutoff for n in (300, 1000, 4000)]
    assert cutoffs[0] == pytest.approx(cutoffs[1]) and cutoffs[2] > cutoffs[1] + 0.2


def test_the_probability_is_the_true_one():
    learned = calibrate(scores(-1, 0.6, 30_000), scores(1, 0.6, 10_000), 0.001)
    for score in (-0.5, 0, 0.5):
        odds = math.exp(2 * score / 0.6**2) / 3
        assert learned.probability(score) == pytest.approx(odds / (1 + odds), abs=0.03)


def test_the_probability_rises_even_if_the_scores_are_useless():
    learned = calibrate(scores(0.2, 0.1, 500), scores(-0.2, 0.1, 500), 0.001)
    assert 0 <= learned.probability(-1e9) < learned.probability(0) < learned.probability(1e9) <= 1


def test_with_no_cutoffs_the_sign_decides():
    assert list(map(Calibration(0, 0).verdict, (-1e-9, 0, 1e-9))) == ["ham", "ham", "spam"]
