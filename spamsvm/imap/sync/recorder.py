"""Carries observations, with the mail that they need, from an account to the samples.

Mail is downloaded first and stored afterwards, so the model is never locked for the network.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

from spamsvm.actions.learn import learn
from spamsvm.actions.train import train
from spamsvm.errors import NotTrainedError
from spamsvm.imap.state.rows import FROM_FRIEND, Place, Task, Tracked
from spamsvm.imap.sync.downloads import Download
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.wire.folders import Folder
from spamsvm.learning.evidence.batch import Batch, Sighting, Tree
from spamsvm.mail.limits import MB
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.store.observations import Observation, PlacedBy, label_of
from spamsvm.store.samples import Store, read_samples
from spamsvm.store.undo_log import ACCOUNT_STEP

_STORED_BYTES, _STORED_MESSAGES = 48 * MB, 2500  # at once; each time is one step of `undo`


class Recorder:
    """A message keeps its task until its observation is stored."""

    def __init__(self, session: AccountSession) -> None:
        self._session = session
        self._sightings: list[Sighting] = []
        self._places: dict[tuple[str, int], Place] = {}  # as they are to be afterwards
        self._deleted: list[Tracked] = []
        self._size = self._new = 0

    @contextmanager
    def samples(self) -> Iterator[Store | None]:
        with ExitStack() as stack:
            store = None
            with suppress(NotTrainedError):
                store = stack.enter_context(read_samples(self._session.job.directory))
            yield store

    def add_all(
        self,
        folder: Folder,
        news: Mapping[Place, tuple[Observation, Place]],
        friends_test: Callable[[str], Callable[[Download], bool]] | None = None,
    ) -> None:
        """Takes for each place what was seen there, and how to write the place down afterwards.

        With `friends_test`, unjudged mail from someone whom the user knows is judged first.
        """
        session, unstored = self._session, []
        news = {place: it for place, it in news.items() if self._places.get(place[:2]) != it[1]}
        if not news:
            return
        with self.samples() as store:
            for place, (seen, afterwards) in news.items():
                identity = session.state.tracked_at(place).id
                if store and store.find(identity):
                    self._sightings.append(Sighting(_found(session, folder, place), seen, identity))
                    self._places[place[:2]] = afterwards
                elif label_of(seen):
                    unstored.append(place)
                else:
                    session.state.put_places([afterwards])
        is_friends = friends_test(session.job.directory) if friends_test and unstored else None
        for batch in session.downloads.letters(folder, unstored):
            for place, letter in batch:
                seen, afterwards = news[place]
                is_unjudged = seen.verdict is None and seen.placed_by != PlacedBy.USER
                if is_friends and is_unjudged and is_friends(letter):
                    session.state.assign(place, Task.JUDGE, reason=FROM_FRIEND)
                else:
                    self._places[place[:2]] = afterwards
                    self._add(Sighting(_found(session, folder, place, letter), seen))

    def add_deleted(
        self,
        tracked: Tracked,
        seen: Observation,
        trash: Folder | None = None,
        place: Place | None = None,
    ) -> None:
        """With its place in the Trash, the message itself is at hand, in case it is no sample."""
        session = self._session
        self._deleted.append(tracked)
        if trash and place and not tracked.is_declined:
            for batch in session.downloads.letters(trash, [place]):
                for _, letter in batch:
                    self._add(Sighting(_found(session, trash, place, letter), seen, tracked.id))
        else:
            self._sightings.append(Sighting(Found(b"", ""), seen, tracked.id))

    def flush(self) -> None:
        state, job = self._session.state, self._session.job
        if self._sightings:
            state.set_fact("unfitted", True)
            state.set_fact("has samples", not job.dry_run)
            state.commit()
            added = self._would_add() if job.dry_run else self._store()
            job.report.counts.update({f"learned {label}": n for label, n in added.items()})
            state.count_today({"learned": added.total()})
        for key, afterwards in self._places.items():
            if (now := state.place(*key)) and now.task == Task.RECORD:
                state.put_places([afterwards])
        for tracked in self._deleted:
            if state.tracked(tracked.key) == tracked:
                state.track(tracked, role=Role.TRASH)
        state.commit()
        self._sightings, self._places, self._deleted = [], {}, []
        self._size = self._new = 0

    def _add(self, sighting: Sighting) -> None:
        if sighting.found.raw.strip():
            self._sightings.append(sighting)
            self._size += sighting.found.size
            self._new += 1
        if self._size >= _STORED_BYTES or self._new >= _STORED_MESSAGES:
            self.flush()

    def _would_add(self) -> Counter[str]:
        return Counter(it.seen.side for it in self._sightings if not it.id)

    def _store(self) -> Counter[str]:
        job, own = self._session.job, self._session.layout.having(Role.OWN)
        tree = Tree(f"imap:{job.account.name}", [folder.name for folder in own])
        ham, spam = (
            [it for it in self._sightings if it.seen.side == side] for side in ("ham", "spam")
        )
        done = train(
            job.directory,
            [Batch("ham", ham, tree), Batch("spam", spam)],
            {},
            fitting=False,
            confirmed=True,
            step=ACCOUNT_STEP,
            jobs=job.jobs,
            progress=job.report,
        )
        job.report.tell_of_rules(done.rules)
        return done.added


def record_moves(session: AccountSession, folder: Folder, places: Sequence[Place]) -> None:
    """Stores the user's moves as corrections, which take effect at once."""
    state, job, label = session.state, session.job, folder.label
    for batch in session.downloads.letters(folder, places):
        mail = [_found(session, folder, *pair) for pair in batch if pair[1].kept.strip()]
        if mail and not job.dry_run:
            done = learn(
                job.directory,
                label,
                mail,
                confirmed=True,
                was_moved=True,
                jobs=job.jobs,
                progress=job.report,
            )
            job.report.tell_of_rules(done.rules)
        for place, _ in batch:
            state.track(state.tracked_at(place), was_moved=True)
            # A folder of the user's is still to be noted, as the place for such mail.
            state.assign(place, Task.RECORD if folder.role is Role.OWN else None, recorded="moved")
        state.count_today({"corrected": len(mail)})
        state.commit()
        job.report.counts[f"corrected {label}"] += len(mail)


def refit(session: AccountSession) -> None:
    job = session.job
    if not job.dry_run:
        # With a batch, even an empty one, only what is out of date is fitted.
        with job.report.stage("fitting the filter"):
            done = train(job.directory, [Batch("ham", [])], {}, jobs=job.jobs, progress=job.report)
        stage = "ready" if done.ready else "learning" if done.spam else "no spam"
        if done.outlook and session.state.fact("ready") != stage:
            job.report.outlook = done.outlook
            session.state.set_fact("ready", stage)
    session.state.set_fact("unfitted", False)
    session.state.commit()


def _found(
    session: AccountSession, folder: Folder, place: Place, letter: Download | None = None
) -> Found:
    source = f"imap:{session.job.account.name}/{folder.name}"
    # Mail in the inbox may have a label too.
    homes = (session.layout.folders[it.folder] for it in session.state.places_of(place.key or ""))
    levels = next((it.levels for it in (folder, *homes) if it.role is Role.OWN), ())
    raw = letter.kept if letter else b""
    return Found(raw, source, place.uid, modified=place.arrived or None, folder=levels)
