"""Bounds the work that a library does on a hostile file.

A clock would give another result on a busy machine, so the library's lines are counted as they run.
"""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

_BYTES_IN_A_STEP = 128  # copying or searching these takes about as long as a counted line


class _Exhausted(BaseException):
    """Is no Exception, so that the library's own handlers let it through."""


class Effort:
    """Allows one package so many steps."""

    def __init__(self, package: str, steps: int) -> None:
        self._package = package
        self._left = steps

    def attempt(self, work: Callable[[], None]) -> None:
        """Runs `work` until it ends, fails or has taken all the steps."""
        debugger = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            work()
        except (_Exhausted, Exception):  # a damaged file can make a parser raise anything
            pass
        finally:
            sys.settrace(debugger)

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if not frame.f_globals.get("__name__", "").startswith(self._package):
            return None
        if frame.f_code.co_name == "<module>":  # an import happens on the first run only
            return None
        self._left -= 1
        return self._on_step

    def _on_step(self, _frame: FrameType, event: str, argument: Any) -> Any:
        self._left -= 1
        if argument is not None and isinstance(argument, bytes | str):  # what a function returns
            self._left -= len(argument) // _BYTES_IN_A_STEP
        if self._left < 0 and event == "line":
            raise _Exhausted
        return self._on_step
