"""The messages in one file, whatever its form."""

import io
import os
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, TYPE_CHECKING, NamedTuple

from spamsvm.errors import MailError
from spamsvm.mail import limits
from spamsvm.mail.mailboxes import file_names, marks, mbox, sidecars, sniffing, tables
from spamsvm.mail.mailboxes.folders import Location, Whereabouts
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mime.canonical import UTF16_MARKS, without_byte_order_mark

if TYPE_CHECKING:
    from spamsvm.mail.mailboxes.containers import Allowance, Member

_UNREADABLE_MAIL = ("pst", "dbox", "encrypted", "packed")
# A file of such a name that holds one message is that message, even if it begins with `From `.
_MESSAGE_NAME = re.compile(r"(?!.*\.mbo?x)(?:\d+(?:\.|$)|msg\.|.*\.(?:txt|eml|patch)\b)", re.I)


class Origin(NamedTuple):
    """Where a stream comes from."""

    path: str
    named: bool  # by the user, who then means it to be read
    modified: float | None = None
    location: Location = Location()  # of the directory that it lies in
    depth: int = 0  # the number of containers around it
    allowance: "Allowance | None" = None

    def as_folder(self) -> Location:
        """Returns the location of what lies inside this file, an mbox or an archive."""
        return self.location if self.named else self.location.below(self.path.rpartition("/")[2])


def read_stream(stream: IO[bytes], place: Origin, tally: Tally) -> Iterator[Found]:
    head = stream.read(sniffing.HEAD_BYTES)
    kind = sniffing.kind_of(head)
    suffix = place.path[-4:].lower()
    is_eml = suffix == ".eml"
    is_single = is_eml or file_names.maildir_folder(place.path) in ("cur", "new")
    if place.named and tables.is_table(place.path, kind, head):
        raise MailError(tables.REMEDY)
    if kind in sniffing.CONTAINERS:
        yield from _read_container(kind, head, stream, place, tally)
    elif kind == "mbox" and not is_single:
        mail = _read_mbox(head, stream, place, tally)
        if place.location.with_flags:
            mail = map(_unread, mail) if _is_imap_copy(place) else _with_unmarked_as_new(mail)
        yield from mail
    elif kind == "emlx":
        yield from _read_emlx(_whole(head, stream), place, tally)
    elif (
        kind in ("message", "mbox")
        or (kind == "text" and (place.named or is_single))
        or (kind in ("binary", "empty") and place.named and is_eml)
    ):
        raw = _whole(head, stream)
        yield _single(raw, place, _maildir_marks(raw, place))
    elif kind == "empty":
        tally.skip(file_names.EMPTY)
    elif place.named or kind in _UNREADABLE_MAIL or (kind, suffix) == ("msg", ".msg"):
        raise MailError(sniffing.REMEDIES[kind])
    else:
        tally.skip(file_names.NOT_MAIL)


def _whole(head: bytes, stream: IO[bytes]) -> bytes:
    if len(head) < sniffing.HEAD_BYTES:
        return head
    whole = io.BytesIO()
    chunk = head
    while chunk:
        whole.write(chunk)
        if whole.tell() > limits.MAILBOX_MESSAGE_BYTES:
            raise mbox.too_large()
        chunk = stream.read(limits.MB)
    return whole.getvalue()


def _single(raw: bytes, place: Origin, noted: marks.Marks) -> Found:
    """Returns the message of a file that holds only one."""
    location = place.location
    folder, aside = location.filed()
    if noted.aside and not place.named:
        aside = aside or location.unless_named(noted.aside)
    flags = noted.flags if location.with_flags else None
    return Found(raw, place.path, None, b"", place.modified, aside, folder, flags)


def _maildir_marks(raw: bytes, place: Origin) -> marks.Marks:
    if (letters := marks.maildir_letters(place.path)) is not None:
        return marks.in_maildir(letters)
    location = place.location
    if not location.with_flags or location.whole[-1] not in ("cur", "new"):
        return marks.UNMARKED
    if place.path.endswith(".eml"):  # Thunderbird's kind of Maildir marks the messages themselves
        flags = marks.in_mbox(marks.store_fields(raw)).flags
        return marks.Marks(frozenset() if _is_imap_copy(place) else flags)
    return marks.in_maildir("")


