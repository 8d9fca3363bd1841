"""No command overwrites a file that is not of the kind that it writes."""

import os
from collections.abc import Callable

from spamsvm.errors import SpamSVMError


def require_replaceable(path: str, kind: str, is_of_kind: Callable[[str], bool]) -> None:
    """`kind` is such as "a backup". An empty file, as `mktemp` makes, holds nothing to lose."""
    if not os.path.exists(path):
        return
    try:
        is_safe = os.path.isfile(path) and (not os.path.getsize(path) or is_of_kind(path))
    except OSError:
        is_safe = False
    if not is_safe:
        raise SpamSVMError(f"{path} exists and is not {kind}, so it is left alone; give a new name")
