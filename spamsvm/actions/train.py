"""`train`: folders of labelled mail become samples, and the model is fitted anew."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from spamsvm.errors import MissingClassError
from spamsvm.learning.full_fit import Suspect, refit
from spamsvm.learning.tuning import Trial
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.paths import read_paths
from spamsvm.progress import SILENT, Progress
from spamsvm.store import intake
from spamsvm.store.samples import Sample
from spamsvm.store.transaction import Workspace, writing

UNDER_BOTH_LABELS = "messages under both labels"


@dataclass
class Training:
    """What one run of `train` did."""

    added: Counter[str] = field(default_factory=Counter)  # by label
    relabelled: int = 0
    unchanged: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    conflicts: list[tuple[str, str]] = field(default_factory=list)  # a ham and a spam source
    suspects: Sequence[Suspect] = ()
    trials: Sequence[Trial] = ()
    ham: int = 0  # in the store afterwards
    spam: int = 0


def labelled_mail(
    ham: Sequence[str], spam: Sequence[str], tally: Tally
) -> dict[str, Iterator[Found]]:
    return {
        "ham": intake.fit_for("ham", read_paths(ham, tally, excluding=spam), tally),
        "spam": intake.fit_for("spam", read_paths(spam, tally, excluding=ham), tally),
    }


def train(
    folder: str,
    mail: Mapping[str, Iterator[Found]],
    settings: Mapping[str, Any],
    *,
    reset_settings: bool = False,
    fresh: bool = False,
    tune: bool = False,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Training:
    """`mail` is by label. With none, the model is fitted again even if nothing has changed."""
    with writing(
        folder, settings, reset_settings=reset_settings, fresh=fresh, jobs=jobs, progress=progress
    ) as workspace:
        must_refit = workspace.store.changed or tune or not mail
        progress.start("reading")
        sightings = _Sightings(workspace)
        for label, messages in mail.items():
            sightings.read(label, messages)
        done = sightings.settle()
        done.ham, done.spam = workspace.store.counts()
        if fresh and workspace.has_model_file() and not (done.ham and done.spam):
            raise MissingClassError(done.ham, done.spam)  # rather than give up a working model
        model = workspace.model
        if must_refit or done.added or done.relabelled or not model or model.summary.quick_updates:
            done.suspects, done.trials = refit(workspace, tuning=tune)
    return done


class _Sightings:
    """Notes where each message is seen, and settles the labels once all are in.

    So the order of the folders, and of the copies in them, makes no difference.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._stored = {sample.id: sample for sample in workspace.store.samples()}
        self._forgotten = workspace.store.forgotten()
        self._identities = workspace.cache.identities()
        self._sources: dict[str, dict[str, str]] = {"ham": {}, "spam": {}}  # by label, then id
        self._new: dict[str, tuple[int, int]] = {}  # by id: the number, and its copy's rank
        self._done = Training()

    def read(self, label: str, mail: Iterator[Found]) -> None:
        workspace = self._workspace
        unknown = self._unknown(label, mail)
        for found, message in intake.prepared(
            unknown, workspace.settings.tokenizer, workspace.jobs
        ):
            workspace.cache.put_identity(intake.digest_of(found.raw), message.id)
            self._note(label, message.id, found)
            if not self._is_known(message.id):
                self._add(message, label, found.source)

    def settle(self) -> Training:
        ham, spam = self._sources.values()
        for identity in sorted(ham.keys() & spam.keys()):
            self._done.conflicts.append((ham.pop(identity), spam.pop(identity)))
            self._done.skipped[UNDER_BOTH_LABELS] += 1
            if identity in self._new:
                self._workspace.remove(self._new[identity][0])
        for label, sources in self._sources.items():
            for identity, source in sources.items():
                if identity in self._new:
                    self._done.added[label] += 1
                elif identity in self._forgotten:
                    self._done.skipped["forgotten messages"] += 1
                else:
                    self._settle_stored(self._stored[identity], label, source)
        return self._done

    def _unknown(self, label: str, mail: Iterator[Found]) -> Iterator[Found]:
        """Passes on only what must be parsed: in a nightly run, little."""
        for found in mail:
            identity = self._identities and self._identities.get(intake.digest_of(found.raw))
            if identity and self._is_known(identity):
                self._note(label, identity, found)
            else:
                yield found

    def _is_known(self, identity: str) -> bool:
        return identity in self._stored or identity in self._forgotten

    def _note(self, label: str, identity: str, found: Found) -> None:
        if identity in self._sources[label]:
            self._done.skipped["duplicates"] += 1
        self._sources[label].setdefault(identity, found.source)
        self._workspace.progress.advance()

    def _add(self, message: intake.Prepared, label: str, source: str) -> None:
        """Copies can differ in how they travelled. The one of lowest rank is kept."""
        if earlier := self._new.get(message.id):
            if earlier[1] <= message.rank:
                return
            self._workspace.remove(earlier[0])
        self._new[message.id] = self._workspace.add(message, label, "folder", source), message.rank

    def _settle_stored(self, sample: Sample, label: str, source: str) -> None:
        """A folder overrides a correction only if the message has moved since it was last seen."""
        store = self._workspace.store
        has_moved = sample.folder_label not in (None, label)
        if sample.label == label:
            self._done.unchanged += 1
        elif sample.origin == "folder" or has_moved:
            store.relabel(sample.number, label, "folder", source)
            self._done.relabelled += 1
        else:
            self._done.skipped["messages that were corrected"] += 1
        if sample.folder_label != label:
            store.set_folder_label(sample.number, label)
