"""What the user's own mail says of one message's sender."""

from collections.abc import Sequence
from functools import lru_cache

from spamsvm.decision.authors import is_discussion, manner_of
from spamsvm.features.extraction import link_sites
from spamsvm.features.minhash import SketchIndex, sketch_of
from spamsvm.features.names import is_provider
from spamsvm.mail.message import Message
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import RECIPIENT_FIELDS, Sender, addresses_in, in_ascii, mailbox_of
from spamsvm.model import senders as keys
from spamsvm.model.senders import Entry, SenderBook, key_for
from spamsvm.text import in_unicode

_MOST_ANSWERS = 4096

_sketch_index = lru_cache(16)(SketchIndex)


class AddressBook:
    """A user's own book and the site's, asked in that order."""

    def __init__(self, books: Sequence[SenderBook], user: str = "") -> None:
        self.books = books
        self.user = user
        self._answers: dict[tuple[str, ...], list[tuple[Entry, SenderBook]]] = {}
        self.has_rules = any(book.has_rules for book in books)
        self.is_old = any(book.is_old for book in books)
        # Whether any sender's mail may have been taught, so that each identity must be looked up.
        self.may_hold_any = self.is_old or bool(self.find(keys.TAUGHT_SPAM))
        self.has_sent = self.is_old or bool(self.find(keys.ANY_SENT))
        self.has_taught_reports = bool(self.find(keys.TAUGHT_REPORTS))

    def entries(self, *kind_and_texts: str) -> list[tuple[Entry, SenderBook]]:
        """Remembers its answers, since most mail is from someone who wrote a short while ago."""
        if (found := self._answers.get(kind_and_texts)) is None:
            if len(self._answers) >= _MOST_ANSWERS:
                self._answers.clear()
            key, found = key_for(*kind_and_texts), []
            for book in self.books:
                if entry := book.look_up(key):
                    found.append((entry, book))
            self._answers[kind_and_texts] = found
        return found

    def find(self, *kind_and_texts: str) -> Entry | None:
        found = self.entries(*kind_and_texts)
        return found[0][0] if found else None

    def flags(self, *kind_and_texts: str) -> int:
        flags = 0
        for entry, _ in self.entries(*kind_and_texts):
            flags |= entry.number
        return flags

    def is_someone_elses(self, book: SenderBook) -> bool:
        """The site's book protects every user, but may come from the mail of others."""
        return bool(self.user) and not book.is_personal

    def written_to(self, address: str) -> Entry | None:
        """An entry that is not wanted is one of the user's own addresses."""
        mailbox = mailbox_of(address)
        entry = self.find(keys.WRITTEN_TO, mailbox)
        # Earlier releases kept the digest of the address as it was written.
        return entry or (self.find(keys.WRITTEN_TO, address) if address != mailbox else None)

    def knows(self, address: str) -> bool:
        """Whether the user has kept mail from this address, allowed it, or written to it."""
        flags = self.flags(keys.MAILBOX, mailbox_of(address))
        return bool(flags & keys.KEPT or self.written_to(address))

    def imitated_sites(self, message: Message) -> dict[str, SenderBook]:
        """Returns the known sites whose mail this message is a near-copy of."""
        sketch, found = sketch_of(message), {}
        for book in self.books:
            for at in _sketch_index(book.sketches).near_copies(sketch):
                found[in_ascii(book.site(book.sketch_sites[at]))] = book
        return found

    def foreign_links(self, message: Message, site: str) -> list[str]:
        """Returns the sites that a message links to, and that this site's mail never has."""
        own = (site, in_unicode(site))
        others = (each for each in link_sites(message) if each not in own)
        return [each for each in others if not self.find(keys.LINKS_TO, site, each)]


class Acquaintance:
    """One message's sender, and how well the user knows them."""

    __slots__ = ("book", "flags", "has_usual_name", "header", "sender")

    def __init__(self, sender: Sender, header: Header, book: AddressBook) -> None:
        self.sender = sender
        self.header = header
        self.book = book
        self.flags = book.flags(keys.MAILBOX, sender.mailbox)
        self.has_usual_name = bool(
            self.flags & keys.KEPT and book.entries(keys.SEEN_AS, sender.mailbox, sender.name)
        )

    @property
    def is_known(self) -> bool:
        """Whether this mailbox has sent good mail, or been written to."""
        if self.flags & keys.KEPT:
            return True
        entry = self.book.written_to(self.sender.address) or self.familiarity()
        return bool(entry and entry.is_wanted)

    @property
    def is_user(self) -> bool:
        """Whether the message claims to be from its own recipient, as spam often does."""
        entry, mailbox = self.book.written_to(self.sender.address), self.sender.mailbox
        if (entry and not entry.is_wanted) or mailbox == self.book.user:
            return bool(mailbox)
        return mailbox in map(mailbox_of, addresses_in(self.header, *RECIPIENT_FIELDS))

    def familiarity(self) -> Entry | None:
        """Returns what is known of this mailbox's mail with the same proof and list."""
        if not (self.flags or self.book.is_old or self.book.user):
            return None
        return self.book.find(keys.FAMILIAR, self.sender.mailbox, manner_of(self.sender))

    def diverts_replies(self) -> bool:
        """Whether replies would go somewhere that is new for this sender."""
        sender = self.sender
        if not sender.reply_to:
            return False
        return not (
            (sender.reply_to.endswith("@" + sender.domain) and not is_provider(sender.domain))
            or sender.list_id
            or is_discussion(sender, self.header)
            or self.book.find(keys.REPLIES_TO, sender.mailbox, sender.reply_to)
        )
