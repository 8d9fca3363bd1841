"""What names and flags say of a message: that it is deleted, set aside, or no mail at all."""

import re
import unicodedata

from spamsvm.mail import limits
from spamsvm.mail.decoding import header_text

_FOLDER_NAMES = {
    "junk": """junk, spam, junk e-mail, junk email, junk mail, junk-e-mail, bulk, bulk mail,
        spamverdacht, posta indesiderata, indesiderata, courrier indésirable, indésirables,
        pourriel, correo no deseado, no deseado, lixo eletrônico, lixo eletrónico,
        ongewenste e-mail, ongewenst, skräppost, søppelpost, roskaposti, wiadomości-śmieci,
        nevyžádaná pošta, спам, нежелательная почта, ανεπιθύμητα, 迷惑メール, 垃圾邮件, 垃圾郵件,
        스팸함, 스팸""",
    "trash": """trash, bin, deleted, deleted items, deleted messages, papierkorb,
        gelöschte elemente, gelöschte objekte, cestino, posta eliminata, corbeille,
        éléments supprimés, papelera, elementos eliminados, lixeira, lixo, itens excluídos,
        prullenbak, verwijderde items, papperskorgen, papirkurv, roskakori, kosz, koš, çöp kutusu,
        корзина, удаленные, кошик, κάδος απορριμμάτων, ゴミ箱, 已删除邮件, 垃圾桶, 휴지통""",
    "drafts": """drafts, draft, entwürfe, entwurf, bozze, bozza, brouillons, brouillon, borradores,
        borrador, rascunhos, rascunho, concepten, utkast, luonnokset, wersje robocze, koncepty,
        taslaklar, черновики, черновик, πρόχειρα, 下書き, 草稿, 草稿箱, 임시보관함""",
}
_ASIDE = {
    name.strip().casefold(): kind
    for kind, names in _FOLDER_NAMES.items()
    for name in names.split(",")
}

_IMAP_UTF7 = re.compile(r"&([A-Za-z0-9+,]+)-")
_MAILDIR_TRASHED = re.compile(r"[:;!]2,[A-Za-z]*T[A-Za-z]*$")
_MH_DELETED = re.compile(r"[,#]\d+$")
_MAILDIR_NAME = re.compile(r"\d+\.(?!eml$|mbo?x)|.*[:;!]2,[A-Za-z]*$")
_NUMBER = re.compile(r"\d+")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_STORE_FIELD = re.compile(
    rb"\n(X-Mozilla-Status2?|X-Status|X-IMAP|X-Gmail-Labels):[ \t]*(.*+(?:\n[ \t].*+)*+)"
)
_DELETED_BITS = {b"X-Mozilla-Status": 0x0008, b"X-Mozilla-Status2": 0x00200000}
_HEX = re.compile(rb"[0-9A-Fa-f]{1,8}")
_LABEL = re.compile(r'"[^"]*"|[^,]+')
_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_EMLX_DELETED = 0b10

DELETED = "deleted messages"
EMPTY = "empty files"
NOT_MAIL = "files that are not mail"
SPECIAL = "links and special files"
UNDELIVERED = "unfinished deliveries"


def aside_kind(folder: str) -> str | None:
    """The kind of a folder named, say, `.INBOX.Junk` or `Trash.mbox`: junk, trash or drafts."""
    name = _IMAP_UTF7.sub(_from_imap_utf7, folder)
    return next(filter(None, map(_kind_of, name.split("."))), None)


def reason_to_skip(folders: tuple[str, ...], name: str) -> str | None:
    """Why a file that was found in these folders is not read, going by names alone."""
    if name.startswith((".mh_", "._")) or name.endswith(".wdseml"):  # they can look like mail
        return NOT_MAIL
    if "Attachments" in folders and any(folder.endswith(".mbox") for folder in folders):
        return NOT_MAIL
    return DELETED if _MAILDIR_TRASHED.search(name) or _MH_DELETED.match(name) else None


def maildir_folder(path: str) -> str | None:
    """cur, new or tmp, if the path is like that of a message in a Maildir."""
    folders, _, name = path.rpartition("/")
    folder = folders.rpartition("/")[2]
    return folder if folder in ("cur", "new", "tmp") and _MAILDIR_NAME.match(name) else None


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts message 2 before message 10."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), name), name


def store_fields(raw: bytes) -> dict[bytes, bytes]:
    """The fields in which mail programs keep a message's state inside an mbox."""
    blank = _BLANK_LINE.search(raw, 0, limits.HEADER_BYTES)
    header = b"\n" + raw[: blank.start() if blank else limits.HEADER_BYTES]
    return dict(reversed(_STORE_FIELD.findall(header)))


def is_deleted(fields: dict[bytes, bytes]) -> bool:
    for name, bit in _DELETED_BITS.items():
        flags = _HEX.match(fields.get(name, b""))
        if flags and int(flags[0], 16) & bit:
            return True
    return b"D" in fields.get(b"X-Status", b"")


def is_deleted_emlx(property_list: bytes) -> bool:
    flags = _EMLX_FLAGS.search(property_list)
    return bool(flags and int(flags[1]) & _EMLX_DELETED)


def aside_by_labels(fields: dict[bytes, bytes]) -> str | None:
    """Google Takeout puts all mail in one mbox, and tells the folders apart by label."""
    labels = _LABEL.findall(header_text(fields.get(b"X-Gmail-Labels", b"")))
    return next(filter(None, map(_kind_of, labels)), None)


def _kind_of(name: str) -> str | None:
    return _ASIDE.get(unicodedata.normalize("NFC", name).strip().casefold())


def _from_imap_utf7(run: re.Match[str]) -> str:
    return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace")
