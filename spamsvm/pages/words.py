"""An entry of the history, in the words of someone who has never heard of an SVM."""

import re
from datetime import date, datetime
from email.utils import parseaddr

from spamsvm.mail.sender import authors_of, header_of
from spamsvm.store.history import PROBABLY_WANTED, Entry

VERDICTS = {"ham": "Good", "unsure": "Not sure", "spam": "Spam", "wanted": "Probably wanted"}
_CAUSES = {
    "test": "A test message",
    "digest": "The filter's own digest",
    "correction": "As you taught it",
    "allowed": "You allowed the sender",
    "blocked": "The sender is blocked",
    "correspondent": "You wrote to the sender",
    "reply": "It answers your mail",
    "familiar": "A sender you know",
    "reported": "Many users junked it",
    "passage": "A part of it is plainly spam",
}
_LINKABLE = re.compile(r"(?<=\w)\.(?=[^\W\d]{2})|:(?=//)")


def kind_of(entry: Entry) -> str:
    """Returns a key of VERDICTS."""
    return "wanted" if entry.action == PROBABLY_WANTED else entry.verdict


def cause_of(entry: Entry) -> str:
    if entry.action == PROBABLY_WANTED:
        return "Your provider junked it"
    return _CAUSES.get(entry.cause, "")


def address_of(entry: Entry) -> str:
    """The name beside an address is the easier to fake. The real address comes last in From."""
    return "".join(authors_of(header_of(f"From: {entry.sender}\n".encode()))[-1:]) or entry.sender


def name_of(entry: Entry) -> str:
    return parseaddr(entry.sender[:200])[0]


def moment(time: float | datetime) -> str:
    then = time if isinstance(time, datetime) else datetime.fromtimestamp(time)
    days = (date.today() - then.date()).days
    day = "Today" if days == 0 else "Yesterday" if days == 1 else f"{then.day} {then:%b}"
    return f"{day}, {then:%H:%M}"


def counted(count: int, noun: str = "message") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def unlinkable(text: str) -> str:
    """A mail program makes a link of whatever looks like one."""
    return _LINKABLE.sub(r"[\g<0>]", text)
