"""The output formats of `classify`."""

import csv
import io
import sys
from collections.abc import Iterable
from functools import cached_property
from json.encoder import encode_basestring_ascii

from spamsvm.actions.classify import COLUMNS, Result
from spamsvm.cli.terminal import screen_width, source_and_subject
from spamsvm.mail.mailboxes import mbox
from spamsvm.mail.mailboxes.found import Found
from spamsvm.model.headers import stamped_with_verdict
from spamsvm.model.model import Model
from spamsvm.model.verdict import judgement
from spamsvm.text import printable


class Rows:
    def __init__(self, model: Model) -> None:
        self._model = model

    def heading(self) -> bytes:
        return b""

    def row(self, found: Found, result: Result) -> bytes:
        raise NotImplementedError


class _Table(Rows):
    @cached_property
    def _width(self) -> int:
        return screen_width()

    def heading(self) -> bytes:
        return self._line("verdict", "score", "conf.", "source", "subject")

    def row(self, found: Found, result: Result) -> bytes:
        numbers = f"{result.score:+.2f}", f"{result.confidence:.2f}"
        return self._line(result.verdict, *numbers, result.source, result.subject)

    def _line(self, verdict: str, score: str, confidence: str, source: str, subject: str) -> bytes:
        start = f"{verdict:7} {score:>6} {confidence:>5}  "
        line = start + source_and_subject(source, subject, self._width - len(start))
        return f"{line}\n".encode(sys.stdout.encoding, "replace")


class _Json(Rows):
    # Filling in a template takes half the time of json.dumps.
    _LINE = "{" + ", ".join(f'"{column}": %s' for column in COLUMNS) + "}\n"

    def row(self, found: Found, result: Result) -> bytes:
        cells = [
            encode_basestring_ascii(cell) if type(cell) is str else "null" if cell is None else cell
            for cell in result
        ]
        return (self._LINE % tuple(cells)).encode()


class _Csv(Rows):
    def heading(self) -> bytes:
        return self._line(COLUMNS)

    def row(self, found: Found, result: Result) -> bytes:
        return self._line(_inert(cell) if isinstance(cell, str) else cell for cell in result)

    def _line(self, cells: Iterable[object]) -> bytes:
        line = io.StringIO()
        # Quotes keep a cell whole where a spreadsheet also splits at semicolons.
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerow(cells)
        return line.getvalue().encode()


class _Mbox(Rows):
    def row(self, found: Found, result: Result) -> bytes:
        stamped = stamped_with_verdict(found.raw, judgement(self._model, result.score))
        return mbox.entry(stamped, found.envelope)


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    is_formula = text.lstrip().startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) and text != "-"
    return "'" * is_formula + printable(text)


FORMATS = {"table": _Table, "json": _Json, "csv": _Csv, "mbox": _Mbox}
