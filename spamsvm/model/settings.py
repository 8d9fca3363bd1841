"""What a user can set. Only what was given is stored, so better defaults reach everyone else."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from spamsvm.errors import NewerReleaseError, SettingsError
from spamsvm.features.checks import proof_of, trust_in
from spamsvm.features.extraction import TOKENIZERS, ViewReader, vector
from spamsvm.mail.message import Message
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import Prover, Sender, read_sender

if TYPE_CHECKING:
    from spamsvm.svm.solvers import Kernel

KERNELS = ("linear", "poly", "rbf", "sigmoid")

_TYPICAL_KEYWORDS = 100
_PASSAGES_SHARE, _MOST_PASSAGE_LOSS = 0.25, 0.0003  # of `ham_loss`, and of all ham

_view_reader = lru_cache(8)(ViewReader)


class MailProfile(NamedTuple):
    """How to read this user's mail. It is not set, but learned, by `learning/mail_profile.py`."""

    # Whose checks of the sender count. None trusts the topmost, as early models did.
    trusted_servers: tuple[str, ...] | None = ()
    reads_route: bool = True  # whether it matters which server and mailbox took a message in
    boilerplate: tuple[int, ...] = ()  # hashes of the phrases that are put on all mail
    reads_whole_fields: bool = False  # as the models of features 1 and 2 did

    @staticmethod
    def from_json(values: Mapping[str, Any]) -> "MailProfile":
        plain: dict[str, Any] = {
            name: tuple(it) if isinstance(it, list) else it for name, it in values.items()
        }
        return MailProfile(**plain)


class Settings(NamedTuple):
    tokenizer: str = "views"
    kernel: str = "linear"
    C: float = 3.0
    nu: float | None = None
    gamma: float | None = None
    degree: int = 2
    coef0: float | None = None
    spam_cutoff: float | None = None  # None is learned
    ham_cutoff: float | None = None
    ham_loss: float = 0.001
    sort_certainty: float = 0.9  # the probability from which a folder is sure
    authserv_id: str | None = None  # the server whose Authentication-Results are trusted
    profile: MailProfile = MailProfile()

    @property
    def needs_smo(self) -> bool:
        """The linear solver knows neither nu nor the hard margin."""
        return self.kernel != "linear" or self.nu is not None or math.isinf(self.C)

    @property
    def vector_basis(self) -> str:
        """All in these settings that a message's vector depends on."""
        return f"{self.tokenizer} {self.authserv_id} {self.profile}"

    def vector(
        self, message: Message, *, in_order: bool = True, names: dict[int, bytes] | None = None
    ) -> bytes:
        """Returns the message's feature ids, as these settings have it read."""
        if self.tokenizer == "views":
            return self.view_reader().views(message, in_order=in_order, names=names).vector()
        return vector(message, self.tokenizer, in_order=in_order, names=names)

    def vectors(self, messages: Sequence[Message]) -> list[bytes]:
        """Does the same for many, sooner."""
        if self.tokenizer == "views":
            return [views.vector() for views in self.view_reader().all_views(messages)]
        return list(map(self.vector, messages))

    def view_reader(self) -> ViewReader:
        return _view_reader(self.authserv_id, *self.profile)

    @property
    def guards_passages(self) -> bool:
        """Only the default kind of model can weigh a text word by word."""
        return self.tokenizer == "views" and not self.needs_smo

    @property
    def passage_loss(self) -> float:
        """The part of `ham_loss` that may be lost to a passage. The rest is for whole messages."""
        return min(_PASSAGES_SHARE * self.ham_loss, _MOST_PASSAGE_LOSS) * self.guards_passages

    def message_loss(self, ham_loss: float) -> float:
        """Returns what would be left of this `ham_loss` for whole messages."""
        return ham_loss - self._replace(ham_loss=ham_loss).passage_loss

    def sender(self, header: Header) -> Sender:
        """Returns who a message is from, with what the trusted server found of that."""
        return read_sender(header, _prover(self.authserv_id, self.profile.trusted_servers))

    def kernel_function(self) -> "Kernel":
        """The defaults suit vectors of length 1, and are shrunk for the textbook's longer ones."""
        from spamsvm.svm.solvers import Kernel

        gamma = 1.0 if self.kernel == "poly" else 0.5
        gamma /= _TYPICAL_KEYWORDS if self.tokenizer == "whitespace" else 1
        coef0 = float(self.kernel == "poly") if self.coef0 is None else self.coef0
        return Kernel(self.kernel, self.gamma or gamma, self.degree, coef0)

    def in_effect(self) -> dict[str, Any]:
        """Returns the settings that matter to this kind of model, as JSON can hold them."""
        kernel = self.kernel_function()
        applies = {
            "tokenizer": True,
            "C": self.nu is None,
            "nu": self.nu is not None,
            "gamma": kernel.name != "linear",
            "degree": kernel.name == "poly",
            "coef0": kernel.name in ("poly", "sigmoid"),
            "ham_loss": self.spam_cutoff is None,
            "sort_certainty": self.sort_certainty != Settings().sort_certainty,
            "authserv_id": self.authserv_id is not None,
        }
        values = self._asdict() | kernel._asdict() | {"C": "inf" if math.isinf(self.C) else self.C}
        return {name: values[name] for name in applies if applies[name]}


