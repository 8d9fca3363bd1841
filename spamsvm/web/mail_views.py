"""What needs a look, one message, all the history, and corrections."""

import threading
import time
from collections.abc import Iterator
from datetime import date, timedelta

from flask import Blueprint, abort, g, request
from werkzeug.wrappers import Response

from spamsvm import checks
from spamsvm.actions import corrections, health, review, rule_list
from spamsvm.actions.inspect import inspect
from spamsvm.imap import status
from spamsvm.pages.words import counted
from spamsvm.store import history_queries
from spamsvm.web.auth import require_owner
from spamsvm.web.responding import PAGE_SIZE, Offer, back_with, page, whole_number

mail = Blueprint("mail", __name__)

_ALL_DAYS = 36_500
_PERIODS = {1: "Last day", 7: "Last week", _ALL_DAYS: "All"}
_MOST_NAMED = 2  # senders in one note, which must fit a cookie
_one_at_a_time = threading.Lock()  # the two halves of a double click


@mail.get("/")
def needs_a_look() -> str:
    # A digest's link may be opened two weeks after the mail that it lists.
    usual_days = _ALL_DAYS if g.viewer.expires else 7
    days, kind = request.args.get("days", usual_days, whole_number), request.args.get("kind", "")
    found = review.needing_a_look(
        g.directory,
        g.viewer,
        since=max(0, time.time() - days * 86_400),
        kind=kind,
        skipped=request.args.get("skip", 0, whole_number),
        most=PAGE_SIZE,
    )
    has_history = bool(found.rows or review.search(g.directory, g.viewer, most=1))
    is_owner = g.viewer.is_owner
    return page(
        "review",
        found=found,
        page_size=PAGE_SIZE,
        days=days,
        periods=_PERIODS,
        kind=kind,
        held=status.held(g.directory) if is_owner else [],
        troubles=_troubles() if has_history else [],
        has_accounts=is_owner and not has_history and checks.has_accounts(g.directory, g.config),
        readiness=None if has_history else health.readiness_of(g.directory),
    )


@mail.get("/message/<int(max=1000000000000):number>")
def message(number: int) -> str:
    if not (found := review.entries(g.directory, g.viewer, [number])):
        abort(404, "There is no such message. It may have expired, or been forgotten.")
    (entry,) = found
    return page(
        "message",
        entry=entry,
        it=inspect(g.directory, entry),
        taught=review.taught(g.directory, found).get(number),
        copies=review.with_copies(g.directory, g.viewer, entry),
        rule=rule_list.rule_on(g.directory, g.viewer, entry),
    )


@mail.get("/history")
def history() -> str:
    asked = {name: request.args.get(name, "")[:200] for name in ("text", "verdict", "user")}
    campaign, before = (request.args.get(it, 0, whole_number) for it in ("campaign", "before"))
    days_kept = history_queries.days_kept(g.directory)
    days = [date.today() - timedelta(ago) for ago in range(min(days_kept, 366) + 1)]
    day = next((it for it in days if str(it) == request.args.get("day")), None)
    entries = review.search(
        g.directory,
        g.viewer,
        **asked,
        day=day,
        campaign=campaign,
        before=before,
        most=PAGE_SIZE + 1,
    )
    narrowing = asked | {"campaign": campaign, "day": day}
    return page(
        "history",
        listed=[review.Row.of(entry) for entry in entries[:PAGE_SIZE]],
        taught=review.taught(g.directory, entries),
        asked=narrowing,
        kept={name: value for name, value in narrowing.items() if value},
        days=days,
        days_kept=days_kept,
        before=before,
        has_more=bool(entries[PAGE_SIZE:]),
    )


