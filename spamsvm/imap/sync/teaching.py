"""Teaches the model: the user's corrections at once, and other mail by the rule of evidence.

Mail is downloaded first and stored afterwards, so the model is never locked for the network.
"""

from collections.abc import Collection

from spamsvm.actions.learn import learn
from spamsvm.actions.train import train
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.sync.state import Known, Place, Task
from spamsvm.imap.sync.who_moved import delivery_of, recognise
from spamsvm.imap.wire.folders import Folder, Role
from spamsvm.learning.evidence.labelled_mail import Batch, Tree
from spamsvm.learning.evidence.rule import evidence_of_ham
from spamsvm.mail.limits import MB
from spamsvm.mail.mailboxes.found import Found
from spamsvm.store.samples import Evidence
from spamsvm.store.transaction import writing

LEARNED_ROLES = (Role.JUNK, Role.INBOX, Role.UNSURE, Role.OWN)

_STORED_BYTES, _STORED_MESSAGES = 48 * MB, 2500  # at once; each time is one step of `undo`
_FIRM = ("OR", "ANSWERED", "FLAGGED")


def correct(session: AccountSession, folder: Folder) -> None:
    """Teaches the user's moves into this folder that are corrections."""
    job, label = session.job, "spam" if folder.role is Role.JUNK else "ham"
    for batch in session.mail(folder, session.state.due(folder.wire, Task.CORRECT)):
        mail = [session.found(folder, place, raw) for place, raw in batch if raw.strip()]
        if mail and not job.dry_run:
            learn(job.directory, label, mail, jobs=job.jobs, progress=job.report)
        for place, _ in batch:
            session.state.assign(place, Task.WEIGH if folder.role is Role.OWN else None)
        session.state.commit()
        job.report.counts[f"corrected {label}"] += len(mail)


def learn_folders(session: AccountSession, *, only_backlog: bool = False) -> None:
    """Learns all mail for which there is evidence by now, and fits the model if that is due."""
    lessons = _Lessons(session)
    for folder in session.layout.having(*LEARNED_ROLES):
        with session.step():
            _read_backlog(session, folder, lessons)
            if not only_backlog:
                _weigh(session, folder, lessons)
    lessons.store()
    if session.state.fact("unfitted"):
        refit(session)


def refit(session: AccountSession) -> None:
    job = session.job
    if not job.dry_run:
        # With a batch, even an empty one, only what is out of date is fitted.
        with job.report.stage("fitting the filter"):
            done = train(job.directory, [Batch("ham", [])], {}, jobs=job.jobs, progress=job.report)
        if done.outlook and session.state.fact("ready") != done.ready:
            job.report.outlook = done.outlook
            session.state.set_fact("ready", done.ready)
    session.state.set_fact("unfitted", False)
    session.state.commit()


class _Lessons:
    """Mail that is downloaded, and keeps its task until it is stored."""

    def __init__(self, session: AccountSession) -> None:
        self._session = session
        self._clear()

    def add(self, folder: Folder, place: Place, raw: bytes, evidence: Evidence) -> None:
        is_open = evidence is not Evidence.FIRM and folder.role is Role.INBOX
        self._done.append(place._replace(task=Task.VOUCH if is_open else None))
        if not raw.strip():
            return
        found = self._session.found(folder, place, raw)
        levels = folder.levels if folder.role is Role.OWN else ()
        self._mail["spam" if folder.role is Role.JUNK else "ham"].append(
            found._replace(folder=levels)
        )
        self._evidence[found.source] = evidence
        known = self._session.state.known_at(place)
        if folder.role is Role.INBOX and known.placed_by_user:
            self._unfiled.append(known.id)
        self._size += len(raw)
        if self._size >= _STORED_BYTES or len(self._done) >= _STORED_MESSAGES:
            self.store()

    def store(self) -> None:
        state, job = self._session.state, self._session.job
        if any(self._mail.values()):
            state.set_fact("unfitted", True)
            state.commit()
            if job.dry_run:
                added = {label: len(mail) for label, mail in self._mail.items()}
            else:
                added = self._train()
                self._unfile()
            job.report.counts.update({f"learned {label}": n for label, n in added.items()})
        state.put_places(self._done)
        state.commit()
        self._clear()

    def _train(self) -> dict[str, int]:
        job, own = self._session.job, self._session.layout.having(Role.OWN)
        tree = Tree(f"imap:{job.account.name}", [folder.name for folder in own])
        batches = [
            Batch("ham", self._mail["ham"], lambda found: self._evidence[found.source], tree),
            Batch("spam", self._mail["spam"]),
        ]
        done = train(job.directory, batches, {}, fitting=False, jobs=job.jobs, progress=job.report)
        return done.added

    def _unfile(self) -> None:
        """Mail that the user took back to the inbox no longer speaks for its folder."""
        if self._unfiled:
            with writing(self._session.job.directory, progress=self._session.report) as transaction:
                for sample in filter(None, map(transaction.store.find, self._unfiled)):
                    transaction.store.file(sample.number, None)

    def _clear(self) -> None:
        self._mail: dict[str, list[Found]] = {"ham": [], "spam": []}
        self._done: list[Place] = []
        self._evidence: dict[str, Evidence] = {}
        self._unfiled: list[str] = []
        self._size = 0


