"""The `spamsvm` command."""

import atexit
import gc
import os
import sys

from spamsvm.cli import delivery

# By what people want to do. Each command is the function of that name in the module beside it,
# which is imported only when it is run.
SECTIONS = {
    "Set it up": {"imap": "imap", "service": "service", "train": "train"},
    "Judge mail": {
        "classify": "classify",
        "sort": "sort",
        "filter": "delivery_help",
        "check": "delivery_help",
        "serve": "serve",
    },
    "Correct it": {
        "learn": "corrections",
        "senders": "senders",
        "undo": "corrections",
        "forget": "corrections",
        "adopt": "corrections",
    },
    "See what it knows and did": {
        "doctor": "doctor",
        "web": "web",
        "digest": "web",
        "info": "info",
        "explain": "explain",
        "history": "history",
        "samples": "samples",
        "users": "samples",
        "campaigns": "campaigns",
        "evaluate": "evaluate",
    },
    "Keep it safe": {"backup": "backup", "restore": "backup", "export": "backup"},
    "Read more": {"manual": "manual"},
}
COMMANDS = {name: module for section in SECTIONS.values() for name, module in section.items()}


def main() -> None:
    gc.set_threshold(50_000)  # mail makes many small objects and no cycles
    atexit.register(gc.freeze)  # nor is there any need to look for cycles on the way out
    arguments = sys.argv[1:]
    command = next((word for word in arguments if word in COMMANDS), None)
    if command in ("filter", "check") and not delivery.wants_help(arguments):
        arguments.remove(command)
        run = delivery.run_filter if command == "filter" else delivery.run_check
        sys.exit(run(arguments))

    _stand_in_for_closed_outputs()
    from spamsvm.cli.group import spamsvm

    spamsvm(prog_name="spamsvm")


def _stand_in_for_closed_outputs() -> None:
    """Python has None for a closed stream. The stand-in for stdout fails as a bad file does."""
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
