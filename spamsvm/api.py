"""The filter for Python programs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from email.message import Message as EmailMessage
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from spamsvm.actions import history as past
from spamsvm.actions import senders
from spamsvm.actions.classify import COLUMNS, Result, classify
from spamsvm.actions.explain import explain
from spamsvm.actions.forget import forget
from spamsvm.actions.info import info
from spamsvm.actions.learn import learn
from spamsvm.actions.samples import Listed, samples
from spamsvm.actions.senders import ListedRule
from spamsvm.actions.sort import Sorted, sort
from spamsvm.actions.train import Training, holding, require_something_to_use, train
from spamsvm.actions.undo import Undoing, undo
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter, LatestFilter
from spamsvm.decision.headers import stamped_with_verdict
from spamsvm.errors import MailError, SettingsError
from spamsvm.features.documents import as_bytes
from spamsvm.learning.evidence import labelled_mail
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.paths import read_paths
from spamsvm.model.directory import resolved
from spamsvm.model.personal import user_name
from spamsvm.model.sorter import read_sorter
from spamsvm.progress import SILENT
from spamsvm.store.history import READER_SECONDS, entry_for, record
from spamsvm.store.history_queries import Selection
from spamsvm.store.intake import fit_for
from spamsvm.workers import in_batches

if TYPE_CHECKING:
    import pandas

Source = bytes | EmailMessage | str | os.PathLike[str]
Mail = Source | Iterable[Source]
_Row = TypeVar("_Row")


class SpamFilter:
    """The model in one directory, which the `spamsvm` command can use at the same time.

    Wherever a method takes mail, that is a message (bytes, or an `email` message), the path of a
    message, mailbox or folder, or a list of these. A file that cannot be read gives a
    RuntimeWarning; other failures raise `SpamSVMError`. So does a call that would relabel or erase
    most of the ham or the spam, unless it is given `yes=True`.

    A method that takes a `user` then acts as the command does with --user: it judges by, or
    changes, only that user's filter on a site.

    Parameters
    ----------
    folder : The model's directory. Default: $SPAMSVM_MODEL, or else the user's data directory.

    Examples
    --------
    >>> import tempfile
    >>> spam_filter = SpamFilter(tempfile.mkdtemp())
    >>> lunch, prize = b"Subject: lunch\\n\\nNoon?\\n", b"Subject: WIN\\n\\nCash!\\n"
    >>> spam_filter.train(ham=lunch, spam=prize).ready
    False
    >>> [result.verdict for result in spam_filter.classify([prize, prize + b"Now!\\n"])]
    ['spam', 'unsure']
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._folder = resolved(os.fspath(folder or ""))
        self._latest = LatestFilter(self._folder)

    def __getstate__(self) -> dict[str, Any]:
        return {"_folder": self._folder}  # the model is read again on first use

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._folder = state["_folder"]
        self._latest = LatestFilter(self._folder)

    def train(
        self,
        ham: Mail = (),
        spam: Mail = (),
        *,
        inbox: Mail = (),
        folders: Mail = (),
        sent: Mail = (),
        exclude: str | Sequence[str] = (),
        yes: bool = False,
        fresh: bool = False,
        tune: bool = False,
        reset_settings: bool = False,
        dry_run: bool = False,
        **settings: Any,
    ) -> Training:
        """Add labelled mail and fit the model. The arguments are those of `spamsvm train`.

        The result has `added` (by label), `relabelled`, `unchanged`, `skipped` (by reason), `ham`,
        `spam`, `folders`, `doubted`, `ready`, `expected_spam_caught` and, in plain words,
        `outlook`.
        """
        tally = Tally(SILENT.warn)
        done = train(
            self._folder,
            labelled_mail.batches_from(
                self._folder,
                _places(ham, spam, inbox, folders, sent),
                tally,
                SILENT,
                _patterns(exclude),
            ),
            settings,
            fresh=fresh,
            tune=tune,
            reset_settings=reset_settings,
            dry_run=dry_run,
            confirmed=yes,
        )
        done.skipped += tally.skipped
        for conflict in done.conflicts:
            SILENT.warn(conflict.advice())
        for folder, count in done.held.items():
            SILENT.warn(holding(folder, count))
        require_something_to_use(done)
        return done

    def learn(
        self,
        label: str,
        mail: Mail,
        *,
        yes: bool = False,
        attached: bool | None = None,
        user: str | None = None,
    ) -> None:
        """Correct a mistake, with effect at once. `label` is "spam" or "ham".

        Of a report of spam, the attached messages are taught, unless `attached` is False.
        """
        if label not in ("spam", "ham"):
            raise ValueError(f"the label must be 'spam' or 'ham', not {label!r:.40}")
        tally = Tally(SILENT.warn)
        found = fit_for(label, _found(mail, tally), tally)
        learn(self._folder, label, found, user=_name(user), confirmed=yes, attached=attached)

    def forget(self, mail: Mail, *, yes: bool = False, user: str | None = None) -> None:
        """Erase these messages from the samples, and their effect on the model."""
        forget(self._folder, _found(mail), user=_name(user), confirmed=yes)

    def allow(self, *addresses: str, user: str | None = None) -> None:
        """Never junk mail from these addresses, or from all of an `@domain`."""
        senders.set_rules(self._folder, "allow", addresses, user=_name(user))

    def block(self, *addresses: str, user: str | None = None) -> None:
        """Always junk mail from these addresses, or from all of an `@domain`."""
        senders.set_rules(self._folder, "block", addresses, user=_name(user))

    def remove_rules(self, *addresses: str, user: str | None = None) -> None:
        """Judge mail from these senders like any other again."""
        senders.set_rules(self._folder, None, addresses, user=_name(user))

    def rules(self, *, user: str | None = None) -> list[ListedRule]:
        """Return the rules, each with `sender`, `rule`, `origin`, `since` and `covers`."""
        return senders.rules(self._folder, _name(user))

    def undo(self, *, user: str | None = None) -> Undoing:
        """Take back the latest `train` or `learn` that changed something.

        The result has its `command` and `time`, and how many samples were `removed` and `restored`.
        """
        done = undo(self._folder, user=_name(user))
        if done.untaught and not user:
            from spamsvm.imap.status import request_return

            request_return(self._folder, done.untaught)
        return done

    def classify(self, mail: Mail, *, user: str | None = None) -> list[Result]:
        """Return a result for each message, with `verdict`, `score`, `confidence`, `probability`,
        `cause`, `warnings`, `source`, `path`, `position` (in an mbox), `id`, `message_id`,
        `subject` and `sender`."""
        latest = self._filter(user)
        return _in_turn(lambda batch: classify(latest, batch), mail)

    def frame(self, mail: Mail, *, user: str | None = None) -> pandas.DataFrame:
        """Return the results as a table, with the columns of `spamsvm classify --format json`."""
        import pandas

        table = pandas.DataFrame(self.classify(mail, user=user), columns=list(COLUMNS))
        return table.astype({"index": "Int64"})

    def stamp(
        self,
        message: bytes | EmailMessage,
        *,
        user: str | None = None,
        headers: str = "all",
        history: bool = False,
    ) -> bytes:
        """Return the message with the headers of `spamsvm filter`, and no other byte changed.

        With `headers="own"`, another filter's verdict is left alone. With `history`, the verdict
        is recorded. Unlike the command it raises on a failure, so deliver the original then.
        """
        if headers not in ("all", "own"):
            raise ValueError(f"headers must be 'all' or 'own', not {headers!r:.40}")
        if not isinstance(message, bytes | EmailMessage):
            raise MailError("stamp takes one message, as bytes")
        raw, spam_filter = as_bytes(message), self._filter(user)
        decision = decide(spam_filter, raw)
        if history:
            entry = entry_for(decision, "stamped", _name(user), spam_filter.model)
            if not record(self._folder, [entry], READER_SECONDS):
                SILENT.warn("the verdict was not recorded: the history is busy, full or damaged")
        return stamped_with_verdict(raw, decision, own_only=headers == "own")

    def history(
        self,
        *,
        since: datetime | None = None,
        verdict: str | None = None,
        match: str = "",
        user: str | None = None,
    ) -> pandas.DataFrame:
        """Return past verdicts as a table, with the columns of `spamsvm history --format json`.

        Without a `user`, they are everyone's.
        """
        import pandas

        if verdict not in (None, "spam", "ham", "unsure"):
            raise ValueError(f"the verdict must be 'spam', 'ham' or 'unsure', not {verdict!r:.40}")
        moment, verdicts = since.timestamp() if since else 0, [verdict] if verdict else []
        entries = past.verdicts(
            self._folder, Selection(_name(user) or None, moment, verdicts), match
        )
        rows = list(map(past.as_row, past.with_reasons(self._folder, entries)))
        table = pandas.DataFrame(rows, columns=list(past.COLUMNS))
        return table.assign(time=pandas.to_datetime(table["time"], utc=True))

    def sort(self, mail: Mail) -> list[Sorted]:
        """Return each message's best `folder`, its `probability` and whether it is `sure`, with the
        `source`, `sender` and `subject`. It needs a `train` with `folders`."""
        sorter = read_sorter(self._folder)
        return _in_turn(lambda batch: sort(sorter, batch), mail)

    def explain(self, mail: Mail, *, top: int = 8, user: str | None = None) -> dict[str, Any]:
        """Return what `spamsvm explain --format json` prints for one message.

        Its `reasons` are in plain words.
        """
        found = list(islice(_found(mail), 2))
        if len(found) != 1:
            raise MailError("explain takes exactly one message")
        return explain(self._filter(user), found[0].raw, top).as_dict()

    def evaluate(
        self,
        ham: Mail = (),
        spam: Mail = (),
        *,
        inbox: Mail = (),
        folders: Mail = (),
        exclude: str | Sequence[str] = (),
        folds: int = 5,
        replay: bool = False,
        mistakes: int = 10,
        **settings: Any,
    ) -> dict[str, Any]:
        """Return what `spamsvm evaluate --format json` prints. No mail means the samples."""
        from spamsvm.evaluation.measuring import evaluate

        if folds < 2:
            raise SettingsError(f"folds must be 2 or more, not {folds}")
        tally = Tally(SILENT.warn)
        return evaluate(
            self._folder,
            _places(ham, spam, inbox, folders),
            _patterns(exclude),
            settings,
            tally,
            folds=folds,
            replay=replay,
            mistakes=mistakes,
            jobs=1,
            progress=SILENT,
        ).figures

    def samples(
        self,
        *,
        label: str | None = None,
        doubted: bool = False,
        since: datetime | None = None,
        match: str = "",
        user: str | None = None,
    ) -> list[Listed]:
        """Return the stored messages, each with `id`, `message_id`, `label`, `origin`, `doubted`,
        `sender`, `subject`, `source`, `learned`, `weight`, `folder` and `evidence`."""
        moment = since.timestamp() if since else 0
        return list(
            samples(
                self._folder, _name(user), label=label, doubted=doubted, since=moment, match=match
            )
        )

    def info(self) -> dict[str, Any]:
        """Return what `spamsvm info --format json` prints."""
        return info(self._folder)

    def _filter(self, user: str | None) -> Filter:
        return self._latest.get().for_user(_name(user))


