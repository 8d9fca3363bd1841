"""spamsvm explain"""

import json
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import click

from spamsvm.actions import explain as explaining
from spamsvm.actions.explain import Explanation, Neighbour, Share
from spamsvm.actions.samples import why_learned
from spamsvm.cli import options
from spamsvm.cli.inputs import Lookup, named_mail
from spamsvm.cli.terminal import fitted, say, screen_width, sender_and_subject, short_id
from spamsvm.decision.filter import Filter
from spamsvm.errors import MailError, MissingClassError
from spamsvm.mail.forwarded import attached_to
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.wrapper import unwrapped
from spamsvm.workers import default_jobs

_MOST_RESEMBLING = 5
_VERDICTS = {"spam": "spam", "ham": "ham (good mail)", "unsure": "unsure"}


@click.command()
@options.model_option
@options.user_option("Use this user's own filter.")
@click.argument(
    "path", metavar="[PATH|ID]", required=False, type=click.Path(allow_dash=True, readable=False)
)
@click.option("--details", is_flag=True, help="Also show the numbers behind the score.")
@click.option("--attached", is_flag=True, help="Explain each message attached to it instead.")
@options.format_option("json")
@click.option(
    "--top", type=click.IntRange(0), default=8, metavar="N", help="Lines a list. Default: 8."
)
def explain(
    model: str, user: str, path: str | None, details: bool, attached: bool, form: str, top: int
) -> None:
    """Say why one message got its verdict.

    With no PATH it reads stdin. PATH:N is message N of an mbox, and an ID is one that `samples` or
    `history` lists. JSON lists every feature; their contributions and the bias add up to the score.

    \b
    Example:
      spamsvm explain new.mbox:3
    """
    found = _only_message(path, Lookup(model, user))
    if not (mail := attached_to(found) if attached else [found]):
        raise MailError("no message is attached to this one; leave out --attached")
    for place, each in enumerate(mail):
        if place and form != "json":
            click.echo()
        _explain(model, user, each.raw, details, form, top)


def _explain(model: str, user: str, raw: bytes, details: bool, form: str, top: int) -> None:
    try:
        trained = Filter(model).for_user(user)
    except MissingClassError:  # someone may sort mail, and have no spam
        if not (sorting := explaining.sorting_of(model, unwrapped(raw))):
            raise
        if form == "json":
            click.echo(json.dumps({"sorting": sorting}))
        else:
            _show_folder(sorting)
        return
    explanation = explaining.explain(trained, raw, top, default_jobs())
    if form == "json":
        click.echo(json.dumps(explanation.as_dict()))
        return
    _show(explanation, trained.model.summary.spam > 0)
    if details:
        _show_details(explanation, top)


def _only_message(path: str | None, lookup: Lookup) -> Found:
    tally = Tally()
    found = list(islice(named_mail([path] if path else [], tally, lookup, split_stdin=False), 2))
    if len(found) > 1:
        raise MailError(f"{path} holds several messages; name one, such as {found[0].source}")
    if not found:
        raise MailError(tally.failures[0] if tally.failures else f"{path} holds no message")
    return found[0]


def _show(explanation: Explanation, has_spam: bool) -> None:
    width = screen_width() - 9
    verdict = f"{_VERDICTS[explanation.verdict]}, with score {explanation.score:+.2f}"
    click.echo(f"From:    {fitted(explanation.sender, width)}".rstrip())
    click.echo(f"Subject: {fitted(explanation.subject, width)}".rstrip())
    count = len(explanation.warnings)
    warnings, reasons = explanation.reasons[:count], explanation.reasons[count:]
    is_by_score = explanation.cause == "model"
    if is_by_score and has_spam and not warnings:
        verdict += f"; about {_chance(explanation.probability)} likely to be spam"
    click.echo(f"Verdict: {verdict}")
    for warning in warnings:
        say(warning, bullet="Warning: ")
    if explanation.cause not in ("model", "warning"):
        cause, *reasons = reasons
        say(f"{cause[0].upper()}{cause[1:]}.", bullet="Cause:   ")
    if reasons:
        click.echo("\nWhy" if is_by_score else "\nBesides")
    for reason in reasons:
        say(reason, bullet="  - ")
    if explanation.label and explanation.evidence:
        click.echo()
        say(why_learned(explanation.label, explanation.evidence))
    if explanation.sorting and explanation.verdict != "spam":
        click.echo()
        _show_folder(explanation.sorting)
    if resembling := explanation.resembling[:_MOST_RESEMBLING]:
        click.echo("\nStored messages that resemble it")
        for neighbour in resembling:
            click.echo(f"  {_described(neighbour, screen_width() - 2)}")


def _show_folder(sorting: Mapping[str, Any]) -> None:
    sure = "sure" if sorting["sure"] else "not sure, so it would stay in the inbox"
    say(f"Best folder: {sorting['folder']}; about {_chance(sorting['probability'])} likely, {sure}")
    if terms := sorting["terms"]:
        say(
            "like the mail there, it has " + ", ".join(f'"{term}"' for term in terms), bullet="  - "
        )
    say(f"the next best: {', '.join(sorting['next_best'])}", bullet="  - ")


def _chance(probability: float) -> str:
    return f"{min(0.99, max(0.01, probability)):.0%}"


def _show_details(explanation: Explanation, top: int) -> None:
    click.echo(
        f"\nCut-offs: spam from {explanation.spam_cutoff:+.3f} up, "
        f"ham from {-explanation.ham_cutoff:+.3f} down"
    )
    bias = ("bias", explanation.bias)
    if features := explanation.features:
        _show_list("By view", [*explanation.views.items(), bias])
        _show_features("Toward spam", [f for f in features if f.contribution > 0], top)
        _show_features("Toward ham", [f for f in reversed(features) if f.contribution < 0], top)
    width = screen_width() - 10
    neighbours = [(_described(each, width), each.contribution) for each in explanation.neighbours]
    others = ("all else that was learned", explanation.remainder)
    _show_list("Stored messages that weighed most", [*neighbours, others, bias])


def _described(neighbour: Neighbour, width: int) -> str:
    start = f"{short_id(neighbour.id)}  {neighbour.label:4}  "
    return start + sender_and_subject(neighbour.sender, neighbour.subject, width - len(start))


def _show_features(title: str, features: Sequence[Share], top: int) -> None:
    """The 4-grams are many, small and hard to read, so they are summed with the rest."""
    shown = [feature for feature in features if "grams" not in feature.view][:top]
    rest = sum(f.contribution for f in features) - sum(f.contribution for f in shown)
    lines = [(feature.name, feature.contribution) for feature in shown]
    _show_list(title, [*lines, (f"({len(features) - len(shown):,} others)", rest)])


def _show_list(title: str, lines: Sequence[tuple[str, float]]) -> None:
    click.echo(f"\n{title}")
    for text, contribution in lines:
        click.echo(f"  {contribution:+.3f}  {fitted(text, screen_width() - 10)}".rstrip())
