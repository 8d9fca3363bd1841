"""MinHash: a short sketch of a message's words, by which its near-copies are found."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from spamsvm.features.extraction import vector, view_of
from spamsvm.mail.message import Message

_PLACES, _BANDS = 24, 6
_LEAST_AGREEING = 17
_WORD_IDS = 1 << 20
_FEWEST_WORDS = 5


def sketch_of(message: Message) -> bytes:
    """Returns the first word's id from each of some places on; or nothing, with too few words.

    Two messages agree at a place about as often as they share a word.
    """
    ids = memoryview(vector(message, "views")).cast("I")
    if len(ids) < _FEWEST_WORDS or view_of(ids[_FEWEST_WORDS - 1]) != "words":
        return b""
    words = ids[: bisect_left(ids, _WORD_IDS)]
    starts = (place * _WORD_IDS // _PLACES for place in range(_PLACES))
    return array("I", [words[bisect_left(words, start) % len(words)] for start in starts]).tobytes()


def bands_of(sketch: bytes, count: int = _BANDS) -> Sequence[bytes]:
    """Returns pieces of a sketch, of which a near-copy's will almost surely share one."""
    size = len(sketch) // count
    return [sketch[band * size : (band + 1) * size] for band in range(count)] if size else []


def first_near_copy(sketch: bytes, candidates: Iterable[tuple[int, bytes]]) -> int | None:
    """Takes numbered sketches, and returns the number of the first that is a near-copy."""
    return next((number for number, other in candidates if agreement(sketch, other) >= _LEAST_AGREEING), None)


def agreement(one: bytes, other: bytes) -> int:
    """Returns at how many of their 24 places two sketches agree."""
    pairs = zip(memoryview(one).cast("I"), memoryview(other).cast("I"), strict=False)
    return sum(mine == theirs for mine, theirs in pairs)