def _name(user: str | None) -> str:
    return "" if user is None else user_name(user)


def _in_turn(work: Callable[[list[Found]], list[_Row]], mail: Mail) -> list[_Row]:
    batches = in_batches(work, _found(mail), lambda found: len(found.raw), 1)
    return [row for _, rows in batches for row in rows]


def _places(*mail: Mail) -> labelled_mail.Places:
    return labelled_mail.Places(*map(_sources, mail))


def _patterns(exclude: str | Sequence[str]) -> Sequence[str]:
    return [exclude] if isinstance(exclude, str) else exclude


def _sources(mail: Mail) -> list[labelled_mail.Source]:
    def source(given: Source) -> labelled_mail.Source:
        if isinstance(given, bytes | EmailMessage):
            return Found(as_bytes(given), "-")
        if "\n" in os.fspath(given):
            raise MailError("text is taken as a path; give a message as bytes")
        return os.path.expanduser(given)

    if isinstance(mail, bytes | EmailMessage | str | os.PathLike):
        return [source(mail)]
    return list(map(source, mail))


def _found(mail: Mail, tally: Tally | None = None) -> Iterator[Found]:
    tally = tally or Tally(SILENT.warn)
    return chain.from_iterable(
        [read_paths([each], tally) if isinstance(each, str) else [each] for each in _sources(mail)]
    )
