"""The entry point. The filter is imported late, so that with -p no failure loses the message."""

import os
import sys
from typing import IO

from spamsvm import __version__
from spamsvm.bogofilter import formats, inputs
from spamsvm.bogofilter.front import Front, complain
from spamsvm.bogofilter.options import HELP, Options, UsageError, parse, seems_to_pass_through
from spamsvm.mail.limits import MESSAGE_BYTES
from spamsvm.mail.stamp import stamped
from spamsvm.overwriting import require_replaceable
from spamsvm.stdin import standard_input

_STDOUT = 1
_OWN_LINES = (f"{formats.HEADER}: ".encode(), b"X-SpamSVM: error")


def main() -> int:
    try:
        return _run(_parse_or_pass_on(sys.argv[1:]))
    except Exception as error:  # Python's own exit status would mean ham
        complain(error)
        return formats.ERROR


def _parse_or_pass_on(arguments: list[str]) -> Options:
    try:
        return parse(arguments)
    except UsageError as error:
        if seems_to_pass_through(arguments) and not os.isatty(0):
            with _standard_output() as output:
                output.write(_with_error(standard_input().read(), error))
        raise


def _run(options: Options) -> int:
    if "h" in options.flags or "V" in options.flags:
        print(
            HELP.rstrip() if "h" in options.flags else f"spamsvm-bogofilter version {__version__}"
        )
        return 0
    front = Front(options)
    if any(flag in options.flags for flag in "snSN"):
        front.register()
    elif "p" in options.flags:
        _pass_through(front, options)
    else:
        _report(front, options)
    return front.exit_code


def _pass_through(front: Front, options: Options) -> None:
    with inputs.opened(options) as source, _destination(options, source) as output:
        for raw in inputs.messages_in(source, options):
            try:
                fields = [(formats.HEADER, formats.bogosity(*front.judge(raw)))]
            except Exception as error:
                front.fail(error)
                output.write(_with_error(raw, error))
            else:
                output.write(stamped(raw, fields, [formats.HEADER]))


def _report(front: Front, options: Options) -> None:
    with _standard_output() as output:

        def say(name: str | None, verdict: str, spamicity: float) -> None:
            output.write(os.fsencode(formats.line(options.flags, name, verdict, spamicity)))
            output.flush()

        if not options.is_bulk:
            with inputs.opened(options) as source:
                for raw in inputs.messages_in(source, options):
                    say(None, *front.judge(raw))
        for path in inputs.listed_paths(options):
            try:
                for name, raw in inputs.messages_under(path, options, front.fail):
                    say(name, *front.judge(raw))
            except Exception as error:
                front.fail(error)
                say(path, "unsure", 0.5)  # Claws Mail waits for a line about every path


def _with_error(raw: bytes, error: Exception) -> bytes:
    fields = [("X-SpamSVM", f"error; reason={formats.reason(error)}")]
    return stamped(raw, fields, [formats.HEADER, "X-SpamSVM"])


def _destination(options: Options, source: IO[bytes]) -> IO[bytes]:
    path = options.values.get("O")
    if path is None:
        return _standard_output()
    if os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(source.fileno())):
        raise UsageError("-O would overwrite the input")
    if os.path.isfile(path):  # a device, such as /dev/stdout, holds nothing to lose
        require_replaceable(path, "an earlier output of -p", _is_own_output)
    return open(path, "wb")


def _is_own_output(path: str) -> bool:
    """A mailbox is not, though its first message may have passed through."""
    from spamsvm.mail.mailboxes.mbox import holds_several

    with open(path, "rb") as file:
        data = file.read(MESSAGE_BYTES)
    top = data.split(b"\n", 2)[:2]
    return any(line.startswith(_OWN_LINES) for line in top) and not holds_several(data)


def _standard_output() -> IO[bytes]:
    """Unlike sys.stdout, it reports a failed write while the exit status can still show it."""
    os.set_blocking(_STDOUT, True)
    return open(_STDOUT, "wb", closefd=False)
