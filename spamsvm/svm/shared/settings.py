"""What the estimators' parameters may be. A name means the same in every estimator that has it."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class SettingError(ValueError, TypeError):
    """A parameter has the wrong value or type. It is both errors, as scikit-learn's own is."""


class Rule(NamedTuple):
    wording: str
    allows: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        wording = f"{self.wording} or {other.wording}"
        return Rule(wording, lambda value: self.allows(value) or other.allows(value))


def number(wording: str, allows: Callable[[Any], bool]) -> Rule:
    return Rule(wording, lambda value: isinstance(value, Real) and allows(value))


def whole_number(least: int, most: int = 2**63 - 1) -> Rule:
    wording = f"a whole number from {least}"
    return Rule(wording, lambda value: isinstance(value, Integral) and least <= int(value) <= most)


def one_of(*names: str) -> Rule:
    wording = " or ".join(map(repr, names))
    return Rule(wording, lambda value: isinstance(value, str) and value in names)


def instance_of(wording: str, *kinds: type) -> Rule:
    return Rule(wording, lambda value: isinstance(value, kinds))


NONE = Rule("None", lambda value: value is None)
BOOLEAN = instance_of("True or False", bool, np.bool_)
POSITIVE = number("a finite number above 0", lambda value: 0 < value < math.inf)
NOT_NEGATIVE = number("a finite number from 0", lambda value: 0 <= value < math.inf)
SHARE = number("a number above 0 and at most 1", lambda value: 0 < value <= 1)
PROPER_SHARE = number("a number between 0 and 1", lambda value: 0 < value < 1)

_USUAL_RULES = {
    "C": POSITIVE,
    "cache_size": POSITIVE,
    "class_weight": instance_of("a dict", dict) | one_of("balanced") | NONE,
    "coef0": number("a finite number", math.isfinite),
    "degree": whole_number(0, 2**31 - 1),
    "fit_intercept": BOOLEAN,
    "gamma": NOT_NEGATIVE | one_of("scale", "auto"),
    "kernel": one_of("linear", "poly", "rbf", "sigmoid"),
    "max_iter": whole_number(-1),
    "n_threads": whole_number(1) | NONE,
    "nu": SHARE | NONE,
    "random_state": (
        whole_number(0, 2**32 - 1) | instance_of("a RandomState", np.random.RandomState) | NONE
    ),
    "tol": POSITIVE,
    "warm_start": BOOLEAN,
}


def check_settings(estimator: Any, own_rules: Mapping[str, Rule]) -> None:
    """Raise SettingError for a parameter that breaks its own rule, or else the usual one."""
    rules = {**_USUAL_RULES, **own_rules}
    for name, value in estimator.get_params(deep=False).items():
        if name in rules and not rules[name].allows(value):
            raise SettingError(
                f"The {name!r} parameter of {type(estimator).__name__} must be "
                f"{rules[name].wording}. Got {value!r} instead."
            )
