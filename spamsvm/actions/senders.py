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
from spamsvm.mail.sender import FAILED, mailbox_of, spelled
from spamsvm.progress import SILENT, Progress
from spamsvm.store.samples import SITE, Store, read_samples
from spamsvm.store.senders import SenderRule, SentMail
from spamsvm.store.transaction import writing
from spamsvm.text import printable

COLUMNS = ("sender", "rule", "origin", "since", "covers")
_LABEL = r"(?!-)[^\s\x00-,./:-@\[-^`{-\x7f]{1,63}(?<!-)"
_SENDER = re.compile(rf"(?:[^\s\x00-\x1f\x7f<>,;:()\[\]\"@\\]{{1,64}})?@(?:{_LABEL}\.)*{_LABEL}\.?")
_NAMED = re.compile(r"[^<>]*<([^<>]*)>")
_LONGEST = 320


class ListedRule(NamedTuple):
    sender: str  # an address, or "@domain", which covers its subdomains
    rule: str  # "allow" or "block"
    origin: str  # "you", or "corrections" for an automatic rule
    since: datetime
    covers: str = ""  # the kind of mail that an automatic rule is for; empty for all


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
    senders = list(senders)
    stored = _stored_spellings(directory, user) if rule is None else {}
    wanted = dict.fromkeys(stored.get(it.strip()) or checked(it) for it in senders)
    with writing(directory, "senders", user=user, progress=progress) as transaction:
        known, done = transaction.store.senders, Ruled([], [], transaction.store.undo_log.open_step)
        for sender in wanted:
            had = known.rules(sender)
            if (mailbox := mailbox_of(sender)) != sender:
                had += [it for it in known.rules(mailbox) if it.kind]
            is_same = [(it.rule, it.origin) for it in had] == ([(rule, "you")] if rule else [])
            (done.unchanged if is_same else done.changed).append(sender)
            if is_same:
                continue
            for old in had:
                known.remove_rule(old)
            if any(old.kind for old in had):
                known.excuse(sender)
            if rule:
                known.put_rule(sender, rule)
    return done


def rules(directory: str, user: str = SITE) -> list[ListedRule]:
    """Returns the rules, by sender."""
    with suppress(NotTrainedError), read_samples(directory, user) as store:
        return _listed(store)
    return []


def rules_of_all(directory: str) -> dict[str, list[ListedRule]]:
    """Returns the site's rules, and then each user's."""
    with suppress(NotTrainedError), read_samples(directory) as site:
        return {user: _listed(site.of_user(user)) for user in (SITE, *site.users())}
    return {}


def note_sent(directory: str, headers: Sequence[Header], progress: Progress = SILENT) -> None:
    """Takes the headers of mail that the user sent. Its recipients and replies are never junked."""
    if headers:
        with writing(directory, progress=progress) as transaction:
            transaction.site.senders.note_sent(map(SentMail.of, headers))


def known_at(directory: str, domain: str, user: str = SITE) -> int:
    """Returns how many people the user knows at a domain, which a block on it would hit too."""
    with suppress(NotTrainedError), read_samples(directory, user) as store:
        return store.senders.count_known_at(domain.lstrip("@"))
    return 0


def sorted_out(given: Iterable[str]) -> tuple[list[str], list[str]]:
    """Returns the entries of a list that are addresses, and what is wrong with each other one."""
    good, problems = [], []
    for each in given:
        try:
            good.append(checked(each))
        except SettingsError as error:
            problems.append(str(error))
    return good, list(dict.fromkeys(problems))


def checked(given: str) -> str:
    """Returns an address or `@domain` as rules hold it, from any way in which people write one."""
    text = normalize("NFC", given.strip().strip(",;").strip())
    text = named[1].strip() if (named := _NAMED.fullmatch(text)) else text
    text = re.sub(r"^(?:\*?@)?\*\.(?=[^@]+$)|^\*@", "@", re.sub(r"(?i)^mailto:", "", text))
    is_valid = len(text) <= _LONGEST and _SENDER.fullmatch(text) and text.isprintable()
    if not is_valid or "*" in text:
        raise SettingsError(f"{given.strip()[:100]!r} is no address{_advice(text[:_LONGEST])}")
    return spelled(text)


def _advice(text: str) -> str:
    if "." in text and _SENDER.fullmatch(domain := f"@{text.lstrip('.')}"):
        return f"; write {domain} for all of that domain"
    causes = {
        ",": "it has a comma, perhaps in place of a dot",
        ";": "it has a semicolon",
        r"\s": "it has a space",
        "@.*@": "it has more than one @",
        r"\*": "a * can only stand for a whole name",
        "^[^@]*$": "it has no @",
    }
    cause = next((f": {why}" for sign, why in causes.items() if re.search(sign, text)), "")
    return f"{cause}; write kim@example.org or @example.org"


def _stored_spellings(directory: str, user: str) -> dict[str, str]:
    """An automatic rule holds an address as some mail had it, which `checked` may refuse."""
    senders = [rule.sender for rule in rules(directory, user)]
    return {printable(it): it for it in senders} | {it: it for it in senders}


def _listed(store: Store) -> list[ListedRule]:
    listed = (
        ListedRule(it.sender, it.rule, it.origin, local_time(it.since), _covers(it))
        for it in store.senders.rules()
    )
    return list({(it.sender, it.rule, it.covers): it for it in listed}.values())


def _covers(rule: SenderRule) -> str:
    if not rule.kind:
        return ""
    manner, bulk, name, reply_to = [*rule.kind.split("\n"), "", "", ""][:4]
    proof, _, list_id = manner.partition(" ")
    text = f"the list {list_id}" if list_id else "bulk mail" if bulk else "mail like that junked"
    details = [
        name and f'under the name "{name}"',
        reply_to and f"with replies to {reply_to}",
        proof == FAILED and "that fails its checks",
    ]
    return ", ".join([text, *(detail for detail in details if detail)])
