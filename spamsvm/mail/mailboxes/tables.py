"""Tells a table of texts, such as a CSV file, from mail."""

import io
import re
from itertools import islice

from spamsvm.mail.mime.canonical import without_byte_order_mark

REMEDY = "is a table, not mail; docs/texts.md shows how to learn from a table of texts"

_TABLE_NAME = re.compile(r"\.(?:[ct]sv|xls[xmb]?|f?ods|numbers|parquet)(?:\.gz|\.bz2|\.xz)?$", re.I)
_SPREADSHEET_MEMBER = re.compile(rb"xl/work(?:book|sheets/)|mimetypeapplication/[\w.]+spreadsheet")
_FEWEST_ROWS, _ROWS_COMPARED = 3, 20


def is_table(path: str, kind: str, head: bytes) -> bool:
    """Goes by the file's name, or else by its first bytes. `kind` is what sniffing made of them."""
    if kind not in ("mbox", "empty") and _TABLE_NAME.search(path[-20:]):
        return True
    if kind == "zip":
        return head.startswith((b"[Content", b"_rels", b"docProps", b"xl/", b"mimetype"), 30) and (
            _SPREADSHEET_MEMBER.search(head) is not None
        )
    return kind == "text" and any(_has_columns(head, delimiter) for delimiter in ",\t;")


def _has_columns(head: bytes, delimiter: str) -> bool:
    import csv  # a path that is named is seldom plain text

    text = io.StringIO(without_byte_order_mark(head).decode("latin-1").replace("\0", ""), None)
    reader = csv.reader(text, delimiter=delimiter, quotechar=None if delimiter == "\t" else '"')
    rows = list(islice(filter(None, reader), _ROWS_COMPARED + 1))
    rows = rows[:-1] if len(rows) > _FEWEST_ROWS else rows  # the head can end inside a row
    if len(rows) < _FEWEST_ROWS or len(rows[0]) < 2:
        return False
    # Prose has a space after its commas, and a tab before its lines.
    is_prose = any(cell.startswith(" ") for cell in rows[0]) or not all(
        any(row[1:]) and (row[0] or row is rows[0]) for row in rows
    )
    return not is_prose and len(set(map(len, rows))) == 1
