"""`info`: what is in a model directory."""

import math
import os
from contextlib import suppress
from typing import Any

from spamsvm.errors import MissingClassError, NotTrainedError
from spamsvm.model import readiness
from spamsvm.model.model import Model
from spamsvm.model.settings import Settings
from spamsvm.store.samples import read_samples


def info(directory: str) -> dict[str, Any]:
    """Works with samples but no model yet, and with a model copied without its samples."""
    try:
        model = Model(directory)
    except NotTrainedError:
        model = None
    counts = (model.summary.ham, model.summary.spam) if model else (0, 0)
    settings, users, folders = Settings(), 0, 0
    with suppress(NotTrainedError), read_samples(directory) as store:
        counts, settings, users = store.counts(), store.settings(), len(store.users())
        folders = store.folder_count()
    settings = model.settings if model else settings
    return {
        "path": os.path.abspath(directory),
        "trained": model is not None,
        "ham": counts[0],
        "spam": counts[1],
        "kernel": settings.kernel,
        "settings": settings.in_effect(),
        "support_vectors": len(model.parameters.coefficients) if model else 0,
        "margin": model and _finite(model.margin()),
        "spam_cutoff": model and model.calibration.spam_cutoff,
        "ham_cutoff": model and model.calibration.ham_cutoff,
        "ready": model is not None and readiness.is_ready(model.summary),
        "expected_spam_caught": model.summary.expected_spam_caught if model else 0.0,
        "outlook": readiness.outlook(model.summary) if model else _why_untrained(*counts),
        "different_mailboxes": model is not None and model.summary.different_mailboxes,
        "doubted": model.summary.doubted if model else 0,
        "folders": folders,
        "users": users,
    }


def _why_untrained(ham: int, spam: int) -> str:
    cause = "run 'spamsvm train'" if ham and spam else MissingClassError(ham, spam)
    return f"There is no spam filter yet: {cause}."


def _finite(number: float) -> float | None:
    """JSON has no infinity."""
    return number if math.isfinite(number) else None
