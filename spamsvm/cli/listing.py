"""Rows of results as JSON, CSV or a table, for the commands that list things."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import click

from spamsvm.text import printable

Row = Mapping[str, Any]


def show(
    form: str,
    columns: Sequence[str],
    rows: Iterable[Row],
    heading: str,
    line_of: Callable[[Row], str],
    if_empty: str,
) -> None:
    """`heading` and `line_of` make the table. With no rows, `if_empty` goes to stderr."""
    is_empty = True
    if form == "csv":
        click.echo(csv_line(columns), nl=False)
    for row in rows:
        if form == "json":
            click.echo(json.dumps(row, default=datetime.isoformat))
        elif form == "csv":
            click.echo(csv_line(row[column] for column in columns), nl=False)
        else:
            click.echo(f"{heading}\n" * is_empty + line_of(row))
        is_empty = False
    if is_empty and form == "table":
        click.echo(if_empty, err=True)


def csv_line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    # Quotes keep a cell whole where a spreadsheet also splits at semicolons.
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerow(map(_inert, cells))
    return line.getvalue().encode()


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula."""
    if isinstance(cell, datetime):
        return cell.isoformat()
    text = "; ".join(cell) if isinstance(cell, list) else cell
    if not isinstance(text, str):
        return cell
    is_formula = text.lstrip().startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) and text != "-"
    return "'" * is_formula + printable(text)
