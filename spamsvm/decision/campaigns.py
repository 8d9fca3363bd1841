"""Whether a message is a near-copy of one that many of a site's users have junked."""

import re
from collections.abc import Sequence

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

_OPENING_WORDS, _LEAST_SHARED_OPENING = 12, 0.6
_SEARCHED_TEXT, _SHORTEST_FOOTER = 4000, 200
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


def opening_of(message: Message) -> list[int]:
    """Returns digests of the first words above the signature or the footer."""
    text = re.split(r"\n(?:-- ?|[-_=*]{4,})\n", shown_text(message, _SEARCHED_TEXT).strip())[0]
    paragraphs = re.split(r"\n[ \t]*+\n", text.strip())
    if len(paragraphs) > 1 and len(paragraphs[-1]) >= _SHORTEST_FOOTER:
        text = "\n".join(paragraphs[:-1])
    words = re.findall(r"[^\W\d]+", text.casefold())[:_OPENING_WORDS]
    return sorted({key_for("word", word) for word in words})


def _verdict_on(
    campaign: Stopped, message: Message, known: Acquaintance, verdict: str
) -> str | None:
    """Against mail that reads as good, a campaign counts only for the kind that was junked.

    A near-copy may be the real notice that the spam imitates, or share only a long footer with it.
    """
    is_proven = known.sender.proof == PASSED
    is_same_origin = origin_key(known.sender.mailbox, is_proven) in campaign.origins
    if is_proven and not is_same_origin:
        return None
    if verdict != "ham" or not campaign.origins:
        return "spam"
    opening = opening_of(message)
    shared = len(set(opening).intersection(campaign.opening))
    if shared < _LEAST_SHARED_OPENING * max(len(opening), len(campaign.opening)):
        return None
    if is_same_origin:
        return "spam"
    # A real notice links to its own sender's site. A campaign from many sites will use new ones.
    links_home = site_of(known.sender.domain) in link_sites(message)
    return "spam" if len(campaign.origins) >= _MANY_ORIGINS and not links_home else "unsure"
