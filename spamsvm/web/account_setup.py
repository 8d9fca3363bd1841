"""Holds the interview of `imap add` on the page: it runs in a thread, and waits for each form."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from spamsvm.errors import SpamSVMError
from spamsvm.imap.setup.interview import Interview
from spamsvm.imap.supervisor import Supervisor

_PATIENCE_SECONDS = 1800


class Line(NamedTuple):
    """Something that the interview has said."""

    text: str = ""
    link: str = ""
    table: Sequence[tuple[str, str]] = ()
    is_warning: bool = False


class Question(NamedTuple):
    number: int  # so that a form which is sent twice cannot answer the next one
    text: str
    kind: str  # "text", "password" or "confirm"
    default: str = ""


class PageSetup:
    """It is the interview's `Dialogue`. No answer is ever put among the `lines`."""

    is_interactive = True

    def __init__(self, supervisor: Supervisor, name: str, settings: dict[str, str]) -> None:
        self.typed = {"address": name} | settings
        self.lines: list[Line] = []
        self.question: Question | None = None
        self.takes_paste = False
        self.error = self.saved = ""  # when it is over: what failed, or the account's name
        self._asked = 0
        self._answer: str | None = None
        self._pasted = ""
        self._is_cancelled = False
        self._changed = threading.Condition()
        given: dict[str, Any] = dict(settings)
        threading.Thread(target=self._run, args=(supervisor, name, given), daemon=True).start()

    @property
    def is_over(self) -> bool:
        return bool(self.error or self.saved)

    @property
    def awaits_sign_in(self) -> bool:
        return not (self.question or self.is_over) and any(it.link for it in self.lines[-2:])

    def answer(self, number: int, text: str) -> None:
        with self._changed:
            if self.question and self.question.number == number:
                self.question, self._answer = None, text
            elif not number:
                self._pasted = text.strip()
            self._changed.notify_all()

    def cancel(self) -> None:
        with self._changed:
            self._is_cancelled = True
            self._changed.notify_all()

    def wait(self, seconds: float) -> None:
        """Most steps are quick, and then the person need not see a page that says to wait."""
        with self._changed:
            self._changed.wait_for(lambda: self.question or self.is_over, seconds)

    def say(self, text: str) -> None:
        self.lines.append(Line(text))

    def warn(self, text: str) -> None:
        self.lines.append(Line(text, is_warning=True))

    def show_link(self, sentence: str, link: str) -> None:
        if not link.startswith("https://"):
            raise SpamSVMError("the sign-in page has no https address; check the issuer")
        self.lines.append(Line(sentence, link))

    def show_table(self, rows: Sequence[tuple[str, str]]) -> None:
        self.lines.append(Line(table=rows))

    def ask(self, question: str, *, default: str | None = None, is_secret: bool = False) -> str:
        return self._ask(question, "password" if is_secret else "text", default or "")

    def confirm(self, question: str, *, default: bool = False) -> bool:
        return self._ask(question, "confirm") == "yes"

    def pasted_line(self) -> str:
        if self._is_cancelled:
            raise SpamSVMError("the set-up was cancelled")
        with self._changed:
            self.takes_paste, line, self._pasted = True, self._pasted, ""
        return line

    def _ask(self, text: str, kind: str, default: str = "") -> str:
        with self._changed:
            self._asked += 1
            self.question = Question(self._asked, text, kind, default)
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: not self.question or self._is_cancelled, _PATIENCE_SECONDS
            )
            answer, self._answer, self.question = self._answer, None, None
        if answer is None or self._is_cancelled:
            raise SpamSVMError("nobody answered for half an hour, so nothing was saved")
        return answer

    def _run(self, supervisor: Supervisor, name: str, settings: dict[str, Any]) -> None:
        saved, error = "", "something unexpected failed; 'spamsvm imap add' may say what"
        try:
            interview = Interview(self, name, settings, supervisor.config, dry_run=False)
            interview.run()
            if not self.confirm(
                "The account works. The filter will first learn from these folders, and then move "
                "new spam to Junk. It deletes nothing. Start it?"
            ):
                raise SpamSVMError("nothing was saved")
            account = interview.save()
            supervisor.start(account.name)
            saved, error = account.name, ""
        except SpamSVMError as failure:
            error = str(failure)
        finally:
            with self._changed:
                self.saved, self.error = saved, error
                self._changed.notify_all()
