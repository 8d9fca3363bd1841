"""The evaluation as one HTML page."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from typing import Any

from spamsvm import __version__
from spamsvm.evaluation import charts, pages, tables
from spamsvm.evaluation.pages import text
from spamsvm.evaluation.trials import Outcome


def page(
    figures: tables.Figures, outcomes: Sequence[Outcome], curve: Mapping[int, Sequence[Outcome]]
) -> str:
    settings = ", ".join(f"{name} {value}" for name, value in figures["settings"].items())
    drawings = [
        ("Scores", "The band lies between the typical cut-offs.", charts.distributions, outcomes),
        ("ROC curve", "What each spam cut-off would cost. Lower is better.", charts.roc, outcomes),
        ("Learning curve", "While it falls, more mail helps.", charts.learning_curve, curve),
        ("Calibration", "Honest probabilities lie on the line.", charts.calibration, outcomes),
    ]
    return pages.page(
        "spamsvm evaluation",
        [
            f'<p class="lead">{text(tables.conclusion(figures))}</p>',
            f"<p>{text(tables.method(figures))}<br>Measured on {date.today()} by spamsvm "
            f"{__version__}, with {text(settings.replace('_', '-'))}.</p>",
            "<main>",
            *map(_table, tables.tables(figures)),
            "</main><main>",
            *(_chart(*drawing) for drawing in drawings if outcomes),
            "</main>",
            *(_mistakes(figures["mistakes"]) if outcomes else ()),
        ],
    )


def _table(table: tables.Table) -> str:
    return f"<section><h2>{text(table.title)}</h2>{pages.table(*table[1:])}</section>"


def _chart(title: str, caption: str, draw: Any, data: object) -> str:
    image = base64.b64encode(charts.svg(partial(draw, data))).decode()
    return (
        f"<section><h2>{title}</h2><p>{caption}</p>"
        f'<img alt="Chart: {title}" src="data:image/svg+xml;base64,{image}"></section>'
    )


def _mistakes(mistakes: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    yield "<h2>Worst mistakes</h2>"
    if not mistakes:
        yield "<p>None.</p>"
        return
    yield "<p>Lost ham comes first. A very sure mistake is often a wrong label.</p>"
    columns = ("label", "verdict", "score", "from", "subject", "source")
    rows = ({**row, "score": f"{row['score']:+.2f}"} for row in mistakes)
    yield pages.table(columns, ([row[column] for column in columns] for row in rows))
