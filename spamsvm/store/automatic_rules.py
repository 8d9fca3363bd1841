"""Automatic rules: junking one kind of a sender's mail twice in a row blocks that kind.

One rescue lifts the block. It is only a guess, so it is not made where it might cost good mail.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from statistics import mean
from typing import NamedTuple

from spamsvm.decision.authors import Author, author_of, is_newsletter
from spamsvm.features.extraction import word_ids
from spamsvm.mail.bounces import is_bounce
from spamsvm.mail.message import Message
from spamsvm.mail.sender import PASSED, RECIPIENT_FIELDS, addresses_in, mailbox_of, read_sender
from spamsvm.mail.wrapper import layers_of, unwrapped
from spamsvm.model.model import Model
from spamsvm.store.intake import stored_header
from spamsvm.store.samples import SITE, Store
from spamsvm.store.senders import Past, SenderRule
from spamsvm.workers import in_batches

_TIMES_JUNKED, _TIMES_FOR_A_CORRESPONDENT = 2, 3
_MOST_COMPARED = 6
_LEAST_RESEMBLANCE = 0.65  # as a share of how much the sender's good messages resemble each other
_FEWEST_RULE_WORDS, _MOST_RULE_WORDS = 10, 200
_NO_SUCH_WORD = 0xFFFFFFFF  # a rule that needs it covers no mail that reads as good


class RuleChange(NamedTuple):
    address: str
    is_blocked: bool  # or else the block was lifted


def follow_decisions(store: Store, numbers: Iterable[int], model: Model | None) -> list[RuleChange]:
    """Takes the samples that the user has just corrected or moved, and the model from before."""
    by_kind: dict[tuple[str, str], set[int]] = defaultdict(set)
    for number in numbers:
        author = store.senders.author(number)
        if author.address:
            by_kind[author.address, author.kind].add(number)
    changes = (_follow(store, *key, new, model) for key, new in by_kind.items())
    return list(dict.fromkeys(filter(None, changes)))


def read_missing_authors(site: Store, jobs: int = 1) -> None:
    """Brings the table of authors, and the automatic rules that rest on it, up to date.

    Samples have no author after an upgrade or an `undo`, and their proofs change once another
    server is trusted.
    """
    settings, senders = site.settings(), site.senders
    trust = [settings.authserv_id, list(settings.profile.trusted_servers or ())]
    if trust != (site.fact("authors checked by") or [None, []]):
        for number in senders.mailboxes():
            senders.update_author(number, author_of(stored_header(site, number), settings))
        site.set_fact("authors checked by", trust)

    def authors(batch: list[tuple[int, bytes]]) -> list[Author]:
        mail = [layers_of(raw) for _, raw in batch]
        settings.vectors([each[0] for each in mail])  # so that boilerplate is not in the sketches
        return [author_of(each[-1].header, settings, each[0]) for each in mail]

    missing = senders.without_author()
    unread = ((it, site.message(it) or b"" if has_say else b"") for it, has_say in missing)
    for batch, found in in_batches(authors, unread, lambda each: len(each[1]), jobs):
        senders.set_authors((number for number, _ in batch), found)
    for user, rule in senders.outdated_rules():
        _work_out_again(site.of_user(user), rule)


def _follow(
    store: Store, mailbox: str, kind: str, new: set[int], model: Model | None
) -> RuleChange | None:
    rule, past = _rule_for(store, mailbox, kind), store.senders.mail_from(mailbox)
    if any(each.label == "ham" and each.number in new for each in past):
        is_blocked_by_site = store.user and _rule_for(store.of_user(SITE), mailbox, kind)
        if is_blocked_by_site and not (rule and rule.rule == "allow"):
            store.senders.put_rule(mailbox, "allow", kind)
        elif rule and rule.rule == "block":
            store.senders.remove_rule(rule)
        else:
            return None
        return RuleChange(mailbox, is_blocked=False)
    since = rule.since if rule and rule.rule == "block" else 0  # it may now have to cover more
    is_blocked = _block(store, mailbox, kind, past, new, since, model)
    return RuleChange(mailbox, is_blocked=True) if is_blocked and not since else None


def _work_out_again(store: Store, rule: SenderRule) -> None:
    store.senders.remove_rule(rule)
    mailbox = mailbox_of(rule.sender)
    past = store.senders.mail_from(mailbox)
    for kind, label in {each.kind: each.label for each in past if each.is_decided}.items():
        if rule.rule == "block":
            _block(store, mailbox, kind, past, set(), rule.since)
        elif label == "ham":
            store.senders.put_rule(mailbox, "allow", kind, rule.since)
        store.undo_log.note_successor(rule.sender, rule.kind, mailbox, kind)


def _rule_for(store: Store, mailbox: str, kind: str) -> SenderRule | None:
    return next((it for it in store.senders.rules(mailbox) if it.kind == kind), None)


def _block(
    store: Store,
    mailbox: str,
    kind: str,
    past: Sequence[Past],
    new: set[int],
    since: int,
    model: Model | None = None,
) -> bool:
    """Makes the rule if the user's latest decisions call for it. Returns whether they do."""
    run: list[int] = []
    for each in past:
        if each.kind == kind and (each.is_decided or each.number in new):
            run = [*run, each.number] if each.label == "spam" and not each.is_excused else []
    is_correspondent = store.senders.is_correspondent(mailbox)
    if len(run) < (_TIMES_FOR_A_CORRESPONDENT if is_correspondent else _TIMES_JUNKED):
        return False
    site_past = store.of_user(SITE).senders.mail_from(mailbox) if store.user else []
    before = [each for each in (*site_past, *past) if each.number not in run]
    junked = [_message(store, number) for number in run[-2:]]
    if _is_spared(store, mailbox, junked[-1], before):
        return False
    kept = [each.number for each in before if each.label == "ham" and each.kind == kind]
    sends_both = any(each.label == "spam" and each.kind == kind for each in before)
    if kept and (sends_both or is_correspondent or not _is_as_usual(store, run, junked, kept)):
        return False
    is_tired_of = bool(kept) or len(run) > _TIMES_JUNKED
    words = _words_needed(junked, model if run[-1] in new else None, is_tired_of)
    store.senders.set_rule_words(max(run), array("I", words).tobytes())
    if not (since and _rule_for(store, mailbox, kind)):
        store.senders.put_rule(mailbox, "block", kind, since)
    return True


