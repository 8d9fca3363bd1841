"""Judging and learning on behalf of one call, and the exit status that comes of them."""

import sys
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from spamsvm.bogofilter import formats, inputs
from spamsvm.bogofilter.options import Options
from spamsvm.errors import MailError, MissingClassError, ModelError

if TYPE_CHECKING:
    from spamsvm.decision.filter import Filter


class Front:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._last_verdict: str | None = None
        self._last_failure: str | None = None

    @property
    def exit_code(self) -> int:
        if self._last_failure is not None:
            return formats.ERROR
        if self._last_verdict is None or "e" in self._options.flags:
            return 0
        return formats.EXIT_CODES[self._last_verdict]

    def fail(self, error: Exception) -> None:
        if formats.reason(error) != self._last_failure:  # a missing model fails every message
            complain(error)
        self._last_failure = formats.reason(error)

    def judge(self, raw: bytes) -> tuple[str, float]:
        """Returns the verdict and the spamicity."""
        from spamsvm.decision.decide import decide

        try:
            decision = decide(self._filter, raw)
        except MissingClassError:  # mail programs teach one class first, and take 3 for a crash
            decision = None
        if not decision or (decision.cause == "model" and not self._filter.model.summary.spam):
            self._last_verdict = "unsure"
            return "unsure", 0.5
        verdict = self._last_verdict = decision.verdict
        # Some callers read only the number, so it follows a verdict that a rule gave.
        is_models = verdict == self._filter.model.calibration.verdict(decision.score)
        spamicity = decision.probability if is_models else formats.SPAMICITIES[verdict]
        if "l" in self._options.flags:
            import syslog

            value = formats.bogosity(verdict, spamicity)
            syslog.syslog(syslog.LOG_MAIL | syslog.LOG_INFO, f"{formats.HEADER}: {value}")
        if "u" in self._options.flags and verdict != "unsure" and decision.cause == "model":
            self._learn_as_scored(raw, verdict)
        return verdict, spamicity

    def _learn_as_scored(self, raw: bytes, verdict: str) -> None:
        from spamsvm.actions.learn import learn_own_verdict
        from spamsvm.mail.mailboxes.found import Found

        try:
            learn_own_verdict(self._folder, verdict, Found(raw, "spamsvm-bogofilter -u"))
        except ModelError as error:
            self.fail(error)  # the verdict stands

    def register(self) -> None:
        """A message has one label, so learning it needs no unlearning first."""
        from spamsvm.actions.forget import forget
        from spamsvm.actions.learn import learn
        from spamsvm.mail.mailboxes.found import Tally
        from spamsvm.mail.mailboxes.paths import STDIN, read_paths

        options, flags = self._options, self._options.flags
        paths = (
            inputs.listed_paths(options) if options.is_bulk else [options.values.get("I", STDIN)]
        )
        found = read_paths(paths, Tally(lambda failure: self.fail(MailError(failure))))
        if "s" in flags:
            learn(self._folder, "spam", found)
        elif "n" in flags:
            learn(self._folder, "ham", (each for each in found if not each.aside))
        else:
            forget(self._folder, found, only_label="spam" if "S" in flags else "ham")

    @cached_property
    def _folder(self) -> str:
        from spamsvm.model.directory import resolved

        return resolved(self._options.values.get("d"))

    @cached_property
    def _filter(self) -> "Filter":
        from spamsvm.decision.filter import Filter

        return Filter(self._folder)


def complain(error: Exception) -> None:
    with suppress(OSError):
        print(f"spamsvm-bogofilter: {formats.reason(error)}", file=sys.stderr)
