"""What is read is what a mail program shows."""

import base64

import pytest
from mail.generators import ENVELOPE, multipart, plain

from spamsvm.mail import limits
from spamsvm.mail.arrival import arrival_time
from spamsvm.mail.message import Message
from spamsvm.mail.mime.decoding import header_text

BASE64 = b"Content-Transfer-Encoding: base64\n\n"
ENCODED = BASE64 + b"Y2l0dMOg"
HTML = b"Content-Type: text/html\n\n"
ATTACHED = b"Content-Type: message/rfc822\n\n"


def shown(raw):
    return " ".join(part.utf8().decode() for part in Message(raw).shown_parts()).strip()


WAYS_TO_WRITE = {
    "base64": ENCODED,
    "stray bytes in base64": BASE64 + b"Y2*l0\n dM!Og",
    "padding inside base64": BASE64 + b"Yw==aXQ=dMOg",
    "a spare base64 digit": ENCODED + b"A",
    "quoted-printable": b"Content-Transfer-Encoding: Quoted-Printable (x)\n\nci= \ntt=c3=A0",
    "latin-1": b"Content-Type: text/plain; charset='ISO-8859-1'\n\ncitt\xe0",
    "no semicolon": b"Content-Type: text/plain charset=latin1 format=flowed\n\ncitt\xe0",
    "an unknown charset": b"Content-Type: text/plain; charset=base64\n\ncitt\xc3\xa0",
    "utf-16": b"Content-Type: text/plain; charset=utf-16\n"
    + BASE64
    + base64.b64encode("città".encode("utf-16")),
    "no header": b"citt\xc3\xa0",
    "no blank line": b"Subject: a\ncitt\xc3\xa0",
    "a broken line in the header": b"Subject: a\nbroken line\n" + ENCODED,
    "a space before the colon": ENCODED.replace(b":", b" :"),
    "a byte order mark": b"\xef\xbb\xbf" + ENCODED,
    "two envelopes": ENVELOPE + b">" + ENVELOPE + ENCODED,
    "no boundary line": b"Content-Type: multipart/mixed; boundary=b\n\ncitt\xc3\xa0",
    "never closed": multipart(b"mixed", ENCODED).removesuffix(b"--b--\n"),
    "a boundary with a space": multipart(b"mixed", ENCODED, boundary=b"a b"),
    "a boundary that starts another": multipart(
        b"mixed", multipart(b"mixed", ENCODED, boundary=b"bb")
    ),
    "a decoy alternative": multipart(b"alternative", HTML + b"citt\xc3\xa0", b"\ndecoy"),
    "an empty html alternative": multipart(b"alternative", ENCODED, HTML),
    "an attached decoy": multipart(b"mixed", ENCODED, b"Content-Disposition: attachment\n\ndecoy"),
    "only attached text": multipart(b"mixed", b"", b"Content-Disposition: attachment\n" + ENCODED),
    "an attached message": ATTACHED + ENCODED,
    "an attached message with an envelope": ATTACHED + ENVELOPE + ENCODED,
    "a digest": multipart(b"digest", b"\n" + ENCODED),
    "an empty related root": multipart(b"related", b"\n", ENCODED),
    "a comment in the type": multipart(b"(a(b)c) mixed (;)", ENCODED),
    "spaces in the type": multipart(b"mixed", ENCODED).replace(b"/", b" / "),
    "a comment before the boundary": multipart(b"mixed", ENCODED).replace(b"=b", b'=(c)"b"'),
    "a comment after the boundary": multipart(b"mixed", ENCODED).replace(b"=b", b"=b(c)"),
    "a boundary in a comment": multipart(b"mixed; (boundary=x; )", ENCODED),
    "brackets in the boundary": multipart(b"mixed", ENCODED, boundary=b"a(b)"),
    "a quoted pair in the boundary": multipart(b"mixed", ENCODED).replace(b"=b", b'="\\b"'),
    "a backslash in the boundary": multipart(b"mixed", ENCODED, boundary=b"a\\b"),
    "a comment in the charset": b"Content-Type: text/plain; charset=(x)latin1\n\ncitt\xe0",
    "a first type that leads nowhere": b"Content-Type: multipart/mixed; boundary=x\n"
    + multipart(b"mixed", ENCODED),
    "an empty first type": b"Content-Type:\n" + multipart(b"mixed", ENCODED),
    "uuencoding": b"Content-Transfer-Encoding: x-uuencode\n\nbegin 644 a\n&8VET=,.@\n`\nend",
    "a message in quoted-printable": b"Content-Type: message/global\n"
    b"Content-Transfer-Encoding: quoted-printable\n\n"
    b"Content-Transfer-=\nEncoding: base64\n\nY2l0=64MOg",
    "a charset in meta": HTML.replace(b"html", b"html; charset=none")
    + b"<meta charset=latin1>citt\xe0",
    "a padded header": b"From: a\nContent-Note: b\n" * 20_000 + ENCODED,
    "a padded part header": multipart(b"mixed", b"From: a\nContent-Note: b\n" * 500 + ENCODED),
    "a padded field": ENCODED.replace(b" ", b" " * 20_000),
}


@pytest.mark.parametrize("way", WAYS_TO_WRITE)
def test_the_text_is_found(way):
    assert shown(WAYS_TO_WRITE[way]).rpartition(">")[2] == "città"