@lru_cache(8)
def _prover(authserv_id: str | None, servers: tuple[str, ...] | None) -> Prover:
    return partial(proof_of, trust_in(authserv_id, servers))


def _is_one_word(value: Any) -> bool:
    return isinstance(value, str) and value.isprintable() and value.split() == [value]


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "tokenizer": (TOKENIZERS.__contains__, " or ".join(TOKENIZERS)),
    "kernel": (KERNELS.__contains__, " or ".join(KERNELS)),
    "C": (lambda value: value > 0, "above 0"),
    "nu": (lambda value: 0 < value <= 1, "above 0 and at most 1"),
    "gamma": (lambda value: 0 < value < math.inf, "above 0"),
    "degree": (lambda value: isinstance(value, int) and 1 <= value <= 20, "from 1 to 20"),
    "coef0": (math.isfinite, "a finite number"),
    "spam_cutoff": (lambda value: 0 <= value < math.inf, "0 or more"),
    "ham_cutoff": (lambda value: 0 <= value < math.inf, "0 or more"),
    "ham_loss": (lambda value: 0 < value < 1, "a share between 0 and 1, such as 0.001"),
    "sort_certainty": (lambda value: 0 < value < 1, "a share between 0 and 1, such as 0.9"),
    "authserv_id": (_is_one_word, "the name that starts your server's Authentication-Results"),
}


def stored_settings(values: Mapping[str, Any], place: str) -> Settings:
    """Returns the settings that a file holds, unless a later release put something new there."""
    for name, value in values.items():
        if name not in _RULES or not (value is None or _is_allowed(name, value)):
            raise NewerReleaseError(f"the setting {name} = {value} in {place}")
    return Settings(**values)


def merged(remembered: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the explicit settings after a user has given some more. None is not given."""
    given = {name: value for name, value in given.items() if value is not None}
    if isinstance(given.get("ham_cutoff"), int | float):  # it is shown as the score, below 0
        given = {**given, "ham_cutoff": abs(given["ham_cutoff"])}
    for name, value in given.items():
        if name not in _RULES:
            raise SettingsError(f"there is no setting {name}; there are {', '.join(_RULES)}")
        if not _is_allowed(name, value):
            raise SettingsError(f"{name.replace('_', '-')} must be {_RULES[name][1]}, not {value}")
    if {"C", "nu"} <= given.keys():
        raise SettingsError("C and nu are two ways to set the same thing; give one of them")
    rivals = {"C": "nu", "nu": "C", "ham_loss": "spam_cutoff"}
    replaced = {rivals[name] for name in given if name in rivals}
    return {name: remembered[name] for name in remembered if name not in replaced} | dict(given)


def _is_allowed(name: str, value: object) -> bool:
    try:
        return _RULES[name][0](value)
    except TypeError:
        return False
