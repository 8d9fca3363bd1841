"""bogofilter's command line, as far as it is supported."""

import getopt
import re
from typing import NamedTuple

from spamsvm.errors import SpamSVMError

HELP = """\
Usage: spamsvm-bogofilter [OPTIONS] < MESSAGE

Stands in for bogofilter. Exits 0 for spam, 1 for ham, 2 for unsure and 3 on an error.

  -p          copy the message, and add an X-Bogosity header
  -e          exit 0 for every verdict
  -v          print the X-Bogosity line
  -t, -T      print S, H or U, and the spamicity
  -TT         print the spamicity alone
  -s, -n      learn as spam, as ham
  -S, -N      forget a spam, a ham
  -Ns, -Sn    correct to spam, to ham
  -u          judge, and learn the verdict unless it is unsure
  -M          the input is an mbox
  -b          read paths from standard input, one a line
  -B PATH...  read these files and folders
  -I FILE     read FILE and not standard input
  -O FILE     with -p, write to FILE
  -d DIR      the model directory (default: as for spamsvm)
  -l          log each verdict to syslog
  -V, -h      print the version, this help

Long names are bogofilter's. -C, -q and --unicode are accepted, and change nothing.
"""

_SHORT = "pevtTsnSNuMbBI:O:d:lVhCq"
_LONG = {
    "passthrough": "p",
    "ham-true": "e",
    "nonspam-exits-zero": "e",
    "verbosity": "v",
    "terse": "t",
    "fixed-terse-format": "T",
    "register-spam": "s",
    "register-ham": "n",
    "unregister-spam": "S",
    "unregister-nonspam": "N",
    "update-as-scored": "u",
    "classify-mbox": "M",
    "classify-stdin": "b",
    "classify-files": "B",
    "input-file=": "I",
    "output-file=": "O",
    "bogofilter-dir=": "d",
    "use-syslog": "l",
    "version": "V",
    "help": "h",
    "no-config-file": "C",
    "quiet": "q",
    "unicode=": "q",
}
_LETTERS = {f"--{name.rstrip('=')}": letter for name, letter in _LONG.items()}
_CLASHES = ["sn", "sS", "nN", "SN", "bB", "bI", "BI", "pb", "pB"]
_CLASHES += [judging + learning for judging in "pu" for learning in "snSN"]
_PASSTHROUGH = re.compile(r"-[^-dIO]*p|--pas")


class UsageError(SpamSVMError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}; see spamsvm-bogofilter -h")


class Options(NamedTuple):
    flags: str  # the letters as given, so -TT is there twice
    values: dict[str, str]
    paths: list[str]

    @property
    def is_bulk(self) -> bool:
        return "b" in self.flags or "B" in self.flags


def parse(arguments: list[str]) -> Options:
    try:
        given, paths = getopt.gnu_getopt(arguments, _SHORT, list(_LONG))
    except getopt.GetoptError as error:
        raise UsageError(error.msg.replace("not recognized", "is not supported")) from None
    pairs = [(_LETTERS.get(name, name[1]), value) for name, value in given]
    flags = "".join(letter for letter, _ in pairs)
    for clash in _CLASHES:
        if all(letter in flags for letter in clash):
            raise UsageError(f"-{clash[0]} is not supported together with -{clash[1]}")
    if flags.count("v") > 1:
        raise UsageError("-vv is not supported, but spamsvm explain shows what decided")
    if paths and "B" not in flags:
        raise UsageError(f"{paths[0]} needs -I or -B before it")
    return Options(flags, dict(pairs), paths)


def seems_to_pass_through(arguments: list[str]) -> bool:
    """Whether a command line that cannot be parsed has -p in it."""
    return any(map(_PASSTHROUGH.match, arguments))
