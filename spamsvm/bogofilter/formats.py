"""A verdict as bogofilter prints it. No number has an exponent, which KMail cannot read."""

from spamsvm import __version__
from spamsvm.errors import SpamSVMError
from spamsvm.text import without_controls

HEADER = "X-Bogosity"
EXIT_CODES = {"spam": 0, "ham": 1, "unsure": 2}
SPAMICITIES = {"spam": 1.0, "ham": 0.0, "unsure": 0.5}
ERROR = 3


def bogosity(verdict: str, spamicity: float) -> str:
    return f"{verdict.title()}, tests=bogofilter, spamicity={spamicity:.6f}, version={__version__}"


def line(flags: str, name: str | None, verdict: str, spamicity: float) -> str:
    """What these flags print for one message: a line, or nothing."""
    prefix = "" if name is None else f"{without_controls(name)} "
    terse = f"{verdict[0].upper()} {spamicity:.6f}"
    if flags.count("T") > 1:
        return f"{prefix}{spamicity:.16f}\n"
    if "T" in flags:
        return f"{prefix}{terse.rstrip('0').rstrip('.')}\n"
    if "t" in flags:
        return f"{prefix if 'v' in flags else ''}{terse}\n"
    return f"{prefix}{HEADER}: {bogosity(verdict, spamicity)}\n" if "v" in flags else ""


def reason(error: Exception) -> str:
    if isinstance(error, SpamSVMError):
        return without_controls(str(error))
    if isinstance(error, OSError):
        return without_controls(
            f"{error.filename or 'input or output'}: {error.strerror}; check it"
        )
    return f"internal error ({type(error).__name__}); reinstall spamsvm, or report this"
