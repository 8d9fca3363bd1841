"""What a mail folder is for, going by its name in some thirty languages.

It is the one table for a Maildir, an export and IMAP.
"""

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache


class Role(StrEnum):
    """In the order in which an account's folders are gone through. Its state holds these values."""

    SENT = "sent"
    JUNK = "junk"
    INBOX = "inbox"
    UNSURE = "unsure"
    OWN = "own"  # one that the user made, to file mail in
    ARCHIVE = "archive"  # All Mail: what is in no other folder counts as if it lay in the inbox
    TRASH = "trash"
    DRAFTS = "drafts"
    SUSPECT = "suspect"  # it may well hold spam, as Quarantine does, but is not Junk
    ASIDE = "aside"  # a view of other folders, mail on its way out, or no mail at all


_NAMES_BY_ROLE = {
    Role.JUNK: """junk, spam, junk e-mail, junk email, junk mail, junk-e-mail, bulk, bulk mail,
        spamverdacht, posta indesiderata, indesiderata, courrier indésirable, indésirables,
        pourriel, correo no deseado, no deseado, lixo eletrônico, lixo eletrónico,
        ongewenste e-mail, ongewenst, skräppost, søppelpost, roskaposti, wiadomości-śmieci,
        nevyžádaná pošta, спам, нежелательная почта, ανεπιθύμητα, 迷惑メール, 垃圾邮件, 垃圾郵件,
        스팸함, 스팸, levélszemét, kéretlen, kéretlen levelek, nevyžiadaná pošta, neželena pošta,
        bezvrijedna e-pošta, нежељена пошта, нежелана поща, небажана пошта, uønsket mail,
        uønsket post, uønsket e-post, gereksiz, gereksiz e-posta, önemsiz e-posta, e-mail nedorit,
        mesaje nedorite, rämpspost, šlamštas, mēstules, nevēlamais e-pasts, correu brossa, brossa,
        email sampah, thư rác, อีเมลขยะ, จดหมายขยะ, דואר זבל, ספאם, البريد العشوائي, غير هام,
        unerwünscht, courriers indésirables, pourriels, 정크 메일, spambox, caughtspam""",
    Role.TRASH: """trash, bin, deleted, deleted items, deleted messages, papierkorb,
        gelöschte elemente, gelöschte objekte, cestino, posta eliminata, corbeille,
        éléments supprimés, papelera, elementos eliminados, lixeira, lixo, itens excluídos,
        prullenbak, verwijderde items, papperskorgen, papirkurv, roskakori, kosz, koš, çöp kutusu,
        корзина, удаленные, кошик, κάδος απορριμμάτων, ゴミ箱, 已删除邮件, 垃圾桶, 휴지통, expunged,
        deletedmessages, recoverable items, törölt elemek, kuka, lomtár, kôš, odstraněná pošta,
        odstránené položky, elementy usunięte, smeće, smeti, izbrisano, izbrisane stavke, кошче,
        изтрити, видалені, удалённые, borttaget, borttagna objekt, slettet post, slettede elementer,
        poistetut, silinmiş öğeler, coș de gunoi, elemente șterse, prügikast, šiukšliadėžė,
        miskaste, paperera, itens eliminados, eliminados, gelöscht, sampah, thùng rác, ถังขยะ, אשפה,
        פריטים שנמחקו, المهملات, العناصر المحذوفة, διαγραμμένα, 削除済みアイテム, ごみ箱, 已删除,
        刪除的郵件, 지운 편지함""",
    Role.DRAFTS: """drafts, draft, entwürfe, entwurf, bozze, bozza, brouillons, brouillon,
        borradores, borrador, rascunhos, rascunho, concepten, utkast, luonnokset, wersje robocze,
        koncepty, taslaklar, черновики, черновик, πρόχειρα, 下書き, 草稿, 草稿箱, 임시보관함,
        piszkozatok, kladder, ciorne, schițe, skice, osnutki, чернетки, чернови, mustandid,
        juodraščiai, melnraksti, esborranys, draf, thư nháp, טיוטות, المسودات""",
    Role.SENT: """sent, sent items, sent mail, sent-mail, sent messages, gesendet,
        gesendete elemente, gesendete objekte, inviata, inviati, posta inviata, envoyés,
        éléments envoyés, messages envoyés, enviados, enviadas, elementos enviados, itens enviados,
        verzonden, verzonden items, skickat, sendt, lähetetyt, wysłane, elementy wysłane, odeslané,
        odeslaná pošta, gönderilenler, gönderilmiş öğeler, отправленные, надіслані, απεσταλμένα,
        送信済み, 送信済みメール, 送信済みアイテム, 已发送, 已发送邮件, 已发邮件, 寄件備份,
        보낸편지함, elküldött elemek, elküldött levelek, elküldött, elküldve, odoslané,
        odoslaná pošta, poslano, poslane stavke, trimise, elemente trimise, изпратени, skickade,
        skickade objekt, sendt post, sendte elementer, saadetud, išsiųsti, nosūtītie, enviats,
        terkirim, đã gửi, נשלח, פריטים שנשלחו, البريد المرسل, العناصر المرسلة""",
    Role.INBOX: """inbox, posteingang, posta in arrivo, in arrivo, boîte de réception, recibidos,
        bandeja de entrada, caixa de entrada, postvak in, inkorg, inkorgen, innboks, indbakke,
        saapuneet, postilaatikko, odebrane, skrzynka odbiorcza, doručená pošta, gelen kutusu,
        входящие, вхідні, εισερχόμενα, 受信トレイ, 收件箱, 收件匣, 받은편지함, beérkezett üzenetek,
        beérkező levelek, bejövő, mesaje primite, prejeto, входяща поща, kotak masuk, hộp thư đến,
        דואר נכנס, البريد الوارد, doručené, pristigla pošta, gautieji, iesūtne, safata d'entrada""",
    Role.UNSURE: "unsure",
    Role.ARCHIVE: """all mail, all messages, alle nachrichten, alle e-mails, tutti i messaggi,
        tous les messages, todos los mensajes, todo o correio, todos os e-mails, alle berichten,
        all e-post, alle mails, kaikki viestit, wszystkie, všechny zprávy, összes levél,
        tüm postalar, вся почта, уся пошта, すべてのメール, 所有邮件, 所有郵件, 전체보관함""",
    Role.SUSPECT: """quarantine, quarantäne, quarantena, quarantaine, cuarentena, quarentena,
        карантин, infected items, virus, phishing""",
}
_ROLES = {
    name.strip().casefold(): role
    for role, names in _NAMES_BY_ROLE.items()
    for name in names.split(",")
}
# Further down, a person may give these names to folders of their own.
_ASIDE_AT_THE_TOP = frozenset(
    name.strip()
    for name in """outbox, unsent messages, queue, postausgang, posta in uscita, boîte d'envoi,
        bandeja de salida, caixa de saída, postvak uit, исходящие, templates, vorlagen, important,
        starred, scheduled, snoozed, virtual, calendar, kalender, calendario, calendrier, contacts,
        kontakte, contatti, contactos, tasks, aufgaben, notes, notizen, journal, sync issues,
        synchronisierungsprobleme, conversation history, rss feeds, rss subscriptions""".split(",")  # noqa: SIM905
)
PROVIDERS_OWN = ("[gmail]", "[google mail]")
# Thunderbird adds a number when the name that it wants for a folder's file is taken.
_COPY_NUMBER = re.compile(r"-\d{1,3}$")
_QUALIFIER = r"(?:\d[\d._-]*|old|new|archived?|backup|probable|probably|possible|suspected|maybe)"
_QUALIFIED = rf"(?:{_QUALIFIER}[ _-]+)*(.+?)(?:[ _-]*{_QUALIFIER})*"  # compiled on first use

