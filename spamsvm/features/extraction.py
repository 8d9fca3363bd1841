"""Chooses what the C++ tokenizer gets to see of a message."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from spamsvm.features import _native
from spamsvm.features._native import Scorer, Views
from spamsvm.features.checks import trust_in
from spamsvm.features.fields import ALL_FIELDS, FIELDS_WITHOUT_ROUTE, shown_from
from spamsvm.mail.contents import Text, contents_of
from spamsvm.mail.identity.cuts import original_size
from spamsvm.mail.message import Message
from spamsvm.mail.mime.charsets import to_bytes
from spamsvm.mail.mime.header import Header

__all__ = ["FEATURE_VERSION", "TOKENIZERS", "Scorer", "ViewReader", "Views", "vector", "view_of"]

# Raise it with any change to a message's ids or to their scaling.
FEATURE_VERSION = 4

Fact = tuple[str, bytes]  # the name of a family of features, and a token
_Texts = list[Text]
_Shown = tuple[
    bytes,
    Header,
    _native.FieldChoice,
    bytes,
    _Texts,
    _Texts,
    _Texts,
    _Texts,
    list[bytes],
    list[Fact],
]

TOKENIZERS = ("views", "whitespace")
VIEWS = ("words", "headers", "structure", "text 4-grams", "header 4-grams", "sender")

_BRACKETED = re.compile(
    r"(?:(?<!\*)\*\*++|[\[{<【]\**+)([^][*{}<>【】]{2,50}+)(?:\**+[]}>】]|\*\*++):? ?"
)
_OPENER = re.compile(r"[*\[{<【]")  # a much quicker search
_WORD = re.compile(r"[^\W\d_]+")
_MOST_WORDS = 4
# A tag is a few words between brackets or stars, and one of them is among these.
_TAG_WORDS = """
    spam spamverdacht spamverdächtig spammail junk phishing unsure bulk massmail suspicious
    suspected external extern externe externo externa esterno indésirable indesirable pourriel
    indesiderata deseado ongewenst skräppost roskaposti søppelpost uønsket nevyžádaná спам
    迷惑メール スパム 垃圾邮件 疑似垃圾邮件 垃圾郵件 스팸
"""
_VERDICTS = frozenset(_TAG_WORDS.split())


def vector(
    message: Message,
    tokenizer: str,
    *,
    in_order: bool = True,
    names: dict[int, bytes] | None = None,
    authserv_id: str | None = None,
    trusted_servers: Collection[str] | None = None,
    reads_route: bool = True,
    boilerplate: tuple[int, ...] = (),
) -> bytes:
    """Returns the message's feature ids, as 32-bit numbers. `names` gains the name of each."""
    if tokenizer == "whitespace":
        shown = [(part.type == "text/html", part.utf8()) for part in message.shown_parts()]
        return _native.extract_keywords(to_bytes(own_subject(message)), shown, in_order, names)
    reader = ViewReader(authserv_id, trusted_servers, reads_route, boilerplate)
    return reader.views(message, in_order=in_order, names=names).vector()


class ViewReader:
    """Reads messages into the six views, in the way that suits one user's mail.

    `authserv_id` names the server whose Authentication-Results are trusted. Without it, that is
    the first of `trusted_servers`, or if that is None, the server that wrote the topmost.
    Without `reads_route`, nothing counts that tells which server or mailbox received the message.
    `boilerplate` holds sorted phrases, as `Views.outer_phrases` gives them, that are left out.
    `reads_whole_fields` keeps what is routine in a header, on which older models lean.
    """

    def __init__(
        self,
        authserv_id: str | None = None,
        trusted_servers: Collection[str] | None = None,
        reads_route: bool = True,
        boilerplate: tuple[int, ...] = (),
        reads_whole_fields: bool = False,
    ) -> None:
        trust = trust_in(authserv_id, trusted_servers)
        self._options = _native.ExtractionOptions(trust, boilerplate, reads_whole_fields)
        self._fields = ALL_FIELDS if reads_route else FIELDS_WITHOUT_ROUTE

    def views(
        self, message: Message, *, in_order: bool = True, names: dict[int, bytes] | None = None
    ) -> Views:
        views = _native.extract_views(*self._shown_of(message), self._options, in_order, names)
        message.views = views
        return views

    def all_views(self, messages: Sequence[Message], *, in_order: bool = True) -> list[Views]:
        """Takes each step for all messages in turn, which keeps its code in the processor's cache.

        That is a third quicker than taking all steps for each message.
        """
        for message in messages:
            contents_of(message)
        shown = list(map(self._shown_of, messages))
        found = [_native.extract_views(*each, self._options, in_order, None) for each in shown]
        for message, views in zip(messages, found, strict=True):
            message.views = views
        return found

    def _shown_of(self, message: Message) -> _Shown:
        contents = contents_of(message)
        return (
            to_bytes(own_subject(message)),
            message.header,
            self._fields,
            shown_from(message.header),
            contents.letter,
            contents.fallback,
            contents.attached,
            contents.notices,
            [part.utf8() for part in message.passed_over_parts()] if message.root.children else [],
            _facts(message),
        )


def views_of(message: Message) -> Views:
    """Returns the views from when the message was scored, which saves tokenising it again."""
    return message.views if isinstance(message.views, Views) else ViewReader().views(message)


def word_ids(message: Message) -> list[int]:
    ids = memoryview(views_of(message).vector()).cast("I")
    return [each for each in ids if not each >> _native.HASH_BITS]


def link_sites(message: Message) -> list[str]:
    """Returns the sites that a message's links lead to, behind any gateway."""
    sites = _native.link_sites(views_of(message))
    return list(dict.fromkeys(site.decode(errors="replace") for site in sites))


def view_of(feature: int) -> str:
    return VIEWS[feature >> _native.HASH_BITS]


def _facts(message: Message) -> list[Fact]:
    """Returns what the MIME structure says of a message."""
    facts = [("broken MIME", defect.encode()) for defect in sorted(message.defects)]
    for part in message.parts:
        is_declared = bool(part.header.raw(b"content-type"))
        charset = "" if part.children else part.charset
        facts += _facts_of_type(part.type, is_declared, part.encoding, charset)
        if part.children:
            continue
        if part.filename:
            stem, _, extension = _native.fold(to_bytes(part.filename)).rpartition(b".")
            facts.append(("attachment type", extension))
            facts += [("attachment name", word) for word in stem.replace(b"_", b" ").split()[:8]]
        if not part.is_text:
            size = f"{part.type} under 4^{original_size(part).bit_length() // 2 + 1}"
            facts.append(("attachment size", to_bytes(size)))
    return facts


@lru_cache(256)
def _facts_of_type(kind: str, is_declared: bool, encoding: str, charset: str) -> tuple[Fact, ...]:
    tokens = {
        "part": kind if is_declared else "",
        "encoding": encoding and f"{kind} in {encoding}",
        "charset": charset,
    }
    return tuple((family, to_bytes(token)) for family, token in tokens.items() if token)


def own_subject(message: Message) -> str:
    """Returns the subject without the tags that providers and gateways add."""
    subject = message.untagged_subject
    return (_BRACKETED.sub(_unless_a_tag, subject) if _OPENER.search(subject) else subject).strip()


def _unless_a_tag(bracketed: re.Match[str]) -> str:
    words = _WORD.findall(bracketed[1].lower())
    is_tag = words == ["ext"] or (len(words) <= _MOST_WORDS and not _VERDICTS.isdisjoint(words))
    return "" if is_tag else bracketed[0]
