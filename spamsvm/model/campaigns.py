"""The campaigns that many of a site's users have junked, in a file that scoring can read."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.model import file as model_file


class Stopped(NamedTuple):
    sketch: bytes  # see features/minhash.py
    since: int
    # Files of earlier releases have none of these.
    origins: Sequence[int] = ()  # a digest of each site that it came from, and of its proof there
    words: Sequence[int] = ()  # a digest of each word that its reports have in common
    links: Sequence[int] = ()  # and of each site that the first of them links to


def parse_campaigns(data: bytes, path: str) -> list[Stopped]:
    header, arrays = model_file.parse(data, path)
    sketches, times = bytes(arrays["sketches"]), arrays["times"].cast("I")
    size = len(sketches) // max(1, len(times))
    details = header.get("details") or [()] * len(times)
    return [
        Stopped(sketches[at * size : (at + 1) * size], since, *details[at])
        for at, since in enumerate(times)
    ]


def write_campaigns(campaigns: Sequence[Stopped], path: str) -> None:
    header = {"details": [[each.origins, each.words, each.links] for each in campaigns]}
    sketches = b"".join(each.sketch for each in campaigns)
    times = array("I", [each.since for each in campaigns])
    model_file.write(path, header, {"sketches": sketches, "times": times})
