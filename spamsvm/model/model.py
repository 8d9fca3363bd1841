"""The trained model, as scoring sees it."""

from __future__ import annotations

import math
import os
from array import array
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from spamsvm.errors import MissingClassError, NewerReleaseError, NotTrainedError
from spamsvm.features.extraction import FEATURE_VERSION, Scorer
from spamsvm.features.matrix import UNSCALED, UNSEEN_SCALE, Matrix, Vocabulary
from spamsvm.mail.message import Message
from spamsvm.model import file as model_file
from spamsvm.model import pins
from spamsvm.model.calibration import Calibration
from spamsvm.model.directory import MODEL
from spamsvm.model.personal import UserDelta, file_of, read_delta
from spamsvm.model.settings import MailProfile, Settings, stored_settings

if TYPE_CHECKING:  # the default kind of model scores without the solvers, which are slow to import
    from spamsvm.svm.solvers import Rows

# A model that names no reading is an early one, and goes on reading as it learned to.
_EARLY_PROFILE = {"trusted_servers": None, "reads_whole_fields": True}


class SvmParameters(NamedTuple):
    """All that f(x) is made of. A hyperplane has `weights`; any other has `support_index`."""

    vocabulary: Vocabulary
    scales: memoryview[float] | None
    weights: memoryview[float] | None
    support_index: bytes | memoryview | None
    support_numbers: Sequence[int]  # int64, the samples that are support vectors
    coefficients: Sequence[float]  # float64, alpha * y for each of those
    bias: float


class Summary(NamedTuple):
    """What a model says of its own making."""

    generation: str  # of the samples
    ham: int
    spam: int
    margin: float | None = None  # of a kernel model
    fitted: int = 0  # how many samples the last full fit had
    quick_updates: int = 0  # how many were learned since
    quick_ham: int = 0  # by how much the ham has grown since
    quick_spam: int = 0
    distinct_ham: int = 0  # in the last full fit, with near-copies counted once
    distinct_spam: int = 0
    doubted: int = 0  # how many samples it left out
    expected_spam_caught: float | None = None
    different_mailboxes: bool = False  # whether the ham and the spam seem to come from such
    # For other values of `ham_loss`: that value, and how much spam was caught and ham lost with it.
    choices: Sequence[Sequence[float]] = ()
    measured_on: Sequence[int] = (0, 0)  # so many ham and spam


