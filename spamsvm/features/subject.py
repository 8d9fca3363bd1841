"""The subject as its sender wrote it, without the tags that providers and gateways add."""

import re

from spamsvm.mail.message import Message

_BRACKETED = re.compile(
    r"(?:(?<!\*)\*\*++|[\[{<【]\**+)([^][*{}<>【】]{2,50}+)(?:\**+[]}>】]|\*\*++):? ?"
)
_OPENER = re.compile(r"[*\[{<【]")  # a much quicker search
_WORD = re.compile(r"[^\W\d_]+")
_MOST_WORDS = 4
# A tag is a few words between brackets or stars, and one of them is among these.
_WORDS = """
    spam spamverdacht spamverdächtig spammail junk phishing unsure bulk massmail suspicious
    suspected external extern externe externo externa esterno indésirable indesirable pourriel
    indesiderata deseado ongewenst skräppost roskaposti søppelpost uønsket nevyžádaná спам
    迷惑メール スパム 垃圾邮件 疑似垃圾邮件 垃圾郵件 스팸
"""
_VERDICTS = frozenset(_WORDS.split())


def own_subject(message: Message) -> str:
    subject = message.untagged_subject
    return (_BRACKETED.sub(_unless_a_tag, subject) if _OPENER.search(subject) else subject).strip()


def _unless_a_tag(bracketed: re.Match[str]) -> str:
    words = _WORD.findall(bracketed[1].lower())
    is_tag = words == ["ext"] or (len(words) <= _MOST_WORDS and not _VERDICTS.isdisjoint(words))
    return "" if is_tag else bracketed[0]
