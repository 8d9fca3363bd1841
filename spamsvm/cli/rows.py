"""The output formats of `classify`."""

import json
import sys
from collections.abc import Sequence
from functools import cached_property
from json.encoder import encode_basestring_ascii

from spamsvm.actions.classify import COLUMNS, Result, results_of
from spamsvm.cli.listing import csv_line
from spamsvm.cli.terminal import fitted, screen_width, sender_and_subject, source_text
from spamsvm.decision.decide import Decision
from spamsvm.decision.headers import stamped_with_verdict
from spamsvm.mail.mailboxes import mbox
from spamsvm.mail.mailboxes.found import Found


class OutputFormat:
    def heading(self) -> bytes:
        return b""

    def rows(self, mail: Sequence[Found], decisions: Sequence[Decision]) -> bytes:
        return b"".join(map(self._row, results_of(mail, decisions)))

    def _row(self, result: Result) -> bytes:
        raise NotImplementedError


class _Table(OutputFormat):
    @cached_property
    def _width(self) -> int:
        return screen_width()

    def heading(self) -> bytes:
        return self._line("verdict", "score", "from", "subject", "source")

    def _row(self, result: Result) -> bytes:
        score, source = f"{result.score:+.2f}", source_text(result.source)
        note = " ".join(result.warnings) or ("" if result.cause == "model" else result.cause)
        note = note and f"[{note}] "
        return self._line(result.verdict, score, result.sender, note + result.subject, source)

    def _line(self, verdict: str, score: str, sender: str, subject: str, source: str) -> bytes:
        """The source comes last and is never cut, so that it can be pasted into `learn`."""
        start, room = f"{verdict:7} {score:>5}  ", self._width * 3 // 5
        line = f"{start}{fitted(sender_and_subject(sender, subject, room), room)}  {source}\n"
        return line.encode(sys.stdout.encoding, "replace")


class _Json(OutputFormat):
    # Filling in a template takes half the time of json.dumps.
    _LINE = "{" + ", ".join(f'"{column}": %s' for column in COLUMNS) + "}\n"

    def _row(self, result: Result) -> bytes:
        it, quoted, score = result, encode_basestring_ascii, repr(result.score)
        cells = (
            *(quoted(it.source), quoted(it.path), "null" if it.position is None else it.position),
            *(quoted(it.id), quoted(it.message_id), quoted(it.subject), quoted(it.sender)),
            *(quoted(it.verdict), score, score.lstrip("-"), it.probability, quoted(it.cause)),
            json.dumps(it.warnings) if it.warnings else "[]",
        )
        return (self._LINE % cells).encode()


class _Csv(OutputFormat):
    def heading(self) -> bytes:
        return csv_line(COLUMNS)

    def _row(self, result: Result) -> bytes:
        return csv_line([*result[:-1], " ".join(result.warnings)])


class _Mbox(OutputFormat):
    def rows(self, mail: Sequence[Found], decisions: Sequence[Decision]) -> bytes:
        return b"".join(
            mbox.entry(stamped_with_verdict(found.raw, decision), found.envelope)
            for found, decision in zip(mail, decisions, strict=True)
        )


FORMATS = {"table": _Table, "json": _Json, "csv": _Csv, "mbox": _Mbox}
