"""What a mail folder is for, going by its name in some twenty languages."""

import re
import unicodedata

_NAMES_BY_ROLE = {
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
    "sent": """sent, sent items, sent mail, sent-mail, sent messages, gesendet, gesendete elemente,
        gesendete objekte, inviata, inviati, posta inviata, envoyés, éléments envoyés,
        messages envoyés, enviados, enviadas, elementos enviados, itens enviados, verzonden,
        verzonden items, skickat, sendt, lähetetyt, wysłane, elementy wysłane, odeslané,
        odeslaná pošta, gönderilenler, gönderilmiş öğeler, отправленные, надіслані, απεσταλμένα,
        送信済み, 送信済みメール, 送信済みアイテム, 已发送, 已发送邮件, 已发邮件,
        寄件備份, 보낸편지함""",
    "inbox": """inbox, posteingang, posta in arrivo, in arrivo, boîte de réception, recibidos,
        bandeja de entrada, caixa de entrada, postvak in, inkorg, inkorgen, innboks, indbakke,
        saapuneet, postilaatikko, odebrane, skrzynka odbiorcza, doručená pošta, gelen kutusu,
        входящие, вхідні, εισερχόμενα, 受信トレイ, 收件箱, 收件匣, 받은편지함""",
    "unsure": "unsure",
}
_ROLES = {
    name.strip().casefold(): role
    for role, names in _NAMES_BY_ROLE.items()
    for name in names.split(",")
}
# Thunderbird adds a number when the name that it wants for a folder's file is taken.
_COPY_NUMBER = re.compile(r"-\d{1,3}$")

SET_ASIDE = ("junk", "trash", "drafts", "unsure")


def role_of(name: str) -> str | None:
    """Returns "junk", "trash", "drafts", "unsure", "sent", "inbox" or None.

    `name` is one level of a folder's name as a person sees it, such as "Deleted Items".
    """
    return _ROLES.get(_COPY_NUMBER.sub("", comparable(name)))


def comparable(name: str) -> str:
    """Returns the name without case, and with its accents composed, which macOS's are not."""
    return unicodedata.normalize("NFC", name).strip().casefold()
