"""Whether a message is a near-copy of one that many of a site's users have junked."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from spamsvm.decision.senders import Ruling, author_of
from spamsvm.features.minhash import bands_of, first_near_copy, sketch_of
from spamsvm.mail.message import Message
from spamsvm.model.campaigns import Stopped, parse_campaigns
from spamsvm.model.senders import FAMILIAR, SenderBook, key_for
from spamsvm.model.settings import Settings


class CampaignIndex:
    def __init__(self, campaigns: Iterable[Stopped]) -> None:
        self._by_band: dict[bytes, list[Stopped]] = defaultdict(list)
        for campaign in campaigns:
            for band in bands_of(campaign.sketch):
                self._by_band[band].append(campaign)

    def ruling_on(
        self, layers: Sequence[Message], books: Sequence[SenderBook], settings: Settings
    ) -> Ruling | None:
        """A sender is spared whose mail this user has rescued, or the site keeps."""
        sketch = sketch_of(layers[0])
        near = [each for band in bands_of(sketch) for each in self._by_band.get(band, ())]
        if (at := first_near_copy(sketch, enumerate(it.sketch for it in near))) is None:
            return None
        campaign = near[at]
        key = key_for(FAMILIAR, *author_of(layers[-1].header, settings))
        known = next(filter(None, (book.look_up(key) for book in books)), None)
        return None if known and known.is_wanted else Ruling("spam", "reported", campaign.since)


def index_of(data: bytes, path: str) -> CampaignIndex:
    return CampaignIndex(parse_campaigns(data, path))
