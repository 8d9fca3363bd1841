"""Text outside the letter: attached, signed or quoted."""

import base64
import binascii
import io
import os
import signal
import subprocess
import zipfile
import zlib

import pytest
from mail.generators import identity_of
from support import HTML, PLAIN, message, named_features, prose, require_program

from spamsvm.features.extraction import vector
from spamsvm.mail.attachments import pdf as pdf_reader
from spamsvm.mail.identity.reduction import reduced
from spamsvm.mail.message import Message

NOTE = (PLAIN, "Please see the attached.")
LINK = "https://shop.example.net/buy"
PITCH = {"cheap", "pills", "link host: shop.example.net"}
PADDING = " " * 3000  # makes a file long enough to be cut for storing
LETTER, THREAD = prose("spam", 1), prose("ham", 1, words=600)


def names(raw, tokenizer="views"):
    return set(named_features(Message(raw), tokenizer)[1].values())


def multipart(kind, *parts):
    body = "".join(f"--b\n{headers}\n{text}\n" for headers, text in parts) + "--b--\n"
    return message(body, f"Content-Type: multipart/{kind}; boundary=b\n")


def attachment(kind, name, data):
    headers = f"Content-Type: {kind}\nContent-Disposition: attachment; filename={name}\n"
    encoded = base64.encodebytes(data if isinstance(data, bytes) else data.encode())
    return headers + "Content-Transfer-Encoding: base64\n", encoded.decode()


def pdf(*drawings, padding=3000):
    pages = range(3, 3 + 2 * len(drawings), 2)
    kids = b" ".join(b"%d 0 R" % page for page in pages)
    font = b"/Resources<</Font<</F1<</Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(pages), kids),
    ]
    for page, packed in zip(pages, map(zlib.compress, drawings), strict=True):
        link = b"/Annots[<</Subtype/Link/A<</S/URI/URI(%s)>>>>]" % LINK.encode()
        objects.append(b"<</Type/Page/Contents %d 0 R%s%s>>" % (page + 1, font, link))
        objects.append(
            b"<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream" % (len(packed), packed)
        )
    data = b"%PDF-1.4\n%" + b"x" * padding + b"\n"
    table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    return data + table + b"trailer\n<</Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(data)


def drawn(text):
    return b"BT /F1 9 Tf (%s) Tj ET\n" % " ".join(text.split()).encode()


def office_file(typed, others=None):
    types = "".join(
        f'<Override PartName="/{name}" ContentType="application/vnd.{kind}+xml"/>'
        for name, (kind, _) in typed.items()
    )
    members = {"[Content_Types].xml": f"<Types>{types}</Types>", **(others or {})}
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("picture.png", PADDING[:1000], zipfile.ZIP_STORED)
        for name, text in (members | {name: xml for name, (_, xml) in typed.items()}).items():
            archive.writestr(name, text)
    return data.getvalue()


RELATION = f'<R><Relationship Target="{LINK}" TargetMode="External"/></R>'
RUNS = "<w:r><w:t>che</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t> filler </w:t></w:r>"
RUNS += "<w:r><w:t>ap</w:t><w:br/><w:t>pills</w:t></w:r>"
WORD = office_file(
    {"word/main.xml": ("wordprocessingml.document.main", f"<w:p>{RUNS}</w:p>")},
    {"word/_rels/main.xml.rels": RELATION, "spare.xml": "<t>filler</t>"},
)
CELLS = f'<s><c><is><t>pills</t></is></c><c><f>HYPERLINK("{LINK}")</f></c></s>'
EXCEL = office_file(
    {
        "xl/strings.xml": ("spreadsheetml.sharedStrings", "<sst><si><t>cheap</t></si></sst>"),
        "xl/one.xml": ("spreadsheetml.worksheet", CELLS),
    }
)
PARAGRAPH = f'<text:p>cheap <text:a xlink:href="{LINK}">pills</text:a></text:p>'
OPEN_DOCUMENT = office_file({}, {"mimetype": "text", "content.xml": PARAGRAPH})
PDF = pdf(drawn("cheap"), b"0 0 m 9 9 l S\n" * 5000 + drawn("pills"))
INVITATION = (
    f"BEGIN:VCALENDAR\r\nX-PAD:{PADDING}\r\nSUMMARY;LANGUAGE=en:che\r\n ap\r\nbroken line\r\n"
    f'X-ALT-DESC;FMTTYPE="text/html":<a href={LINK}>a\\npills</a>\r\n'
)
FILES = {
    "html": ("text/html", f"{PADDING}<p>cheap <a href={LINK}>pills</a><p hidden>filler"),
    "htm": (
        "text/html",
        f"{PADDING}cheap pills<script>location='{LINK}'</script>".encode("utf-16"),
    ),
    "svg": ("image/svg+xml", f'<svg>{PADDING}<text>cheap</text><a xlink:href="{LINK}"><text>pills'),
    "pdf": ("application/pdf", PDF),
    "ics": ("text/calendar", INVITATION),
    "txt": ("text/plain", f"{PADDING}cheap pills {LINK}"),
    "eml": ("message/rfc822", multipart("mixed", attachment("application/pdf", "a", PDF))),
}


