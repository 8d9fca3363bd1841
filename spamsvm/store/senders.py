"""What the samples say of senders: who wrote each, the rules, and whom the user wrote to."""

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from spamsvm.decision.senders import Author
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import addresses_in, authors_of, message_ids_in
from spamsvm.model import senders as book
from spamsvm.model.senders import SenderBook, key_for
from spamsvm.store.undo_log import UndoLog

_BY_HAND = ""  # in place of a manner, in a rule that the user made
_DECIDED = "(origin = 'correction' OR evidence = 3)"
_OF_USER = "FROM authors JOIN samples USING (number) WHERE +user = ?"
_NOBODY = 0  # in place of an address, so that mail with no recipient is remembered too


class SenderRule(NamedTuple):
    sender: str  # an address, or "@domain"
    rule: str  # "allow" or "block"
    since: int
    manner: str = _BY_HAND  # an automatic rule holds only for mail that comes this way

    @property
    def origin(self) -> str:
        return "corrections" if self.manner else "you"


class Past(NamedTuple):
    """One sample, as a sign of what the user thinks of its sender."""

    number: int
    label: str
    manner: str
    arrived: int
    is_decided: bool  # the user corrected, moved, answered or flagged it
    is_correction: bool


class SentMail(NamedTuple):
    """All that is kept of a message that the user sent: digests."""

    message: int
    authors: Collection[int]
    recipients: Collection[int]

    @staticmethod
    def of(header: Header) -> "SentMail":
        # An automatic reply goes to whoever wrote, spammers too.
        is_automatic = header.keyword(b"auto-submitted") not in ("", "no")
        recipients = [] if is_automatic else addresses_in(header, b"to", b"cc", b"bcc")
        message_id = message_ids_in(header, b"message-id")[:1]
        return SentMail(
            key_for(book.SENT, *message_id or recipients),
            [key_for(book.WRITTEN_TO, address) for address in authors_of(header)],
            [key_for(book.WRITTEN_TO, address) for address in recipients],
        )


