import random
import re

import pytest
from mail.generators import ENVELOPE, damaged, identity_of, random_message, splinters

from spamsvm.mail.stamp import stamped

FLAG = "X-Spam-Flag"


def stamp(raw):
    return stamped(raw, [(FLAG, "ours")], [FLAG])


def test_any_bytes_pass_through_intact():
    rng = random.Random(1)
    for _ in range(5000):
        raw = rng.choice([splinters(rng), rng.randbytes(40), damaged(rng, random_message(rng))])
        before, _, after = stamped(raw, [("X-Mark", "1")], []).partition(b"X-Mark: 1")
        assert before + after.removeprefix(b"\r")[1:] == raw
        assert before[-1:] in (b"", b"\n") and b"\n\n" not in before


def test_only_whole_forged_fields_are_ever_removed():
    rng = random.Random(2)
    for _ in range(5000):
        lines = [b"To: kim", *filter(None, splinters(rng).split(b"\n"))]
        if re.search(rb"\r\n\r+\n", b"\n".join([*lines, b""])):
            continue  # the header would end there
        head, body = b"\n".join(lines), b"\n" + splinters(rng)
        fields = []
        for line in lines:
            folded = line[:1] in (b" ", b"\t")
            fields.append((fields.pop() if folded else b"") + line + b"\n")
        kept = [f for f in fields if f.partition(b":")[0].rstrip().lower() != b"x-spam-flag"]
        assert stamp(head + b"\n" + body) == b"".join([b"X-Spam-Flag: ours\n", *kept, body])


def test_a_stamp_changes_no_identity_and_does_not_pile_up():
    rng = random.Random(3)
    for _ in range(200):
        raw = rng.choice([b"", ENVELOPE, b"\xef\xbb\xbf"]) + random_message(rng)
        assert identity_of(stamp(raw)) == identity_of(raw)
        assert stamp(stamp(raw)) == stamp(raw)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (b"", b"X-Spam-Flag: ours\n"),
        (b"A: b\r\n\r\nc", b"X-Spam-Flag: ours\r\nA: b\r\n\r\nc"),
        (ENVELOPE + b"A: b\r\n\r\n", ENVELOPE + b"X-Spam-Flag: ours\r\nA: b\r\n\r\n"),
        (b" stray\nA: b\n", b" stray\nX-Spam-Flag: ours\nA: b\n"),
        (b"x-SPAM-flag :\n NO\nA: b\n", b"X-Spam-Flag: ours\nA: b\n"),
        (b"A: b\n\r\nX-Spam-Flag: NO\n\nc", b"X-Spam-Flag: ours\nA: b\n\r\n\nc"),
        (b"X-Spam-Flagged: 1\n", b"X-Spam-Flag: ours\nX-Spam-Flagged: 1\n"),
        (b"\nX-Spam-Flag: NO\n", b"X-Spam-Flag: ours\n\nX-Spam-Flag: NO\n"),
    ],
)
def test_where_the_stamp_goes_and_what_it_replaces(raw, expected):
    assert stamp(raw) == expected


@pytest.mark.parametrize(
    "header",
    [
        b"A: b\nC: d\r\n\r\n",
        b"A: b\r\nC: d\n\r\n",
        b"A: b\r\nC: d\n\n",
        b"A: b\nC: d\r\n\n",
        b"A: b\nC: d\r\r\n\r\r\n",
        b"X-Spam-Flag: NO\rC: d\r\rtext\n",
        ENVELOPE + b"A: b\nC: d\r\n\r\n",
    ],
)
def test_a_verdict_quoted_in_the_body_stays_whatever_the_line_ends(header):
    body = b"X-Spam-Flag: YES\r\n  folded\r\nthanks\r\n"
    assert stamp(header + body).endswith(header[-6:] + body)


def test_a_value_stays_one_short_printable_line():
    line = stamped(b"", [("X-Note", "a\r\n\r\nb\x1b\udcff" + "c" * 2000)], [])
    assert line.startswith(b"X-Note: a b c") and line.count(b"\n") == 1 and len(line) < 998