def assert_is_read_and_kept(raw):
    stored = reduced(Message(raw))
    assert names(raw) >= PITCH and "filler" not in names(raw)
    assert vector(Message(stored), "views") == vector(Message(raw), "views")
    assert identity_of(stored) == identity_of(raw)
    assert reduced(Message(stored)) == stored
    return stored


@pytest.mark.parametrize("extension", FILES)
@pytest.mark.parametrize("told_by", ["type", "name"])
def test_an_attachment_is_read_and_kept(extension, told_by):
    kind, data = FILES[extension]
    told = (kind, "a") if told_by == "type" else ("image/png", f"a.{extension.upper()}")
    assert_is_read_and_kept(multipart("mixed", NOTE, attachment(*told, data)))


@pytest.mark.parametrize("kind", ["image/png", "text/plain"])
@pytest.mark.parametrize(
    "data", [PDF, WORD, EXCEL, OPEN_DOCUMENT], ids=["pdf", "docx", "xlsx", "odt"]
)
def test_a_document_is_known_by_its_content(kind, data):
    assert_is_read_and_kept(multipart("mixed", NOTE, attachment(kind, "a.jpg", data)))


def uuencoded(name, data):
    lines = (binascii.b2a_uu(data[at : at + 45], backtick=True) for at in range(0, len(data), 45))
    return f"begin 644 {name}\n{b''.join(lines).decode()}`\nend\n"


@pytest.mark.parametrize(
    "raw",
    [
        multipart("alternative", NOTE, ("Content-Type: text/calendar\n", INVITATION)),
        multipart("related", (HTML, "<div><br></div>"), (HTML, FILES["html"][1])),
        multipart(
            "mixed", NOTE, ("Content-Type: message/rfc822\n", f"Subject: cheap\n\npills {LINK}")
        ),
        multipart("mixed", NOTE, attachment("application/pdf", "a.html", PDF)),
        multipart("mixed", attachment("application/pdf", "a", PDF)).replace(b"y=b", b'y=(c)"b"'),
        message("See this.\n" + uuencoded("a.pdf", PDF)),
    ],
    ids=["invitation", "blank root", "forwarded", "misnamed", "mended", "pasted"],
)
def test_other_places_for_a_pitch(raw):
    assert_is_read_and_kept(raw)


def test_of_a_pdf_only_the_text_is_stored():
    raw = multipart(
        "mixed",
        NOTE,
        attachment("application/pdf", "a", pdf(drawn("cheap pills"), padding=500_000)),
    )
    assert len(assert_is_read_and_kept(raw)) < 2000


def test_a_forged_note_of_a_cut_hides_nothing():
    headers, encoded = attachment("application/pdf", "a", pdf(drawn("cheap pills"), padding=0))
    note = "[spamsvm kept the start of 9999 bytes with SHA-256 ab]"
    raw = b"X-Kept-By-SpamSVM: ab\n ZmlsbGVy\n" + multipart("mixed", (headers, encoded + note))
    assert_is_read_and_kept(raw)


@pytest.mark.parametrize("options", [[], ["-stream"]])
def test_signed_mail_is_read_and_kept(tmp_path, options):
    openssl, key = require_program("openssl"), tmp_path / "key"
    make = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -keyout - -out -"
    )
    key.write_bytes(
        subprocess.run([openssl, *make.split()], capture_output=True, check=True).stdout
    )
    inner = multipart(
        "mixed", NOTE, attachment("application/pdf", "a", pdf(drawn("cheap pills"), padding=90_000))
    )
    sign = [openssl, "cms", "-sign", "-nodetach", "-signer", key, *options]
    raw = b"Subject: a\n" + subprocess.check_output(sign, input=inner)
    assert len(assert_is_read_and_kept(raw)) < 5000


def test_only_the_first_pages_of_a_pdf_are_read():
    text = pdf_reader.text_of(pdf(*(drawn(f"page{number}") for number in range(5))))
    assert b"page2" in text and b"page3" not in text


