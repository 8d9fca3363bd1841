"""Tells the mail that a person wrote from the rest of what lies in their Sent folder."""

import re
from collections.abc import Sequence

from spamsvm.mail.mime.header import Header

_AUTOMATIC_FIELDS = (b"x-autoreply", b"x-autorespond", b"x-autoresponder", b"x-vacation")
_AUTOMATIC_SUBJECT = re.compile(
    r"(?i)(?:(?:not )?read|gelesen|lu|letto|leído|lida|gelezen|läst|læst|lest|przeczytano|"
    r"return receipt.{0,20}|auto(?:matic|mated)?[ -]?"
    r"(?:reply|response)?|automatische antwort|réponse automatique|risposta automatica"
    r"|(?:respuesta|resposta) automática|automatisch antwoord|autosvar|automatiskt? svar"
    r"|odpowiedź automatyczna) ?:|\W*(?:auto-?reply|out of (?:the )?office"
    r"|abwesenheitsnotiz|fuori ufficio)\b"
)
_UNSUBSCRIBING = re.compile(
    r"(?i)(?:(?:re|aw|r|sv) ?: ?)?\W*(?:please )?(?:unsub|opt[ -]?out|abmeld|abbestell|désabonn"
    r"|désinscri|disiscri|afmelden|darse de baja|(?:remove(?: me.*)?|stop|leave|signoff)\W*$)"
)
_UNSUBSCRIBE_ADDRESS = re.compile(r"(?:^|[-+._@])(?:unsub\w*|opt-?out)\b|-(?:leave|request|off)@")


def is_redirected(header: Header) -> bool:
    return b"resent-from" in header or b"resent-to" in header


def is_written_by_hand(header: Header, recipients: Sequence[str]) -> bool:
    """Automatic replies, read receipts and requests to unsubscribe go to spammers too."""
    subject = header.text(b"subject").strip()
    return not (
        header.keyword(b"auto-submitted") not in ("", "no")
        or header.keyword(b"precedence") in ("auto_reply", "bulk", "junk")
        or header.keyword(b"content-type") == "multipart/report"
        or header.keyword(b"x-auto-response-suppress") == "all"
        or header.raw(b"return-path").strip() == b"<>"
        or any(name in header for name in _AUTOMATIC_FIELDS)
        or _AUTOMATIC_SUBJECT.match(subject)
        or _UNSUBSCRIBING.match(subject)
        or (len(recipients) == 1 and _UNSUBSCRIBE_ADDRESS.search(recipients[0]))
    )
