"""What needs a look, one message, all the history, and corrections."""

from flask import Blueprint, abort, g, request
from werkzeug.wrappers import Response

from spamsvm.actions import health, review
from spamsvm.actions.inspect import inspect
from spamsvm.imap import status
from spamsvm.pages.words import counted
from spamsvm.web.auth import require_owner
from spamsvm.web.responding import PAGE_SIZE, back_with, page, whole_number

mail = Blueprint("mail", __name__)

_PERIODS = {1: "Last day", 7: "Last week", 36_500: "All"}


@mail.get("/")
def needs_a_look() -> str:
    days, kind = request.args.get("days", 7, whole_number), request.args.get("kind", "")
    skipped = request.args.get("skip", 0, whole_number)
    groups = review.needing_a_look(
        g.directory,
        g.viewer,
        since=review.days_ago(days),
        kind=kind,
        skipped=skipped,
        most=PAGE_SIZE + 1,
    )
    accounts = [] if g.viewer.user else status.statuses(g.directory)
    return page(
        "review",
        groups=groups[:PAGE_SIZE],
        next_skip=skipped + PAGE_SIZE if groups[PAGE_SIZE:] else None,
        days=days,
        periods=_PERIODS,
        kind=kind,
        held=[] if g.viewer.user else status.held(g.directory),
        troubled=[account for account in accounts if account.problem],
        readiness=None if groups else health.readiness_of(g.directory),
        has_history=bool(groups) or review.has_history(g.directory, g.viewer),
    )


@mail.get("/message/<int(max=1000000000000):number>")
def message(number: int) -> str:
    if not (entry := review.entry(g.directory, g.viewer, number)):
        abort(404, "There is no such message. It may have expired, or been forgotten.")
    taught = review.taught(g.directory, [entry]).get(number)
    return page("message", entry=entry, it=inspect(g.directory, entry), taught=taught)


@mail.get("/history")
def history() -> str:
    asked = {name: request.args.get(name, "")[:200] for name in ("text", "verdict", "user")}
    campaign, before = (request.args.get(it, 0, whole_number) for it in ("campaign", "before"))
    entries = review.search(
        g.directory, g.viewer, **asked, campaign=campaign, before=before, most=PAGE_SIZE + 1
    )
    return page(
        "history",
        entries=entries[:PAGE_SIZE],
        taught=review.taught(g.directory, entries),
        asked=asked,
        kept={name: value for name, value in (asked | {"campaign": campaign}).items() if value},
        before=before,
        has_more=bool(entries[PAGE_SIZE:]),
    )


@mail.post("/correct")
def correct() -> Response:
    """A row's own button names its entry. The others take those that are ticked."""
    label, _, which = request.form.get("correct", "").partition(" ")
    if label not in ("ham", "spam"):
        abort(400)
    numbers = request.form.getlist("chosen", whole_number)
    if which.isdecimal() and len(which) < 12:
        numbers = [int(which)]
    if not numbers:
        return back_with("Tick some messages first.", is_problem=True)
    done = review.correct(
        g.directory,
        g.viewer,
        label,
        numbers,
        status.request_move,
        with_copies="with_copies" in request.form,
    )
    return back_with(_told(done, label), step=done.step)


@mail.post("/undo")
def undo() -> Response:
    review.take_back(
        g.directory, g.viewer, request.form.get("step", 0, whole_number), status.request_move
    )
    return back_with("Taken back.")


@mail.post("/held")
def settle() -> Response:
    require_owner()
    is_yes = request.form.get("answer") == "yes"
    status.settle(g.directory, request.form.get("id", ""), is_yes)
    return back_with(
        "Confirmed. The filter will learn from it." if is_yes else "Dismissed. It teaches nothing."
    )


def _told(done: review.Corrected, label: str) -> str:
    kind, place = ("good mail", "the inbox") if label == "ham" else ("spam", "Junk")
    sentences = [f"Marked {counted(done.messages)} as {kind}."]
    if done.moved:
        sentences.append(f"On your account, {counted(done.moved)} will be put in {place}.")
    if stays := done.messages - done.moved:
        which = "them" if stays > 1 else "it"
        which = f"the other {stays:,}" if done.moved else which
        sentences.append(
            f"The filter cannot move {which}: if need be, do that in your mail program."
        )
    if done.not_kept:
        sentences.append(f"Too large to have been kept, and so not learned: {done.not_kept:,}.")
    for change in done.rules[:3]:
        now = (
            "is now blocked, since you junked them twice"
            if change.is_blocked
            else "is no longer blocked"
        )
        sentences.append(f"{change.address[:80]} {now}.")
    return " ".join(sentences)
