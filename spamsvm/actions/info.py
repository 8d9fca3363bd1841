"""`info`: what is in a model directory."""

import math
import os
from contextlib import suppress
from typing import Any

from spamsvm.errors import NotTrainedError
from spamsvm.model.model import Model
from spamsvm.model.settings import Settings
from spamsvm.store import samples as store


def describe(directory: str) -> dict[str, Any]:
    """Works with samples but no model yet, and with a model copied without its samples."""
    try:
        model = Model(directory)
    except NotTrainedError:
        model = None
    counts = (model.summary.ham, model.summary.spam) if model else (0, 0)
    given: dict[str, Any] = {}
    with suppress(NotTrainedError), store.opened(directory) as samples:
        counts, given = samples.counts(), samples.settings()
    settings = model.settings if model else Settings(**given)
    return {
        "path": os.path.abspath(directory),
        "trained": model is not None,
        "ham": counts[0],
        "spam": counts[1],
        "kernel": settings.kernel,
        "settings": _in_effect(settings),
        "support_vectors": len(model.machine.coefficients) if model else 0,
        "margin": model and _finite(model.margin()),
        "spam_cutoff": model and model.calibration.spam_cutoff,
        "ham_cutoff": model and model.calibration.ham_cutoff,
    }


def _in_effect(settings: Settings) -> dict[str, Any]:
    kernel = settings.kernel_function()
    applies = {
        "tokenizer": True,
        "C": settings.nu is None,
        "nu": settings.nu is not None,
        "gamma": kernel.name != "linear",
        "degree": kernel.name == "poly",
        "coef0": kernel.name in ("poly", "sigmoid"),
        "ham_loss": settings.spam_cutoff is None,
    }
    values = settings._asdict() | kernel._asdict() | {"C": _finite(settings.C) or "inf"}
    return {name: values[name] for name in applies if applies[name]}


def _finite(number: float) -> float | None:
    """JSON has no infinity."""
    return number if math.isfinite(number) else None
