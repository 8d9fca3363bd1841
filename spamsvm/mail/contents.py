"""The text that a reader finds in a message: in its letter, and in what is attached."""

from spamsvm.mail import bounces, limits
from spamsvm.mail._native import count
from spamsvm.mail.attachments.kinds import Kind, kind_of
from spamsvm.mail.identity import cuts
from spamsvm.mail.message import Message
from spamsvm.mail.mime.alternatives import best_first, is_hollow, root_first
from spamsvm.mail.mime.charsets import to_bytes
from spamsvm.mail.mime.header import Header
from spamsvm.mail.mime.tree import ATTACHED_MESSAGES, Part

Text = tuple[bool, bytes]  # whether it is markup, and its UTF-8


class Contents:
    """All the text of one message. No limit depends on what a stored sample leaves out."""

    def __init__(self, message: Message, *, opens_attachments: bool = True) -> None:
        self.letter: list[Text] = []
        self.fallback: list[Text] = []  # shown in place of a letter that turns out to be blank
        self.attached: list[Text] = []
        self.notices: list[Text] = []  # what a bounce says of the letter that it returns
        # A stored sample keeps the text extracted from some attachments, and others whole.
        self.extracted: dict[Part, bytes | Message] = {}
        self.needed_whole: set[Part] = set()

        self._messages_left = limits.ENCODED_MESSAGES if opens_attachments else 0
        self._calendars_left = limits.CALENDARS if opens_attachments else 0
        self._pasted_files_left = limits.PASTED_FILES
        self._file_bytes_left = limits.ATTACHED_TEXT_BYTES
        self._pdfs: list[Part] = []
        self._zips: list[Part] = []
        if not (
            opens_attachments
            and bounces.is_bounce(message.root)
            and self._read_bounce(message.root)
        ):
            self._read_message(message, self.letter)
        if opens_attachments and (self._pdfs or self._zips):
            self._read_documents(self._pdfs[: limits.PDFS], self._zips[: limits.OFFICE_FILES])

    def _read_bounce(self, root: Part) -> bool:
        """Reads the message that came back as the letter. Returns whether there is one."""
        returned = bounces.returned_part(root)
        if returned is None:
            return root.type == "text/plain" and self._read_pasted_bounce(root)
        if returned.children:
            self.letter.append((False, to_bytes(returned.children[0].header.text(b"subject"))))
            self._read(returned.children[0], self.letter)
        else:
            self._read_returned(returned.content())
        for part in root.children:
            if part is not returned and not part.type.endswith("delivery-status"):
                self._read(part, self.notices)
        return True

    def _read_pasted_bounce(self, root: Part) -> bool:
        notice, returned = bounces.split_at_pasted(root.content())
        if returned:
            self.notices.append((False, notice))
            self._read_returned(returned)
        return bool(returned)

    def _read_returned(self, raw: bytes) -> None:
        message = Message(raw)
        self.letter.append((False, to_bytes(message.subject)))
        self._read_message(message, self.letter)

    def _read_message(self, message: Message, into: list[Text]) -> None:
        root = message.root
        if root.children:
            self._read(root, into)
        elif root.type == "text/plain" and not root.is_attachment:  # as most mail is
            self._read_plain(root.utf8(), into)
        elif not root.is_text and kind_of(root) is Kind.SIGNED:
            self._read_signed(root, into)  # since it is not attached, it is the letter
        else:
            self._read_leaf(root, into)  # it is shown, whatever its Content-Disposition says

    def _read(self, part: Part, into: list[Text]) -> None:
        if not part.children:
            if not is_hollow(part):
                self._read_leaf(part, self.attached if part.is_attachment else into)
        elif part.type in ATTACHED_MESSAGES:
            self._add_subject(part.children[0].header.text(b"subject"))
            self._read(part.children[0], self.attached)
        elif part.type == "multipart/alternative":
            best, *others = best_first(part)
            self._read(best, into)
            for leaf in (leaf for other in others for leaf in other.walk() if not leaf.children):
                if kind_of(leaf) not in (Kind.PLAIN, Kind.HTML):
                    self._read_leaf(leaf, self.attached)
        elif part.type == "multipart/related":
            root, *others = root_first(part)
            self._read(root, into)
            for other in others:
                self._read(other, self.fallback if into is self.letter else into)
        else:
            for child in part.children:
                self._read(child, into)

    def _read_leaf(self, part: Part, into: list[Text]) -> None:
        match kind := kind_of(part):
            case Kind.PLAIN if part.is_text:
                self._read_plain(part.utf8(), into)
            case Kind.HTML if part.is_text:
                into.append((True, part.utf8(is_markup=True)))
            case Kind.PLAIN | Kind.HTML | Kind.SVG:
                is_markup = kind is not Kind.PLAIN
                self.attached.append((is_markup, self._file(part).utf8(is_markup=is_markup)))
            case Kind.CALENDAR:
                self._read_calendar(self._file(part))
            case Kind.MESSAGE:
                self._read_attached_message(self._file(part))
            case Kind.SIGNED:
                self._read_signed(part, self.attached)
            case Kind.PDF:
                self._pdfs.append(part)
            case Kind.ZIP:
                self._zips.append(part)

    def _file(self, part: Part) -> Part:
        """Returns as much as may be read of a text file, which a sample then keeps whole."""
        if part.is_text:
            return part
        note = cuts.note_in(part)  # samples from before such files were read have only a start
        size = min(note.start() if note else part.end - part.start, self._file_bytes_left)
        self._file_bytes_left -= size
        if size:
            self.needed_whole.add(part)
        return part.first(size)

    def _read_plain(self, text: bytes, into: list[Text]) -> None:
        if not may_hold_pasted_files(text) or self._pasted_files_left <= 0:
            into.append((False, text))
            return
        from spamsvm.mail.mime import uuencoding

        text, files = uuencoding.taken_out(text)
        into.append((False, text))
        self._pasted_files_left -= len(files)
        for name, content in files:
            header = Header.of(
                (b"content-disposition", b'attachment; filename="%s"' % name.strip())
            )
            file = Part(content, header, 0, len(content), "application/octet-stream")
            self._read_leaf(file, self.attached)

    def _read_calendar(self, part: Part) -> None:
        texts = []
        if self._calendars_left:
            from spamsvm.mail.attachments import calendar

            self._calendars_left -= 1
            texts = calendar.texts_of(part)
        self.attached += texts or [(False, part.utf8())]

    def _read_attached_message(self, part: Part) -> None:
        if not self._messages_left:
            self.attached.append((False, part.utf8()))
            return
        self._messages_left -= 1
        message = Message(part.content())
        self._add_subject(message.subject)
        self._read_message(message, self.attached)

    def _add_subject(self, subject: str) -> None:
        self.attached.append((False, to_bytes(subject)))

    def _read_signed(self, part: Part, into: list[Text]) -> None:
        if not self._messages_left:
            return
        from spamsvm.mail.attachments import signed

        self._messages_left -= 1
        if content := signed.content_of(_document(part)) or cuts.kept_text(part):
            message = self.extracted[part] = Message(content)
            self._read_message(message, into)

    def _read_documents(self, pdfs: list[Part], zips: list[Part]) -> None:
        # What claims to be cut is still tried, or a forged note would hide a small file.
        for part in pdfs:
            data, text = _document(part), b""
            if b"endobj" in data and (b"endstream" in data or not cuts.note_in(part)):
                from spamsvm.mail.attachments import pdf

                text = pdf.text_of(data)
            self._add_extracted(part, text)
        for part in zips:
            data, text = _document(part), b""
            if b".xml" in data and b"PK\x05\x06" in data:  # the end of its directory
                from spamsvm.mail.attachments import office

                text = office.text_of(data, limits.OFFICE_XML_BYTES // len(zips))
            self._add_extracted(part, text)

    def _add_extracted(self, part: Part, text: bytes) -> None:
        self.extracted[part] = text = text or cuts.kept_text(part)[: limits.EXTRACTED_BYTES]
        self.attached.append((False, text))


def contents_of(message: Message) -> Contents:
    """Reads a message once, however often it is asked for."""
    if not isinstance(message.contents, Contents):
        message.contents = Contents(message, opens_attachments=not message.skips_attachments)
    return message.contents


def may_hold_pasted_files(text: bytes) -> bool:
    """Looks for a uuencoded file's first word, which spares most mail the full search."""
    return text.startswith(b"begin ") or count(text, b"\nbegin ") > 0


def _document(part: Part) -> bytes:
    """Returns the content of a file that can only be read whole, unless it is too long."""
    if note := cuts.note_in(part):
        return part.first(note.start()).content()
    return part.content() if part.end - part.start <= limits.DOCUMENT_BYTES else b""
