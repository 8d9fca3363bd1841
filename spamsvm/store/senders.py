"""What the samples say of senders: who wrote each, the rules, and whom the user wrote to."""

import hashlib
import math
import sqlite3
import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

from spamsvm.decision.authors import Author
from spamsvm.features.extraction import FEATURE_VERSION
from spamsvm.features.names import name_key, site_of
from spamsvm.mail.arrival import parse_time
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import mailbox_of, message_ids_in, named_addresses_in
from spamsvm.mail.sent import is_redirected, is_written_by_hand
from spamsvm.model import senders as keys
from spamsvm.model.senders import SenderBook, key_for
from spamsvm.store import address_book, sqlite
from spamsvm.store.undo_log import UndoLog

_BY_HAND = ""  # in place of a kind of mail, in a rule that the user made
_OF_USER = "FROM authors JOIN samples USING (number) WHERE +user = ?"
_SENT = "sent-"  # before the digest of a sent message, in the table `forgotten`
_COLUMNS = ", ".join(Author._fields)
_HEADER_COLUMNS = Author._fields[: Author._fields.index("links")]


class SenderRule(NamedTuple):
    sender: str  # an address, or "@domain"
    rule: str  # "allow" or "block"
    since: int
    kind: str = _BY_HAND  # an automatic rule holds only for this kind of mail

    @property
    def origin(self) -> str:
        return "corrections" if self.kind else "you"


class Past(NamedTuple):
    """One sample, as a sign of what the user thinks of its sender."""

    number: int
    label: str
    kind: str
    arrived: int
    is_decided: bool  # the user corrected, moved, answered or flagged it
    is_correction: bool
    is_excused: bool  # it led to a block that the user removed


class Party(NamedTuple):
    """The author or a recipient of a sent message. Only the site is readable."""

    address: int
    name: int = 0
    site: str = ""

    @staticmethod
    def of(name: str, address: str) -> "Party":
        mailbox = mailbox_of(address)
        site = site_of(mailbox.rpartition("@")[2])
        key = name_key(name, site)
        return Party(key_for(keys.WRITTEN_TO, mailbox), key_for(keys.NAME, key) if key else 0, site)


class SentMail(NamedTuple):
    """All that is kept of a message that the user sent."""

    message: int
    authors: Collection[Party]
    recipients: Collection[Party]
    written: float | None = None  # when, by its Date

    @staticmethod
    def of(header: Header) -> "SentMail":
        # The From and To of a redirected message are those of the original.
        prefix = b"resent-" if is_redirected(header) else b""
        authors = named_addresses_in(header, prefix + b"from")
        recipients = named_addresses_in(header, *(prefix + it for it in (b"to", b"cc", b"bcc")))
        if not is_written_by_hand(header, [address for _, address in recipients]):
            recipients = []
        message_id = message_ids_in(header, prefix + b"message-id")[:1]
        return SentMail(
            key_for(keys.SENT, *message_id or [address for _, address in recipients]),
            [Party.of(*each) for each in authors],
            [Party.of(*each) for each in recipients],
            parse_time(header.raw(b"date")),
        )


