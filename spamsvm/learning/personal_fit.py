"""Fits one user's delta from the site's model, on their corrections alone.

The site's weights are the prior. Some of the site's samples are fitted too, as anchors, or the
corrections would drag all mail after them.
"""

from __future__ import annotations

import math
import random
import time
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from heapq import nlargest

from spamsvm.features.matrix import UNSCALED, UNSEEN_SCALE, Matrix, Scaling
from spamsvm.learning.campaigns import sort_reports, stage_campaigns
from spamsvm.learning.corrections import solve_for_corrections
from spamsvm.learning.examples import Examples
from spamsvm.learning.fit import Problem, Solution
from spamsvm.model.model import Model
from spamsvm.model.personal import UserDelta, file_of, write_delta
from spamsvm.store.samples import Sample
from spamsvm.store.transaction import Transaction

_ANCHORS = 500
_MOST_WEIGHTS = 32_000  # a quarter of a megabyte, which a server can read for every message
_MUCH_ALIKE = 0.6  # an anchor that the corrections move by this share of their own move
_ANCHORS_A_CORRECTION = 5  # can overrule, so that one slip condemns no whole kind of mail
_HIGHEST_WEIGHT = 3.0  # so few anchors cannot resist more; the very message is held anyway


def refit_users(
    transaction: Transaction, users: Iterable[str], seconds: float = math.inf
) -> set[str]:
    """Stages these users' files anew, in turn until the time is up. Returns who was reached."""
    deadline, reached = time.monotonic() + seconds, set()
    model = transaction.next_model()
    fitter = model and _Fitter(transaction, model)
    for user in users:
        corrections = transaction.site.of_user(user).samples()
        delta = fitter.fit(corrections) if fitter and corrections else None
        transaction.stage(file_of(user), delta and partial(write_delta, delta))
        transaction.stage_senders(user)
        sort_reports(transaction.site, user)
        reached.add(user)
        if time.monotonic() > deadline:
            break
    stage_campaigns(transaction)
    return reached


class _Fitter:
    def __init__(self, transaction: Transaction, model: Model) -> None:
        self._transaction = transaction
        self._model = model

    def fit(self, corrections: list[Sample]) -> UserDelta | None:
        if self._model.parameters.weights is None:  # a kernel model has none to differ from
            return None
        numbers = [sample.number for sample in corrections]
        return self._solve(corrections, list(self._transaction.vectors(numbers)))

    def _solve(self, corrections: list[Sample], vectors: list[bytes]) -> UserDelta:
        model, site = self._model, self._model.parameters
        anchors, anchor_vectors = self._anchors
        matrix = Matrix([*vectors, *anchor_vectors])
        spread = partial(matrix.vocabulary.spread, site.vocabulary)
        scales, prior = site.scales and spread(site.scales, UNSEEN_SCALE), spread(site.weights, 0)
        examples = Examples(matrix, [*corrections, *anchors])
        own = range(len(corrections))
        examples.corrections = set(own)

        def solved(rows: Sequence[int]) -> tuple[Problem, Solution]:
            problem = Problem(
                examples, "", rows, Scaling(scales, prior), site.bias, model.calibration.shift
            )
            return problem, solve_for_corrections(
                problem, model.settings, model.calibration, highest_weight=_HIGHEST_WEIGHT
            )

        problem, unanchored = solved(own)
        before = problem.scores_of(prior, site.bias)
        moves = [new - old for new, old in zip(unanchored.scores, before, strict=True)]
        let_go = {row for sign in (-1, 1) for row in _overruled(sign, examples, moves)}
        _, solution = solved([row for row in range(len(moves)) if row not in let_go])
        ids, weights = matrix.vocabulary.largest_differences(
            prior, solution.weights, scales or UNSCALED, _MOST_WEIGHTS
        )
        return UserDelta(ids, weights, solution.bias - site.bias)

    @cached_property
    def _anchors(self) -> tuple[list[Sample], list[bytes]]:
        site = self._transaction.site
        pool = site.trusted_numbers()
        numbers = sorted(random.Random(0).sample(pool, min(_ANCHORS, len(pool))))
        samples = [sample for sample in map(site.numbered, numbers) if sample]
        return samples, list(self._transaction.vectors(numbers))


def _overruled(sign: int, examples: Examples, moves: Sequence[float]) -> list[int]:
    """Returns the anchors so like the corrections to `sign` that they would contradict them.

    `moves` says how far a fit on the corrections alone moves each row.
    """
    own = [sign * moves[row] for row in examples.corrections if examples.signs[row] == sign]
    rows = range(len(examples.corrections), len(moves))
    opposed = [row for row in rows if examples.signs[row] != sign]
    alike = [row for row in opposed if sign * moves[row] > _MUCH_ALIKE * max(own, default=0)]
    most = min(_ANCHORS_A_CORRECTION * len(own), len(opposed) // 2)
    return nlargest(most, alike, key=lambda row: sign * moves[row])
