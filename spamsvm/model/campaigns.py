"""The campaigns that many of a site's users have junked, in a file that scoring can read."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.model import file as model_file


class Stopped(NamedTuple):
    sketch: bytes  # see features/minhash.py
    since: int


def parse_campaigns(data: bytes, path: str) -> list[Stopped]:
    _, arrays = model_file.parse(data, path)
    sketches, times = bytes(arrays["sketches"]), arrays["times"].cast("I")
    size = len(sketches) // max(1, len(times))
    return [Stopped(sketches[at * size : (at + 1) * size], since) for at, since in enumerate(times)]


def write_campaigns(campaigns: Sequence[Stopped], path: str) -> None:
    times = array("I", [each.since for each in campaigns])
    model_file.write(
        path, {}, {"sketches": b"".join(it.sketch for it in campaigns), "times": times}
    )
