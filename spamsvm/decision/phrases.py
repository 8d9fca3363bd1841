"""The words of a message's own text that weighed most, as a person would quote them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spamsvm.decision.contributions import Feature
from spamsvm.features import _native
from spamsvm.mail.limits import KB
from spamsvm.mail.message import Message
from spamsvm.mail.mime.charsets import to_bytes

_MOST_TEXT = 24 * KB
_SHORTEST_QUOTED, _LONGEST_QUOTED = 4, 24
# Scripts without spaces are weighed by pairs of characters.
_WORD = re.compile(r"[\u3000-\uffef](?<=\w)|[^\W\u3000-\uffef]+(?:['’][^\W\d]+)?")
_LINK_OR_ADDRESS = re.compile(r"(?<![!-~])(?=[!-~]*?(?:://|@|\w\.[a-z]{2}))[!-~]++")
# These may weigh something, but nobody would take one for a reason.
_COMMONEST_WORDS = """
    a about after all also an and any are as at be because been but by can could did do does for
    from get had has have he her here him his how i if in into is it its just me more my no not now
    of on one only or our out she so some than that the their them then there these they this those
    to up us was we were what when where which who will with would you your i'm it's don't re fw fwd
    sent mail email e message subject wrote date cc http https www com org net html der die das und
    ist ein eine nicht mit für von sie ich il di che per un una non con le la les des et est pour
    vous el los que en de y o os as um uma
"""
_SAY_NOTHING = frozenset(_COMMONEST_WORDS.split())


class Word(NamedTuple):
    start: int
    end: int
    weight: float  # toward spam
    is_telling: bool


def shown_text(message: Message, most: int = _MOST_TEXT) -> str:
    """Returns the start of the text that opens with the message."""
    texts = []
    for part in message.shown_parts():
        text = part.utf8()
        texts.append((_native.visible_text(text) if part.type == "text/html" else text)[:most])
        if (most := most - len(texts[-1])) <= 0:
            break
    return b"\n\n".join(texts).decode(errors="replace")


def word_weights(features: Sequence[Feature], family: str = "") -> dict[str, float]:
    """Returns each word's share of the score: of the text, or with "subject" of the subject."""
    named = ((it.name.rpartition(": "), it) for it in features if it.view == "words")
    return {word: it.contribution for (own, _, word), it in named if own == family}


def weighed_words(text: str, weights: Mapping[str, float]) -> list[Word]:
    words = []
    for found in _WORD.finditer(text):
        is_unspaced = found[0] >= "\u3000" and len(found[0]) == 1
        token = text[found.start() : found.start() + 2] if is_unspaced else found[0]
        token = (
            token.lower()
            if token.isascii()
            else _native.fold(to_bytes(token)).decode(errors="replace")
        )
        is_telling = token not in _SAY_NOTHING and not token.isdigit() and len(token) > 1
        words.append(Word(*found.span(), weights.get(token, 0), is_telling))
    return words


def telling_words(text: str, weights: Mapping[str, float], side: int, most: int) -> list[str]:
    """Returns the words that lean most to spam (+1) or to ham (-1).

    The model knows single words, so no longer phrase can be said to be typical of anything.
    """
    text = _LINK_OR_ADDRESS.sub(" ", text)
    quoted: dict[str, str] = {}
    for word in sorted(weighed_words(text, weights), key=lambda word: -side * word.weight):
        is_unspaced = text[word.start] >= "\u3000"
        written = text[word.start : word.end + is_unspaced]
        is_readable = is_unspaced or _SHORTEST_QUOTED <= len(written) <= _LONGEST_QUOTED
        if word.is_telling and side * word.weight > 0 and is_readable:
            quoted.setdefault(written.casefold(), written)
    return list(quoted.values())[:most]
