"""Mail on its way to the samples.

It is downloaded first and stored afterwards, so the model is never locked for the network.
"""

from contextlib import suppress
from typing import NamedTuple

from spamsvm.actions.train import train
from spamsvm.errors import NotTrainedError
from spamsvm.imap.state.rows import Place, Task
from spamsvm.imap.sync.letters import Letter
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.wire.folders import Folder
from spamsvm.learning.evidence.batch import Batch, Tree
from spamsvm.mail.limits import MB
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.store.samples import Evidence, Sample, reading

_STORED_BYTES, _STORED_MESSAGES = 48 * MB, 2500  # at once; each time is one step of `undo`


def found_at(session: AccountSession, folder: Folder, place: Place, letter: Letter) -> Found:
    source = f"imap:{session.job.account.name}/{folder.name}"
    # Mail in the inbox may have a label too.
    homes = (session.layout.folders[it.folder] for it in session.state.places_of(place.key or ""))
    levels = next((it.levels for it in (folder, *homes) if it.role is Role.OWN), ())
    return Found(letter.kept, source, place.uid, modified=place.arrived or None, folder=levels)


def task_once_taught(folder: Folder, evidence: int) -> Task | None:
    is_open = evidence < Evidence.FIRM and folder.role in (Role.INBOX, Role.ARCHIVE)
    return Task.VOUCH if is_open else None


class _Lesson(NamedTuple):
    folder: Folder
    place: Place
    id: str
    found: Found
    evidence: Evidence

    @property
    def is_users_doing(self) -> bool:
        """Only then may it overturn what another copy of the message has taught."""
        is_filed = self.folder.role is Role.OWN and self.evidence is Evidence.SOME
        return self.folder.label == "ham" and (is_filed or self.evidence is Evidence.FIRM)


class Lessons:
    """A message keeps its task until it is stored."""

    def __init__(self, session: AccountSession) -> None:
        self._session = session
        self._lessons: list[_Lesson] = []
        self._size = 0

    def add(self, folder: Folder, place: Place, letter: Letter, evidence: Evidence) -> None:
        found = found_at(self._session, folder, place, letter)
        identity = self._session.state.tracked_at(place).id
        self._lessons.append(_Lesson(folder, place, identity, found, evidence))
        self._size += len(found.raw)
        if self._size >= _STORED_BYTES or len(self._lessons) >= _STORED_MESSAGES:
            self.store()

    def store(self) -> None:
        state, job = self._session.state, self._session.job
        lessons, self._lessons, self._size = self._lessons, [], 0
        if taught := self._undisputed([it for it in lessons if it.found.raw.strip()]):
            state.set_fact("unfitted", True)
            state.commit()
            if job.dry_run:
                ids = {it.id: it.folder.label for it in taught}
                added = {label: list(ids.values()).count(label) for label in ("ham", "spam")}
            else:
                added = self._train(taught)
            job.report.counts.update({f"learned {label}": n for label, n in added.items()})
            state.count_today({"learned": sum(added.values())})
        for folder, place, _, _, evidence in lessons:
            tracked = state.tracked_at(place)
            tracked = state.track(tracked, taught=max(tracked.taught, evidence))
            if state.place(*place[:2]) == place:
                state.assign(place, task_once_taught(folder, tracked.taught))
        state.commit()

    def _undisputed(self, lessons: list[_Lesson]) -> list[_Lesson]:
        """Leaves out what would overturn the user: a copy in Junk never does."""
        samples: dict[str, Sample | None] = {}
        with suppress(NotTrainedError), reading(self._session.job.directory) as store:
            samples = {it.id: store.find(it.id) for it in lessons}
        kept = {it.id for it in lessons if it.is_users_doing}
        junked = {it.id for it in lessons if it.folder.label == "spam"} - kept

        def holds(lesson: _Lesson) -> bool:
            if sample := samples.get(lesson.id):
                may_yield = sample.origin == "folder" and sample.evidence < Evidence.FIRM
                return sample.label == lesson.folder.label or (may_yield and lesson.is_users_doing)
            return (lesson.id in junked) == (lesson.folder.label == "spam")

        sound = list(filter(holds, lessons))
        good = {it.id for it in sound if it.folder.label == "ham"}
        return [it for it in sound if it.folder.label == "ham" or it.id not in good]

    def _train(self, lessons: list[_Lesson]) -> dict[str, int]:
        job, own = self._session.job, self._session.layout.having(Role.OWN)
        tree = Tree(f"imap:{job.account.name}", [folder.name for folder in own])
        evidence = {it.found.source: it.evidence for it in lessons}
        batches = [
            Batch(
                label,
                [it.found for it in lessons if it.folder.label == label],
                lambda found: evidence[found.source],
                tree if label == "ham" else None,
            )
            for label in ("ham", "spam")
        ]
        done = train(
            job.directory,
            batches,
            {},
            fitting=False,
            confirmed=True,
            jobs=job.jobs,
            progress=job.report,
        )
        job.report.tell_of_rules(done.rules)
        return done.added
