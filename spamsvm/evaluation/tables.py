"""The figures in words and tables, for the terminal and the report alike."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Figures = Mapping[str, Any]


class Table(NamedTuple):
    title: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]


def percent(share: float, total: int) -> str:
    """Returns a share of `total` with no more digits than so many cases can bear."""
    nearer_end = min(share, 1 - share)
    if nearer_end <= 0:
        return f"{share:.0%}"
    magnitude = math.floor(math.log10(100 * nearer_end))
    digits = 1 if nearer_end * total < 10 else 2
    return f"{share:.{max(0, digits - 1 - magnitude)}%}"


def conclusion(figures: Figures) -> str:
    parts = [_on_spam(figures)] if "ham" in figures else []
    return " ".join(parts + ([_on_sorting(figures["sorting"])] if figures["sorting"] else []))


def _on_sorting(sorting: Figures) -> str:
    count, sure = sorting["messages"], sorting["sure"]
    best = f"Of {sorting['folders']:,} folders it guesses the right one for "
    best += f"{percent(sorting['right']['rate'], count)} of the mail."
    if not sure["count"]:
        return f"{best} It is never sure, and so would file nothing."
    right = percent(sorting["right_when_sure"]["rate"], sure["count"])
    return (
        f"{best} It is sure enough to file {percent(sure['rate'], count)}, {right} of it rightly."
    )


def _on_spam(figures: Figures) -> str:
    ham, spam, lost = figures["ham"], figures["spam"], figures["ham_lost"]
    caught = percent(1 - figures["spam_missed"]["rate"], spam)
    losses = f"{lost['count']:,}" if lost["count"] else "none"
    sentence = (
        f"The filter would catch {caught} of the {spam:,} spam, and call {losses} of the "
        f"{ham:,} good messages spam."
    )
    at_worst = percent(lost["high"], 1)
    if figures["different_mailboxes"]:
        return f"{sentence} Do not rely on that: the two seem to come from different mailboxes."
    return f"{sentence} On more mail like this, it could lose up to {at_worst} of the good."


def method(figures: Figures) -> str:
    if figures.get("method", "replay").startswith("replay"):
        return "Each message was judged by a filter that knew only the mail before it."
    return (
        f"Each message was judged by a filter that had not seen it ({figures['method']}). "
        "New mail is usually a little harder."
    )


def tables(figures: Figures) -> list[Table]:
    found = (
        [_verdicts(figures), _rates(figures), *_alternatives(figures)] if "ham" in figures else []
    )
    if confused := figures["sorting"] and figures["sorting"]["confused"]:
        rows = [
            (it["folder"], it["guess"], f"{it['count']:,}", f"{it['sure']:,}") for it in confused
        ]
        heading = ("you filed it in", "it guessed", "times", "when sure")
        found.append(Table("Folders that get confused", heading, rows))
    return found


def _verdicts(figures: Figures) -> Table:
    rows = [
        (name, *(f"{figures['verdicts'][label][each]:,}" for each in ("ham", "unsure", "spam")))
        for label, name in (("ham", "good mail (ham)"), ("spam", "spam"))
    ]
    return Table("Verdicts", ("", "called ham", "unsure", "called spam"), rows)


def _rates(figures: Figures) -> Table:
    ham, spam = figures["ham"], figures["spam"]

    def row(name: str, key: str, total: int) -> tuple[str, ...]:
        rate = figures[key]
        low, share, high = (percent(rate[each], total) for each in ("low", "rate", "high"))
        return name, f"{rate['count']:,}" if "count" in rate else "", share, f"{low} to {high}"

    rows = [
        row("ham lost", "ham_lost", ham),
        row("spam missed or unsure", "spam_missed", spam),
        row("unsure", "unsure", ham + spam),
        row("ham ranked over spam (1 - AUC)", "ranking_error", min(ham, spam)),
    ]
    return Table("Error rates", ("", "count", "rate", "95% interval"), rows)


def _alternatives(figures: Figures) -> list[Table]:
    def row(choice: Figures) -> tuple[str, ...]:
        in_use = " (in use)" * (choice["ham_loss"] == figures["settings"].get("ham_loss"))
        caught = percent(choice["spam_caught"] / figures["spam"], figures["spam"])
        return f"{choice['ham_loss']:g}{in_use}", caught, f"{choice['ham_lost']:,}"

    rows = list(map(row, figures["alternatives"]))
    heading = ("train --ham-loss", "spam caught", "ham lost")
    return [Table("Trading lost ham for caught spam", heading, rows)] if rows else []
