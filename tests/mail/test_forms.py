"""Any messages, written to any mailbox form, read back the same."""

import random

import pytest
from mail.generators import (
    ENVELOPE,
    FORMS,
    identity_of,
    lay_out,
    mboxcl2,
    mboxrd,
    plain,
    random_message,
    read,
)

from spamsvm.mail.mailboxes import mbox
from spamsvm.mail.message import Message


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_messages(tmp_path, form):
    rng = random.Random(form)
    mail = [random_message(rng) for _ in range(60)]
    found, tally = read(lay_out(tmp_path, FORMS[form](mail)))
    assert not tally.failures
    assert [identity_of(each.raw) for each in found] == list(map(identity_of, mail))
    assert {Message(each.raw).subject for each in found} == {"hi there"}


@pytest.mark.parametrize("read_size", [1, 7, 1000])
def test_an_mboxrd_keeps_every_byte_however_it_arrives(read_size):
    rng = random.Random(read_size)
    mail = [random_message(rng) for _ in range(20)]
    data = mboxrd(mail)
    pieces = (data[at : at + read_size] for at in range(100, len(data), read_size))
    entries = mbox.Splitter(data[:100], lambda _size: next(pieces, b""))
    assert list(entries) == [(ENVELOPE, raw) for raw in mail]


def test_content_length_protects_an_unquoted_mailbox_in_a_body(tmp_path):
    forwarded = plain(1) + b"\n" + ENVELOPE + plain(2)
    found, _ = read(lay_out(tmp_path, {"in": mboxcl2([forwarded, plain(3)])}))
    assert [each.raw.partition(b"\n")[2] for each in found] == [forwarded, plain(3)]


@pytest.mark.parametrize("length", [0, 3, 40, 999_999])
def test_a_wrong_content_length_is_ignored(tmp_path, length):
    mail = [plain(1, b"Content-Length: %d\n" % length), plain(2), plain(3)]
    found, _ = read(lay_out(tmp_path, {"in": mboxrd(mail)}))
    assert [each.raw for each in found] == mail


@pytest.mark.parametrize(
    "odd",
    [b"no header\n", b"", b"\n\n" + plain(2), b"\xef\xbb\xbf" + plain(2), ENVELOPE * 2 + plain(2)],
)
def test_an_odd_message_stays_apart_from_its_neighbours(tmp_path, odd):
    mail = [plain(1), odd, plain(3)]
    found, _ = read(lay_out(tmp_path, {"in": b"".join(map(mbox.entry, mail))}))
    assert len(found) == 3
    assert [identity_of(each.raw) for each in found if odd] == [identity_of(m) for m in mail if odd]


def test_a_message_keeps_its_own_envelope():
    assert mbox.entry(ENVELOPE + plain(1)) == ENVELOPE + plain(1) + b"\n"


def test_holds_several():
    assert mbox.holds_several(mboxrd([plain(1), plain(2)]))
    assert not mbox.holds_several(ENVELOPE + plain(1) + b"\nFrom now on\nNote: none\n")
    assert not mbox.holds_several(plain(1) + b"\n" + ENVELOPE + plain(2))


def patch(number):
    return b"From %040x Mon Sep 17 00:00:00 2001\n" % number + plain(number) + b"\n"


def test_a_patch_in_a_body_splits_nothing_but_a_file_of_patches_splits(tmp_path):
    pasted = ENVELOPE + plain(1) + b"\n" + patch(2) + patch(3)
    files = {
        "inbox": pasted + ENVELOPE + plain(4),
        "series": patch(1) + patch(2) + patch(3),
        "written": mbox.entry(plain(1)) + mbox.entry(patch(2)),
    }
    lay_out(tmp_path, files)
    assert [len(read(tmp_path / name)[0]) for name in files] == [2, 3, 2]
    assert not mbox.holds_several(pasted)
