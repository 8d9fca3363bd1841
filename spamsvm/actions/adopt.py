"""`adopt`: what one user taught becomes the site's."""

from collections.abc import Collection

from spamsvm.actions.learn import Learning, Lesson
from spamsvm.errors import MailError
from spamsvm.mail.mailboxes.found import Found
from spamsvm.progress import SILENT, Progress
from spamsvm.store.transaction import writing


def adopt(
    directory: str,
    user: str,
    ids: Collection[str] = (),
    *,
    confirmed: bool = False,
    progress: Progress = SILENT,
) -> Learning:
    """Teaches the site the user's corrections with these ids, or all. The user keeps them too."""
    with writing(directory, "adopt", creating=False, progress=progress) as transaction:
        own, lesson = transaction.site.of_user(user), Lesson(transaction)
        chosen = [sample for sample in own.learned_since(0) if not ids or sample.id in ids]
        if len(chosen) < max(1, len(ids)):
            raise MailError(f"{user} has taught no such message; 'spamsvm users' lists who has")
        for sample in (each for each in chosen if not each.is_only_pinned):
            if raw := own.message(sample.number):
                found = Found(raw, "adopted", modified=own.provenance(sample.number).arrived)
                lesson.teach(sample.label, [found])
            else:
                progress.warn(own.damage_to(sample))
        return lesson.conclude(confirmed=confirmed)
