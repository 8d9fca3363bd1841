"""Stops for everyone what many of a site's users have junked, unless others keep it."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from spamsvm.decision.campaigns import MOST_WORDS, links_of, origin_key, words_of
from spamsvm.errors import ModelError
from spamsvm.features.minhash import sketch_of
from spamsvm.mail.sender import PASSED
from spamsvm.model import file as model_file
from spamsvm.model.campaigns import Stopped, parse_campaigns, write_campaigns
from spamsvm.model.directory import CAMPAIGNS
from spamsvm.store import history
from spamsvm.store.intake import learned_layer
from spamsvm.store.reports import Tallied
from spamsvm.store.samples import SITE, Store
from spamsvm.store.transaction import Transaction

STOPPED, KEPT, TAKEN_BACK = "stopped", "kept by others", "taken back"

_FEWEST_USERS, _SHARE_OF_USERS = 3, 20
_FEWEST_KEEPERS, _JUNKERS_A_KEEPER = 2, 4  # one user cannot spare a campaign either
_ESTABLISHED_DAYS = 3
_MOST_COMPARED = 8  # reports
_DAY = 86_400


def sort_reports(site: Store, user: str) -> None:
    """Puts each of a user's new corrections with its near-copies."""
    settings = site.settings()
    for number in site.reports.unsorted(user):
        raw = site.message(number)
        message = learned_layer(raw or b"")
        settings.vector(
            message
        )  # so that its sketch lacks the boilerplate, as a new message's will
        site.reports.add(number, sketch_of(message))


def standings(site: Store) -> Iterator[tuple[Tallied, str]]:
    """Yields each campaign that enough users have junked, and what becomes of it."""
    fewest = max(_FEWEST_USERS, -(-site.reports.count_teachers() // _SHARE_OF_USERS))
    who_keeps = cache(site.reports.who_keeps)
    for campaign in site.reports.junked_by(fewest):
        senders = Counter(each[1:] for each in site.reports.junked_in(campaign.number))
        ((sender, count),) = senders.most_common(1) or [(("", ""), 0)]
        keepers = who_keeps(*sender) if 2 * count > senders.total() else set()
        most = max(campaign.keepers, len(keepers))
        is_kept = most >= _FEWEST_KEEPERS and _JUNKERS_A_KEEPER * most > campaign.junkers
        is_kept = is_kept or SITE in keepers or bool(campaign.is_established)
        yield campaign, TAKEN_BACK if campaign.is_taken_back else KEPT if is_kept else STOPPED


def stage_campaigns(transaction: Transaction) -> None:
    """Stages the file of those that are stopped, unless it says just that."""
    site, stopped = transaction.site, []
    site.reports.drop_orphans()
    for campaign, standing in list(standings(site)):
        if standing == STOPPED and not _is_established(site, campaign):
            stopped.append(_as_stopped(site, campaign))
    if stopped != _stopped_in(os.path.join(transaction.directory, CAMPAIGNS)):
        transaction.stage(CAMPAIGNS, partial(write_campaigns, stopped) if stopped else None)


def _as_stopped(site: Store, campaign: Tallied) -> Stopped:
    junked = site.reports.junked_in(campaign.number)
    origins = {origin_key(mailbox, manner.startswith(PASSED)) for _, mailbox, manner in junked}
    raws = filter(None, (site.message(number) for number, _, _ in junked[:_MOST_COMPARED]))
    first, *others = map(learned_layer, list(raws) or [b""])
    words = sorted(words_of(first).intersection(*map(words_of, others)))[:MOST_WORDS]
    return Stopped(campaign.sketch, campaign.since, sorted(origins), words, sorted(links_of(first)))


def _is_established(site: Store, campaign: Tallied) -> bool:
    """Nobody teaches the newsletters that they like. The history shows that those kept coming."""
    if campaign.is_established is not None:
        return campaign.is_established
    senders = {address for _, address, _ in site.reports.junked_in(campaign.number)}
    is_established = False
    if len(senders) == 1 and (address := senders.pop()):
        is_established = _days_of_ham(site.directory, address, campaign.since) >= _ESTABLISHED_DAYS
    site.reports.note(campaign.number, is_established=is_established)
    return is_established


def _days_of_ham(directory: str, address: str, before: int) -> int:
    if history.exists(directory):
        with suppress(ModelError), history.opened(directory) as connection:
            query = (
                f"SELECT count(DISTINCT CAST(time / {_DAY} AS INTEGER)) FROM verdicts "
                "WHERE time < ?1 AND verdict = 'ham' "
                "AND (lower(sender) = ?2 OR instr(lower(sender), '<' || ?2 || '>'))"
            )
            return int(connection.execute(query, (before - _DAY, address)).fetchone()[0])
    return 0


def _stopped_in(path: str) -> list[Stopped] | None:
    try:
        return parse_campaigns(model_file.load(path), path)
    except FileNotFoundError:
        return []
    except ModelError:
        return None
