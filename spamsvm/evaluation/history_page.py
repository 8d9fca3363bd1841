"""Past verdicts as one HTML page."""

from collections import Counter
from collections.abc import Sequence

from spamsvm.actions.samples import local_time
from spamsvm.evaluation import pages
from spamsvm.evaluation.pages import text
from spamsvm.store.history import Entry


def page(campaigns: Sequence[Sequence[Entry]]) -> str:
    entries = [entry for campaign in campaigns for entry in campaign]
    counts = Counter(entry.verdict for entry in entries)
    times = [entry.time for entry in entries]
    lead = "No verdicts were recorded in this period."
    if entries:
        lead = (
            f"From {_moment(min(times))} to {_moment(max(times))}: {counts['spam']:,} spam, "
            f"{counts['unsure']:,} unsure and {counts['ham']:,} good."
        )
    return pages.page(
        "What spamsvm did",
        [
            f'<p class="lead">{lead}</p>',
            "<p>The least sure verdicts come first, and near-copies stand together. To correct "
            "one, run <code>spamsvm learn ham ID</code> or <code>spamsvm learn spam ID</code>; "
            "over IMAP, just move the message.</p>",
            *map(_article, campaigns),
        ],
    )


def _article(campaign: Sequence[Entry]) -> str:
    first, *copies = campaign
    facts = [first.sender, _moment(first.time), first.user and f"for {first.user}"]
    verdict = f"{first.verdict}, score {first.score:+.2f}; {first.action}"
    lines = [
        f'<article class="{text(first.verdict)}">',
        f"<h2><bdi>{text(first.subject or '(no subject)')}</bdi></h2>",
        f"<p>{' · '.join(f'<bdi>{text(fact)}</bdi>' for fact in facts if fact)}<br>",
        f"<strong>{text(verdict)}</strong> · <code>{text(first.id)}</code></p>",
        f"<ul>{''.join(f'<li>{text(reason)}</li>' for reason in first.reasons or ())}</ul>",
    ]
    if copies:
        rows = [
            (_moment(it.time), f"{it.score:+.2f}", it.action, it.sender, it.subject, it.id)
            for it in copies
        ]
        lines += [
            f"<details><summary>{len(copies):,} more like it</summary>",
            pages.table(("time", "score", "action", "from", "subject", "id"), rows),
            "</details>",
        ]
    return "\n".join([*lines, "</article>"])


def _moment(time: float) -> str:
    return f"{local_time(time):%Y-%m-%d %H:%M}"