def _words_needed(junked: Sequence[Message], model: Model | None, is_tired_of: bool) -> list[int]:
    """Returns the words that mail which reads as good must mostly have, to be blocked all the same.

    Spam that comes through a form, a list or a forged address has the same template as the good
    mail there. It differs in the rest of its words, and the model can tell those.
    """
    earlier, latest = (set(word_ids(each)) for each in junked)
    own = array("I", sorted(latest - earlier)).tobytes()
    reads_as_spam = bool(model and own and model.scores_of([own])[0] > 0)
    if _is_newsletter(junked[-1]):
        return [_NO_SUCH_WORD] if reads_as_spam and not is_tired_of else []
    shared = sorted(earlier & latest)[:_MOST_RULE_WORDS]
    return [_NO_SUCH_WORD] if reads_as_spam or len(shared) < _FEWEST_RULE_WORDS else shared


def _is_newsletter(message: Message) -> bool:
    return is_newsletter(read_sender(message.header), message.header)


def _is_spared(store: Store, mailbox: str, junked: Message, before: Sequence[Past]) -> bool:
    """Whether no mail of this mailbox may ever be blocked automatically."""
    ham = [each for each in before if each.label == "ham"]
    recipients = addresses_in(junked.header, b"to", *RECIPIENT_FIELDS)
    return (
        any(each.is_decided and not each.is_correction for each in ham)  # answered or flagged
        or 2 * len(ham) > store.of_user(SITE).counts()[0]  # a service that forwards all mail
        or is_bounce(junked.root)  # a real one comes from the same server
        or mailbox in map(mailbox_of, recipients)
        or store.senders.is_own(mailbox)
        or any(not rule.kind for rule in store.senders.rules(mailbox))
    )


def _is_as_usual(
    store: Store, run: Sequence[int], junked: Sequence[Message], kept: Sequence[int]
) -> bool:
    """Whether the user junked what this sender always sends, and so has tired of it.

    Otherwise someone else has used the address: a forger, or another user of a shared service.
    """
    bad = [set(word_ids(each)) for each in junked]
    good = [set(word_ids(_message(store, number))) for number in kept[-_MOST_COMPARED:]]
    usual = mean(_overlap(*pair) for pair in combinations(good if len(good) > 1 else bad, 2))
    if mean(_overlap(*pair) for pair in product(bad, good)) < _LEAST_RESEMBLANCE * usual:
        return False
    if store.senders.author(run[-1]).manner.startswith(PASSED) and _is_newsletter(junked[-1]):
        return True
    # A forger copies the text, and changes the links.
    links = [set(store.senders.author(number).links.split()) for number in (*run[-2:], *kept)]
    return not (links[0] & links[1]).difference(*links[2:])


def _overlap(one: set[int], other: set[int]) -> float:
    return len(one & other) / max(1, len(one | other))


def _message(store: Store, number: int) -> Message:
    return unwrapped(store.message(number) or b"")
