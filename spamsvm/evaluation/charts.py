"""The report's charts, as SVG."""

import io
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from sklearn.metrics import roc_curve

from spamsvm.evaluation.metrics import proportion, ranking_error
from spamsvm.evaluation.trials import Outcome

_HAM, _SPAM, _GUIDE = "#1f6fb2", "#d1571b", "#666666"
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:.3g}%")
_PROBABILITY_BINS = (0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)


def svg(draw: Callable[[Axes], None]) -> bytes:
    figure = Figure(figsize=(5.6, 3.6), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    draw(axes)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return image.getvalue()


def distributions(outcomes: Sequence[Outcome], axes: Axes) -> None:
    scores = np.array([outcome.score for outcome in outcomes])
    is_spam = np.array([outcome.is_spam for outcome in outcomes])
    edges = np.histogram_bin_edges(scores, 60).tolist()
    axes.hist(scores[~is_spam], edges, color=_HAM, alpha=0.65, label="ham", log=True)
    axes.hist(scores[is_spam], edges, color=_SPAM, alpha=0.65, label="spam", log=True)
    cutoffs = [(-o.calibration.ham_cutoff, o.calibration.spam_cutoff) for o in outcomes]
    low, high = np.median(cutoffs, axis=0)
    axes.axvspan(low, high, color=_GUIDE, alpha=0.15, label="unsure", zorder=0)
    axes.set(xlabel="score f(x)", ylabel="messages")
    axes.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))


def roc(outcomes: Sequence[Outcome], axes: Axes) -> None:
    is_spam = [outcome.is_spam for outcome in outcomes]
    lost, caught, _ = roc_curve(is_spam, [outcome.score for outcome in outcomes])
    least_lost, least_missed = 0.5 / is_spam.count(False), 0.5 / is_spam.count(True)
    axes.loglog(np.maximum(lost, least_lost), np.maximum(1 - caught, least_missed), color=_HAM)
    ham_lost = sum(it.verdict == "spam" for it in outcomes if not it.is_spam) / is_spam.count(False)
    missed = sum(it.verdict != "spam" for it in outcomes if it.is_spam) / is_spam.count(True)
    in_use = max(ham_lost, least_lost), max(missed, least_missed)
    axes.plot(*in_use, "o", color=_SPAM, label="the cut-off in use")
    axes.legend(frameon=False)
    axes.set(xlabel="ham lost", ylabel="spam missed")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(_PERCENT)
        axis.set_minor_formatter(NullFormatter())


def learning_curve(curve: Mapping[int, Sequence[Outcome]], axes: Axes) -> None:
    sizes = list(curve)
    errors = [ranking_error(outcomes)["rate"] for outcomes in curve.values()]
    axes.semilogx(sizes, errors, "o-", color=_HAM, clip_on=False)
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.set(xlabel="messages learned", ylabel="1 - AUC", ylim=(0, 1.1 * max(errors) or 0.01))
    axes.yaxis.set_major_formatter(_PERCENT)


def calibration(outcomes: Sequence[Outcome], axes: Axes) -> None:
    chances = np.array([outcome.calibration.probability(outcome.score) for outcome in outcomes])
    is_spam = np.array([outcome.is_spam for outcome in outcomes])
    bins = np.digitize(chances, _PROBABILITY_BINS)
    axes.plot([0, 1], [0, 1], ":", color=_GUIDE)
    for members in (bins == number for number in np.unique(bins)):
        share = proportion(int(is_spam[members].sum()), int(members.sum()))
        stated = chances[members].mean()
        axes.vlines(stated, share["low"], share["high"], color=_HAM, alpha=0.5)
        axes.plot(stated, share["rate"], "o", color=_HAM)
    axes.set(xlabel="stated probability of spam", ylabel="share that was spam")
    axes.xaxis.set_major_formatter(_PERCENT)
    axes.yaxis.set_major_formatter(_PERCENT)
