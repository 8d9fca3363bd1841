"""The addresses in a list that a person gives: one a line, or an export of their contacts.

What was meant as an address but is mistyped is returned as it stands, so that it can be named.
"""

import csv
import io
import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from email.utils import getaddresses
from statistics import mode

from spamsvm.errors import MailError
from spamsvm.mail.mime.canonical import without_byte_order_mark

_VCARD_ADDRESS = re.compile(r"(?im)^(?:[\w-]+\.)?EMAIL(?:;(?:[^:\"\n]|\"[^\"\n]*\")*)?:(.*\S)")
_LDIF_START = re.compile(r"(?i)(?:#.*\n+|version: ?1\n+)*+dn::? ")
_LDIF_ADDRESS = re.compile(r"(?im)^\w*mail(?:address)?:(?:: *((?:[A-Z\d+/]{4})*(?:...=)?)$| +(.+))")
_NOT_THE_CONTACTS_OWN = re.compile(r"(?i)not[ei]|comment|bemerk|remarq|type|label|display|anzeige")
_JOINED = re.compile(r"\s*(?::::|[;,])\s*|\s+")  # Google joins a contact's addresses with :::
_WHOLE_ADDRESS = re.compile(r"[^\s@()]*@[^\s@()]+|[^<>]*<[^\s@]+@[^\s@]+>")
# Text beside an address that may be a piece of it, as in maria,rossi@example.org or kim@example,com
_SPLIT_ADDRESS = re.compile(
    r"(?:^|[,;]\s*)(?:[\w.+-]+[,;]|[a-z\d.+_-]+[,;] )[\w.+-]*@"
    r"|@[\w.-]+[,;] ?[a-z]{2,4}\s*(?:$|[,;])"
)
_LONG_CELL = re.compile(r'"(?:[^"]|"")*+"|[^,;\t\n"]++')
_LONGEST_CELL = 20_000  # a longer one holds a photo, and the csv module would refuse it
_HANDLE = re.compile(r"\s*@\w+\s*")  # a name on a social network, and no top-level domain
_DELIMITERS = ",;\t"
# Excel's hint, or a comment. The group passes over a quoted cell, which may have several lines.
_NOT_A_ROW = re.compile(
    r'(?im)((?<![^,;\t\n])"(?:[^"]|"")*+"(?=[,;\t]|$))'
    r"|\Asep=.$|^#(?![^\s@,;][^\n@,;]*[,;](?:.*[,;])? ?[^\s,;]*@).*"
)


def addresses_listed(data: bytes) -> list[str]:
    # Names may be in any charset. Only the addresses matter.
    text = without_byte_order_mark(data).decode(errors="replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if text[:11].upper() == "BEGIN:VCARD":
        values = _VCARD_ADDRESS.findall(_unfolded(text))
        return [each for value in values for each in _in_cell(value.replace("\\", ""))]
    if _LDIF_START.match(text):
        return [
            plain or _from_base64(coded) for coded, plain in _LDIF_ADDRESS.findall(_unfolded(text))
        ]
    if "\n" in text:
        text = _NOT_A_ROW.sub(r"\1", text).strip()
    if "@" not in text and "," in text.partition("\n")[0] and "\n" in text:
        return []  # a table of people who have no address
    if "@" in text and (rows := _as_table(text)):
        return list(_in_table(rows))
    lines = (re.sub(r"\s#.*", "", line).strip() for line in text.split("\n"))
    return [each for line in lines if line for each in _on_line(line)]


def _unfolded(text: str) -> str:
    return re.sub(r"\n[ \t]", "", text)


def _from_base64(value: str) -> str:
    try:
        return b64decode(value).decode(errors="replace")
    except ValueError:
        return value


def _as_table(text: str) -> list[list[str]] | None:
    """Returns the rows, with any heading first, or None if this is a plain list."""
    text = _LONG_CELL.sub(lambda cell: cell[0] if len(cell[0]) < _LONGEST_CELL else "", text)
    has_bars = all("|" in line for line in text.split("\n") if line)  # a name may have one too
    delimiter = max(_DELIMITERS + "|" * has_bars, key=text.partition("@")[0].count)
    if text.count('"') % 2:  # a quote that is never closed would swallow all later rows
        text = re.sub(".+", _without_lone_quote, text)
    try:
        rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if any(row)]
    except csv.Error as error:
        raise MailError(f"this is not a readable CSV file ({error}); export it again") from None
    start = next((at for at, row in enumerate(rows) if "@" in "".join(row)), len(rows))
    if heading := max(filter(_may_be_heading, rows[:start]), key=_filled, default=None):
        return rows[rows.index(heading) :]
    # With no heading, it is a table if most of its rows have a name beside the address.
    named = sum(any(cell.strip() and "@" not in cell for cell in row) for row in rows)
    if named < max(2, len(rows) / 2 + 0.5) or "<" in text:
        return None
    widths = list(map(len, rows))
    return [[""] * max(sorted(set(widths)), key=widths.count), *rows]


