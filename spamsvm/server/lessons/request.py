"""What a client asks to be learned."""

from typing import NamedTuple


class LessonRequest(NamedTuple):
    lesson: str  # "spam", "ham" or "forget"
    user: str  # "" for the site
    raw: bytes
