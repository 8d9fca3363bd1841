"""The messages in one file, whatever its form."""

import io
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, NamedTuple

from spamsvm.errors import MailError
from spamsvm.mail import limits
from spamsvm.mail.canonical import UTF16_MARKS, without_byte_order_mark
from spamsvm.mail.mailboxes import filing, mbox, sniffing
from spamsvm.mail.mailboxes.found import Found, Tally

if TYPE_CHECKING:
    from spamsvm.mail.mailboxes.containers import Allowance, Member


class Place(NamedTuple):
    """Where a stream comes from."""

    path: str
    named: bool  # by the user, who then means it to be read
    modified: float | None = None
    aside: str | None = None
    depth: int = 0  # the number of containers around it
    allowance: "Allowance | None" = None


def read_stream(stream: IO[bytes], place: Place, tally: Tally) -> Iterator[Found]:
    head = stream.read(sniffing.HEAD_BYTES)
    kind = sniffing.kind_of(head)
    suffix = place.path[-4:].lower()
    is_eml = suffix == ".eml"
    is_single = is_eml or filing.maildir_folder(place.path) in ("cur", "new")
    if kind in sniffing.CONTAINERS:
        yield from _read_container(kind, head, stream, place, tally)
    elif kind == "mbox" and not is_single:
        yield from _read_mbox(head, stream, place, tally)
    elif kind == "emlx":
        yield from _read_emlx(_whole(head, stream), place, tally)
    elif (
        kind in ("message", "mbox")
        or (kind == "text" and (place.named or is_single))
        or (kind in ("binary", "empty") and place.named and is_eml)
    ):
        yield Found(_whole(head, stream), place.path, None, b"", place.modified, place.aside)
    elif kind == "empty":
        tally.skip(filing.EMPTY)
    elif place.named or kind in ("pst", "dbox", "packed") or (kind, suffix) == ("msg", ".msg"):
        raise MailError(sniffing.REMEDIES[kind])
    else:
        tally.skip(filing.NOT_MAIL)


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


def _read_mbox(head: bytes, stream: IO[bytes], place: Place, tally: Tally) -> Iterator[Found]:
    own_kind = filing.aside_kind(place.path.rpartition("/")[2])
    folder_kind = place.aside or (None if place.named else own_kind)
    for position, (envelope, raw) in enumerate(_mbox_entries(head, stream), 1):
        fields = filing.store_fields(raw)
        if position == 1 and b"X-IMAP" in fields:
            tally.skip("placeholder messages")
        elif filing.is_deleted(fields):
            tally.skip(filing.DELETED)
        else:
            labelled = filing.aside_by_labels(fields)
            aside = folder_kind or (None if labelled == own_kind else labelled)
            yield Found(raw, place.path, position, envelope, place.modified, aside)


def _mbox_entries(head: bytes, stream: IO[bytes]) -> mbox.Splitter:
    head = without_byte_order_mark(_whole(head, stream) if head.startswith(UTF16_MARKS) else head)
    if b"\n" in head:
        return mbox.Splitter(head, stream.read)
    # The mail programs of the classic Mac OS ended their lines with CR.
    return mbox.Splitter(
        head.replace(b"\r", b"\n"), lambda size: stream.read(size).replace(b"\r", b"\n")
    )


def _read_emlx(data: bytes, place: Place, tally: Tally) -> Iterator[Found]:
    """Apple Mail's file: a byte count, the message, and a property list."""
    count, _, rest = data.partition(b"\n")
    end = int(count)
    if not rest[end:].lstrip().startswith((b"<?xml", b"<plist")):
        # The count is stale if the line ends were converted.
        end = next((at for at in map(rest.rfind, (b"<?xml", b"<plist")) if at > 0), len(rest))
    if filing.is_deleted_emlx(rest[end:]) and not place.named:
        tally.skip(filing.DELETED)
    else:
        yield Found(rest[:end], place.path, None, b"", place.modified, place.aside)


def _read_container(
    kind: str, head: bytes, stream: IO[bytes], place: Place, tally: Tally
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
            allowance.earn(0 if place.depth else len(whole))
        else:
            stream = containers.metered(head, stream, None if place.depth else allowance.earn)
        if kind in sniffing.COMPRESSIONS:
            expanded = containers.decompressed(kind, stream)
            yield from read_stream(containers.metered(b"", expanded, allowance.spend), inner, tally)
        else:
            members = containers.zip_members if kind == "zip" else containers.tar_members
            member = None
            for member in members(stream):
                yield from _read_member(member, inner, allowance, tally)
            if member is None:
                tally.skip(filing.EMPTY)
    except containers.DAMAGE as error:
        raise containers.damaged(error) from error


def _read_member(
    member: "Member", archive: Place, allowance: "Allowance", tally: Tally
) -> Iterator[Found]:
    from spamsvm.mail.mailboxes import containers

    steps = tuple(step for step in member.name.split("/") if step not in ("", ".")) or ("",)
    folders, name = steps[:-1], steps[-1]
    if member.open is None:
        tally.skip(filing.SPECIAL)
    elif filing.maildir_folder(member.name) == "tmp":
        tally.skip(filing.UNDELIVERED)
    elif reason := filing.reason_to_skip(folders, name):
        tally.skip(reason)
    else:
        path, aside = "/".join([archive.path, *steps]), _aside_within(archive, folders)
        place = Place(path, False, member.modified, aside, archive.depth, allowance)
        try:
            with member.open() as stream:
                yield from read_stream(
                    containers.metered(b"", stream, allowance.spend), place, tally
                )
        except containers.TooMuchExpansion:
            raise
        except MailError as error:
            tally.fail(path, str(error))
        except containers.DAMAGE as error:
            tally.fail(path, str(containers.damaged(error)))


def _aside_within(archive: Place, folders: tuple[str, ...]) -> str | None:
    """Whoever names Trash.zip means the folder Trash in it to be read."""
    own_kind = filing.aside_kind(archive.path.rpartition("/")[2])
    kinds = (kind for kind in map(filing.aside_kind, folders) if kind and kind != own_kind)
    return archive.aside or (None if archive.named else own_kind) or next(kinds, None)
