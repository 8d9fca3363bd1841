"""The label that follows from what was seen of a message."""

import sqlite3
from contextlib import closing

import pytest

from spamsvm.store import migrations, sqlite
from spamsvm.store.observations import (
    KEPT_SECONDS,
    Observation,
    Relationship,
    decode,
    extended,
    is_contradictory,
    resolve,
)

STRANGER, KNOWN, CORRESPONDENT = Relationship

WORDS = {
    **{role: {"role": role} for role in ("inbox", "junk", "own", "unsure", "trash", "archive")},
    **{by: {"placed_by": by} for by in ("taught", "report", "named", "user", "filter", "delivery")},
    **{mark: {"mark": mark} for mark in ("answered", "flagged")},
    "read": {"is_read": True},
    "passed": {"verdict": "ham", "score": -1},
    "doubtful": {"verdict": "unsure", "score": 0},
    "spammy": {"verdict": "spam", "score": 0.5},
    "plain": {"verdict": "spam", "score": 1},
    "moved": {"placed_by": "user", "was_moved": True},
    "regular": {"is_from_regular": True},
    "scarce": {"is_catch_trusted": True},
    "cleanup": {"is_cleanup": True},
    "second": {"delivery": 2},
    "account": {"mailbox": 0},
    "late": {"time": 2 * KEPT_SECONDS},
}


def look(text, time=0):
    """Takes places joined by "+", each in the words above."""
    first = Observation("inbox", mailbox=1, delivery=1, time=time)
    places = (place.split() for place in text.split("+"))
    return [first._replace(**{k: v for w in it for k, v in WORDS[w].items()}) for it in places]


def life(text):
    observations = []
    for time, each in enumerate(text.split(",")):
        observations = extended(observations, look(each, time))
    return observations


def outcome(text, sender=STRANGER):
    label = resolve(life(text), sender)
    return label and f"{label.label} {label.evidence} {label.strength.name.lower()}"


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ("inbox", None),
        ("inbox read", "ham read some"),
        ("inbox passed read", "ham read weak"),
        ("inbox doubtful read", None),
        ("inbox spammy read", None),
        ("inbox doubtful regular", "ham regular weak"),
        ("inbox spammy regular", None),
        ("inbox passed read, inbox passed read answered", "ham answered firm"),
        ("inbox flagged, inbox", "ham flagged firm"),
        ("unsure doubtful read", None),
        ("unsure doubtful, inbox user doubtful", "ham filed some"),
        ("own", "ham filed some"),
        ("own delivery passed", None),
        ("junk", "spam junked some"),
        ("junk filter spammy", None),
        ("junk filter spammy scarce", "spam junked some"),
        ("junk filter spammy read", "spam junked some"),
        ("junk filter plain", "spam junked some"),
        ("junk named", "spam folder some"),
        ("junk report", "spam taught none"),
        # Moves
        ("junk user passed", "spam moved firm"),
        ("inbox read answered, junk", "spam moved firm"),
        ("junk filter plain, inbox plain", "ham moved firm"),
        ("junk filter plain, inbox plain, junk filter plain", "spam moved firm"),
        ("junk, trash, inbox", "ham moved firm"),
        ("inbox read, inbox read + junk, junk", "spam moved firm"),
        ("inbox read, junk moved account", "spam moved firm"),
        ("junk named, inbox", "spam folder some"),
        ("inbox + junk, inbox", "spam junked some"),
        # The filter's own moves take back what its verdict taught
        ("junk filter plain account, inbox filter passed account", None),
        ("inbox passed regular account, junk filter spammy account", None),
        # A second copy
        ("inbox read, junk second", "ham read some"),
        ("junk second + inbox read", "ham read some"),
        ("inbox read, junk second named", "ham read some"),
        ("inbox read, trash read + junk, junk", "ham read some"),
        ("inbox read, junk delivery account", "ham read some"),
        ("junk, inbox second read", "spam junked some"),
        ("junk, inbox second answered", "ham answered firm"),
        ("inbox answered, junk second user passed", "ham answered firm"),
        ("inbox answered, inbox second read, junk second user passed", "spam moved firm"),
        # What the user teaches
        ("inbox read, junk taught, inbox read answered", "spam taught firm"),
        ("inbox taught, junk user passed", "ham taught firm"),
        ("junk user passed, inbox taught, junk user passed read", "ham taught firm"),
        ("inbox read, junk taught, junk, inbox read", "ham moved firm"),
        ("junk taught, junk moved account", "spam taught firm"),
        ("junk taught, inbox moved account", "ham moved firm"),
        # Deleting
        ("junk, trash read", "spam junked some"),
        ("inbox answered, trash", "ham answered firm"),
        ("own, trash read", "ham filed some"),
        ("inbox read, trash late", "ham read some"),
        ("inbox read, trash cleanup, trash read", "ham read some"),
        ("inbox read, trash, inbox read", "ham read some"),
        ("trash passed read answered", "ham answered firm"),
    ],
)
def test_the_label_follows_from_what_was_seen(seen, expected):
    assert outcome(seen) == expected


@pytest.mark.parametrize(
    ("seen", "is_ham_for"),
    [
        ("inbox passed read, trash", {KNOWN, CORRESPONDENT}),
        ("inbox read, trash read", {KNOWN, CORRESPONDENT}),
        ("inbox passed, trash passed read", {KNOWN, CORRESPONDENT}),
        ("trash passed read", {KNOWN, CORRESPONDENT}),
        ("trash read", {CORRESPONDENT}),
        ("trash passed", set()),
        ("trash doubtful read", set()),
        ("trash plain read", set()),
    ],
)
def test_mail_that_is_read_and_deleted_is_good_only_from_someone_known(seen, is_ham_for):
    assert {sender for sender in Relationship if outcome(seen, sender)} == is_ham_for


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ("inbox read + junk", True),
        ("inbox named + junk named second", True),
        ("inbox read + junk second", False),
        ("inbox answered + junk", False),
        ("inbox + junk", False),
    ],
)
def test_one_look_can_contradict_itself(seen, expected):
    assert is_contradictory(look(seen)) == expected


def test_a_record_does_not_grow_by_seeing_the_same():
    nights = ", ".join(["inbox read + own + junk second"] * 5 + ["own"] * 5)
    assert len(life(nights)) == 3


@pytest.mark.parametrize("label", ["ham", "spam"])
@pytest.mark.parametrize("seen_as", [None, "ham", "spam"])
@pytest.mark.parametrize(
    ("origin", "strength"),
    [("folder", 1), ("folder", 2), ("folder", 3), ("correction", 0), ("correction", 2)],
)
def test_an_old_sample_becomes_observations_of_the_same_label(label, seen_as, origin, strength):
    with closing(sqlite3.connect(":memory:")) as connection:
        sqlite.migrate(connection, migrations.STEPS[:3], 0)
        connection.execute(
            "INSERT INTO samples (id, label, origin, folder_label, source, arrived, learned, "
            "evidence) VALUES ('1', ?, ?, ?, '', 5, 9, ?)",
            (label, origin, seen_as, strength),
        )
        sqlite.migrate(connection, migrations.STEPS, 3)
        query = "SELECT observations, label, evidence, strength, origin FROM samples"
        observations, *columns = connection.execute(query).fetchone()
    resolved = resolve(decode(observations))
    assert [*resolved[:3], resolved.origin] == columns
    assert (resolved.label, resolved.origin) == (label, origin)
    assert resolved.strength == (3 if (origin, strength) == ("correction", 2) else strength)
