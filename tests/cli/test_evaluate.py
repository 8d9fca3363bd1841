import json
import random
from html.parser import HTMLParser

import pytest
from sklearn.metrics import roc_auc_score
from support import message, prose, run, sample, write_mail

from spamsvm.evaluation.metrics import proportion, ranking_error
from spamsvm.evaluation.trials import Outcome


def evaluated(model, *arguments):
    return json.loads(run("evaluate", model, "--format", "json", *arguments).stdout)


def test_stored_samples_are_measured_and_left_alone(own_model):
    before = {path: path.read_bytes() for path in own_model.iterdir()}
    figures = evaluated(own_model)
    assert (figures["ham"], figures["spam"], figures["ham_lost"]["count"]) == (120, 120, 0)
    assert figures["ranking_error"]["rate"] == 0 < figures["ranking_error"]["high"]
    assert {path: path.read_bytes() for path in own_model.iterdir()} == before


def test_near_duplicates_with_meaningless_labels_score_no_better_than_chance(tmp_path):
    def copies(label, n):
        return message(prose("ham", f"{label} {n // 5}") + f"copy{n}", seed=f"{label}{n}"[-2:])

    figures = evaluated(tmp_path / "none", *write_mail(tmp_path, 300, copies))
    assert figures["ranking_error"]["rate"] > 0.3
    assert not (tmp_path / "none").exists()


def test_a_replay_knows_only_earlier_mail(tmp_path):
    def turning(label, n):
        """In the last year, the two classes swap their words."""
        words = label if n < 95 else {"ham": "spam", "spam": "ham"}[label]
        return b"Received: by a.example; 1 May %d 10:00 +0000\n" % (2000 + n // 5) + sample(
            words, n
        )

    figures = evaluated(tmp_path / "none", "--replay", *write_mail(tmp_path, 100, turning))
    assert figures["ham"] == figures["spam"] == 90
    assert figures["ham_lost"]["count"] == figures["spam_missed"]["count"] == 5


def test_too_little_mail_is_refused_by_name(tmp_path):
    mail = write_mail(tmp_path, 3)
    assert b"5 folds need" in run("evaluate", tmp_path / "none", *mail, status=1).stderr
    assert b"both ham and spam" in run("evaluate", tmp_path / "none", *mail[:2], status=1).stderr


def test_the_report_escapes_mail_and_loads_nothing(tmp_path):
    mail = write_mail(tmp_path, 60)
    subject = "<script src=//example.org/x></script>"
    (tmp_path / "ham/<b>.eml").write_bytes(message(prose("spam", 900), subject=subject))
    table = run("evaluate", tmp_path / "none", *mail, "--report", tmp_path / "r.html").stdout
    assert b"<b>.eml" in table and table.startswith(b"The filter would catch 100% of the 60 spam")
    assert all(len(line) <= 80 for line in table.splitlines() if b".eml" not in line)
    tags, text = [], []
    page = HTMLParser()
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.handle_data = text.append
    page.feed((tmp_path / "r.html").read_text())
    assert subject in text and not {"script", "b", "link", "a"} & {tag for tag, _ in tags}
    assert [attributes["src"][:5] for _, attributes in tags if "src" in attributes] == ["data:"] * 4


def test_the_metrics_agree_with_known_values():
    assert proportion(0, 100)["high"] == pytest.approx(1 - 0.025 ** (1 / 100))
    rng = random.Random(0)
    truth = [n % 3 == 0 for n in range(600)]
    scores = [round(rng.gauss(2 * is_spam, 1), 1) for is_spam in truth]
    error = ranking_error([Outcome(0, *pair, None) for pair in zip(truth, scores, strict=True)])
    assert error["rate"] == pytest.approx(1 - roc_auc_score(truth, scores))
    assert error["low"] < 0.0786 < error["high"] < 0.13  # the true value is Phi(-sqrt(2))
