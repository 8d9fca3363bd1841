import pytest

from spamsvm.mail.sender import from_line, header_of, mailbox_of, named_addresses_in, read_sender


def header(text):
    return header_of(f"{text}\n\n".encode())


@pytest.mark.parametrize(
    ("written", "name", "address"),
    [
        ("Jo@Example.com", "", "jo@example.com"),
        ("Jo  Park <jo@example.com>", "Jo Park", "jo@example.com"),
        ('"Park, Jö" <jo@example.com>', "Park, Jö", "jo@example.com"),
        ("jo@example.com (Jo Park)", "Jo Park", "jo@example.com"),
        ("=?utf-8?q?J=C3=B6?= <jo@bücher.example>", "Jö", "jo@xn--bcher-kva.example"),
        ('"=?utf-8?q?J=C3=B6?=" <jo@example.com>', "Jö", "jo@example.com"),
        ("=?utf-8?q?=3Cboss@a.example=3E_=28?= <x@b.example>", "<boss@a.example> (", "x@b.example"),
        (f'"boss@a.example{" " * 900}" <x@b.example>', "boss@a.example", "x@b.example"),
        ("a@example.com, b@example.com", ",", ""),
        ("Jo <a@example.com>\nFrom: b@example.com", "Jo", ""),
        ("Nobody", "Nobody", ""),
    ],
)
def test_the_name_is_never_taken_for_the_address(written, name, address):
    sender = read_sender(header(f"From: {written}"))
    assert (sender.name, sender.address) == (name, address)


@pytest.mark.parametrize(
    ("address", "mailbox"),
    [
        ("j.o+shop@example.com", "j.o@example.com"),
        ("j_.o+a+b@googlemail.com", "j_o@gmail.com"),
        ("j.o@notgmail.com", "j.o@notgmail.com"),
        ("+44123@example.com", "+44123@example.com"),
    ],
)
def test_one_mailbox_has_one_spelling(address, mailbox):
    assert mailbox_of(address) == mailbox


@pytest.mark.parametrize(
    ("fields", "stream"),
    [
        ("Reply-To: Jo <jo+x@example.com>", ("", False, "")),
        ("Reply-To: jo@example.com, al@example.net", ("", False, "al@example.net")),
        ("List-Id: News <News.example.com>", ("news.example.com", True, "")),
        ("List-Unsubscribe: <https://example.com>", ("", True, "")),
        ("Precedence: Bulk", ("", True, "")),
    ],
)
def test_the_stream(fields, stream):
    sender = read_sender(header(f"From: jo@example.com\n{fields}"))
    assert (sender.list_id, sender.is_bulk, sender.reply_to) == stream


def test_recipients_keep_their_names():
    fields = header('To: "Park, Jo" <jo@example.com>, al@example.net (Al, Jr)\nCc: b@example.org')
    assert named_addresses_in(fields, b"to", b"cc") == [
        ("Park, Jo", "jo@example.com"),
        ("Al, Jr", "al@example.net"),
        ("", "b@example.org"),
    ]


@pytest.mark.parametrize(
    ("written", "listed"),
    [
        ("jo@example.com (Jo)", "jo@example.com (Jo)"),
        ("=?utf-8?q?J=C3=B6?= <jo@example.com>", "Jö <jo@example.com>"),
        ("x@b.example (<boss@a.example>)", '"<boss@a.example>" <x@b.example>'),
        ("<x@b.example> =?utf-8?q?=3Cboss=3E?=", '"<boss>" <x@b.example>'),
    ],
)
def test_a_listing_ends_in_the_real_address(written, listed):
    assert from_line(header(f"From: {written}")) == listed
