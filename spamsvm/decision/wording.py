"""What features mean, in plain words. docs/features.md lists their names."""

import re
import time
from typing import NamedTuple

from spamsvm.decision.contributions import Feature
from spamsvm.decision.senders import Ruling

KINDS = {1: "spam", -1: "good mail"}


class Fact(NamedTuple):
    sign: int  # it is told only where it leans this way: +1 toward spam
    text: str


_CAUSES = {
    "passage": "a part of it is plainly spam, whatever stands around it",
    "test": "it holds the standard text for testing a spam filter (GTUBE)",
    "digest": "it is the filter's own digest",
    "allowed": "you allowed this sender on {day}",
    "blocked": "you blocked this sender on {day}",
    "correspondent": "you have written to this sender, so their mail is never junked",
    "reply": "it answers mail that you sent, so it is not junked",
    "reported": "many users here have junked mail like this since {day}",
    "familiar": "you have kept mail from this sender, and none of it was spam",
}
_SITES_RULE = "the administrator {cause} this sender for everyone on {day}"
_BLOCKED_BY_CORRECTIONS = (
    "this kind of mail from this sender is blocked since {day}, when it had been junked twice"
)
_LIFTED = "you rescued such mail from this sender on {day}"
FORGED = "your server found that the sender may be forged"
LINK_RISKS = ("disguise: link text names another host", "other site than From: links")

FACTS = {
    "other site than From: links": Fact(1, "its links go to another site than the sender's"),
    "same site as From: links": Fact(-1, "its links go to the sender's own site"),
    "other site than From: reply-to": Fact(1, "replies would go to another site than the sender's"),
    "other site than From: signature": Fact(1, "it is signed by another site than the sender's"),
    "same site as From: signature": Fact(-1, "it is signed by the sender's own site"),
    "authentication: dmarc=pass": Fact(-1, "your server found that the sender is genuine"),
    "authentication: dmarc=fail": Fact(1, FORGED),
    "authentication: spf=fail": Fact(1, "it came from a server that may not send for that site"),
    "authentication: dkim=fail": Fact(1, "its signature is broken"),
    "has header: in-reply-to": Fact(-1, "it is a reply to another message"),
    "attached page has: a password field": Fact(1, "an attached page asks for a password"),
    "attached page has: a redirection": Fact(1, "an attached page sends you on to another site"),
    "attached page has: a script": Fact(1, "an attached page runs a program"),
    "link: numeric host": Fact(1, "a link goes to a bare number, not to a named site"),
    "disguise: link text names another host": Fact(1, "a link shows one site and goes to another"),
    "disguise: another address in From": Fact(1, "the sender's name poses as another address"),
    "disguise: odd letters in From": Fact(1, "the sender's name is written in look-alike letters"),
    "disguise: look-alike letters": Fact(1, "it disguises words with look-alike letters"),
    "disguise: styled letters": Fact(1, "it disguises words with fancy letters"),
    "disguise: invisible characters": Fact(1, "it breaks up words with invisible characters"),
    "disguise: reversed text": Fact(1, "it has text that is stored backwards"),
    "disguise: plain part differs": Fact(1, "it carries a second text that is not shown"),
}

# A topic's sentence, and the one that has examples, where its features make readable ones.
_LIKENESSES = {
    "words": (
        "its words are typical of your {kind}",
        "it uses words that are typical of your {kind}: {}",
    ),
    "subject": (
        "its subject is like those of your {kind}",
        "its subject has {}, as your {kind} does",
    ),
    "phrasing": ("its phrasing and spelling are like your {kind}'s", ""),
    "sender": (
        "its sender is like those of your {kind}",
        "its sender ({}) is like those of your {kind}",
    ),
    "recipients": ("in To and Cc it is addressed the way your {kind} is", ""),
    "list": (
        "it is sent in bulk or by a list the way your {kind} is",
        "its headers for lists and bulk mail ({}) are like those of your {kind}",
    ),
    "route": ("its Received headers name servers that your {kind} comes through", ""),
    "links": ("its links are like those in your {kind}", "it links to {}, as your {kind} does"),
    "attachments": ("its attachments are like those of your {kind}", ""),
    "layout": ("it is built and laid out like your {kind}", ""),
    "headers": (
        "the wording and order of its headers are like those of your {kind}",
        "its headers {} are like those of your {kind}",
    ),
}
VAGUE_TOPICS = ("phrasing", "headers")
TOPIC_BY_FAMILY = {
    family: topic
    for topic, families in {
        "subject": "subject",
        "sender": "from,sender,reply-to,return-path,signed by,authentication,"
        "same site as From,other site than From",
        "phrasing": "text",
        "layout": "html,disguise",
        "headers": "has header,header order,message-id shape,header text",
        "recipients": "to,cc",
        "list": "list-id,list-unsubscribe,list-post,mailing-list,precedence",
        "route": "received,x-originating-ip",
        "links": "link,link host,link path",
        "attachments": "attachment type,attachment name,attachment size,attached page has",
    }.items()
    for family in families.split(",")
}
_TOPIC_BY_VIEW = {
    "words": "words",
    "text 4-grams": "phrasing",
    "structure": "layout",
    "sender": "sender",
}
_ADDRESS_OR_SITE = re.compile(r"[\w.+@-]+\.[^\W\d_]{2,}")


def ruling_in_words(ruling: Ruling) -> str:
    if ruling.cause == "correction":
        return f"this very message was taught as {KINDS[1 if ruling.verdict == 'spam' else -1]}"
    day = time.localtime(ruling.since)
    year = f" {day.tm_year}" if day.tm_year != time.localtime().tm_year else ""
    if ruling.is_automatic:
        text = _BLOCKED_BY_CORRECTIONS if ruling.cause == "blocked" else _LIFTED
    else:
        text = _SITES_RULE if ruling.is_sites else _CAUSES[ruling.cause]
    return text.format(cause=ruling.cause, day=f"{day.tm_mday} {time.strftime('%B', day)}{year}")


def fact_in(feature: Feature) -> Fact | None:
    return FACTS.get(feature.name) if feature.view != "words" else None


def topic_of(feature: Feature) -> str:
    family, separator, _ = feature.name.partition(": ")
    by_family = TOPIC_BY_FAMILY.get(family) if separator else None
    return by_family or _TOPIC_BY_VIEW.get(feature.view, "headers")


def example_in(feature: Feature, topic: str) -> str | None:
    """Returns the address, the site or the header that a feature stands for, if it has one."""
    family, _, token = feature.name.partition(": ")
    if family in ("from", "link host"):
        return token if _ADDRESS_OR_SITE.fullmatch(token) else None
    if topic not in ("headers", "list") or family in ("header text", "header order"):
        return None
    return {"has header": token, "message-id shape": "message-id"}.get(family, family).title()


def likeness(topic: str, sign: int, examples: list[str]) -> str:
    plain, with_examples = _LIKENESSES[topic]
    if not (examples and with_examples):
        return plain.format(kind=KINDS[sign])
    quoted = [f'"{example}"' for example in examples[: 1 if topic == "sender" else None]]
    if topic in ("headers", "list"):  # quotes are for what the message says
        quoted = examples
    listed = " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
    return with_examples.format(listed, kind=KINDS[sign])