class Senders:
    """Those of the site or of one user. Sent mail is the site's."""

    def __init__(self, connection: sqlite3.Connection, user: str, undo_log: UndoLog) -> None:
        self._connection = connection
        self._run = connection.execute
        self._user = user
        self._undo_log = undo_log
        self._blocked: dict[int, str] | None = None  # automatically, by `Party.address`
        self.have_rules_changed = False

    def set_authors(self, numbers: Iterable[int], authors: Iterable[Author]) -> None:
        rows = [(number, *author) for number, author in zip(numbers, authors, strict=True)]
        sqlite.insert_all(self._connection, f"REPLACE INTO authors (number, {_COLUMNS})", rows)

    def update_author(self, number: int, author: Author) -> None:
        """Changes only what comes from the header."""
        assignments = ", ".join(f"{name} = ?" for name in _HEADER_COLUMNS)
        values = author[: len(_HEADER_COLUMNS)]
        self._run(f"UPDATE authors SET {assignments} WHERE number = ?", (*values, number))

    def author(self, number: int) -> Author:
        row = self._run(f"SELECT {_COLUMNS} FROM authors WHERE number = ?", (number,)).fetchone()
        return Author(*row or ("", ""))

    def mailboxes(self) -> dict[int, str]:
        """Returns the sender of each of everyone's samples, by its number."""
        return dict(self._run("SELECT number, address FROM authors WHERE address > ''"))

    def without_author(self) -> list[tuple[int, bool]]:
        """Returns everyone's samples whose sender has yet to be read, and whether each has a say.

        The outer message of a forwarded report has none: its sender is the person who reported it.
        """
        missing = "SELECT (SELECT count(*) FROM samples) - (SELECT count(*) FROM authors)"
        if not self._run(missing).fetchone()[0]:
            return []
        query = (
            "SELECT number, strength FROM samples WHERE number NOT IN (SELECT number FROM authors)"
        )
        return [(number, strength > 0) for number, strength in self._run(query)]

    def mail_from(self, address: str) -> list[Past]:
        """Returns the samples from this mailbox, in the order in which they were learned."""
        columns = "number, label, kind, arrived, strength = 3, origin = 'correction', is_excused"
        query = f"SELECT {columns} {_OF_USER} AND address = ? ORDER BY learned, arrived, number"
        return list(map(Past._make, self._run(query, (self._user, mailbox_of(address)))))

    def set_rule_words(self, number: int, words: bytes) -> None:
        """Keeps, with a junked sample, the word ids that it shares with the one junked before."""
        self._run("UPDATE authors SET rule_words = ? WHERE number = ?", (words, number))

    def excuse(self, address: str) -> None:
        """Keeps the mail that was junked so far from counting toward another automatic block."""
        junked = f"SELECT number {_OF_USER} AND address = ? AND label = 'spam'"
        query = f"UPDATE authors SET is_excused = 1 WHERE number IN ({junked})"
        self._run(query, (self._user, mailbox_of(address)))

    def rules(self, sender: str | None = None) -> list[SenderRule]:
        query = "SELECT sender, rule, since, manner FROM rules WHERE user = ?"
        rows = (
            self._run(query, (self._user,))
            if sender is None
            else self._run(f"{query} AND sender = ?", (self._user, sender))
        )
        return list(map(SenderRule._make, rows))

    def outdated_rules(self) -> list[tuple[str, SenderRule]]:
        """Returns everyone's automatic rules that fit none of their sender's mail, with the user.

        They were made by an earlier release, or while another server's checks were trusted.
        """
        its_mail = "SELECT 1 FROM authors WHERE address = sender"
        after_proof = "substr({0}, instr({0}, ' '))".format
        but_for_proof = f"{after_proof('kind')} = {after_proof('rules.manner')}"
        rows = self._run(
            "SELECT user, sender, rule, since, manner FROM rules WHERE manner > '' "
            f"AND NOT EXISTS ({its_mail} AND kind = rules.manner) "
            f"AND (NOT instr(manner, char(10)) OR EXISTS ({its_mail} AND {but_for_proof}))"
        )
        return [(user, SenderRule(*rule)) for user, *rule in rows]

    def put_rule(self, sender: str, rule: str, kind: str = _BY_HAND, since: int = 0) -> SenderRule:
        self._before_change(sender, kind)
        made = SenderRule(sender, rule, since or int(time.time()), kind)
        self._run(
            "REPLACE INTO rules VALUES (?, ?, ?, ?, ?)", (self._user, sender, kind, *made[1:3])
        )
        return made

    def remove_rule(self, rule: SenderRule) -> None:
        self._before_change(rule.sender, rule.kind)
        query = "DELETE FROM rules WHERE user = ? AND sender = ? AND manner = ?"
        self._run(query, (self._user, rule.sender, rule.kind))

    def erase_automatic_rules(self, address: str) -> None:
        """Leaves no record that `undo` could bring back."""
        for table in ("rules", "earlier_rules"):
            query = f"DELETE FROM {table} WHERE user = ? AND sender = ? AND manner != ''"
            self._run(query, (self._user, address))

    def erase_all_rules(self) -> None:
        self._run("DELETE FROM rules WHERE user = ?", (self._user,))

    def note_sent(self, mail: Iterable[SentMail]) -> None:
        """Notes who wrote to whom. Writing to someone lifts the blocks that junking them made."""
        now = int(time.time())
        for sent in mail:
            rows = {it.address: (False, it.name, it.site) for it in sent.recipients}
            rows |= {it.address: (True, it.name, it.site) for it in sent.authors}
            query = "SELECT address, is_own, name, site FROM sent WHERE message = ?"
            noted = {address: tuple(rest) for address, *rest in self._run(query, (sent.message,))}
            if noted == rows or self._is_forgotten(sent):
                continue
            self._run("DELETE FROM sent WHERE message = ?", (sent.message,))
            written = min(int(sent.written or (0 if noted else now)), now)  # 0 is unknown
            for address, row in rows.items():
                values = sent.message, address, *row, written
                self._run("INSERT INTO sent VALUES (?, ?, ?, ?, ?, ?)", values)
                if not noted:
                    self._lift_blocks_on(address)

    def erase_sent(self, mail: Iterable[SentMail], before: float | None) -> None:
        """Erases what is kept of these messages and of all earlier than a time, for good."""
        mark = "INSERT OR IGNORE INTO forgotten"
        sqlite.insert_all(self._connection, mark, [(f"{_SENT}{it.message}",) for it in mail])
        earlier = "1" if before == math.inf else f"noted > 0 AND noted < {before or 0}"
        self._run(f"{mark} SELECT ? || message FROM sent WHERE {earlier}", (_SENT,))
        self._run("DELETE FROM sent WHERE ? || message IN forgotten", (_SENT,))

    def is_own(self, address: str) -> bool:
        """Whether this is one of the addresses from which the user sends mail."""
        return mailbox_of(address) == self._user or self._in_sent(address) == 1

    def is_correspondent(self, address: str) -> bool:
        return self._in_sent(address) == 0

    def count_known_at(self, domain: str) -> int:
        """Returns how many mailboxes at a domain or below it have sent good mail, or got mail."""
        query = f"SELECT DISTINCT address {_OF_USER} AND label = 'ham' AND site = ?"
        kept = [it for (it,) in self._run(query, (self._user, site_of(domain)))]
        known = {
            key_for(keys.WRITTEN_TO, it) for it in kept if it.endswith((f"@{domain}", f".{domain}"))
        }
        if not self._user:
            query = "SELECT address FROM sent WHERE site = ?1 OR site LIKE '%.' || ?1"
            known.update(it for (it,) in self._run(query, (domain,)))
        return len(known)

    def book(self) -> SenderBook:
        """Returns all that scoring needs to know of senders."""
        basis = self.basis()
        return address_book.build(self._connection, self._user)._replace(basis=basis)

    def refresh_counts(self) -> None:
        address_book.refresh_counts(self._connection)

    def basis(self) -> str:
        """Returns a digest of all that the book is made from, far sooner than making it."""
        self.refresh_counts()
        queries = (
            "SELECT json, ? FROM facts WHERE name = 'senders counted'",
            "SELECT * FROM rules WHERE user = ?",
            "SELECT count(*), sum(message % 1000003 + address % 999983 + name % 999979 + is_own) "
            "FROM sent WHERE ? = ''",
        )
        facts = [self._run(query, (self._user,)).fetchall() for query in queries]
        return hashlib.sha256(ascii([FEATURE_VERSION, facts]).encode()).hexdigest()[:32]

    def _before_change(self, sender: str, kind: str) -> None:
        self.have_rules_changed = True
        self._blocked = None
        self._undo_log.before_rule_change(sender, kind)

    def _is_forgotten(self, sent: SentMail) -> bool:
        return bool(self._run("SELECT ? IN forgotten", (f"{_SENT}{sent.message}",)).fetchone()[0])

    def _lift_blocks_on(self, party: int) -> None:
        if self._blocked is None:
            blocks = (it.sender for it in self.rules() if it.kind and it.rule == "block")
            self._blocked = {key_for(keys.WRITTEN_TO, sender): sender for sender in blocks}
        if mailbox := self._blocked.get(party):
            self.excuse(mailbox)
            for rule in self.rules(mailbox):
                if rule.kind and rule.rule == "block":
                    self.remove_rule(rule)

    def _in_sent(self, address: str) -> int | None:
        digests = [key_for(keys.WRITTEN_TO, each) for each in (address, mailbox_of(address))]
        query = f"SELECT {address_book.IS_OWN} FROM sent WHERE address IN (?, ?)"
        is_own: int | None = self._run(query, digests).fetchone()[0]
        return is_own