NEVER_HAM = (Role.UNSURE, Role.JUNK, Role.TRASH, Role.DRAFTS, Role.SUSPECT)


def role_of(name: str) -> Role | None:
    """Takes one level of a folder's name as a person sees it, such as "Deleted Items"."""
    name = _COPY_NUMBER.sub("", comparable(name))
    if role := _ROLES.get(name):
        return role
    bare = re.fullmatch(_QUALIFIED, name) if 0 < len(name) <= 60 else None
    role = _ROLES.get(bare[1]) if bare else None  # "Spam 2025", "sent-mail-2019"
    if role in (Role.JUNK, Role.SUSPECT):
        return Role.SUSPECT
    return role if role in (Role.SENT, Role.TRASH) else None


@lru_cache(64)  # the messages of one folder come in a row
def role_of_folder(levels: tuple[str, ...]) -> Role:
    """Takes a folder's whole name below the inbox, such as ("Work", "Lab"), or () for the inbox."""
    if not levels:
        return Role.INBOX
    roles = list(map(role_of, levels))
    # Junk is learned as spam, which nothing is that lies in Junk/Unsure.
    outermost = next((role for role in roles if role in NEVER_HAM), None)
    if outermost:
        return Role.UNSURE if Role.UNSURE in roles else outermost
    for role in (Role.SENT, Role.ARCHIVE):
        if role in roles:
            return role
    top = comparable(levels[0])
    return Role.ASIDE if top in PROVIDERS_OWN or top in _ASIDE_AT_THE_TOP else Role.OWN


def comparable(name: str) -> str:
    """Returns the name without case, and with its accents composed, which macOS's are not."""
    return unicodedata.normalize("NFC", name).strip().casefold()