def _read_backlog(session: AccountSession, folder: Folder, lessons: _Lessons) -> None:
    if not (due := session.state.due(folder.wire, Task.BACKLOG, Task.RECOGNISE)):
        return
    with session.report.stage(f"reading {folder.name}", len(due)) as progress:
        for batch in session.mail(folder, due):
            flags = session.connection.flags(folder, [place.uid for place, _ in batch])
            for place, raw in batch:
                _read_old(session, folder, lessons, place, raw, flags.get(place.uid, ()))
            session.state.commit()
            progress.advance(len(batch))


def _read_old(
    session: AccountSession,
    folder: Folder,
    lessons: _Lessons,
    place: Place,
    raw: bytes,
    flags: Collection[str],
) -> None:
    known = recognise(session.state, folder, place, delivery_of(raw))
    evidence = _evidence(folder, known, flags)
    if evidence is Evidence.NONE:
        session.state.assign(place, Task.WEIGH, key=known.key)
        session.report.counts["waiting"] += folder.role is Role.INBOX
    elif place.task == Task.RECOGNISE:
        session.state.assign(place, None, key=known.key)
    else:
        # With its key, a message that moves before it is stored is still followed.
        lessons.add(folder, session.state.assign(place, Task.BACKLOG, key=known.key), raw, evidence)


def _weigh(session: AccountSession, folder: Folder, lessons: _Lessons) -> None:
    state = session.state
    if not (waiting := state.due(folder.wire, Task.WEIGH, Task.VOUCH)):
        return
    firm = session.connection.search(folder, *_FIRM)
    seen = session.connection.search(folder, "SEEN", "UID", f"{waiting[0].uid}:*")
    ripe: dict[Place, Evidence] = {}
    for place in waiting:
        if place.task == Task.WEIGH or place.uid in firm:
            flags = {"seen"} if place.uid in seen else set()
            flags |= {"flagged"} if place.uid in firm else set()
            if (evidence := _evidence(folder, state.known_at(place), flags)) is not Evidence.NONE:
                ripe[place] = evidence
            elif folder.role is Role.JUNK:
                state.assign(place, None)
    for batch in session.mail(folder, list(ripe)):
        for place, raw in batch:
            lessons.add(folder, place, raw, ripe[place])


def _evidence(folder: Folder, known: Known, flags: Collection[str]) -> Evidence:
    """Returns how sure it is that the message is ham, or in Junk that it is spam."""
    is_filters = known.filed_to is not None
    if folder.role is Role.JUNK:
        return Evidence.NONE if is_filters else Evidence.SOME
    if folder.role is Role.UNSURE:
        return evidence_of_ham(flags, "unsure")
    if folder.role is Role.OWN:
        return evidence_of_ham(flags, known.verdict, filed_by_user=not is_filters)
    # Taking a message out of the folder for unsure mail is a decision, as filing it is.
    is_chosen = known.placed_by_user and known.verdict == "unsure"
    return evidence_of_ham(flags, known.verdict, filed_by_user=is_chosen)
