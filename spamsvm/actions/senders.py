"""`senders`: the user's word on whose mail is always wanted, and whose never."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from unicodedata import normalize

from spamsvm.actions.samples import local_time
from spamsvm.errors import NotTrainedError, SettingsError
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import spelled
from spamsvm.progress import SILENT, Progress
from spamsvm.store.samples import SITE, Store, reading
from spamsvm.store.senders import SentMail
from spamsvm.store.transaction import writing

COLUMNS = ("sender", "rule", "origin", "since")
_LABEL = r"(?!-)[^\s\x00-,./:-@\[-^`{-\x7f]{1,63}(?<!-)"
_SENDER = re.compile(rf"(?:[^\s\x00-\x1f\x7f<>,;:()\[\]\"@\\]{{1,64}})?@(?:{_LABEL}\.)*{_LABEL}\.?")
_NAMED = re.compile(r"[^<>]*<([^<>]*)>")
_LONGEST = 320


class ListedRule(NamedTuple):
    sender: str  # an address, or "@domain", which covers its subdomains
    rule: str  # "allow" or "block"
    origin: str  # "you", or "corrections" for an automatic rule
    since: datetime


class Ruled(NamedTuple):
    changed: list[str]
    unchanged: list[str]  # had that rule already, or for a removal had none
    step: int  # for `undo`


def set_rules(
    directory: str,
    rule: str | None,
    senders: Iterable[str],
    *,
    user: str = SITE,
    progress: Progress = SILENT,
) -> Ruled:
    """Gives the senders the rule "allow" or "block", or with None removes their rules.

    One bad address refuses them all.
    """
    wanted = list(dict.fromkeys(map(checked, senders)))
    with writing(directory, "senders", user=user, progress=progress) as transaction:
        known, done = transaction.store.senders, Ruled([], [], transaction.store.undo_log.open_step)
        for sender in wanted:
            had = known.rules(sender)
            is_same = [(it.rule, it.origin) for it in had] == [(rule, "you")] * bool(rule)
            (done.unchanged if is_same else done.changed).append(sender)
            for old in () if is_same else had:
                known.remove_rule(old)
            if rule and not is_same:
                known.put_rule(sender, rule)
    return done


def rules(directory: str, user: str = SITE) -> list[ListedRule]:
    """Returns the rules, by sender."""
    with suppress(NotTrainedError), reading(directory, user) as store:
        return _listed(store)
    return []


def rules_of_all(directory: str) -> dict[str, list[ListedRule]]:
    """Returns the site's rules, and then each user's."""
    with suppress(NotTrainedError), reading(directory) as site:
        return {user: _listed(site.of_user(user)) for user in (SITE, *site.users())}
    return {}


def note_sent(directory: str, headers: Sequence[Header], progress: Progress = SILENT) -> None:
    """Takes the headers of mail that the user sent. Its recipients and replies are never junked."""
    if headers:
        with writing(directory, progress=progress) as transaction:
            transaction.site.senders.note_sent(map(SentMail.of, headers))


def checked(given: str) -> str:
    """Returns an address or `@domain` as rules hold it, from any way in which people write one."""
    text = normalize("NFC", given.strip().strip(",;").strip())
    text = named[1].strip() if (named := _NAMED.fullmatch(text)) else text
    text = re.sub(r"(?i)^mailto:|^\*(?=@)|(?<=^@)\*\.|(?<=^\*@)\*\.", "", text)
    local = text.rpartition("@")[0]
    if (
        len(text) > _LONGEST
        or not _SENDER.fullmatch(text)
        or not text.isprintable()
        or "*" in local
    ):
        is_domain = "." in text and _SENDER.fullmatch(f"@{text}")
        hint = f"@{text} for all of that domain" if is_domain else "kim@example.org or @example.org"
        raise SettingsError(f"{given.strip()[:100]!r} is no address; write {hint}")
    return spelled(text)


def _listed(store: Store) -> list[ListedRule]:
    latest = {(it.sender, it.rule, it.origin): it.since for it in store.senders.rules()}
    return [ListedRule(*rule, local_time(since)) for rule, since in latest.items()]