class Model:
    """The model file, in memory. It takes no lock, and stays as it is when the file changes.

    A file of any earlier release scores too, since no feature id ever gets a new meaning.
    """

    def __init__(self, directory: str, path: str | None = None, data: bytes | None = None) -> None:
        self.directory = directory
        self._path = path or os.path.join(directory, MODEL)
        self._fingerprint = model_file.fingerprint(self._path)
        self._data = data or _load(self._path)
        header, arrays = model_file.parse(self._data, self._path)
        if header["feature_version"] > FEATURE_VERSION:
            raise NewerReleaseError(self._path)
        self.is_old = (
            header["feature_version"] < FEATURE_VERSION
            or header["version"] < model_file.FORMAT_VERSION
        )
        self.summary = Summary(**header["summary"])
        if not arrays:
            raise MissingClassError(self.summary.ham, self.summary.spam)
        profile = MailProfile.from_json(header.get("reading", _EARLY_PROFILE))
        self.settings = stored_settings(header["settings"], self._path)._replace(profile=profile)
        self.calibration = Calibration(**header["calibration"])
        self.parameters = SvmParameters(
            Vocabulary(arrays["vocabulary"]),
            arrays["scales"].cast("f") if "scales" in arrays else None,
            arrays["weights"].cast("f") if "weights" in arrays else None,
            arrays.get("support_index"),
            arrays["support_numbers"].cast("q"),
            arrays["coefficients"].cast("d"),
            header["bias"],
        )
        # The default kind of model is scored without sorting ids or building a matrix.
        vocabulary, scales, weights, *_, bias = self.parameters
        is_usual = weights is not None and scales is not None
        self._scorer = Scorer(vocabulary, scales, weights, bias) if is_usual else None
        self.pins = pins.from_sections(arrays)
        self.delta: UserDelta | None = None

    def __reduce__(self) -> tuple[object, ...]:
        """The site's model crosses to another process as the bytes that were read."""
        return Model, (self.directory, self._path, self._data)

    def for_user(self, user: str) -> Model:
        """Returns the model with this user's own corrections, as they are at this moment."""
        delta = read_delta(os.path.join(self.directory, file_of(user))) if user else None
        return self.with_delta(delta) if delta else self

    def with_delta(self, delta: UserDelta) -> Model:
        own = object.__new__(Model)
        vars(own).update(vars(self), delta=delta, pins={**self.pins, **delta.pins})
        return own

    def is_current(self) -> bool:
        """Whether the file is still the one that was read."""
        return model_file.fingerprint(self._path) == self._fingerprint

    def margin(self) -> float:
        """Returns the margin's full width, 2 / |w|."""
        if self.parameters.weights is None:
            return self.summary.margin or math.inf
        length = math.sqrt(sum(weight * weight for weight in self.parameters.weights))
        return 2 / length if length else math.inf

    def rows(self, vectors: Iterable[bytes]) -> Rows:
        from spamsvm.svm.solvers import Rows

        return Rows(*Matrix(vectors, self.parameters.vocabulary).scaled(self.parameters.scales))

    def scores(self, messages: Sequence[Message]) -> Sequence[float]:
        """Returns f(x) for each message, before any pin."""
        return [score for score, _ in self.weigh(messages)]

    def weigh(self, messages: Sequence[Message]) -> list[tuple[float, bool]]:
        """Returns f(x) for each message, and whether a passage of it is plainly spam."""
        if not (scorer := self._scorer):
            scores = self.scores_of(self.settings.vectors(messages))
            return [(score, False) for score in scores]
        found = []
        cutoff, least = self.calibration.spam_cutoff, self.calibration.passage_cutoff
        for views in self.settings.view_reader().all_views(messages, in_order=False):
            score, strength = scorer.score(views, cutoff)
            own = self._own_score(views.vector()) if self.delta else 0.0
            is_plain = least is not None and strength is not None and strength + own >= least
            found.append((score + own, is_plain))
        return found

    def worst_passage(self, message: Message) -> str:
        """Returns the part that is most like spam, as it was read: with no capitals or accents."""
        if not self._scorer:
            return ""
        views = self.settings.view_reader().views(message)
        passage = self._scorer.passage(views, self.calibration.spam_cutoff)
        return passage.decode(errors="replace").strip()

    def scores_of(self, vectors: list[bytes]) -> Sequence[float]:
        scores = self._site_scores(vectors)
        if not self.delta:
            return scores
        return [score + self._own_score(it) for score, it in zip(scores, vectors, strict=True)]

    def _own_score(self, vector: bytes) -> float:
        """Returns what the user's own corrections add."""
        own, scales = self.delta, self.parameters.scales or UNSCALED
        project = self.parameters.vocabulary.project_sparse
        return own.bias + project(vector, scales, own.ids, own.weights) if own else 0.0

    def _site_scores(self, vectors: list[bytes]) -> Sequence[float]:
        parameters = self.parameters
        if self._scorer:
            products = parameters.vocabulary.project(vectors, parameters.scales, parameters.weights)
            return [product + parameters.bias for product in products]
        from spamsvm.svm.solvers import SupportIndex, linear_scores

        rows = self.rows(vectors)
        if parameters.support_index is None:
            return linear_scores(rows, parameters.weights, parameters.bias)
        kernel = self.settings.kernel_function()
        index = SupportIndex(parameters.support_index)
        return index.scores(rows, kernel, parameters.coefficients, parameters.bias)


def write_model(
    summary: Summary,
    settings: Settings,
    parameters: SvmParameters,
    calibration: Calibration,
    path: str,
) -> None:
    arrays = parameters._asdict() | {"vocabulary": parameters.vocabulary.bitmap()}
    kernel = settings.kernel_function()  # spelled out, in case a later release has other defaults
    values = settings._replace(gamma=kernel.gamma, coef0=kernel.coef0)._asdict()
    header = _header(summary) | {
        "reading": values.pop("profile")._asdict(),
        "settings": values,
        "calibration": calibration._asdict(),
        "bias": arrays.pop("bias"),
    }
    model_file.write(path, header, {name: a for name, a in arrays.items() if a is not None})


def write_without_spam(settings: Settings, summary: Summary, path: str) -> None:
    """Writes a model with no weights, by which all mail is just barely good."""
    calibration = Calibration()
    scales, weights = (
        memoryview(array("f", [value])).cast("B").cast("f") for value in (UNSEEN_SCALE, 0)
    )
    parameters = SvmParameters(
        Vocabulary(b""), scales, weights, None, array("q"), array("d"), -calibration.ham_cutoff
    )
    write_model(summary, settings, parameters, calibration, path)


def write_untrained(summary: Summary, path: str) -> None:
    """Lets scoring, which reads no other file, say which class is missing."""
    model_file.write(path, _header(summary), {})


def _header(summary: Summary) -> dict[str, Any]:
    return {"feature_version": FEATURE_VERSION, "summary": summary._asdict()}


def _load(path: str) -> bytes:
    try:
        return model_file.load(path)
    except FileNotFoundError:
        raise NotTrainedError(
            f"there is no model in {os.path.dirname(path)}; "
            "run 'spamsvm train --ham PATH --spam PATH'"
        ) from None
