"""spamsvm learn, adopt, forget, undo"""

import math
from collections.abc import Sequence
from datetime import datetime

import click

from spamsvm.actions import ids as known_ids
from spamsvm.actions import learn as learning
from spamsvm.cli import options
from spamsvm.cli.inputs import Lookup, named_mail, tallied
from spamsvm.cli.senders import say_rule_changes
from spamsvm.cli.terminal import progress_bars, say, say_skipped, warn
from spamsvm.errors import MailError, MissingClassError
from spamsvm.model.readiness import NO_SPAM
from spamsvm.store.intake import fit_for
from spamsvm.text import readable
from spamsvm.workers import default_jobs

_mbox_option = click.option("--mbox", is_flag=True, help="Split stdin as an mbox.")
_paths_argument = options.paths_argument("[PATH|ID]...")


@click.command()
@options.model_option
@options.user_option("Teach only this user's filter.")
@click.argument("label", type=click.Choice(["spam", "ham"]))
@_paths_argument
@_mbox_option
@click.option(
    "--attached/--whole",
    default=None,
    help="Teach the messages attached to each, or each as it is. Default: attached, for spam.",
)
@options.yes_option
def learn(
    model: str,
    user: str,
    label: str,
    paths: tuple[str, ...],
    mbox: bool,
    attached: bool | None,
    yes: bool,
) -> None:
    """Correct a mistake, with effect at once.

    Each message gets the verdict it is taught, and a later `train` does not undo that. With no
    PATH it reads one message from stdin. PATH:N is message N of an mbox, and an ID is one that
    `samples` or `history` lists. On an IMAP account, an ID also moves the message.

    \b
    Example:
      spamsvm learn spam missed.eml
      spamsvm learn ham new.mbox:3
    """
    with tallied() as tally:
        mail = named_mail(paths, tally, Lookup(model, user), split_stdin=mbox)
        with progress_bars() as progress:
            done = learning.learn(
                model,
                label,
                fit_for(label, mail, tally),
                user=user,
                confirmed=yes,
                attached=attached,
                jobs=default_jobs(),
                progress=progress,
            )
        _show_learning(f"Learned as {label}", done)
        if not user and any(map(Lookup.is_for, paths)):
            _move_on_accounts(model, label, done.ids)
        say_skipped(tally.skipped)
        if not (done.changed or tally.failures):
            raise MailError("no messages were found; check the path")


@click.command()
@options.model_option
@options.user_option("Whose corrections to adopt.", required=True)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@options.yes_option
def adopt(model: str, user: str, ids: tuple[str, ...], yes: bool) -> None:
    """Teach the whole site what one user taught.

    With no ID it adopts all of that user's corrections. `undo` takes it back.

    \b
    Example:
      spamsvm adopt --user kim@example.org
    """
    from spamsvm.actions.adopt import adopt

    whole = {known_ids.whole_id(model, prefix, user) or readable(prefix) for prefix in ids}
    with progress_bars() as progress:
        done = adopt(model, user, whole, confirmed=yes, progress=progress)
    _show_learning("Adopted for the site", done)


def _move_on_accounts(model: str, label: str, identities: Sequence[str]) -> None:
    from spamsvm.imap.status import request_move

    if count := len(request_move(model, identities, label)):
        say(
            f"On your account, {count:,} will go {'to' if label == 'spam' else 'out of'} Junk: "
            "at once if 'spamsvm imap watch' runs, and else at the next pass."
        )


def _show_learning(what: str, done: learning.Learning) -> None:
    counts = done.counts
    known = counts["confirmed"] + counts["unchanged"]
    say(f"{what}: {counts['added']:,} new, {counts['relabelled']:,} relabelled, {known:,} known.")
    if done.reports:
        covers = "a report" if done.reports == 1 else f"{done.reports:,} reports"
        say(
            f"The messages attached to {covers} were taught, and nothing was learned of who "
            "forwarded them. To teach a message as it is, add --whole."
        )
    say_rule_changes(done.rules)
    if not done.ham:
        say(f"There is no model yet: {MissingClassError(done.ham, done.spam)}.")
    elif not done.spam:
        say(NO_SPAM)
    elif done.alone:
        say(
            f"For {done.alone:,} of them the verdict holds for that very message, but similar "
            "mail may not follow yet: it has too little text, too much speaks against it, or the "
            "filter is not ready ('spamsvm info' tells)."
        )


