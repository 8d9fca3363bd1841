"""`explain`: a verdict in plain words, and its score taken apart."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from heapq import nlargest
from typing import Any, NamedTuple

from spamsvm.actions.samples import listed
from spamsvm.actions.sort import explain_folder
from spamsvm.decision.contributions import features_of
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter
from spamsvm.decision.reasons import reasons_for
from spamsvm.errors import ModelError, NotTrainedError
from spamsvm.features.checks import claimed_passes
from spamsvm.features.matrix import unpack
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.message import Message
from spamsvm.mail.sender import from_line
from spamsvm.model.model import Model
from spamsvm.model.sorter import read_sorter
from spamsvm.store.intake import stored_vectors
from spamsvm.store.samples import Store, read_samples
from spamsvm.svm.solvers import Kernel, SupportIndex, index_support
from spamsvm.text import readable

_LEAST_LIKENESS = 0.1


class Share(NamedTuple):
    """A feature's share of the score."""

    view: str
    name: str
    contribution: float


class Neighbour(NamedTuple):
    """A stored message that the model rests on."""

    id: str
    label: str
    source: str
    subject: str
    contribution: float  # its share of the score: alpha * y * K(it, the message)
    sender: str
    likeness: float  # the cosine of its row and the message's


class Explanation(NamedTuple):
    """f(x) is the bias plus all features; it is also the bias, the neighbours and the remainder."""

    sender: str
    subject: str
    verdict: str
    score: float
    confidence: float
    probability: float
    cause: str
    reasons: list[str]
    spam_cutoff: float
    ham_cutoff: float
    bias: float
    views: dict[str, float]  # empty for a kernel model, as are the features
    features: list[Share]  # from the most spam-like to the most ham-like
    neighbours: list[Neighbour]  # those that weighed most; none if the samples are not at hand
    remainder: float
    resembling: list[Neighbour]  # those most like the message
    sorting: dict[str, Any] | None  # its best folder, if any folders are known
    passage: str | None  # the part that made it spam, if that is the cause
    warnings: Sequence[str] = ()  # their names; the first of the reasons put them in words
    label: str | None = None  # that this very message was learned as, if it was
    evidence: str | None = None  # why; as `samples` lists it

    def as_dict(self) -> dict[str, Any]:
        """Returns what `spamsvm explain --format json` prints."""
        fields = _keyed(self)
        for name in ("features", "neighbours", "resembling"):
            fields[name] = list(map(_keyed, fields[name]))
        return fields


def explain(spam_filter: Filter, raw: bytes, most_neighbours: int, jobs: int = 1) -> Explanation:
    model, decision = spam_filter.model, decide(spam_filter, raw)
    message, score = decision.layers[decision.scored_layer], decision.score
    bias = model.parameters.bias + (model.delta.bias if model.delta else 0)
    features = features_of(model, message)
    shares = [Share(each.view, each.name, each.contribution + 0.0) for each in features]
    if decision.cause == "correction" and (pinned := score - model.scores([message])[0]):
        shares.append(Share("taught", "this very message", pinned))
    if model.settings.profile.trusted_servers == () and not model.settings.authserv_id:
        # Until it is known which server checks the mail, these are seen but count for nothing.
        claims = claimed_passes(message.header) if model.settings.tokenizer == "views" else []
        shares += [Share("sender", f"authentication: {claim}", 0.0) for claim in claims]
    shares = shares if model.parameters.weights is not None else []
    views: dict[str, float] = defaultdict(float)
    for share in shares:
        views[share.view] += share.contribution
    heaviest: list[Neighbour] = []
    nearest: list[Neighbour] = []
    learned = None
    with suppress(ModelError), read_samples(model.directory) as store:
        own_id = identity(decision.message)
        learned = store.of_user(spam_filter.user).find(own_id) or store.find(own_id)
        if store.generation == model.summary.generation and model.summary.spam:
            heaviest, nearest = _neighbours(model, store, message, most_neighbours, jobs)
    return Explanation(
        from_line(decision.message.header),
        readable(decision.message.subject),
        *(decision.verdict, score, decision.confidence, decision.probability, decision.cause),
        reasons=reasons_for(model, decision, features),
        spam_cutoff=model.calibration.spam_cutoff,
        ham_cutoff=model.calibration.ham_cutoff,
        bias=bias,
        views=dict(views),
        features=sorted(shares, key=lambda share: -share.contribution),
        neighbours=heaviest,
        remainder=score - bias - sum(neighbour.contribution for neighbour in heaviest),
        resembling=nearest,
        sorting=sorting_of(model.directory, decision.message),
        passage=model.worst_passage(decision.message) if decision.cause == "passage" else None,
        warnings=[warning.name for warning in decision.warnings],
        label=learned.label if learned else None,
        evidence=learned.evidence if learned else None,
    )


def sorting_of(directory: str, message: Message) -> dict[str, Any] | None:
    with suppress(NotTrainedError):
        return explain_folder(read_sorter(directory), message)
    return None


def _neighbours(
    model: Model, store: Store, message: Message, most: int, jobs: int
) -> tuple[list[Neighbour], list[Neighbour]]:
    """Returns the support vectors that weighed most, and those most like the message."""
    numbers, coefficients = model.parameters.support_numbers, model.parameters.coefficients
    packed = model.parameters.support_index
    if packed is None:
        vectors = stored_vectors(store, numbers, model.settings, jobs)
        rows = model.rows(unpack(vector) if vector else b"" for vector in vectors)
        packed = index_support(rows, coefficients)
    index, row = SupportIndex(packed), model.rows([model.settings.vector(message)])
    kernel_values = index.kernel_values(row, model.settings.kernel_function())
    shares = list(map(float.__mul__, coefficients, kernel_values))
    # Only the textbook's rows are not of length 1. Their likeness is the share of words in common.
    square = sum(value * value for value in row.values) or 1
    likenesses = [dot / square for dot in index.kernel_values(row, Kernel("linear"))]

    def described(places: Sequence[int]) -> list[Neighbour]:
        samples = ((at, store.numbered(numbers[at])) for at in places)
        rows = ((at, listed(store, sample)) for at, sample in samples if sample)
        return [
            Neighbour(it.id, it.label, it.source, it.subject, shares[at], it.sender, likenesses[at])
            for at, it in rows
        ]

    alike = [at for at, likeness in enumerate(likenesses) if likeness >= _LEAST_LIKENESS]
    return (
        described(nlargest(most, range(len(shares)), key=lambda at: abs(shares[at]))),
        described(nlargest(most, alike, key=likenesses.__getitem__)),
    )


def _keyed(row: Any) -> dict[str, Any]:
    return {"from" if name == "sender" else name: value for name, value in row._asdict().items()}