def _without_lone_quote(line: re.Match[str]) -> str:
    return line[0].replace('"', "") if line[0].count('"') % 2 else line[0]


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _may_be_heading(row: Sequence[str]) -> bool:
    """A lone word in small letters is more likely a mistyped address, such as kim.gmail.com."""
    is_address_like = re.fullmatch(r"[a-z\d_+-]+|[\w.+-]+\.\w+", row[0].strip())
    is_usual = re.fullmatch(r"(e-?)?mails?|address(es)?|senders?", row[0].strip())
    return len(row) > 1 or bool(is_usual or not is_address_like)


def _in_table(rows: list[list[str]]) -> Iterator[str]:
    """Finds the columns of addresses by what is in them, since headings come in every language."""
    heading, *rows = rows
    columns = [at for at in range(len(heading)) if _holds_addresses(rows, at)]
    columns = [at for at in columns if not _NOT_THE_CONTACTS_OWN.search(heading[at])] or columns
    columns = [at for at in columns if not _has_only_names_or_domains(rows, at)] or columns
    if not columns:  # most of its addresses are missing or mistyped
        at = max(range(len(heading)), key=lambda at: _count_addresses(rows, at))
        columns = [at] if _count_addresses(rows, at) else []
    width = max(len(heading), mode(map(len, rows or [heading])))  # each row may end in a comma
    for row in rows:
        if any(row[len(heading) :]) or (len(row) > width > 2):
            yield from _on_line(",".join(row))  # a stray comma has moved its cells
            continue
        for at in (at for at in columns if at < len(row)):
            # Under a heading, a comma inside an address moves its end into the next column.
            may_be_cut = at - 1 in columns if any(heading) else len(row) == 2 == at + 1
            if may_be_cut and _is_cut_address(row[at - 1], row[at]):
                yield f"{row[at - 1]},{row[at]}"
            else:
                yield from _in_cell(row[at])


def _is_cut_address(left: str, right: str) -> bool:
    """Whether two cells may be one slip, as in tom,@example.com or maria,rossi@example.org"""
    is_piece = re.fullmatch(r"[a-z][a-z\d._+-]*", left) and left not in right.lower()
    is_whole = "@" in left or not left
    return not is_whole and bool(re.match(r"[\w.+-]*@" if is_piece else "@", right))


def _has_only_names_or_domains(rows: Sequence[Sequence[str]], column: int) -> bool:
    return not any("@" in row[column].strip()[1:] for row in rows if column < len(row))


def _count_addresses(rows: Sequence[Sequence[str]], column: int) -> int:
    cells = (row[column] for row in rows if column < len(row))
    return sum("@" in cell and not _HANDLE.fullmatch(cell) for cell in cells)


def _holds_addresses(rows: Sequence[Sequence[str]], column: int) -> bool:
    cells = [row[column] for row in rows if column < len(row) and not _is_blank(row[column])]
    if column and any(map(_HANDLE.fullmatch, cells)) and all(it[0] == "@" for it in cells):
        return False
    whole = sum(all(map(_WHOLE_ADDRESS.fullmatch, _in_cell(cell))) for cell in cells)
    return whole > 0 and 2 * whole >= sum("@" in cell for cell in cells) >= len(cells) / 4


def _is_blank(cell: str) -> bool:
    """Exchange's own kind of address begins with a slash, and is of no use in mail."""
    return cell.strip().lower() in ("", "-", "n/a", "none", "unknown") or cell.startswith("/")


def _in_cell(cell: str) -> list[str]:
    if _is_blank(cell):
        return []
    cell = cell.strip().lstrip("'")
    if "<" in cell:
        return [address for _, address in getaddresses([cell]) if address] or [cell]
    pieces = list(filter(None, _JOINED.split(cell)))
    return pieces if all("@" in piece for piece in pieces) else [cell]


def _on_line(line: str) -> list[str]:
    """A line may be copied from a To field, or be one row of a table."""
    if line.count("@") == 1 and not re.search(r"[,;\t\"]", line):
        return [line]
    if _SPLIT_ADDRESS.search(re.sub(r'"[^"]*"', '""', line)):
        return [line]
    if "<" in line:
        found = [address for _, address in getaddresses([line])]
        is_split = re.search(r"<[^<>]*[,; ][^<>]*>", line)
        return [line] if is_split else [each for each in found if "@" in each] or [line]
    cells = re.split(r"[,;\t]", line.replace('"', ""))
    return [each for cell in cells if "@" in cell for each in _in_cell(cell)] or [line]
