"""Learns or forgets one message in a process of its own.

There it holds up no scoring, and the memory of a refit goes back to the system when it ends.
"""

import os
import subprocess
import sys

from spamsvm.errors import SpamSVMError
from spamsvm.server.protocol import Refusal
from spamsvm.stdin import standard_input

_SOURCE = "serve"
_CHANGED = "changed"


def teach(directory: str, lesson: str, raw: bytes) -> bool:
    """Whether the lesson (spam, ham or forget) changed anything."""
    command = [sys.executable, "-P", "-m", __name__, directory, lesson]
    try:
        # In its own session, Ctrl-C at the server's terminal does not cut it short.
        done = subprocess.run(command, input=raw, capture_output=True, start_new_session=True)
    except OSError as error:
        raise Refusal(os.EX_TEMPFAIL, f"cannot start learning: {error.strerror}") from error
    said = done.stdout.decode(errors="replace").strip()
    if done.returncode:
        raise Refusal(os.EX_TEMPFAIL, said or "learning failed; run spamsvm learn to see why")
    return said == _CHANGED


def _main(directory: str, lesson: str) -> int:
    from spamsvm.actions.forget import forget
    from spamsvm.actions.learn import learn
    from spamsvm.mail.mailboxes.found import Found

    found = [Found(standard_input().read(), _SOURCE)]
    try:
        if lesson == "forget":
            changed = bool(forget(directory, found).removed)
        else:
            changed = learn(directory, lesson, found).outcomes != ["unchanged"]
    except SpamSVMError as error:
        print(error)
        return 1
    print(_CHANGED if changed else "")
    return 0


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
