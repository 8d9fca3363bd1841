"""`filter` and `check`, whose output and exit status decide the fate of a message.

They run without click, which is slow to import and exits 2 on misuse: a verdict to some callers,
and a bounce to others. Everything that can fail, imports included, happens inside a guard.
"""

from __future__ import annotations

import os

from spamsvm.stdin import standard_input

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamsvm.model.verdict import Judgement

FILTER_CHOICES = {"--on-error": ("pass", "defer"), "--headers": ("all", "own")}

_TRY_AGAIN = 75  # EX_TEMPFAIL
_CHECK_STATUS = {"spam": 0, "ham": 1, "unsure": 2}
_CHECK_ERROR = 3
_SECONDS_FOR_MAIL_TO_COME = 0.5


def wants_help(arguments: list[str]) -> bool:
    """Not if a message is waiting on stdin: the help would be delivered in its place."""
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
        output, failure = _stamped(standard_input().read(), arguments, own_only)
        _write(1, output)
    except BaseException as error:
        _complain(f"the message could not be passed on: {_reason(error)}")
        return _TRY_AGAIN
    if failure and defer:
        _complain(failure)
        return _TRY_AGAIN
    return 0


def run_check(arguments: list[str]) -> int:
    try:
        return _CHECK_STATUS[_judge(standard_input().read(), arguments, {}).verdict]
    except BaseException as error:
        _complain(_reason(error))
        return _CHECK_ERROR


def _stamped(raw: bytes, arguments: list[str], own_only: bool) -> tuple[bytes, str | None]:
    """The message to deliver, and what went wrong if it carries no verdict."""
    try:
        from spamsvm.model.headers import stamped_with_verdict

        return stamped_with_verdict(raw, _judge(raw, arguments, FILTER_CHOICES), own_only), None
    except BaseException as error:
        failure = _reason(error)
    try:
        from spamsvm.model.headers import stamped_with_error

        return stamped_with_error(raw, failure, own_only), failure
    except BaseException:
        return raw, failure


def _judge(raw: bytes, arguments: list[str], choices: dict[str, tuple[str, str]]) -> Judgement:
    from spamsvm.model.directory import resolved
    from spamsvm.model.model import Model
    from spamsvm.model.verdict import judge

    return judge(Model(resolved(_options(arguments, choices).get("--model"))), raw)


def _options(arguments: list[str], choices: dict[str, tuple[str, str]]) -> dict[str, str]:
    from spamsvm.errors import SpamSVMError

    options = {}
    words = iter(arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if name != "--model" and name not in choices:
            raise SpamSVMError(f"{word} is not an option, and mail comes on stdin; see --help")
        options[name] = value = value if equals else next(words, "")
        if not value or value not in choices.get(name, (value,)):
            raise SpamSVMError(f"{name} takes {' or '.join(choices.get(name, ['a folder']))}")
    return options


def _reason(error: BaseException) -> str:
    is_ours = type(error).__module__.startswith("spamsvm.")
    return str(error) if is_ours else f"{type(error).__name__}: {error}"


def _write(descriptor: int, data: bytes) -> None:
    os.set_blocking(descriptor, True)
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(data)


def _complain(text: str) -> None:
    try:
        _write(2, f"spamsvm: {text}\n".encode(errors="replace"))
    except OSError:
        return  # the exit status still tells
