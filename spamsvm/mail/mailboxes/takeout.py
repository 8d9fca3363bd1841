"""Google Takeout puts all mail in one mbox, and tells folders and flags apart by label."""

import re
from functools import lru_cache

from spamsvm.mail.mailboxes import marks
from spamsvm.mail.mailboxes.folders import Location, Whereabouts
from spamsvm.mail.mailboxes.roles import NEVER_HAM, Role, comparable, role_of
from spamsvm.mail.mime.decoding import header_text

_LABEL = re.compile(r'\s*+"((?:[^"]|"")*+)"|([^,]++)')
_MOST_LABELS = 100
_SET_ASIDE = sorted(NEVER_HAM, key=lambda role: role is not Role.JUNK)

_LABELS_BY_MEANING = {
    "unread": """unread, ungelesen, da leggere, non letti, non letto, non lus, non lu, no leídos,
        no leído, não lidas, não lida, não lidos, ongelezen, oläst, olästa, ulest, ulæst, ulæste,
        lukematon, lukemattomat, nieprzeczytane, nepřečtené, okunmamış, okunmadı, непрочитанные,
        непрочитані, μη αναγνωσμένα, 未読, 未读, 未讀取, 읽지않음, 읽지 않음""",
    "starred": """starred, markiert, speciali, suivis, messages suivis, destacados, destacado,
        com estrela, met ster, stjärnmärkt, stjernemerket, stjernemarkeret, tähdelliset,
        oznaczone gwiazdką, s hvězdičkou, yıldızlı, помеченные, із зірочкою, με αστέρι, スター付き,
        已加星标, 已加星號, 별표편지함""",
    "other": """opened, geöffnet, aperti, aperto, ouvert, ouverts, abierto, abiertos, aberto,
        aberta, abertos, geopend, öppnad, åpnet, åbnet, avattu, otwarte, otevřeno, açıldı, открытые,
        開封済み, 已打开, 已開啟, 열림,
        important, wichtig, importanti, importante, importantes, belangrijk,
        viktigt, viktig, vigtig, tärkeät, ważne, důležité, önemli, важные, важливі, σημαντικά, 重要,
        重要邮件, 重要郵件, 중요, archived, archiviert, archiviati, archivés, archivé, archivados,
        archivado, arquivados, arquivadas, gearchiveerd, arkiverat, arkivert, arkiveret, arkistoitu,
        zarchiwizowane, archivováno, arşivlendi, архивированные, アーカイブ済み, 已归档, 已封存,
        보관됨, chat, chats, snoozed, scheduled, muted""",
}
_MEANINGS = {
    comparable(label): meaning
    for meaning, labels in _LABELS_BY_MEANING.items()
    for label in labels.split(",")
}
_AUTOMATIC = re.compile(
    r"imap_|(?:[ck]at[eé]gor(?:y|ie|ia|ía|i)|категория|カテゴリ|类别|類別)[ _:]"
)


@lru_cache(256)  # a mailbox has few combinations of labels
def labelled(field: bytes, location: Location) -> tuple[Whereabouts, frozenset[str]]:
    """Returns the folder and the flags that an X-Gmail-Labels field stands for."""
    found = _LABEL.findall(header_text(field))[:_MOST_LABELS]
    labels = [(quoted.replace('""', '"') or bare).strip() for quoted, bare in found]
    by_role = {role_of(label): label for label in labels}
    own = [tuple(filter(None, label.split("/"))) for label in labels if _is_users_own(label)]
    aside = next((role for role in _SET_ASIDE if role in by_role), None)
    if aside:
        folder: tuple[str, ...] = (by_role[aside],)
    elif Role.SENT in by_role and Role.INBOX not in by_role:
        folder = (by_role[Role.SENT],)
    else:
        folder = next(iter(own), ())
    is_excluded = any(map(location.excludes, [folder, *own]))
    filed = Whereabouts(folder, "excluded" if is_excluded else location.unless_named(aside))
    return filed, _flags(labels)


def _flags(labels: list[str]) -> frozenset[str]:
    meanings = {_MEANINGS.get(comparable(label)) for label in labels}
    flags = {
        marks.SEEN: "unread" not in meanings,
        marks.FLAGGED: "starred" in meanings,
        marks.ANSWERED: "IMAP_$Forwarded" in labels,
    }
    return frozenset(flag for flag, is_set in flags.items() if is_set)


def _is_users_own(label: str) -> bool:
    name = comparable(label)
    return bool(name) and not (role_of(label) or name in _MEANINGS or _AUTOMATIC.match(name))
