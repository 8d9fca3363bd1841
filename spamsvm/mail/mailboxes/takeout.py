"""Google Takeout puts all mail in one mbox, and tells folders and flags apart by label."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from spamsvm.errors import MailError
from spamsvm.mail import limits
from spamsvm.mail.mailboxes import marks
from spamsvm.mail.mailboxes.folders import Location, Whereabouts
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.roles import NEVER_HAM, Role, comparable, role_of
from spamsvm.mail.mime.decoding import header_text
from spamsvm.mail.sender import header_of

Labelled = tuple[Found, bytes | None]  # with its X-Gmail-Labels field

_UNKNOWN_LANGUAGE = (
    "is a Google Takeout whose labels are in a language that is not known here, so its spam, trash "
    "and unread mail cannot be told; set Gmail's language to English, and export it again"
)

_LABEL = re.compile(r'\s*+"((?:[^"]|"")*+)"|([^,]++)')
_MOST_LABELS = 100
_SET_ASIDE = sorted(NEVER_HAM, key=lambda role: role is not Role.JUNK)

_LABELS_BY_MEANING = {
    "unread": """unread, ungelesen, da leggere, non letti, non letto, non lus, non lu, no leídos,
        no leído, não lidas, não lida, não lidos, ongelezen, oläst, olästa, ulest, ulæst, ulæste,
        lukematon, lukemattomat, nieprzeczytane, nepřečtené, okunmamış, okunmadı, непрочитанные,
        непрочитані, μη αναγνωσμένα, 未読, 未读, 未讀取, 읽지않음, 읽지 않음, olvasatlan,
        neprečítané, necitite, nepročitano, neprebrano, непрочетени, belum dibaca, chưa đọc""",
    "starred": """starred, markiert, speciali, suivis, messages suivis, destacados, destacado,
        com estrela, met ster, stjärnmärkt, stjernemerket, stjernemarkeret, tähdelliset,
        oznaczone gwiazdką, s hvězdičkou, yıldızlı, помеченные, із зірочкою, με αστέρι, スター付き,
        已加星标, 已加星號, 별표편지함""",
    "chat": "chat, chats, tchat, czat, чат, чаты, チャット, 聊天, 채팅",
    "other": """opened, geöffnet, aperti, aperto, ouvert, ouverts, abierto, abiertos, aberto,
        aberta, abertos, geopend, öppnad, åpnet, åbnet, avattu, otwarte, otevřeno, açıldı, открытые,
        開封済み, 已打开, 已開啟, 열림,
        important, wichtig, importanti, importante, importantes, belangrijk,
        viktigt, viktig, vigtig, tärkeät, ważne, důležité, önemli, важные, важливі, σημαντικά, 重要,
        重要邮件, 重要郵件, 중요, archived, archiviert, archiviati, archivés, archivé, archivados,
        archivado, arquivados, arquivadas, gearchiveerd, arkiverat, arkivert, arkiveret, arkistoitu,
        zarchiwizowane, archivováno, arşivlendi, архивированные, アーカイブ済み, 已归档, 已封存,
        보관됨, snoozed, scheduled, muted""",
}
_MEANINGS = {
    comparable(label): meaning
    for meaning, labels in _LABELS_BY_MEANING.items()
    for label in labels.split(",")
}
_ENGLISH = frozenset(("inbox", "opened", "archived", "sent", "starred"))
_AUTOMATIC = re.compile(
    r"imap_|(?:[ck]at[eé]g[oó]r(?:y|ie|ia|ía|ija|i)|категор[иі]я|κατηγορία|luokka|カテゴリ|类别|類別"
    r"|카테고리)[ _:]"
)


class Dialect(NamedTuple):
    """What one export's labels mean, where the tables have no entry."""

    unread: frozenset[str] = frozenset()
    automatic: frozenset[str] = frozenset()  # they are no folders of the user's
    is_understood: bool = True


def filed_by_label(mail: Iterator[Labelled], location: Location, tally: Tally) -> Iterator[Found]:
    """Holds the first messages back until it is known what their labels mean."""
    held: list[Labelled] = []
    room, dialect = limits.HELD_BACK_BYTES, None
    try:
        for found, field in mail:
            held.append((found, field))
            room -= len(found.raw) + limits.KB
            dialect = Dialect() if field and _settles_language(field) else None
            if dialect or room < 0:
                break
    except Exception as error:
        mail = _raising(error)  # what came before the damage is still read
    fields = [field for _, field in held if field]
    dialect = dialect or _dialect_of(fields, needs_flags=location.with_flags)
    if location.with_flags and not dialect.is_understood:
        raise MailError(_UNKNOWN_LANGUAGE)
    for found, field in chain(held, mail):
        if field is None:
            yield found
        elif _is_chat(field, found.raw):
            tally.skip("chats")
        else:
            (folder, by_label), flags = _labelled(field, location, dialect)
            aside = by_label if by_label == "excluded" else found.aside or by_label
            yield found._replace(
                aside=aside, folder=folder, flags=flags if location.with_flags else None
            )


