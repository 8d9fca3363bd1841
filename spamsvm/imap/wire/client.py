"""IMAPClient, mended where providers answer in ways that it does not expect.

This is the only file that touches the library's private parts.
"""

import re
import select
import ssl
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from imapclient import IMAPClient

_LONGEST_LINE = 64 << 20  # the UIDs of a folder come on one line
_GLANCE_SECONDS = 0.5
_ASLEEP_SECONDS = 60  # a wait that overran by so much was slept through
_SLOWED_SECONDS = 1
_NEWS = re.compile(rb"\* \d+ (EXISTS|EXPUNGE|FETCH)|\* VANISHED", re.I)

Fetched = dict[int, Mapping[bytes, Any]]


class MendedClient(IMAPClient):  # type: ignore[misc]
    downloaded = 0  # bytes of mail

    def take_over_reading(self) -> None:
        """Reads through a buffer that can be looked into. TLS must be in place."""
        self._reader = self.socket().makefile("rb")
        self._imap.read, self._imap.readline = self._read, self._read_line

    def hang_up(self) -> None:
        with suppress(OSError, AttributeError):
            self._reader.close()
        with suppress(OSError):
            self.shutdown()

    def log_in_plainly(self, user: str, password: str) -> None:
        """Unlike LOGIN, this carries any byte."""
        answer = f"\0{user}\0{password}".encode(errors="surrogateescape")
        self.sasl_login("PLAIN", lambda _: answer)

    def log_in_with_token(self, user: str, token: str) -> None:
        """A server explains a bad token in a second challenge, which wants an empty answer."""
        if self.has_capability("AUTH=OAUTHBEARER") and not self.has_capability("AUTH=XOAUTH2"):
            name = user.replace("=", "=3D").replace(",", "=2C")
            mechanism, first, later = "OAUTHBEARER", f"n,a={name},", b"\x01"
        else:
            mechanism, first, later = "XOAUTH2", f"user={user}", b""
        answers = iter([f"{first}\x01auth=Bearer {token}\x01\x01".encode(errors="surrogateescape")])
        self.sasl_login(mechanism, lambda _: next(answers, later))

    def search_all(self, criteria: Sequence[str]) -> set[int]:
        """The reply may come on several lines, and MESSAGELIMIT may stop it short of old mail."""
        found: set[int] = set()
        below: list[str] = []
        while True:
            self._imap.untagged_responses.pop("MESSAGELIMIT", None)
            self._imap.untagged_responses.pop("SEARCH", None)
            lines = self._command_and_check("search", *criteria, *below, uid=True)
            found.update(int(uid) for it in lines if it for uid in it.partition(b"(")[0].split())
            if (limit := self._imap.untagged_responses.get("MESSAGELIMIT")) is None:
                return found
            lowest = int(next(iter((limit[-1] or b"").split()[1:]), min(found, default=0)))
            if lowest == 1:
                return found
            if not lowest or (below and lowest > int(below[1][2:])):
                raise IMAPClient.Error("the server cut its answer short")
            below = ["UID", f"1:{lowest - 1}"]

    def fetch_all(self, uids: Sequence[int], items: Sequence[str]) -> Fetched:
        """Asks again for what MESSAGELIMIT left out."""
        fetched: Fetched = {}
        while uids:
            self._imap.untagged_responses.pop("MESSAGELIMIT", None)
            self._imap.untagged_responses.pop("FETCH", None)  # news, or the rest of a failed one
            fetched |= (some := self.fetch(uids, items))
            is_cut = some and "MESSAGELIMIT" in self._imap.untagged_responses
            uids = [uid for uid in uids if uid not in fetched] if is_cut else []
        return fetched

    def wait_for_news(self, seconds: float, is_called_away: Callable[[], bool]) -> None:
        """Idles until the open folder changes. The server may speak before its go-ahead."""
        self._idle_tag = tag = self._imap._command("IDLE")
        has_news = False
        while (line := self._imap._get_response()) is not None:
            if refusal := self._imap.tagged_commands[tag]:
                del self._imap.tagged_commands[tag]
                raise IMAPClient.Error(refusal[1][0].decode(errors="replace"))
            has_news |= bool(_NEWS.match(line))
        deadline = time.time() + seconds
        while not has_news and (now := time.time()) < deadline and not is_called_away():
            if self._has_input():
                has_news = bool(_NEWS.match(self._imap._get_response() or b""))
                self._imap._check_bye()
            else:
                select.select([self.socket()], [], [], _GLANCE_SECONDS)
                if time.time() - now > _ASLEEP_SECONDS:  # the server has given up on us by now
                    raise TimeoutError("the computer was asleep")
        self.idle_done()

    def _has_input(self) -> bool:
        """`select` cannot see what is in the buffer, and wakes for TLS's own messages."""
        patience = self.socket().gettimeout()
        self.socket().setblocking(False)
        try:
            self._reader.peek(1)  # at the end of the input, the next read says so
        except ssl.SSLWantReadError:
            return False
        finally:
            self.socket().settimeout(patience)
        return True

    def _read(self, size: int) -> bytes:
        self.downloaded += size
        return bytes(self._reader.read(size))

    def _read_line(self) -> bytes:
        line: bytes = self._reader.readline(_LONGEST_LINE)
        if line.endswith(b"[THROTTLED]\r\n"):  # Gmail's warning, before it blocks
            time.sleep(_SLOWED_SECONDS)
        return line
