"""Which of a message's text is the letter, and how its words are found."""

import pytest
from support import HTML, PLAIN, message, named_features, prose

from spamsvm.features.extraction import ViewReader, vector
from spamsvm.mail.message import Message

LETTER = prose("ham", 1)
OTHER = " ".join(f"other{number}" for number in range(100))


def names(body, headers=PLAIN, **fields):
    return set(named_features(Message(message(body, headers, **fields)), "views")[1].values())


def is_read(*mail, **fields):
    return "other99" in names(*mail, **fields)


def multipart(kind, *parts):
    body = "".join(f"--b\n{headers}\n{text}\n" for headers, text in parts) + "--b--\n"
    return body, f"Content-Type: multipart/{kind}; boundary=b\n"


def test_the_text_of_pictures_is_the_letter_when_there_is_little_else():
    assert is_read(f'<td style="font-size:0"><img alt="{OTHER}"></td>Unsubscribe', HTML)
    assert not is_read(f'{LETTER}<img alt="{OTHER}">', HTML)
    assert not is_read(f'<img hidden alt="{OTHER}"><img width=1 alt="{OTHER}">', HTML)


@pytest.mark.parametrize(
    ("gap", "headers"),
    [
        ("\n" * 80, PLAIN),
        (".\n\u00a0\n" * 40, PLAIN),
        ("<br>" * 80, HTML),
        ("<p>&nbsp;</p>" * 80, HTML),
        ("<pre>" + "\n" * 80, HTML),
        ('<div style="height:3000px"></div>', HTML),
        ('<div style="margin-top:3000px">', HTML),
    ],
    ids=lambda value: value[:12],
)
def test_filler_far_below_counts_for_little(gap, headers):
    assert not is_read(LETTER + gap + OTHER, headers)
    assert is_read(gap + OTHER, headers)


@pytest.mark.parametrize("gap", ["\n" * 80, "<p></p>" * 80, "<br>" * 20, "<img src=a><br>" * 80])
def test_what_takes_no_room_pushes_nothing_away(gap):
    assert is_read(LETTER + gap + OTHER, HTML)


@pytest.mark.parametrize(
    "text",
    [
        "c h e a p   p i l l s",
        "c.h.e.a.p p.i.l.l.s",
        "c-h-e-a-p\np-i-l-l-s",
        "C. H. E. A. P.  P. I. L. L. S.",
        "c\u00a0h\u00a0é\u00a0a\u00a0p p\u00a0i\u00a0l\u00a0l\u00a0s",
    ],
)
def test_words_that_are_spelled_out_are_read(text):
    found = names(f"buy {text} now", subject="s.a.l.e")
    assert {"cheap", "pills", "subject: sale", "disguise: spelled-out words"} <= found
    assert "h" not in found


@pytest.mark.parametrize("text", ["a, b, c, d or e", "1 2 3 4 5 6", "the U.S.A. is"])
def test_lists_are_not_words(text):
    assert "disguise: spelled-out words" not in names(text)


@pytest.mark.parametrize(
    "copied",
    [
        "Fra: Bo <bo@example.org>\nSendt: 2. marts 2026 10:00\nTil: Ada\nEmne: other",
        "Od: Bo\nOdesláno: pondělí 2. března 2026 10:00\nKomu: Ada; Cy;\nDi\nPředmět: RE: lunch",
        "De\u202f: Bo\nEnvoyé\u00a0: lundi",
        "发件人：Bo <bo@example.org>\n发送时间：2026年3月2日 10:00\n收件人：Ada\n主题：其他",
        "*От:* Bo <bo@example.org>\n\n*Отправлено:* 2 марта 2026 г. 9:05\n\n*Тема:* lunch",
    ],
)
def test_a_copied_header_starts_a_quote_in_any_language(copied):
    assert not is_read(f"{LETTER}\n{copied}\n\n{OTHER}", subject="SV: lunch")


@pytest.mark.parametrize(
    "lines",
    [
        "Event: a talk\nTime: 2 March 2026 10:00\nPlace: the hall\nPrice: none",
        "Author: Bo <bo@example.org>\nDate: Mon Mar 2 10:00:00 2026",
        "--- Forwarded message ---\nFra: <bo@example.org>\nDato: 2.3.2026 10:00\nTil: Ada\nEmne: a",
    ],
)
def test_other_labelled_lines_start_none(lines):
    assert is_read(f"{LETTER}\n{lines}\n\n{OTHER}")


def test_a_root_with_no_alternatives_is_blank():
    hollow = ("Content-Type: multipart/alternative; boundary=inner\n", "--inner--\n")
    assert is_read(*multipart("related", hollow, (HTML, OTHER)))


RETURNED = f"Received: by mx.example.org\nSubject: pills\n\n{OTHER}\n"


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        multipart("report; report-type=delivery-status", (PLAIN, LETTER), (kind, RETURNED))
        for kind in ("Content-Type: message/rfc822\n", "Content-Type: text/rfc822-headers\n")
    ]
    + [(f"{LETTER}\n--- A copy follows.\n\n{RETURNED}", "X-Failed-Recipients: bo@example.org\n")],
    ids=["report", "header", "pasted"],
)
def test_a_bounce_is_what_it_returns(body, headers):
    found = names(body, headers)
    assert {"pills", "other99"} <= found and not found & set(LETTER.split())


@pytest.mark.parametrize(
    "tag", ["*** GMX Spamverdacht ***", "[Indésirable]", "[EXTERNAL]", "[EXT]", "【迷惑メール】"]
)
def test_a_providers_tag_is_no_feature(tag):
    assert names("a", subject=f"{tag} hi") == names("a", subject="hi")


@pytest.mark.parametrize("subject", ["[spambayes] hi", "[PATCH ext v2] hi", "*** WINNER *** hi"])
def test_other_tags_stay(subject):
    assert names("a", subject=subject) != names("a", subject="hi")


def test_known_boilerplate_is_left_out_however_it_is_wrapped():
    banner = "*CAUTION:* This came from outside. Open nothing unless you know the sender."
    phrases = ViewReader().views(Message(message(banner))).outer_phrases()
    known, wrapped = tuple(sorted(phrases)), banner.replace(" ", "\n").replace("*", "")
    bare = vector(Message(message(LETTER)), "views")
    for text in f"{banner}\n{LETTER}", f"{LETTER}\n{wrapped}":
        assert vector(Message(message(text)), "views", boilerplate=known) == bare


def test_a_footers_link_to_the_message_goes_with_it():
    footer = "To see this talk on the web, visit https://lists.example.org/id/"
    known = tuple(sorted(ViewReader().views(Message(message(footer))).outer_phrases()))
    listed = Message(message(f"{LETTER}{footer}x7%40mail.example.net"))
    assert vector(listed, "views", boilerplate=known) == vector(Message(message(LETTER)), "views")