def _is_imap_copy(place: Origin) -> bool:
    """Thunderbird marks all of its copy of an IMAP account read. The true flags are elsewhere."""
    return "/ImapMail/" in os.path.abspath(place.path)


def _unread(found: Found) -> Found:
    return found._replace(flags=(found.flags or frozenset()) - {marks.SEEN})


def _read_mbox(head: bytes, stream: IO[bytes], place: Origin, tally: Tally) -> Iterator[Found]:
    mail = _labelled_in_mbox(head, stream, place, tally)
    for found, labels in mail:
        if labels is None:
            yield found
        else:
            from spamsvm.mail.mailboxes import takeout  # its tables are seldom needed

            rest = chain([(found, labels)], mail)
            yield from takeout.filed_by_label(rest, place.as_folder(), tally)


def _labelled_in_mbox(
    head: bytes, stream: IO[bytes], place: Origin, tally: Tally
) -> Iterator[tuple[Found, bytes | None]]:
    """Yields each message with Gmail's labels, if it has any."""
    entries = _mbox_entries(head, stream)
    location = place.as_folder()
    filed = location.filed(in_mailbox_file=True)
    for position, (envelope, raw) in enumerate(entries, 1):
        if position == 1 and entries.is_spent and _MESSAGE_NAME.match(place.path.split("/")[-1]):
            filed = Whereabouts(place.location.filed().folder, filed.aside)
        fields = marks.store_fields(raw)
        noted = marks.in_mbox(fields)
        if position == 1 and b"X-IMAP" in fields:
            tally.skip("placeholder messages")
        elif noted.deleted:
            tally.skip(file_names.DELETED)
        else:
            aside = filed.aside or location.unless_named(noted.aside)
            flags = noted.flags if location.with_flags else None
            where = place.path, position, envelope, place.modified
            yield Found(raw, *where, aside, filed.folder, flags), fields.get(b"X-Gmail-Labels")


def _with_unmarked_as_new(mail: Iterator[Found]) -> Iterator[Found]:
    """In an mbox that marks any message, one with no marks is new, and so has no flags set.

    Unmarked messages at the start are held back until it is known which kind of mbox this is.
    """
    held: list[Found] = []
    room, keeps_flags = limits.HELD_BACK_BYTES, False
    try:
        for found in mail:
            keeps_flags |= found.flags is not None
            held.append(found)
            room -= len(found.raw) + limits.KB
            if keeps_flags or room < 0:
                ready, held = held, []
                for each in ready:
                    yield each._replace(flags=each.flags or frozenset()) if keeps_flags else each
    except Exception:
        yield from held  # what came before the damage is still read
        raise
    yield from held


def _mbox_entries(head: bytes, stream: IO[bytes]) -> mbox.Splitter:
    head = without_byte_order_mark(_whole(head, stream) if head.startswith(UTF16_MARKS) else head)
    if b"\n" in head:
        return mbox.Splitter(head, stream.read)
    # The mail programs of the classic Mac OS ended their lines with CR.
    return mbox.Splitter(
        head.replace(b"\r", b"\n"), lambda size: stream.read(size).replace(b"\r", b"\n")
    )


def _read_emlx(data: bytes, place: Origin, tally: Tally) -> Iterator[Found]:
    """Reads Apple Mail's file: a byte count, the message, and a property list."""
    count, _, rest = data.partition(b"\n")
    end = int(count)
    if not rest[end:].lstrip().startswith((b"<?xml", b"<plist")):
        # The count is stale if the line ends were converted.
        end = next((at for at in map(rest.rfind, (b"<?xml", b"<plist")) if at > 0), len(rest))
    noted = marks.in_emlx(rest[end:])
    if noted.deleted and not place.named:
        tally.skip(file_names.DELETED)
    else:
        yield _single(rest[:end], place, noted)


