import base64
import zlib

import pytest
from support import HTML, PLAIN, ROOT, message, named_features, prose, sample

from spamsvm.features.extraction import FEATURE_VERSION, vector
from spamsvm.mail.identity.reduction import reduced
from spamsvm.mail.message import Message


def names(raw, tokenizer="views"):
    return set(named_features(Message(raw), tokenizer)[1].values())


def ids(raw):
    return vector(Message(raw), "views")


def multipart(kind, *parts):
    body = "".join(f"--b\n{headers}\n{text}\n" for headers, text in parts) + "--b--\n"
    return message(body, f"Content-Type: multipart/{kind}; boundary=b\n")


def test_ids_are_pinned():
    """Stored models depend on them: if this fails, raise FEATURE_VERSION."""
    _, named = named_features(Message(b"Subject: x\n\nzebra\n"), "views")
    by_name = {name: feature for feature, name in named.items()}
    assert (by_name["zebra"], by_name["text: zebr"]) == (0xCF0D0, 0x3947BE)
    messages = sorted((ROOT / "tests/actions/stored/mail").rglob("*.eml"))
    checksum = zlib.crc32(b"".join(ids(path.read_bytes()) for path in messages))
    assert (FEATURE_VERSION, checksum) == (4, 0x43771607)


def test_the_textbook_splits_at_white_space_and_nothing_else():
    raw = message("<p>Buy now,\tbuy\u00a0NOW</p>", HTML, subject="Hi you")
    assert names(raw, "whitespace") == {"Hi", "you", "Buy", "now,", "buy", "NOW"}


def test_each_view_has_readable_names():
    raw = message("<a href='https://shop.example.com/big-sale'>Sale</a>", HTML, subject="Look")
    expected = {"sale", "subject: look", "from: ada@example.org", "from: example.org"}
    expected |= {"link host: example.com", "link path: big", "html: a href", "text: sale"}
    assert expected | {"part: text/html", "charset: utf-8"} <= names(raw)


def test_the_sender_view_says_who_vouches_and_what_agrees():
    headers = (
        "Authentication-Results: mx.example.org; dkim=pass; spf=fail\n"
        "Authentication-Results: forged.example; spf=pass\n"
        "DKIM-Signature: v=1; t=1772445600;\n d=mail.shop.co.uk; b=AAAA\n"
        "Reply-To: b@other.co.uk\n"
    )
    found = names(message("https://www.shop.co.uk/", headers, sender="a@shop.co.uk"))
    expected = {"authentication: spf=fail", "signed by: shop.co.uk"}
    expected |= {"same site as From: signature", "same site as From: links"}
    assert expected | {"other site than From: reply-to"} <= found
    assert not [name for name in found if "spf=pass" in name or "1772" in name]


def test_a_script_without_spaces_gives_pairs():
    assert {"免费", "费发", "发票"} <= names(message("免费发票"))


@pytest.mark.parametrize(
    ("disguise", "raw"),
    [
        ("invisible characters", message("pi\u200blls")),
        ("look-alike letters", message("\u0440ills")),
        ("styled letters", message("𝐩𝐢𝐥𝐥𝐬")),
        ("reversed text", message("\u202esllip")),
        ("1 or more hidden letters", message("<p hidden>hello", HTML)),
        ("1 or more words broken by markup", message("pi<!-- -->lls", HTML)),
        (
            "link text names another host",
            message("<a href=//example.net>www.bank.example</a>", HTML),
        ),
        ("another address in From", message("", sender='"a@bank.example" <b@example.net>')),
        ("plain part differs", multipart("alternative", (PLAIN, "dear aunt"), (HTML, "pills"))),
    ],
)
def test_a_disguise_is_a_feature(disguise, raw):
    assert {name for name in names(raw) if name.startswith("disguise")} == {f"disguise: {disguise}"}


@pytest.mark.parametrize(
    "raw",
    [
        message("Привет! Καλημέρα. Città. می\u200cخواهم 👩\u200d💻"),
        message("<a href=https://www.example.com/a>example.com</a>", HTML),
        message("", sender='"ada@example.org" <ada@mail.example.org>'),
        multipart("alternative", (PLAIN, "see you soon"), (HTML, "<p>See you <b>soon")),
    ],
)
def test_ordinary_mail_has_no_disguise(raw):
    assert not [name for name in names(raw) if name.startswith("disguise")]


@pytest.mark.parametrize(
    "leak",
    [
        "X-Spam-Flag: YES",
        "X-SpamSVM: spam; score=1",
        "X-Gmail-Labels: Spam",
        "X-Some-New-Gateway: junk",
        "Status: RO",
        "Delivered-To: spam@example.org",
        "Date: Mon, 2 Mar 2026 10:00:00 +0000",
    ],
)
def test_a_header_that_could_give_the_label_away_is_not_read(leak):
    assert ids(f"{leak}\n".encode() + sample("ham", 1)) == ids(sample("ham", 1))


def test_subject_tags_and_the_dates_in_headers_are_not_read():
    assert ids(message("a", subject="[SPAM] hi")) == ids(message("a", subject="hi"))
    hop = b"Received: from a.example by b.example id %s; %s\n"
    one, other = hop % (b"1A", b"2 Mar 2026"), hop % (b"9Z", b"7 Jun 2019")
    assert ids(one + message("a", seed=20260302)) == ids(other + message("a", seed=20190607))


def test_a_long_route_hides_neither_the_sender_nor_its_first_step():
    hops = [f"Received: from {prose('ham', n, 30).replace(chr(10), ' ')}\n" for n in range(40)]
    raw = "".join([*hops, "Received: from origin.example\n"]).encode() + message("a")
    assert {"header text: ada@", "header text: igin"} <= names(raw)


def test_a_recipient_is_one_feature():
    assert {name for name in names(message("a")) if name[:4] == "to: "} == {"to: bo@example.org"}


@pytest.mark.parametrize("padding", [" \n", "\u200c\u00a0", "la ", "-"])
def test_padding_pushes_nothing_out_of_reach(padding):
    assert {"pills", "text: pill"} <= names(message(padding * 200_000 + " pills"))


ENCODED_PILLS = message(base64.encodebytes(b"pills"), "Content-Transfer-Encoding: base64\n")


@pytest.mark.parametrize(
    "raw",
    [
        multipart("related", (HTML, "pills"), (HTML, "decoy")),
        multipart('related; start="<a>"', (HTML, "decoy"), (HTML + "Content-ID: <a>\n", "pills")),
        multipart("related", ("Content-Type: image/png\n", "decoy"), (HTML, "pills")),
        message("pil \nls", "Content-Type: text/plain; format=flowed; delsp=Yes\n"),
        message(
            base64.encodebytes(ENCODED_PILLS),
            "Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n",
        ),
    ],
)
def test_the_part_that_opens_is_the_one_that_is_read(raw):
    assert names(raw, "whitespace") == {"note", "pills"}


def test_a_stored_sample_has_the_features_of_the_original():
    attached = (
        "Content-Type: application/pdf; name=Tax_refund.pdf.EXE\n"
        "Content-Transfer-Encoding: base64\n"
    )
    raw = multipart("mixed", (PLAIN, "hi"), (attached, base64.encodebytes(bytes(9000)).decode()))
    kept = reduced(Message(raw))
    assert len(kept) < len(raw) / 4 and ids(kept) == ids(raw)
    assert {"attachment type: exe", "attachment name: tax"} <= names(raw)
