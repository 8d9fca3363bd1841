"""What a server means by a refusal. Few use the codes of RFC 5530, so their words are read too."""

import re

NOT_CONNECTED = (
    'the server accepts the sign-in, but opens no mailbox ("User is authenticated but not '
    'connected"); either you signed in as another account than this one, or IMAP is switched off '
    "for it, which the webmail's settings or your administrator can change"
)

_LONGEST_PAUSE = 86_400
_SUGGESTED = re.compile(r"backoff time: (\d{1,12}) milliseconds", re.I)  # Microsoft
_PAUSES = {
    re.compile(r"exceeded command or bandwidth|bandwidth limit", re.I): 900,  # Gmail
    re.compile(r"throttl|rate limit|too many .{0,30}(connections|requests|commands)", re.I): 2,
    re.compile(r"temporary system|not connected|server unavailable|server busy", re.I): 2,
}
# After a login these may concern one message or one folder, and are no reason to stop.
_PASSING_AT_LOGIN = re.compile(
    r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG|OVERQUOTA)\]|temporar|try (again )?later", re.I
)
_WRONG_SECRET = re.compile(
    r"\[(AUTHENTICATIONFAILED|EXPIRED)\]|password|credentials"
    r"|(login|logon|authenticat\w+) (fail|incorrect|error)|invalid (login|user)",
    re.I,
)
_NOT_THE_SECRET = re.compile(r"\[(AUTHORIZATIONFAILED|PRIVACYREQUIRED|CONTACTADMIN|NOPERM)\]", re.I)
_BYTES = re.compile(  # as the libraries quote the server
    r"""(\[)?\bb(?P<quote>['"])(?P<text>.*?)(?:\\r)?(?:\\n)?(?<!\\)(?P=quote)(?(1)\]?)"""
)
_TIMING = re.compile(r" \([\d.+ ]+ secs\)")  # Dovecot's, which makes each refusal look new


def pause_asked(words: str, *, at_login: bool = False) -> float | None:
    """Returns the least seconds to stay away for, or None if the server is not just busy."""
    if suggested := _SUGGESTED.search(words):
        return min(int(suggested[1]) / 1000, _LONGEST_PAUSE)
    known = next((seconds for sign, seconds in _PAUSES.items() if sign.search(words)), None)
    return known or (1 if at_login and _PASSING_AT_LOGIN.search(words) else None)


def is_not_connected(error: BaseException) -> bool:
    """Microsoft says so under load, but also for good: see `NOT_CONNECTED`."""
    return "authenticated but not connected" in str(error).lower()


def blames_secret(words: str) -> bool:
    return bool(_WRONG_SECRET.search(words)) and not _NOT_THE_SECRET.search(words)


def words_of(error: Exception, secret: str = "") -> str:
    """Returns what the server said, fit to be shown. It may repeat the secret that it was sent."""
    words = str(error)
    for form in (secret, ascii(secret)[1:-1]) if secret else ():
        words = words.replace(form, "***")
    words = _BYTES.sub(lambda found: found["text"], words)
    return _TIMING.sub("", words)[:200]