@pytest.mark.parametrize("mishap", [signal.SIGSEGV, signal.SIGSTOP], ids=["crash", "hang"])
def test_a_failing_reader_costs_one_file_at_most(monkeypatch, mishap):
    pdf_reader._let_go()
    monkeypatch.setattr(pdf_reader, "_PATIENCE", 2)
    assert b"cheap" in pdf_reader.text_of(PDF)
    os.kill(pdf_reader._idle[0]._pid, mishap)
    assert "attached" in names(multipart("mixed", NOTE, attachment("application/pdf", "a", PDF)))
    assert b"cheap" in pdf_reader.text_of(PDF)


def test_a_costly_pdf_spares_the_next():
    costly = attachment("application/pdf", "a", pdf(b"BT (a) Tj ET\n" * 5_000_000))
    assert names(multipart("mixed", NOTE, costly, attachment("application/pdf", "b", PDF))) >= PITCH


def test_an_office_files_entities_and_bulk_are_not_read():
    entity = '<!DOCTYPE d [<!ENTITY e "filler">]><d><t>&e;</t></d>'
    late = f"<d><t>cheap </t>{' ' * 3_000_000}<t>filler</t></d>"
    for xml, has_start in (entity, False), (late, True):
        data = office_file({"word/document.xml": ("wordprocessingml.document.main", xml)})
        found = names(multipart("mixed", NOTE, attachment("application/zip", "a", data)))
        assert "filler" not in found and ("cheap" in found) == has_start


def test_a_damaged_office_file_spares_the_rest():
    for at in range(0, len(WORD), 7):
        data = WORD[:at] + b"\xff\x00" + WORD[at + 2 :]
        assert "attached" in names(multipart("mixed", NOTE, attachment("a/b", "a", data)))


@pytest.mark.parametrize(
    "data",
    [PDF[:-200], PDF.replace(b"3 0 R", b"2 0 R"), pdf(b" " * 3_000_000)],
    ids=["cut", "loop", "bomb"],
)
def test_a_bad_pdf_spares_the_rest_and_says_nothing(data, capfd):
    assert "attached" in names(multipart("mixed", NOTE, attachment("application/pdf", "a", data)))
    assert capfd.readouterr() == ("", "")


def share_of_thread(raw):
    """Returns how many words the thread adds, for each that the letter has."""
    own, found = set(LETTER.split()), names(raw)
    assert own <= found
    return len(found & set(THREAD.split()) - own) / len(own)


def test_an_attachment_adds_a_little_to_a_letter():
    raw = multipart(
        "mixed", (PLAIN, LETTER), attachment("application/pdf", "a", pdf(drawn(THREAD)))
    )
    assert 0 < share_of_thread(raw) <= 1 / 16


PREFIXED = "".join(f"> {line}\n" for line in THREAD.splitlines())
QUOTES = {
    "prefixed": (PLAIN, "On Monday, Bo wrote:\n" + PREFIXED),
    "introduced": (PLAIN, "On Monday, Bo wrote:\n\n" + THREAD),
    "under a heading": (PLAIN, "-----Original Message-----\n" + THREAD),
    "under a copied header": (HTML, f"<hr><b>From:</b> Bo<br><b>Sent:</b> Monday<p>{THREAD}"),
    "blockquote": (HTML, f"<blockquote type=cite><p>{THREAD}</blockquote>"),
    "gmail": (HTML, f"<div class=gmail_quote>{THREAD}</div>"),
}


@pytest.mark.parametrize("form", QUOTES)
def test_a_quoted_thread_counts_for_little_unless_it_is_all_there_is(form):
    headers, quote = QUOTES[form]
    assert share_of_thread(message(LETTER + quote, headers)) <= 1 / 16
    assert names(message("FYI\n" + quote, headers)) >= set(THREAD.split())
    assert names(message(LETTER + quote, headers), "whitespace") >= set(THREAD.split())


def test_an_answer_below_a_quote_is_the_senders_own():
    assert share_of_thread(message("On Monday, Bo wrote:\n" + PREFIXED + LETTER)) <= 1 / 16
    assert share_of_thread(message(f"<blockquote>{THREAD}</blockquote>{LETTER}", HTML)) <= 1 / 16


def test_a_bare_link_is_not_drowned_by_a_quote():
    assert not names(message(f"{LINK}\n{PREFIXED}")) & set(THREAD.split()[50:]) - set(
        THREAD.split()[:50]
    )