def _read_container(
    kind: str, head: bytes, stream: IO[bytes], place: Origin, tally: Tally
) -> Iterator[Found]:
    from spamsvm.mail.mailboxes import containers  # a fifth of the start-up time, and seldom needed

    if place.depth >= limits.CONTAINER_DEPTH:
        raise MailError(f"is packed more than {limits.CONTAINER_DEPTH} times over; unpack it first")
    allowance = place.allowance or containers.Allowance()
    inner = place._replace(depth=place.depth + 1, allowance=allowance)
    try:
        if kind == "zip" and not place.depth and stream.seekable():
            allowance.earn(stream.seek(0, io.SEEK_END))
        elif kind == "zip":  # its index is at the end
            stream = io.BytesIO(whole := _whole(head, stream))
            (allowance.spend_repacked if place.depth else allowance.earn)(len(whole))
        else:
            repacked = None if kind == "tar" else allowance.spend_repacked
            stream = containers.metered(head, stream, repacked if place.depth else allowance.earn)
        if kind in sniffing.COMPRESSIONS:
            expanded = containers.decompressed(kind, stream)
            yield from read_stream(containers.metered(b"", expanded, allowance.spend), inner, tally)
        else:
            members = containers.zip_members if kind == "zip" else containers.tar_members
            yield from _read_members(members(stream, allowance), inner, allowance, tally)
    except containers.DAMAGE as error:
        raise containers.damaged(error) from error


def _read_members(
    members: Iterator["Member"], archive: Origin, allowance: "Allowance", tally: Tally
) -> Iterator[Found]:
    waiting, member = sidecars.Waiting(), None
    try:
        for member in members:
            yield from _read_member(member, archive, allowance, waiting, tally)
    except Exception:
        yield from waiting.release()  # what came before the damage is still read
        raise
    yield from waiting.release()
    if member is None:
        tally.skip(file_names.EMPTY)


def _read_member(
    member: "Member",
    archive: Origin,
    allowance: "Allowance",
    waiting: sidecars.Waiting,
    tally: Tally,
) -> Iterator[Found]:
    from spamsvm.mail.mailboxes import containers

    if len(member.name) > limits.MEMBER_NAME_LENGTH or member.name.count("/") > limits.FOLDER_DEPTH:
        raise MailError("holds a file whose path is too long or too deep; unpack it first")
    steps = tuple(step for step in member.name.split("/") if step not in ("", ".")) or ("",)
    allowance.spend(len(steps) * limits.KB)
    folders, name = steps[:-1], steps[-1]
    if sniffing.OLM_FOLDER in folders:
        raise MailError(sniffing.REMEDIES["olm"])
    is_sidecar = name.endswith(sidecars.ENDINGS)
    if member.open is None:
        tally.skip(file_names.SPECIAL)
    elif file_names.maildir_folder(member.name) == "tmp":
        tally.skip(file_names.UNDELIVERED)
    elif not is_sidecar and (reason := file_names.reason_to_skip(folders, name)):
        tally.skip(reason)
    else:
        path = "/".join([archive.path, *steps])
        location = archive.as_folder().within_archive(folders)
        place = Origin(path, False, member.modified, location, archive.depth, allowance)
        try:
            with member.open() as stream:
                if is_sidecar:
                    tally.skip(file_names.NOT_MAIL)
                    # JSON is read quickly, and Proton writes some for every message.
                    cost = allowance.spend if name.endswith(".json") else allowance.spend_repacked
                    content = containers.metered(b"", stream, cost)
                    yield from waiting.supply(path, content)
                    return
                content = containers.metered(b"", stream, allowance.spend)
                for found in read_stream(content, place, tally):
                    yield from waiting.offer(found, location)
        except containers.TooMuchExpansion:
            raise
        except MailError as error:
            tally.fail(path, str(error))
        except containers.DAMAGE as error:
            tally.fail(path, str(containers.damaged(error)))
