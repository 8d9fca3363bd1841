"""spamsvm-bogofilter: the same filter behind bogofilter's flags, output and exit codes."""

from spamsvm.bogofilter.command import main

__all__ = ["main"]
