"""What a client asks to be learned."""

import re
from typing import NamedTuple

from spamsvm.mail.mailboxes.roles import NEVER_HAM, role_of_folder

_MOVED_TO = re.compile(rb"X-SpamSVM-Moved-To: ([^\n]{0,1000})\n")  # a first line, from Sieve


class LessonRequest(NamedTuple):
    lesson: str  # "spam", "ham" or "forget"
    user: str  # "" for the site
    raw: bytes

    def as_meant(self) -> "LessonRequest | None":
        """Returns None for mail that left Junk only to be thrown away."""
        if not (moved := _MOVED_TO.match(self.raw)):
            return self
        levels = re.split("[./]", moved[1].decode(errors="replace"))
        is_rescue = role_of_folder(tuple(levels)) not in NEVER_HAM
        return self._replace(raw=self.raw[moved.end() :]) if is_rescue else None
