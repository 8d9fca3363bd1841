"""`filter` and `check`, whose output and exit status decide the fate of a message.

They run without click, which is slow to import and exits 2 on misuse: a verdict to some callers,
and a bounce to others. Everything that can fail, imports included, happens inside a guard.
"""

from __future__ import annotations

import os

from spamsvm.errors import MissingClassError, SpamSVMError
from spamsvm.stdin import standard_input

# What each option takes: one of some words, any text as described, or with () nothing.
_CHECK_OPTIONS: dict[str, tuple[str, ...] | str] = {"--model": "a directory", "--user": "a name"}
FILTER_OPTIONS = _CHECK_OPTIONS | {
    "--on-error": ("pass", "defer"),
    "--headers": ("all", "own"),
    "--history": (),
    "--sort": (),
}

_TRY_AGAIN = 75  # EX_TEMPFAIL
_CHECK_STATUS = {"spam": 0, "ham": 1, "unsure": 2}
_CHECK_ERROR = 3
_SECONDS_FOR_MAIL_TO_COME = 0.5


def wants_help(arguments: list[str]) -> bool:
    """Help is not wanted if a message is waiting on stdin: it would be delivered in its place."""
    if not {"-h", "--help"} & {*arguments}:
        return False
    import fcntl
    import select
    import termios

    try:
        if os.isatty(0) or not select.select([0], [], [], _SECONDS_FOR_MAIL_TO_COME)[0]:
            return True
        return not any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    except OSError:
        return True


def run_filter(arguments: list[str]) -> int:
    # These two must hold even if the rest of the command line is mistyped.
    words = " ".join(arguments).replace("=", " ") + " "
    defer, own_only = "--on-error defer " in words, "--headers own " in words
    try:
        output, outcome = _stamped(standard_input().read(), arguments, own_only)
        _write(1, output)
    except BaseException as error:
        _complain(f"the message could not be passed on: {_reason(error)}")
        return _TRY_AGAIN
    if not isinstance(outcome, str):
        outcome.record()
        return 0
    _record_failure(arguments, outcome)
    if defer:
        _complain(outcome)
        return _TRY_AGAIN
    return 0


def run_check(arguments: list[str]) -> int:
    try:
        raw = standard_input().read()
        return _CHECK_STATUS[_Judged(raw, _options(arguments, _CHECK_OPTIONS)).decision.verdict]
    except BaseException as error:
        _complain(_reason(error))
        return _CHECK_ERROR


class _Judged:
    """One message with its verdict."""

    def __init__(self, raw: bytes, options: dict[str, str]) -> None:
        from spamsvm.decision.decide import decide
        from spamsvm.decision.filter import Filter
        from spamsvm.model.directory import resolved
        from spamsvm.model.personal import user_name

        self._is_recorded = "--history" in options
        self._user = user_name(options["--user"]) if "--user" in options else ""
        site = Filter(resolved(options.get("--model")), sorting="--sort" in options)
        self._filter = site.for_user(self._user)
        self.decision = decide(self._filter, raw)

    def record(self) -> None:
        """The message is on its way by now, and no failure here may say otherwise."""
        if not self._is_recorded:
            return
        try:
            from spamsvm.store.history import entry_for, record

            entry = entry_for(self.decision, "stamped", self._user, self._filter.model)
            record(self._filter.directory, [entry])
        except BaseException:
            return


def _record_failure(arguments: list[str], reason: str) -> None:
    """Lets `doctor` and the page tell of it, even if the rest of the command line is mistyped."""
    if "--history" not in arguments:
        return
    try:
        from spamsvm.model.directory import resolved
        from spamsvm.store.history import record_failure

        words = [piece for word in arguments for piece in word.split("=", word[:2] == "--")]
        given = words[words.index("--model") + 1] if "--model" in words else None
        record_failure(resolved(given), reason)
    except BaseException:
        return


def _stamped(raw: bytes, arguments: list[str], own_only: bool) -> tuple[bytes, _Judged | str]:
    """Returns the message to deliver, and its verdict or else what went wrong."""
    folder = []
    try:
        from spamsvm.decision.headers import stamped_with_verdict

        judged = _Judged(raw, options := _options(arguments, FILTER_OPTIONS))
        return stamped_with_verdict(raw, judged.decision, own_only), judged
    except MissingClassError as error:
        failure, folder = _reason(error), _folder_without_verdict(raw, options)
    except BaseException as error:
        failure = _reason(error)
    try:
        from spamsvm.decision.headers import error_fields, stamped_with

        return stamped_with(raw, error_fields(failure) + folder, own_only), failure
    except BaseException:
        return raw, failure


def _folder_without_verdict(raw: bytes, options: dict[str, str]) -> list[tuple[str, str]]:
    """Someone may sort mail, and have no spam."""
    if "--sort" not in options:
        return []
    try:
        from spamsvm.decision.headers import folder_fields
        from spamsvm.mail.wrapper import unwrapped
        from spamsvm.model.directory import resolved
        from spamsvm.model.sorter import read_sorter

        guess = read_sorter(resolved(options.get("--model"))).guess(unwrapped(raw))
        return folder_fields(guess.folder) if guess.sure else []
    except BaseException:
        return []


def _options(arguments: list[str], known: dict[str, tuple[str, ...] | str]) -> dict[str, str]:
    options = {}
    words = iter(arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if (takes := known.get(name)) is None or (equals and not takes):
            raise SpamSVMError(f"{word} is not an option, and mail comes on stdin; see --help")
        options[name] = value = value if equals or not takes else next(words, "")
        if takes and not (value if isinstance(takes, str) else value in takes):
            wanted = takes if isinstance(takes, str) else " or ".join(takes)
            raise SpamSVMError(f"{name} takes {wanted}")
    return options


def _reason(error: BaseException) -> str:
    return str(error) if isinstance(error, SpamSVMError) else f"{type(error).__name__}: {error}"


def _write(descriptor: int, data: bytes) -> None:
    os.set_blocking(descriptor, True)
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(data)


def _complain(text: str) -> None:
    try:
        _write(2, f"spamsvm: {text}\n".encode(errors="replace"))
    except OSError:
        return  # the exit status still tells
