"""Whether a model can be relied on yet, and what would help it most, in plain words."""

from spamsvm.model.calibration import LEAST_HAM, LEAST_SPAM
from spamsvm.model.model import Summary

_READY_SHARE = 0.5
_LEAST_TO_MEASURE, _PLENTY = 30, 300  # of each kind
_MANY_DOUBTED = 0.01

DIFFERENT_MAILBOXES = (
    "the ham and the spam seem to come from different mailboxes, so the servers that they came "
    "through are ignored, and any figure may flatter; add spam that reached this mailbox"
)
NO_SPAM = (
    "The filter has learned no spam, so it cannot yet tell spam by its text. It follows your rules "
    "for senders, warns of impostors and of dangerous attachments, and lets all other mail "
    "through. Move some spam to Junk, or give it to 'spamsvm learn spam'."
)


def is_ready(summary: Summary) -> bool:
    if summary.different_mailboxes:  # someone else's spam says little of how theirs will be caught
        return False
    if summary.expected_spam_caught is None:  # an earlier release did not measure it
        return min(summary.ham, summary.spam) >= _PLENTY
    return _is_measured(summary) and summary.expected_spam_caught >= _READY_SHARE


def outlook(summary: Summary) -> str:
    """Returns a sentence on how well the filter will do, and one on what would help most."""
    caught = summary.expected_spam_caught
    if not summary.spam:
        return NO_SPAM
    if caught is None:
        return "An earlier release made this model. It works, and 'spamsvm train' will measure it."
    step = 1 if caught > 0.9 and summary.spam >= _PLENTY else 5
    share = f"about {min(99, step * round(100 * caught / step))}%" if caught >= 0.05 else "little"
    if is_ready(summary):
        state = f"The filter is ready, and expects to catch {share} of your spam."
    elif caught >= _READY_SHARE:
        state = (
            f"The filter is still learning. It may catch {share} of your spam, but that is a guess."
        )
    else:
        state = (
            f"The filter is still learning. It expects to catch {share} of your spam, "
            "and says unsure where it might lose good mail."
        )
    return f"{state} {_what_would_help(summary)}"


def forecast(others: int, junk: int) -> str:
    """Says what the filter will be able to do with so many messages outside Junk, and in it."""
    found = f"The account has {others:,} messages to learn good mail from, and {junk:,} in Junk."
    if others < LEAST_HAM:
        return f"{found} It junks nothing until you have read or filed {LEAST_HAM} good messages."
    if junk < LEAST_SPAM:
        return (
            f"{found} It can warn of impostors and follow your rules at once. Moving "
            f"{LEAST_SPAM} spam messages to Junk would help most: it then starts to catch spam."
        )
    if min(others, junk) < _LEAST_TO_MEASURE:
        remedy = "Moving more spam to Junk" if junk < others else "Reading or filing more good mail"
        return f"{found} It can catch some spam at once. {remedy} would help most."
    return f"{found} That should do to catch most spam. Moving what it misses to Junk helps most."


def _is_measured(summary: Summary) -> bool:
    return min(summary.ham, summary.spam) >= _LEAST_TO_MEASURE


def _what_would_help(summary: Summary) -> str:
    ham, spam = summary.distinct_ham, summary.distinct_spam
    if summary.different_mailboxes:
        return "Spam that came to this same mailbox would help most."
    if min(ham, spam) < _PLENTY:
        kind, count, total = min(
            ("good mail (ham)", ham, summary.ham),
            ("spam", spam, summary.spam),
            key=lambda each: each[1],
        )
        copies = ", counting near-copies once" * (count < 0.8 * total)
        return (
            f"More {kind} would help most: it has {count:,}{copies}, and does best from {_PLENTY}."
        )
    if summary.doubted > _MANY_DOUBTED * (summary.ham + summary.spam):
        return "Checking the labels in 'spamsvm samples --doubted' would help most."
    return "Correcting its mistakes with 'spamsvm learn' would help most."
