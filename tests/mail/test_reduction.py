import hashlib
import random

import pytest
from mail.generators import identity_of, multipart, plain, random_message

from spamsvm.mail.identity.cuts import original_size
from spamsvm.mail.identity.reduction import reduced
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import layers_of


def outline(message):
    return [
        (part.type, part.utf8() if part.is_text else None if part.children else original_size(part))
        for part in message.parts
    ]


def with_attachment(content):
    return multipart(b"mixed", b"\nSee this.", b"Content-Type: image/png\n\n" + content)


def wrapped(original, report=b"Spam detection software has found this to be spam."):
    attached = b"Content-Type: message/rfc822; x-spam-type=original\n\n" + original
    return b"Subject: ***SPAM*** note\n" + multipart(
        b"mixed", b"\n" + report, attached, boundary=b"w"
    )


def test_reduction_keeps_what_is_read_and_is_final():
    rng = random.Random(1)
    for _ in range(500):
        message = Message(raw := random_message(rng))
        stored = reduced(message)
        assert reduced(Message(stored)) == stored
        assert identity_of(stored) == identity_of(raw)
        assert outline(Message(stored)) == outline(message)


def test_an_attachment_is_cut_but_still_tells_messages_apart():
    first, second = (with_attachment(b"A" * 100_000 + end) for end in (b"B", b"C"))
    assert len(reduced(Message(first))) < 1500
    assert identity_of(first) != identity_of(second)


def test_stored_identities_stay_valid():
    digest = hashlib.sha256(b"sam@example.org\n\n\nnote 1\nText 1.\n").hexdigest()
    assert identity_of(plain(1)) == f"1-{digest[:32]}"


@pytest.mark.parametrize(
    "copy",
    [
        plain(1, b"Status: RO\nX-Spam-Flag: YES\nReceived: by a\n"),
        plain(1).replace(b"Subject: note ", b"Subject: [SPAM] note\n "),
        plain(1).rstrip(),
        wrapped(plain(1)),
        wrapped(wrapped(plain(1)).replace(b"=w", b"=v").replace(b"--w", b"--v")),
    ],
)
def test_a_copy_has_the_same_identity(copy):
    assert identity_of(copy) == identity_of(plain(1))


@pytest.mark.parametrize(
    "other",
    [
        plain(1, b"Message-ID: <1@example.org>\n"),
        plain(1, b"Date: 1 Jan 2026 00:00\n"),
        plain(1).replace(b"sam", b"kim"),
        plain(1).replace(b"note", b"memo"),
        plain(1).replace(b"Text", b"Test"),
    ],
)
def test_another_message_has_another_identity(other):
    assert identity_of(other) != identity_of(plain(1))


@pytest.mark.parametrize("report", [b"Not spam: the offer", b"the offer"])
def test_an_imitated_wrapper_hides_no_text(report):
    messages = layers_of(wrapped(plain(1), report))
    text = " ".join(part.utf8().decode() for message in messages for part in message.shown_parts())
    assert "the offer" in text and "Text 1." in text
