"""The evaluation as one HTML page that loads nothing and runs nothing."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any

from spamsvm.evaluation import charts
from spamsvm.evaluation.metrics import RATES
from spamsvm.evaluation.trials import Outcome

_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>spamsvm evaluation</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem }}
main {{ display: grid; gap: 0 2rem;
       grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)) }}
img {{ width: 100% }}
h2 {{ font-size: 1.15rem; margin: 2rem 0 0 }}
p {{ margin: .25rem 0 .75rem; color: #555 }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ text-align: left; vertical-align: top; padding: .3rem 1.5rem .3rem 0;
         border-bottom: 1px solid #ddd; unicode-bidi: isolate }}
td:nth-child(n+4) {{ overflow-wrap: anywhere }}
</style>
<h1>spamsvm evaluation</h1>
<p>{ham:,} ham and {spam:,} spam, by {method}. Ham is lost if its verdict is spam.
Spam is missed if its verdict is ham or unsure.</p>
{rates}
<main>{charts}</main>
<h2>Worst mistakes</h2>
<p>Lost ham comes first. A very sure mistake is often a wrong label.</p>
{mistakes}
</html>
"""


def page(
    figures: Mapping[str, Any], outcomes: Sequence[Outcome], curve: Mapping[int, Sequence[Outcome]]
) -> str:
    drawings = [
        ("Scores", "The band lies between the typical cut-offs.", charts.distributions, outcomes),
        ("ROC curve", "What each spam cut-off would cost. Lower is better.", charts.roc, outcomes),
        ("Learning curve", "While it falls, more mail helps.", charts.learning_curve, curve),
        ("Calibration", "Honest probabilities lie on the line.", charts.calibration, outcomes),
    ]
    rates = ((name, figures[key]) for key, name in RATES.items())
    mistakes = [
        (row["label"], row["verdict"], f"{row['score']:+.2f}", row["source"], row["subject"])
        for row in figures["mistakes"]
    ]
    return _PAGE.format(
        ham=figures["ham"],
        spam=figures["spam"],
        method=escape(figures["method"]),
        rates=_table(
            ("", "count", "rate", "95% interval"),
            (
                (name, r.get("count", ""), f"{r['rate']:.3%}", f"{r['low']:.3%} to {r['high']:.3%}")
                for name, r in rates
            ),
        ),
        charts="".join(_chart(*drawing) for drawing in drawings),
        mistakes=_table(("label", "verdict", "score", "source", "subject"), mistakes)
        if mistakes
        else "<p>None.</p>",
    )


def _chart(title: str, caption: str, draw: Any, data: object) -> str:
    image = base64.b64encode(charts.svg(partial(draw, data))).decode()
    return (
        f"<section><h2>{title}</h2><p>{caption}</p>"
        f'<img alt="Chart: {title}" src="data:image/svg+xml;base64,{image}"></section>\n'
    )


def _table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>\n"

    return f"<table>\n{line('th', heading)}{''.join(line('td', row) for row in rows)}</table>"
