"""Reasons are worded by the names of features, which the C++ gives."""

import re

from support import ROOT, message, prose

from spamsvm import SpamFilter
from spamsvm.decision.wording import FACTS, TOPIC_BY_FAMILY

SOURCE = "".join(path.read_text() for path in (ROOT / "cpp/features").rglob("*.?pp"))
FAMILIES = set(re.findall(r'Family \w+\(View::\w+, "([^"]+)"\)', SOURCE))


def test_every_family_of_features_has_its_words():
    assert len(FAMILIES) > 10 and TOPIC_BY_FAMILY.keys() >= FAMILIES


def test_every_fact_is_of_a_family_that_exists():
    assert {name.partition(": ")[0] for name in FACTS} <= FAMILIES


def test_reasons_quote_only_telling_words_that_the_class_has(tmp_path):
    pitch = "Your email was sent. Claim your lottery prize! See http://x.example/jackpot now.\n"
    spam = [message(prose("spam", n, 10) + pitch + prose("ham", n, 20), seed=n) for n in range(40)]
    spam_filter = SpamFilter(tmp_path)
    spam_filter.train([message(prose("ham", -n, 40), seed=-n) for n in range(1, 41)], spam)
    reasons = spam_filter.explain(message(pitch.replace("your", "zorblat")))["reasons"]
    (words,) = (reason for reason in reasons if "uses words" in reason)
    assert set(re.findall(r'"(.*?)"', words)) == {"Claim", "lottery", "prize"}
