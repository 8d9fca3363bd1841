"""IMAPClient, made to cope with the legal and the common answers that it does not expect.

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
from imapclient.response_parser import parse_response

_LONGEST_LINE = 64 << 20  # the UIDs of a folder come on one line
_GLANCE_SECONDS = 0.5
_ASLEEP_SECONDS = 60  # a wait that overran by so much was slept through
_SLOWED_SECONDS = 1
_EMPTY = "the server's answer was empty"
_NEWS = re.compile(rb"\* \d+ (EXISTS|EXPUNGE|FETCH)|\* VANISHED", re.I)

# The library's parser fails on an unquoted name with a "[" in it, so these read folder names.
_NAME = rb'(?:"((?:[^"\\]|\\.)*)"|([^\s"]+))'
_LIST_LINE = re.compile(rb'\(([^()]*)\) +(?:NIL|"\\?(.)"|(\S)) +' + _NAME, re.I)
_STATUS_LINE = re.compile(rb"(?:%s|.*) *\(([^()]*)\) *" % _NAME)

Listed = tuple[list[bytes], bytes | None, bytes]  # a folder's flags, separator and name
Counts = dict[str, int]  # the items of a STATUS answer
Fetched = dict[int, Mapping[bytes, Any]]


class TolerantClient(IMAPClient):  # type: ignore[misc]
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

    def all_folders(self) -> list[Listed]:
        """Every account has an inbox, so an empty list would be taken for the loss of all mail."""
        lines = self._untagged("LIST", "LIST", '""', '"*"')
        if not lines:
            raise IMAPClient.Error(_EMPTY)
        listed = []
        for line in lines:
            if not (found := _LIST_LINE.match(line)):
                raise IMAPClient.Error("the server's answer cannot be read")
            listed.append((found[1].split(), found[2] or found[3], _name_in(*found.group(4, 5))))
        return listed

    def prefixes(self) -> list[list[str]]:
        """Returns those of the user's own folders, of other users' and of shared ones."""
        if not (lines := self._untagged("NAMESPACE", "NAMESPACE")):
            raise IMAPClient.Error(_EMPTY)
        kinds = parse_response(lines[:1])
        return [[prefix.decode("latin-1") for prefix, *_ in kind or ()] for kind in kinds]

    def counts_of(self, folder: str, items: Sequence[str]) -> Counts:
        name = self._normalise_folder(folder)
        answers = _counts_in(self._untagged("STATUS", "STATUS", name, f"({' '.join(items)})"))
        if not answers:
            raise IMAPClient.Error(_EMPTY)
        return answers.get(folder) or answers.popitem()[1]

    def counts_of_all(self, items: Sequence[str]) -> dict[str, Counts]:
        """Asks for every folder's in one command (LIST-STATUS, RFC 5819)."""
        options = f"RETURN (STATUS ({' '.join(items)}))"
        answers = _counts_in(self._untagged("STATUS", "LIST", '""', '"*"', options))
        self._imap.untagged_responses.pop("LIST", None)
        return answers

    def search_all(self, criteria: Sequence[str], *, expects_answer: bool = False) -> set[int]:
        """The reply may come on several lines, and MESSAGELIMIT may stop it short of old mail.

        Some servers give no answer if they find nothing, so that is an error only where it matters.
        """
        found: set[int] = set()
        below: list[str] = []
        while True:
            self._imap.untagged_responses.pop("MESSAGELIMIT", None)
            self._imap.untagged_responses.pop("SEARCH", None)
            lines = self._command_and_check("search", *criteria, *below, uid=True)
            if expects_answer and lines == [None]:
                raise IMAPClient.Error(_EMPTY)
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

    def _untagged(self, kind: str, command: str, *arguments: str | bytes) -> list[bytes]:
        """Runs a command, and returns its answers of one kind, with their literals quoted."""
        self._imap.untagged_responses.pop(kind, None)
        self._checkok(command, *self._imap._simple_command(command, *arguments))
        lines, start = [], b""
        for piece in self._imap.untagged_responses.pop(kind, []):
            if isinstance(piece, tuple):  # a line up to a literal, and that literal
                quoted = re.sub(rb'["\\]', rb"\\\g<0>", piece[1])
                start += b'%s"%s"' % (piece[0].rpartition(b"{")[0], quoted)
            else:
                lines.append(start + (piece or b""))
                start = b""
        return list(filter(None, lines))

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


def _name_in(quoted: bytes | None, bare: bytes | None) -> bytes:
    return bare or re.sub(rb"\\(.)", rb"\1", quoted or b"")


def _counts_in(lines: Sequence[bytes]) -> dict[str, Counts]:
    answers = {}
    for found in filter(None, map(_STATUS_LINE.fullmatch, lines)):
        pairs = re.findall(r"(\S+) +(\d+)", found[3].decode("latin-1").upper())
        if pairs:
            name = _name_in(found[1], found[2]).decode("latin-1")
            answers[name] = {item: int(count) for item, count in pairs}
    return answers
