"""Whether a message is a near-copy of one that many of a site's users have junked."""

import re
from collections.abc import Iterable, Sequence

from spamsvm.decision.address_book import Acquaintance
from spamsvm.decision.phrases import shown_text
from spamsvm.decision.senders import Ruling
from spamsvm.features.extraction import link_sites
from spamsvm.features.minhash import SketchIndex, sketch_of
from spamsvm.features.names import origin_of, site_of
from spamsvm.mail.message import Message
from spamsvm.mail.sender import PASSED
from spamsvm.model.campaigns import Stopped
from spamsvm.model.senders import key_for

MOST_WORDS = 200  # different ones; no footer or banner has so many
_SEARCHED_TEXT = 4000
_MANY_ORIGINS = 3


class CampaignIndex:
    def __init__(self, campaigns: Sequence[Stopped]) -> None:
        self._campaigns = campaigns
        self._sketches = SketchIndex(b"".join(each.sketch for each in campaigns))

    def ruling_on(self, message: Message, known: Acquaintance, verdict: str) -> Ruling | None:
        """Takes the model's verdict. Spares a sender whom this user rescued, or the site keeps."""
        for at in self._sketches.near_copies(sketch_of(message)):
            if (familiarity := known.familiarity()) and familiarity.is_wanted:
                return None
            campaign = self._campaigns[at]
            if ruled := _verdict_on(campaign, message, known, verdict):
                return Ruling(ruled, "reported", campaign.since)
        return None


def origin_key(mailbox: str, is_proven: bool) -> int:
    return key_for("origin", origin_of(mailbox), str(is_proven))


def words_of(message: Message) -> set[int]:
    """Returns digests of its words, but not of its numbers, which change from day to day."""
    return _digests(re.findall(r"[^\W\d]+", shown_text(message, _SEARCHED_TEXT).casefold()))


def links_of(message: Message) -> set[int]:
    return _digests(link_sites(message))


def _digests(texts: Iterable[str]) -> set[int]:
    return {key_for("word", text) for text in texts}


def _verdict_on(
    campaign: Stopped, message: Message, known: Acquaintance, verdict: str
) -> str | None:
    """Against mail that reads as good, a campaign counts only for the kind that was junked.

    A near-copy may be the real notice that the spam imitates, or share only a long footer with it.
    """
    is_proven = known.sender.proof == PASSED
    is_same_origin = origin_key(known.sender.mailbox, is_proven) in campaign.origins
    if not campaign.origins:  # an earlier release wrote it, which did not note where it came from
        return "unsure" if is_proven and verdict == "ham" else "spam"
    if is_proven and not is_same_origin:
        return None
    if verdict != "ham":
        return "spam"
    # Beside a footer, the pitch may be only a few of the words.
    may_lack = 1 if len(campaign.words) < MOST_WORDS else MOST_WORDS // 10
    if len(set(campaign.words) - words_of(message)) > may_lack:
        return None
    # A real notice links to its own sender's site. A forger adds another, or uses a new one.
    links, home = links_of(message), _digests([site_of(known.sender.domain)])
    links_home = home <= links
    if is_same_origin:
        is_original = not is_proven and links_home and links - home < set(campaign.links) - home
        return None if is_original else "spam"
    return "spam" if len(campaign.origins) >= _MANY_ORIGINS and not links_home else "unsure"