def _settles_language(field: bytes) -> bool:
    """Whether this X-Gmail-Labels field shows that the tables hold the export's language."""
    names = map(comparable, _labels_in(field))
    return any(name in _ENGLISH or _MEANINGS.get(name) == "unread" for name in names)


def _dialect_of(fields: Sequence[bytes], *, needs_flags: bool) -> Dialect:
    """Works out a language that no field has settled, from where its labels stand."""
    filed = [({*map(role_of, it)}, {*filter(_is_users_own, it)}) for it in map(_labels_in, fields)]
    if not any(Role.INBOX in roles for roles, _ in filed):
        is_known = any(comparable(it) in _MEANINGS for field in fields for it in _labels_in(field))
        has_states = len(set(fields)) > 1 and any(len(own) > 1 for _, own in filed)
        return Dialect(is_understood=is_known or not has_states)
    junk = [own for roles, own in filed if Role.JUNK in roles]
    inbox = [own for roles, own in filed if Role.INBOX in roles]
    automatic = frozenset().union(*junk, *inbox)
    # Most spam is never opened, and most other mail is.
    in_junk, in_inbox = (Counter(it for own in each for it in own) for each in (junk, inbox))
    unread = {it for it in in_junk if in_junk[it] / len(junk) > 0.5 >= in_inbox[it] / len(inbox)}
    if unread:
        return Dialect(frozenset(unread), automatic)
    # Any of them may mean unread, so only mail that has none of them is known to be read.
    return Dialect(automatic, automatic, is_understood=not (needs_flags and all(inbox)))


def _is_chat(field: bytes, raw: bytes) -> bool:
    """In any language, a line of chat has none of the fields that all mail has."""
    if any(_MEANINGS.get(comparable(label)) == "chat" for label in _labels_in(field)):
        return True
    if not raw.startswith(b"X-GM-THRID:"):
        return False
    header = header_of(raw)
    return not any(name in header for name in (b"message-id", b"received", b"subject"))


@lru_cache(256)  # a mailbox has few combinations of labels
def _labelled(
    field: bytes, location: Location, dialect: Dialect
) -> tuple[Whereabouts, frozenset[str]]:
    """Returns the folder and the flags that an X-Gmail-Labels field stands for."""
    labels = _labels_in(field)
    by_role = {role_of(label): label for label in labels}
    own = [
        tuple(filter(None, label.split("/")))
        for label in labels
        if _is_users_own(label) and label not in dialect.automatic
    ]
    aside = next((role for role in _SET_ASIDE if role in by_role), None)
    if aside:
        folder: tuple[str, ...] = (by_role[aside],)
    elif Role.SENT in by_role and Role.INBOX not in by_role:
        folder = (by_role[Role.SENT],)
    else:
        folder = next(iter(own), ())
    if any(map(location.excludes, [folder, *own])):
        reason: str | None = "excluded"
    else:
        reason = location.unless_named(aside) if aside or dialect.is_understood else "unknown"
    return Whereabouts(folder, reason), _flags(labels, dialect)


@lru_cache(256)
def _labels_in(field: bytes) -> tuple[str, ...]:
    found = _LABEL.findall(header_text(field))[:_MOST_LABELS]
    return tuple((quoted.replace('""', '"') or bare).strip() for quoted, bare in found)


def _flags(labels: Sequence[str], dialect: Dialect) -> frozenset[str]:
    meanings = {_MEANINGS.get(comparable(label)) for label in labels}
    flags = {
        marks.SEEN: "unread" not in meanings and dialect.unread.isdisjoint(labels),
        marks.FLAGGED: "starred" in meanings,
        marks.ANSWERED: "IMAP_$Forwarded" in labels,
    }
    return frozenset(flag for flag, is_set in flags.items() if is_set)


def _is_users_own(label: str) -> bool:
    name = comparable(label)
    return bool(name) and not (role_of(label) or name in _MEANINGS or _AUTOMATIC.match(name))


def _raising(error: Exception) -> Iterator[Labelled]:
    yield from ()
    raise error
