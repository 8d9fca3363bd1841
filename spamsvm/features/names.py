"""Names and domains in the forms in which they are compared, so that a disguise changes nothing."""

import re
from functools import lru_cache

from spamsvm.features import _native
from spamsvm.mail.mime.charsets import to_bytes, to_text
from spamsvm.text import in_unicode

# Anyone can get an address at these, so the domain says nothing of who is writing.
_PROVIDER_LABELS = """
    gmail googlemail outlook hotmail live msn yahoo ymail rocketmail aol aim icloud me mac gmx web
    mail email proton protonmail pm tutanota tutamail tuta fastmail zoho zohomail yandex qq foxmail
    163 126 sina naver daum hanmail rediffmail libero virgilio tiscali alice orange wanadoo free
    laposte sfr t-online freenet posteo mailbox bluewin seznam wp o2 onet interia ukr bk inbox list
    uol bol comcast verizon att sbcglobal cox earthlink btinternet bigpond hey duck
"""
_PROVIDERS = frozenset(_PROVIDER_LABELS.split())
# Titles, roles and legal forms. They are no part of who someone is.
_GENERIC_WORDS = """
    mr mrs ms miss dr prof sir jr sr phd md esq herr frau mme dott ing ceo cfo cto president
    director manager the of from at and de my your our inc ltd llc llp gmbh ag plc co corp com net
    support team customer customers client service services care help helpdesk desk info information
    admin administrator administration postmaster webmaster mailer daemon mail email delivery system
    subsystem no not do reply noreply donotreply notification notifications alert alerts news
    newsletter update updates security account accounts accounting billing invoice invoices payment
    payments payable payroll sales marketing order orders office department dept human resources hr
    it tech technical center centre online official contact member members reception front user root
    org www kundenservice kundendienst servizio clienti assistenza servicio cliente equipo
"""
_GENERIC = frozenset(to_text(_native.skeleton(_GENERIC_WORDS.encode())).split())
_WORD = re.compile(r"[^\W_]+")
_PIECE_END = re.compile(r"[(\[<{|/:]| - | vla ")  # the last is the skeleton of "via"
_VIA = r"(?i)\b(?:via|on behalf of|über|tramite)\b"
_CACHED = 1024  # most mail is from someone who wrote a short while ago
_MOST_WORDS = 8
_SHORTEST_BRAND = 3


@lru_cache(_CACHED)
def site_of(host: str) -> str:
    """Returns the part of a host's name that has one owner: example.co.uk for www.example.co.uk."""
    return to_text(_native.site_of(to_bytes(host.lower().rstrip("."))))


def is_provider(site: str) -> bool:
    """Whether it is a well-known public mail provider. Its other suffixes count too."""
    return site.partition(".")[0] in _PROVIDERS


def origin_of(mailbox: str) -> str:
    """Returns who answers for a mailbox's mail: its site, or at a public provider only itself."""
    site = site_of(mailbox.rpartition("@")[2])
    return mailbox if is_provider(site) else site


def skeleton(text: str) -> str:
    """Returns a text that is the same for all texts that look like this one (UTS 39)."""
    return to_text(_native.skeleton(text.encode(errors="replace")))


@lru_cache(_CACHED)
def is_on_behalf(name: str) -> bool:
    """Whether a name says that a list or a service sends for someone: "Jo via Files"."""
    return bool(re.search(_VIA, name))


def is_named_after(name: str, site: str) -> bool:
    """Whether a name holds the site's own, as "Jo at Tea Shop" does that of teashop.example."""
    label = _label_skeleton(site)
    return len(label) >= _SHORTEST_BRAND and label in "".join(_WORD.findall(skeleton(name)))


@lru_cache(_CACHED)
def name_key(name: str, site: str) -> str:
    """Returns the form in which a known sender's name is remembered, or nothing for a common one.

    One word is a name only if it is also that of the sender's site, as a company's is.
    """
    words = _words_of(_PIECE_END.split(skeleton(name), 1)[0]) if "@" not in name else []
    if len(words) == 1:
        is_brand = len(words[0]) >= _SHORTEST_BRAND and words[0] == _label_skeleton(site)
        is_unspaced = len(words[0]) > 2 and words[0] >= "\u3000"
        return words[0] if is_brand or is_unspaced else ""
    return _key_of(words)


def joined_key(name: str, site: str) -> str:
    """Returns a second key for a name that spells its site's, which may be spaced in any way."""
    label = _label_skeleton(site)
    return label if "".join(_words_of(skeleton(name))) == label else ""


@lru_cache(_CACHED)
def keys_claimed_by(name: str) -> list[str]:
    """Returns the `name_key` of everyone whom a reader might take this name for."""
    keys: list[str] = []
    for piece in _PIECE_END.split(skeleton(name), 2):
        words = _words_of(piece)
        if not keys:  # a company's name may come first, or be spaced in another way
            keys += [_key_of(words), "".join(words), "".join(words[:2]), "".join(words[:1])]
        elif len(words) > 1:
            keys += [_key_of(words), "".join(words)]
        if len(words) > 2:  # a middle name, or a firm's name before or after it
            parts = words[:2], words[-2:], [words[0], words[-1]], words[:3]
            keys += map(_key_of, parts)
    return [key for key in dict.fromkeys(keys) if key]


def is_disguised(name: str) -> bool:
    """Whether a word has hidden characters, or mixes Latin letters with Greek or Cyrillic ones."""
    hidden, foreign = r"[\u00ad\u200b-\u200f\u2060\ufeff]", r"[\u0370-\u052f]"
    return not name.isascii() and bool(
        re.search(rf"[A-Za-z](?:{foreign}|{hidden}+[A-Za-z])|{foreign}[A-Za-z]", name)
    )


@lru_cache(_CACHED)
def lookalike_among(sites: bytes, host: str, site: str) -> tuple[str, str] | None:
    """Takes known sites, one a line. Returns the one that a new host resembles, and how.

    That is "confusable", "typo", "other suffix" or "contains".
    """
    host, site = in_unicode(host), in_unicode(site)
    found = _site_index(sites).find(host.encode(errors="replace"), site.encode(errors="replace"))
    return found and (to_text(found[0]), found[1])


_site_index = lru_cache(16)(_native.SiteIndex)


def _words_of(shape: str) -> list[str]:
    words = _WORD.findall(shape.replace("'", "").replace("’", ""))[:_MOST_WORDS]
    return [it for it in words if it not in _GENERIC and (len(it) > 1 or it >= "\u3000")]


def _key_of(words: list[str]) -> str:
    """The order of the words does not matter."""
    return "".join(sorted(words))


def _label_skeleton(site: str) -> str:
    return skeleton(in_unicode(site).partition(".")[0].replace("-", ""))
