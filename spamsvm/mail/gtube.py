"""GTUBE, the agreed text that every filter calls spam, so that an installation can be tested."""

from spamsvm.mail.searching import find

_GTUBE = b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
_SEARCHED_BYTES = 64 << 10


def is_test_spam(raw: bytes) -> bool:
    return find(raw, _GTUBE, 0, _SEARCHED_BYTES) >= 0