@mail.post("/correct")
def correct() -> Response:
    """A row's own button names its entry. The others take the rows that are ticked."""
    label, _, which = request.form.get("correct", "").partition(" ")
    if label not in ("ham", "spam"):
        abort(400)
    pressed = _numbers_in(which) or request.form.getlist("chosen", whole_number)[:PAGE_SIZE]
    if not pressed:
        return back_with("Tick some messages first.", is_problem=True)
    numbers = {number for first in pressed for number in _shown_with(first, label)}
    with _one_at_a_time:
        done = corrections.correct(g.directory, g.viewer, label, numbers, status.request_move)
    listed = _numbers_in(request.form.get("listed", ""))
    return back_with(
        " ".join(_sentences_on(done, label)),
        is_problem=not done.learned,
        change=done.change,
        offers=[_offer_to_lift(it) for it in done.blocks[:_MOST_NAMED]],
        place=min((listed.index(it) for it in pressed if it in listed), default=0),
    )


@mail.post("/undo")
def undo() -> Response:
    number = request.form.get("change", 0, whole_number)
    with _one_at_a_time:
        corrections.take_back(g.directory, g.viewer, number, status.request_move)
    return back_with("Taken back.")


@mail.post("/held")
def settle() -> Response:
    require_owner()
    is_yes = request.form.get("answer") == "yes"
    status.settle(g.directory, request.form.get("id", ""), is_yes)
    return back_with(
        "Confirmed. The filter will learn from it." if is_yes else "Dismissed. It teaches nothing."
    )


def _troubles() -> list[checks.Check]:
    if g.viewer.is_owner:
        return checks.troubles(g.directory, g.config)
    return checks.troubles_of(g.directory, g.viewer.account)


def _numbers_in(text: str) -> list[int]:
    return [int(word) for word in text.split() if word.isdecimal() and len(word) < 12]


def _shown_with(first: int, label: str) -> list[int]:
    """The form lists each row's messages, so that mail which came since is never included.

    Not spam reaches only the sender that the row shows, since the others may imitate them.
    """
    numbers = [first, *_numbers_in(request.form.get(f"row-{first}", ""))]
    briefs = history_queries.briefs(g.directory, g.viewer.mail._replace(numbers=numbers))
    shown = {brief.sender for brief in briefs if brief.number == first}
    return [first, *(it.number for it in briefs if label == "spam" or it.sender in shown)]


def _sentences_on(done: corrections.Corrected, label: str) -> Iterator[str]:
    kind, place = ("good mail", "the inbox") if label == "ham" else ("spam", "Junk")
    if done.learned:
        yield f"Marked {counted(done.learned)} as {kind}."
    if done.overruled:
        yield f"For {counted(done.overruled)}, the recipient's own correction stays in force."
    if done.not_learned:
        yield (
            f"The filter could not learn from {counted(done.not_learned)}, which will stay listed: "
            "it keeps no copy of very large mail, and never learns tests or its own digests."
        )
    if done.moved:
        unless = ", unless filed in another folder" if label == "ham" else ""
        yield f"On your account, {counted(done.moved)} will be put in {place}{unless}."
    if stays := done.learned + done.not_learned - done.moved:
        which = f"the other {stays:,}" if done.moved else "them" if stays > 1 else "it"
        yield f"The filter cannot move {which}: if need be, do that in your mail program."
    for change in done.rules[:_MOST_NAMED]:
        now = (
            "now blocked, since you junked them twice" if change.is_blocked else "no longer blocked"
        )
        yield f"{change.address[:80]} is {now}."
    if others := len(done.rules[_MOST_NAMED:]):
        yield f"Senders lists {counted(others, 'more change')}."
    for block in done.blocks[:_MOST_NAMED]:
        whose = "" if _may_remove(block) else " by your administrator"
        yield f"{block.rule.sender[:80]} is still blocked{whose}, so new mail will be junked."


def _may_remove(block: rule_list.ShownRule) -> bool:
    return bool(g.viewer.is_owner or block.user == g.viewer.teaches)


def _offer_to_lift(block: rule_list.ShownRule) -> Offer:
    sender = block.rule.sender
    if _may_remove(block):
        return Offer(f"Unblock {sender[:80]}", "remove", sender, block.user)
    return Offer(f"Allow {sender[:80]} for me", "allow", sender, "")