@pytest.mark.parametrize("charset", ["iso-2022-jp", "utf-16le"])
def test_a_charset_that_only_looks_like_ascii_is_decoded(charset):
    assert (body := "字".encode(charset)).isascii()
    header = b"Content-Type: text/plain; charset=%s\n" % charset.encode()
    assert shown(header + BASE64 + base64.b64encode(body)) == "字"


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("UTF-7", "utf-7", "città"),
        ("cp932", "cp932", "①字"),
        ("cp936", "gbk", "发票"),
        ("cp949", "cp949", "똠방"),
        ("cp950", "cp950", "發票"),
        ("ISO-2022-KR", "iso2022_kr", "한글"),
        ("ISO-2022-JP-2", "iso2022_jp_2", "字한"),
        ("ISO-2022-JP", "iso2022_jp_ext", "ｶﾅ字"),
        ("HZ-GB-2312", "hz", "发票"),
        ("koi8-r", "koi8-r", "счёт"),
    ],
)
def test_a_charset_counts_wherever_it_is_declared(label, codec, text):
    data, label = text.encode(codec), label.encode()
    declared = b"Content-Type: text/plain; charset=%s\n\n" % label
    meta = (
        b'<!-- <meta charset=big5> --><META http-equiv=a content="text/html; charset=%s">' % label
    )
    assert shown(declared + data) == text
    assert shown(HTML + meta + data).endswith(text)
    assert header_text(b"=?%s?b?%s?=" % (label, base64.b64encode(data))) == text
    if not data.isascii() or b"\x1b" in data:
        for body in (declared, multipart(b"mixed", declared), HTML + meta):
            assert Message(b"Subject: %s\n%s" % (data, body)).subject == text


def test_the_header_outranks_meta_and_a_subject_in_utf8_stays_so():
    assert (
        shown(b"Content-Type: text/html; charset=utf-8\n\n<meta charset=big5>\xc3\xa0")[-1] == "à"
    )
    assert (
        Message(b"Subject: \xc3\xa0\nContent-Type: text/plain; charset=latin1\n\n").subject == "à"
    )


@pytest.mark.parametrize(
    ("label", "data"), [(b"utf-7", b"+2AA-"), (b"iso-2022-jp-2", b"\x1b.J\x1bNA")]
)
def test_what_a_codec_cannot_read_spares_the_rest(label, data):
    assert shown(b"Content-Type: text/plain; charset=%s\n\n%s offer" % (label, data)).endswith(
        "offer"
    )


def test_the_plain_alternative_is_passed_over():
    message = Message(multipart(b"alternative", b"\ndecoy", HTML + b"real"))
    assert [part.utf8().decode() for part in message.passed_over_parts()] == ["decoy"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (b" a\n\tb ", "a b"),
        (b"la =?ISO-8859-1?Q?citt=E0_?= =?utf-8?B?w6g?= qui", "la città è qui"),
        (b"=?utf-8?q?citt=C3?=\n =?utf-8*it?q?=A0?=", "città"),
        (b"=?utf-8?q?a=0D=0AX:_b?=", "a X: b"),
        (b"=?utf-8?x?a?=", "=?utf-8?x?a?="),
    ],
)
def test_encoded_words(value, text):
    assert header_text(value) == text


@pytest.mark.parametrize(
    "parameters",
    [
        b'filename="la citt\xc3\xa0.exe"; size=3',
        b"filename=la citt\xc3\xa0.exe size=3",
        b'FILENAME = "=?latin1?q?la_citt=E0.exe?="',
        b"filename*1=.exe;\n filename*0*=latin1'it'la%20citt%E0",
    ],
)
def test_file_names(parameters):
    message = Message(b"Content-Disposition: attachment; %s\n\nx" % parameters)
    assert message.root.filename == "la città.exe"


@pytest.mark.parametrize(
    "tag", [b"[SPAM]", b"***SPAM***", b"*****SPAM(7.1)*****", b"{Spam?}", b"Possible spam:"]
)
def test_subject_tags_are_dropped(tag):
    assert Message(b"Subject: %s eggs and spam\n" % tag).untagged_subject == "eggs and spam"


def test_text_behind_too_many_parts_is_still_read():
    raw = multipart(b"mixed", *[b"\nx"] * 2 * limits.PARTS, b"\nthe offer")
    assert "the offer" in shown(raw)
    assert Message(raw).defects == {"too many parts"}
    assert len(Message(raw).parts) == limits.PARTS + 2


def test_text_nested_too_deep_is_still_read():
    raw = ATTACHED * 5000 + b"\nthe offer"
    assert "the offer" in shown(raw)
    assert Message(raw).defects == {"nested too deep"}


def test_long_text_in_another_charset_keeps_both_ends(monkeypatch):
    monkeypatch.setattr(limits, "CONVERTED_BYTES", 1000)
    part = b"Content-Type: text/plain; charset=latin1\n\nfirst %s citt\xe0" % (b"\x81" * 5000)
    text = shown(multipart(b"mixed", part, part))
    assert text.count("first ") == text.count(" città") == 2 and len(text) < 1010


def test_long_text_keeps_both_ends_and_spares_short_parts(monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 10_000)
    padded = BASE64 + base64.encodebytes(b"first " + b"pad " * 50_000 + b"last")
    text = shown(multipart(b"mixed", padded, ENCODED))
    assert text.startswith("first ") and text.endswith("last città") and len(text) < 10_000


@pytest.mark.parametrize(
    ("field", "arrival"),
    [
        (
            b"Received: by a; Thu, 1 Jan 1970 02:00:00 +0100\nReceived: by b; 1 Jan 2001 0:00\n",
            3600,
        ),
        (b"Received: by a; 1 Jan 9999 00:00:00 +0000\n", 50),
        (b"Received: by a; soon\n", 50),
        (b"Date: Thu, 1 Jan 1970 02:00:00 +0100\n", 50),
    ],
)
def test_arrival_is_by_the_receiving_server_or_else_the_mailbox(field, arrival):
    assert arrival_time(Message(plain(1, field)).header, 50.0) == arrival
