"""The addresses in a list that a person gives: one a line, or an export of their contacts."""

import csv
import io
import re
from collections.abc import Iterator
from email.utils import getaddresses

from spamsvm.mail.mime.canonical import without_byte_order_mark

_VCARD_ADDRESS = re.compile(r"(?im)^(?:[\w-]+\.)?EMAIL(?:;(?:[^:\"\n]|\"[^\"\n]*\")*)?:(.*@.*)")
_ADDRESS_COLUMN = re.compile(r"(?i)e-?mail|mail|courriel|correo|address|adresse|indirizzo|sender")
_NOT_THE_ADDRESS = re.compile(r"(?i)\b(?:type|typ|label|display|name|anzeige\w*)\b")
_MOST_TITLE_LINES = 10
_SEVERAL = re.compile(r"\s*(?::::|[;,])\s*|\s+")  # Google joins a contact's addresses with :::


def addresses_listed(data: bytes) -> list[str]:
    """A plain list is returned line by line, so that a mistyped address can be named."""
    # Names may be in any charset. Only the addresses matter.
    text = without_byte_order_mark(data).decode(errors="replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if text[:11].upper() == "BEGIN:VCARD":
        return [it.strip() for it in _VCARD_ADDRESS.findall(re.sub(r"\n[ \t]", "", text))]
    text = re.sub(r"(?i)\Asep=.\n", "", text)  # Excel's
    top = text.partition("@")[0].split("\n")[: -1 if "@" in text else None]
    if headings := list(filter(_may_be_heading, top[:_MOST_TITLE_LINES])):
        heading = max(headings, key=lambda line: len(re.findall(r"[^,;\t]+", line)))
        table = text.split("\n", top.index(heading))[-1]
        return list(_in_table(table, max(",;\t", key=heading.count)))
    lines = (re.sub(r"(?:^|\s)#.*", "", line).strip() for line in text.split("\n"))
    return [each for line in lines if line for each in _on_line(line)]


def _may_be_heading(line: str) -> bool:
    is_mistyped_address = re.fullmatch(r"[\w.+-]+\.\w+", line.strip())  # kim.gmail.com
    return bool(_ADDRESS_COLUMN.search(line)) and not (line.startswith("#") or is_mistyped_address)


def _on_line(line: str) -> list[str]:
    """A line may be copied from a To field, or be a row of a table with no heading."""
    if line.count("@") == 1 and not re.search(r"[,;\t\"]", line):
        return [line]
    cells = next(csv.reader([line], delimiter=max(",;\t", key=line.count)))
    found = [address for _, address in getaddresses([line])] if "<" in line else cells
    return [each for each in found if "@" in each] or [line]


def _in_table(text: str, delimiter: str) -> Iterator[str]:
    csv.field_size_limit(len(text) + 1)  # a cell may hold a photo
    heading, *rows = csv.reader(io.StringIO(text), delimiter=delimiter)
    wanted = [
        bool(_ADDRESS_COLUMN.search(it)) and not _NOT_THE_ADDRESS.search(it) for it in heading
    ]
    for row in rows:
        for cell in (cell for cell, is_wanted in zip(row, wanted, strict=False) if is_wanted):
            # A postal address, or Exchange's own kind, has no @.
            yield from (each.lstrip("'") for each in _SEVERAL.split(cell) if "@" in each)