class Senders:
    """Those of the site or of one user. Sent mail is the site's."""

    def __init__(self, connection: sqlite3.Connection, user: str, undo_log: UndoLog) -> None:
        self._connection = connection
        self._run = connection.execute
        self._user = user
        self._undo_log = undo_log
        self.have_rules_changed = False

    def set_author(self, number: int, author: Author) -> None:
        self._run("REPLACE INTO authors VALUES (?, ?, ?)", (number, *author))

    def author(self, number: int) -> Author:
        row = self._run(
            "SELECT address, manner FROM authors WHERE number = ?", (number,)
        ).fetchone()
        return Author(*row or ("", ""))

    def without_author(self) -> list[int]:
        """Returns everyone's samples whose header has yet to be read. A mere cover has no say."""
        rows = self._run(
            "SELECT number FROM samples WHERE evidence EXCEPT SELECT number FROM authors"
        )
        return [number for (number,) in rows]

    def drop_authors(self) -> None:
        self._run("DELETE FROM authors")

    def mail_from(self, address: str) -> list[Past]:
        """Returns the samples with this sender, in the order in which they were learned."""
        columns = f"number, label, manner, arrived, {_DECIDED}, origin = 'correction'"
        query = f"SELECT {columns} {_OF_USER} AND address = ? ORDER BY learned, arrived, number"
        return list(map(Past._make, self._run(query, (self._user, address))))

    def rules(self, sender: str | None = None) -> list[SenderRule]:
        query = "SELECT sender, rule, since, manner FROM rules WHERE user = ?"
        rows = (
            self._run(query, (self._user,))
            if sender is None
            else self._run(f"{query} AND sender = ?", (self._user, sender))
        )
        return list(map(SenderRule._make, rows))

    def put_rule(self, sender: str, rule: str, manner: str = _BY_HAND) -> SenderRule:
        self._before_change(sender, manner)
        made = SenderRule(sender, rule, int(time.time()), manner)
        self._run(
            "REPLACE INTO rules VALUES (?, ?, ?, ?, ?)", (self._user, sender, manner, *made[1:3])
        )
        return made

    def remove_rule(self, rule: SenderRule) -> None:
        self._before_change(rule.sender, rule.manner)
        query = "DELETE FROM rules WHERE user = ? AND sender = ? AND manner = ?"
        self._run(query, (self._user, rule.sender, rule.manner))

    def erase_automatic_rules(self, address: str) -> None:
        """Leaves no record that `undo` could bring back."""
        for table in ("rules", "earlier_rules"):
            query = f"DELETE FROM {table} WHERE user = ? AND sender = ? AND manner != ''"
            self._run(query, (self._user, address))

    def erase_all_rules(self) -> None:
        self._run("DELETE FROM rules WHERE user = ?", (self._user,))

    def note_sent(self, mail: Iterable[SentMail]) -> None:
        rows = (
            (sent.message, address, is_own)
            for sent in mail
            for addresses, is_own in ((sent.authors, 1), (sent.recipients or [_NOBODY], 0))
            for address in addresses
        )
        self._connection.executemany("INSERT OR IGNORE INTO sent VALUES (?, ?, ?)", rows)

    def erase_sent(self, mail: Iterable[SentMail] | None) -> None:
        """Erases what is kept of these messages, or of all."""
        if mail is None:
            self._run("DELETE FROM sent")
        elif keys := ", ".join(str(sent.message) for sent in mail):
            self._run(f"DELETE FROM sent WHERE message IN ({keys})")

    def is_own(self, address: str) -> bool:
        """Whether the user has sent mail from this address."""
        return address == self._user or self._in_sent(address) == 1

    def is_correspondent(self, address: str) -> bool:
        return self._in_sent(address) == 0

    def book(self) -> SenderBook:
        """Returns all that scoring needs to know of senders."""
        overruling = [*self._rule_entries(), *([] if self._user else self._sent_entries())]
        entries = [*overruling, *self._familiar_entries(), *self._taught_entries()]
        return book.book_of(entries, has_overruling=bool(overruling))

    def _before_change(self, sender: str, manner: str) -> None:
        self.have_rules_changed = True
        self._undo_log.before_rule_change(sender, manner)

    def _in_sent(self, address: str) -> int | None:
        query = "SELECT max(is_own) FROM sent WHERE address = ?"
        is_own: int | None = self._run(query, (key_for(book.WRITTEN_TO, address),)).fetchone()[0]
        return is_own

    def _rule_entries(self) -> Iterator[tuple[int, bool, int]]:
        for sender, rule, since, manner in self.rules():
            # Writing to someone lifts a block that junking them made.
            if not (manner and self.is_correspondent(sender)):
                yield key_for(book.RULE, sender, manner), rule == "allow", since

    def _sent_entries(self) -> Iterator[tuple[int, bool, int]]:
        rows = self._run(
            "SELECT message FROM sent UNION "
            "SELECT address FROM sent GROUP BY address HAVING NOT max(is_own)"
        )
        return ((key, True, 0) for (key,) in rows)

    def _familiar_entries(self) -> Iterator[tuple[int, bool, int]]:
        """A user's own spam from a sender also cancels what the site knows of them."""
        rows = self._run(
            "SELECT address, manner, max(label = 'spam'), max(NOT doubted) "
            f"{_OF_USER} AND address > '' GROUP BY address, manner",
            (self._user,),
        )
        own = {key for (key,) in self._run("SELECT DISTINCT address FROM sent WHERE is_own")}
        for address, manner, has_spam, is_trusted in rows:
            is_wanted = is_trusted and not has_spam
            if is_wanted and own:
                is_wanted = key_for(book.WRITTEN_TO, address) not in own
            if is_wanted or self._user:
                yield key_for(book.FAMILIAR, address, manner), bool(is_wanted), 0

    def _taught_entries(self) -> Iterator[tuple[int, bool, int]]:
        query = "SELECT id, label FROM samples WHERE user = ? AND origin = 'correction'"
        rows = self._run(query, (self._user,))
        return ((key_for(book.TAUGHT, identity), label == "ham", 0) for identity, label in rows)