@click.command()
@options.model_option
@options.user_option("Erase from this user's own corrections.")
@_paths_argument
@click.option("--id", "ids", metavar="ID", multiple=True, help="An id, or enough of its start.")
@click.option(
    "--before",
    metavar="DATE",
    type=click.DateTime(),
    help="All that arrived before this day, given as YYYY-MM-DD.",
)
@click.option("--all", "everything", is_flag=True, help="Every sample, as of a user who has left.")
@_mbox_option
@options.dry_run_option
@options.yes_option
def forget(
    model: str,
    user: str,
    paths: tuple[str, ...],
    ids: tuple[str, ...],
    before: datetime | None,
    everything: bool,
    mbox: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    """Erase messages for good, and their effect on the model.

    They go from all of the model's directory, and `undo` cannot bring them back. `train` passes
    them by from now on; only `learn` teaches one again. With nothing named, it reads stdin.

    \b
    Example:
      spamsvm forget private.eml
      spamsvm forget --before 2020-01-01
    """
    from spamsvm.actions.forget import forget

    ids += tuple(word for word in paths if Lookup.is_for(word))
    files = [word for word in paths if word not in ids]
    with tallied() as tally:
        reads_mail = files or not (ids or before or everything)
        with progress_bars() as progress:
            done = forget(
                model,
                named_mail(files, tally, split_stdin=mbox) if reads_mail else (),
                ids=[
                    known_ids.whole_id(model, word, user) or readable(word).strip() for word in ids
                ],
                before=math.inf if everything else options.unix_time(before) if before else None,
                user=user,
                dry_run=dry_run,
                confirmed=yes,
                jobs=default_jobs(),
                progress=progress,
            )
        verb, holding = ("Would forget", "would hold") if dry_run else ("Forgot", "hold")
        say(f"{verb} {len(done.ids):,}. The samples {holding} {_counted(done.ham, done.spam)}.")
        if done.verdicts:
            say(f"Verdicts erased from the history: {done.verdicts:,}.")
        if done.ids and not dry_run:
            say("To learn a forgotten message again, give it to 'spamsvm learn'.")
        if done.absent:
            never = "" if user else ", and now never will be"
            say(f"{done.absent:,} of those named had not been learned{never}.")
        if not (done.ham and done.spam or user):
            warn(NO_SPAM if done.ham else str(MissingClassError(done.ham, done.spam)))


@click.command()
@options.model_option
@options.user_option("Take back this user's latest lesson.")
@options.dry_run_option
def undo(model: str, user: str, dry_run: bool) -> None:
    """Take back the latest `train`, `learn` or change to `senders`.

    Run it again for the one before, up to twenty steps back.

    \b
    Example:
      spamsvm undo
    """
    from spamsvm.actions.undo import undo

    with progress_bars() as progress:
        done = undo(model, user=user, dry_run=dry_run, jobs=default_jobs(), progress=progress)
    verb, holding = ("Would take", "would hold") if dry_run else ("Took", "hold")
    say(
        f"{verb} back the '{done.command}' of {done.time:%Y-%m-%d %H:%M}. "
        f"Samples removed: {done.removed:,}; put back as they were: {done.restored:,}. "
        + f"Rules for senders put back: {done.rules:,}. "
        * bool(done.rules)
        + f"The samples {holding} {_counted(done.ham, done.spam)}. "
        f"Earlier steps that can be taken back: {done.steps_left}."
    )
    if done.untaught and not (user or dry_run):
        from spamsvm.imap.status import request_return

        if request_return(model, done.untaught):
            say("Any mail that this had moved on your account goes back at the next pass.")


def _counted(ham: int, spam: int) -> str:
    return f"{ham:,} ham and {spam:,} spam"
