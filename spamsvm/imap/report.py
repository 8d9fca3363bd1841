"""How the work on an account is told to whoever started it."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from spamsvm.progress import Progress
from spamsvm.store.automatic_rules import RuleChange
from spamsvm.text import printable


class Screen(NamedTuple):
    say: Callable[[str], None]
    warn: Callable[[str], None]
    progress: Callable[[], AbstractContextManager[Progress]]


class Report(Progress):
    """It is also what `train` and `learn` report to: their warnings pass, and their stages not."""

    def __init__(self, account: str, screen: Screen) -> None:
        self.counts: Counter[str] = Counter()
        self.problems: list[str] = []
        self.has_asked = False  # something of the user
        self.outlook = ""  # how well the filter will do, when that is news
        self._account, self._screen = account, screen
        self._said: set[str] = set()

    def say(self, text: str) -> None:
        self._screen.say(f"{self._account}: {text}")

    def say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.say(text)

    def warn(self, text: str) -> None:
        self._screen.warn(f"{self._account}: {text}")

    def ask(self, text: str) -> None:
        """Only the first time is it a warning, or cron would send a mail for each pass."""
        self._said.add(text)
        self.has_asked = True
        self.warn(text)

    def tell_of_rules(self, changes: Iterable[RuleChange]) -> None:
        for change in changes:
            if change.is_blocked:
                self.say(
                    f"Blocked {change.address}, whose mail you junked twice in a row. Moving one "
                    "of their messages out of Junk lifts that."
                )
            else:
                self.say(f"Lifted the block on {change.address}.")

    def wait(self, cause: str) -> None:
        self.say(f"Waiting for {cause}.")

    def problem(self, text: str) -> None:
        """Names something that could not be done, once however often it is tried."""
        if text not in self.problems:
            self.problems.append(text)
            self.warn(text)

    def withdraw(self, mended: Container[str]) -> None:
        self.problems = [text for text in self.problems if text not in mended]

    def sum_up(self, dry_run: bool) -> None:
        """Says what was learned since the last time."""
        counts, learned = self.counts, "Would learn" if dry_run else "Learned"
        if counts["learned ham"] or counts["learned spam"]:
            self.say(
                f"{learned} {counts['learned ham']:,} ham and {counts['learned spam']:,} spam."
            )
        if count := counts["waiting"]:
            self.say(f"Left waiting in the inbox for a sign that they are wanted: {count:,}.")
        for label, way in (("spam", "into"), ("ham", "out of")):
            if count := counts[f"corrected {label}"]:
                self.say(f"{learned} as {label} what you moved {way} Junk: {count:,}.")
        if count := counts["moved as asked"]:
            self.say(f"{'Would move' if dry_run else 'Moved'} as you asked: {count:,}.")
        if self.outlook:
            self.say(self.outlook)
        self.counts, self.outlook = Counter(), ""

    @contextmanager
    def stage(self, title: str, total: int | None = None) -> Iterator[Progress]:
        """Shows a progress bar while the block runs."""
        with self._screen.progress() as progress:
            progress.start(printable(title), total)
            yield progress
