"""Finds near-copies of a message by a MinHash sketch of its words: cpp/features/minhash.hpp."""

from collections.abc import Iterable, Sequence

from spamsvm.features import _native
from spamsvm.features._native import SketchIndex
from spamsvm.features.extraction import views_of
from spamsvm.mail.message import Message

__all__ = ["SketchIndex", "agreement", "bands_of", "first_near_copy", "sketch_of"]

_BANDS = 6


def sketch_of(message: Message) -> bytes:
    """Returns no bytes for a message with too few words."""
    return _native.sketch_of(views_of(message))


def bands_of(sketch: bytes, count: int = _BANDS) -> Sequence[bytes]:
    """Returns pieces of a sketch for a database to index. A near-copy almost surely shares one."""
    size = len(sketch) // count
    return [sketch[band * size : (band + 1) * size] for band in range(count)] if size else []


def first_near_copy(sketch: bytes, candidates: Iterable[tuple[int, bytes]]) -> int | None:
    """Takes numbered sketches, and returns the number of the first that is a near-copy."""
    alike = (it for it, other in candidates if SketchIndex(other).near_copies(sketch))
    return next(alike, None)


def agreement(one: bytes, other: bytes) -> int:
    """Returns in how many of their 24 slots two sketches agree."""
    pairs = zip(memoryview(one).cast("I"), memoryview(other).cast("I"), strict=False)
    return sum(mine == theirs for mine, theirs in pairs)
