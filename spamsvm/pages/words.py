"""An entry of the history, in the words of someone who has never heard of an SVM."""

import re
import time
from datetime import date, datetime

from spamsvm.actions.review import Row
from spamsvm.store.history import PROBABLY_WANTED, Entry

VERDICTS = {"ham": "Good", "unsure": "Not sure", "spam": "Spam", "wanted": "Probably wanted"}
_CAUSES = {
    "test": "A test message",
    "digest": "The filter's own digest",
    "correction": "As you taught it",
    "allowed": "The sender is allowed",
    "blocked": "The sender is blocked",
    "correspondent": "You wrote to the sender",
    "reply": "It answers your mail",
    "familiar": "A sender you know",
    "warning": "It may be a fraud",
    "reported": "Many users junked it",
    "passage": "A part of it is plainly spam",
}
_OUTCOMES = {
    "answered": "The mail server was told",
    "rejected": "Refused; its sender was told",
    "marked $Unsure": "Left in the inbox",
    PROBABLY_WANTED: "Left in Junk",
}
_LABELLED = {"ham": "Delivered", "unsure": "Delivered, labelled unsure", "spam": "Labelled as spam"}
_LINKABLE = re.compile(r"(?<=\w)\.(?=[^\W\d]{2})|:(?=//)")


def kind_of(entry: Entry) -> str:
    """Returns a key of VERDICTS."""
    return "wanted" if entry.action == PROBABLY_WANTED else entry.verdict


def cause_of(entry: Entry) -> str:
    if entry.action == PROBABLY_WANTED:
        return "Your provider junked it"
    return _CAUSES.get(entry.cause, "")


def outcome_of(entry: Entry) -> str:
    """Says what became of the message. After `filter` and `serve`, the mail system decides."""
    if entry.action == "stamped":
        return _LABELLED[entry.verdict]
    return _OUTCOMES.get(entry.action) or sentence(entry.action.replace("INBOX", "the inbox"))[:-1]


def address_of(entry: Entry) -> str:
    return entry.address or "no address"


def warning_of(entry: Entry) -> str:
    return " ".join(text for _, text in entry.warnings)


def copies_of(row: Row) -> str:
    senders = 1 + len(row.other_senders)
    return f"{counted(len(row.numbers))} like this, from {counted(senders, 'sender')}"


def day_name(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def dated(when: float | datetime) -> str:
    """For what is read later, such as a digest."""
    then = when if isinstance(when, datetime) else datetime.fromtimestamp(when)
    return f"{day_name(then.date())}, {then:%H:%M}"


def moment(when: float | datetime) -> str:
    then = when if isinstance(when, datetime) else datetime.fromtimestamp(when)
    near = {0: "Today", 1: "Yesterday"}.get((date.today() - then.date()).days)
    return f"{near} ({then:%a}), {then:%H:%M}" if near else dated(then)


def ago(when: float) -> str:
    seconds = time.time() - when
    for unit, length, least in (("day", 86_400, 2), ("hour", 3600, 2), ("minute", 60, 1)):
        if seconds >= least * length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def time_zone() -> str:
    now = datetime.now().astimezone()
    offset = f"UTC{now:%z}"
    return "UTC" if now.tzname() == "UTC" else f"{now.tzname()} ({offset[:6]}:{offset[6:]})"


def counted(count: int, noun: str = "message") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}{'' if text.endswith(('.', '?')) else '.'}" if text else ""


def unlinkable(text: str) -> str:
    """A mail program makes a link of whatever looks like one."""
    return _LINKABLE.sub(r"[\g<0>]", text)
