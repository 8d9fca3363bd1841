"""The pieces of a message's own text that weighed most, as a person would quote them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from spamsvm.decision.contributions import Feature
from spamsvm.features import _native
from spamsvm.mail.limits import KB
from spamsvm.mail.message import Message
from spamsvm.mail.mime.charsets import to_bytes

_MOST_TEXT = 24 * KB
_LONGEST_PHRASE, _MOST_WORDS = 48, 4
_SHORTEST_LONE_WORD = 6
# Scripts without spaces are weighed by pairs of characters.
_WORD = re.compile(r"[\u3000-\uffef](?<=\w)|[^\W\u3000-\uffef]+(?:['’][^\W\d]+)?")
_PLAIN_GAP = re.compile(r"[ ,-]{0,2}|\n")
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


def telling_phrases(text: str, weights: Mapping[str, float], side: int, most: int) -> list[str]:
    """Returns the runs of a few words that lean most to spam (+1) or to ham (-1)."""
    runs = sorted(_runs(text, weighed_words(text, weights), side), reverse=True)
    phrases: list[str] = []
    used: set[str] = set()
    for _, start, end in runs:
        own = set(_WORD.findall(text[start:end].lower())) - _SAY_NOTHING
        if not own & used:
            phrases.append(" ".join(text[start:end].split()))
            used |= own
            if len(phrases) == most:
                break
    return phrases


def _runs(text: str, words: Sequence[Word], side: int) -> Iterator[tuple[float, int, int]]:
    """Yields the weight and the place of each run that begins and ends with a word that leans."""

    def leans(word: Word) -> bool:
        return word.is_telling and side * word.weight > 0

    for first, start in enumerate(words):
        weight, end = 0.0, start.start
        for word in words[first : first + _MOST_WORDS] if leans(start) else ():
            if word.end - start.start > _LONGEST_PHRASE or not _PLAIN_GAP.fullmatch(
                text, end, word.start
            ):
                break
            weight, end = weight + side * word.weight * word.is_telling, word.end
            if leans(word) and (word is not start or word.end - word.start >= _SHORTEST_LONE_WORD):
                yield weight, start.start, end
