"""The filter for Python programs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from email.message import Message as EmailMessage
from itertools import chain
from typing import TYPE_CHECKING, Any

from spamsvm.actions import classify as classifying
from spamsvm.actions import learn as teaching
from spamsvm.actions import train as training
from spamsvm.actions.classify import COLUMNS, Result
from spamsvm.actions.forget import forget
from spamsvm.actions.info import describe
from spamsvm.errors import MailError, MissingClassError
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.paths import read_paths
from spamsvm.model.directory import resolved
from spamsvm.model.model import Model
from spamsvm.progress import SILENT
from spamsvm.store.intake import fit_for
from spamsvm.workers import in_batches

if TYPE_CHECKING:
    import pandas

Source = bytes | EmailMessage | str | os.PathLike[str]
Mail = Source | Iterable[Source]


class SpamFilter:
    """The model in one folder, which the `spamsvm` command can use at the same time.

    Wherever a method takes mail, that is a message (bytes, or an `email` message), the path of a
    message, mailbox or folder, or a list of these. A file that cannot be read gives a
    RuntimeWarning; other failures raise `SpamSVMError`.

    Parameters
    ----------
    folder : Default: $SPAMSVM_MODEL, or else the user's data folder.

    Examples
    --------
    >>> import tempfile
    >>> spam_filter = SpamFilter(tempfile.mkdtemp())
    >>> spam_filter.train(ham=b"Subject: lunch\\n\\nNoon?\\n", spam=b"Subject: WIN\\n\\nCash!\\n")
    >>> [result.verdict for result in spam_filter.classify(b"Subject: WIN\\n\\nCash now!\\n")]
    ['spam']
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._folder = resolved(os.fspath(folder or ""))
        self._model: Model | None = None

    def train(
        self,
        ham: Mail = (),
        spam: Mail = (),
        *,
        fresh: bool = False,
        tune: bool = False,
        reset_settings: bool = False,
        **settings: Any,
    ) -> None:
        """Add labelled mail and fit the model. `settings` are those of `spamsvm train`."""
        tally = Tally(SILENT.warn)
        hams, spams = _listed(ham), _listed(spam)
        mail = {
            "ham": fit_for("ham", _found(hams, tally, excluding=spams), tally),
            "spam": fit_for("spam", _found(spams, tally, excluding=hams), tally),
        }
        given = {name: value for name, value in settings.items() if value is not None}
        done = training.train(
            self._folder,
            mail if hams or spams else {},
            given,
            fresh=fresh,
            tune=tune,
            reset_settings=reset_settings,
        )
        for sources in done.conflicts:
            SILENT.warn(
                f"{' and '.join(sources)} are one message under both labels; it is left out"
            )
        if not (done.ham and done.spam):
            raise MissingClassError(done.ham, done.spam)

    def learn(self, label: str, mail: Mail) -> None:
        """Correct a mistake, with effect at once. `label` is "spam" or "ham"."""
        if label not in ("spam", "ham"):
            raise ValueError(f"the label must be 'spam' or 'ham', not {label!r:.40}")
        tally = Tally(SILENT.warn)
        teaching.learn(self._folder, label, fit_for(label, _found(_listed(mail), tally), tally))

    def forget(self, mail: Mail) -> None:
        """Erase these messages from the samples, and their effect on the model."""
        forget(self._folder, _found(_listed(mail), Tally(SILENT.warn)))

    def classify(self, mail: Mail) -> list[Result]:
        """A result for each message, with `verdict`, `score`, `confidence`, `probability`,
        `source`, `path`, `position` (in an mbox), `id`, `message_id`, `subject` and `sender`."""
        if not (self._model and self._model.is_current()):
            self._model = Model(self._folder)
        model, found = self._model, _found(_listed(mail), Tally(SILENT.warn))
        batches = in_batches(
            lambda batch: classifying.classify(model, batch), found, lambda one: len(one.raw), 1
        )
        return [result for _, results in batches for result in results]

    def frame(self, mail: Mail) -> pandas.DataFrame:
        """The results as a table, with the columns of `spamsvm classify --format json`."""
        import pandas

        table = pandas.DataFrame(self.classify(mail), columns=list(COLUMNS))
        return table.astype({"index": "Int64"})

    def info(self) -> dict[str, Any]:
        """What `spamsvm info --format json` prints."""
        return describe(self._folder)


def _listed(mail: Mail) -> list[Source]:
    return [mail] if isinstance(mail, bytes | EmailMessage | str | os.PathLike) else list(mail)


def _found(
    sources: list[Source], tally: Tally, excluding: Iterable[Source] = ()
) -> Iterator[Found]:
    others = [os.fspath(other) for other in excluding if isinstance(other, str | os.PathLike)]

    def mail_in(source: Source) -> Iterable[Found]:
        if isinstance(source, bytes | EmailMessage):
            return [Found(bytes(source), "-")]
        if "\n" in os.fspath(source):
            raise MailError("text is taken as a path; give a message as bytes")
        return read_paths([os.path.expanduser(source)], tally, excluding=others)

    return chain.from_iterable([mail_in(source) for source in sources])
