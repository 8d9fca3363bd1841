import json
from collections.abc import Sequence
from itertools import islice

import click

from spamsvm.actions import explain as explaining
from spamsvm.actions.explain import Explanation, Feature
from spamsvm.cli import options
from spamsvm.cli.inputs import named_mail
from spamsvm.cli.terminal import fitted, screen_width, source_and_subject
from spamsvm.errors import MailError
from spamsvm.mail.mailboxes.found import Tally
from spamsvm.model.model import Model
from spamsvm.workers import default_jobs


@click.command()
@options.model_option
@click.argument("path", required=False, type=click.Path(allow_dash=True, readable=False))
@options.format_option("json")
@click.option(
    "--top", type=click.IntRange(0), default=8, metavar="N", help="Lines a list. Default: 8."
)
def explain(model: str, path: str | None, form: str, top: int) -> None:
    """Show why one message got its score.

    The contributions and the bias add up to the score. JSON lists every feature. With no PATH it
    reads stdin. PATH:N is message N of an mbox.

    \b
    Example:
      spamsvm explain new.mbox:3
    """
    trained = Model(model)
    explanation = explaining.explain(trained, _only_message(path), top, default_jobs())
    if form == "json":
        click.echo(json.dumps(explanation.as_dict()))
    else:
        _show(explanation, top)


def _only_message(path: str | None) -> bytes:
    tally = Tally()
    found = list(islice(named_mail([path] if path else [], tally, split_stdin=False), 2))
    if len(found) > 1:
        raise MailError(f"{path} holds several messages; name one, such as {found[0].source}")
    if not found:
        raise MailError(tally.failures[0] if tally.failures else f"{path} holds no message")
    return found[0].raw


def _show(explanation: Explanation, top: int) -> None:
    verdict, score, _, probability, _ = explanation.judgement
    click.echo(f"{verdict}: score {score:+.3f}, probability of spam {probability:.1%}")
    click.echo(
        f"Cut-offs: spam from {explanation.spam_cutoff:+.3f} up, "
        f"ham from {-explanation.ham_cutoff:+.3f} down"
    )
    bias = ("bias", explanation.bias)
    if features := explanation.features:
        _show_list("By view", [*explanation.views.items(), bias])
        _show_features("Toward spam", [f for f in features if f.contribution > 0], top)
        _show_features("Toward ham", [f for f in reversed(features) if f.contribution < 0], top)
    width = screen_width() - 16
    neighbours = [
        (f"{n.label:4}  {source_and_subject(n.source, n.subject, width)}", n.contribution)
        for n in explanation.neighbours
    ]
    others = ("all else that was learned", explanation.remainder)
    _show_list("Stored messages that weighed most", [*neighbours, others, bias])


def _show_features(title: str, features: Sequence[Feature], top: int) -> None:
    """The 4-grams are many, small and hard to read, so they are summed with the rest."""
    shown = [feature for feature in features if "grams" not in feature.view][:top]
    rest = sum(f.contribution for f in features) - sum(f.contribution for f in shown)
    lines = [(feature.name, feature.contribution) for feature in shown]
    _show_list(title, [*lines, (f"({len(features) - len(shown):,} others)", rest)])


def _show_list(title: str, lines: Sequence[tuple[str, float]]) -> None:
    click.echo(f"\n{title}")
    for text, contribution in lines:
        click.echo(f"  {contribution:+.3f}  {fitted(text, screen_width() - 10)}".rstrip())
