"""One mail of what was junked or unsure, with the link to the page."""

import time
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import default
from email.utils import formatdate, make_msgid

from spamsvm.actions import links, review
from spamsvm.actions.links import Viewer
from spamsvm.decision.exemptions import sealed
from spamsvm.pages import words
from spamsvm.pages.templating import environment
from spamsvm.store import history_queries

_MOST_ROWS = 50
_LINK_DAYS = 14
_FROM = Address("Spam filter", "spamsvm", "localhost")


def digest(directory: str, viewer: Viewer, since: float, to: str = "", sender: str = "") -> bytes:
    """Lists, and links to, only the viewer's mail. Returns no bytes if nothing needs a look."""
    until = time.time() + 60  # a clock that was wrong can have dated entries far ahead
    found = review.needing_a_look(directory, viewer, since=since, until=until, most=_MOST_ROWS)
    if not found.rows:
        return b""
    facts = {"found": found, "link": links.link(directory, viewer, _LINK_DAYS), "days": _LINK_DAYS}
    mail = EmailMessage(default.clone(cte_type="7bit"))  # so that no server need encode it anew
    mail["From"] = sender or _FROM
    if to:
        mail["To"] = to
    count = history_queries.count(directory, found.selection)
    mail["Subject"] = f"Your spam filter has {words.counted(count)} for you to check"
    mail["Date"] = formatdate(localtime=True)
    mail["Message-ID"] = make_msgid(domain="spamsvm.invalid")
    mail["Auto-Submitted"] = "auto-generated"
    templates = environment(__package__)
    mail.set_content(templates.get_template("digest.txt").render(facts), cte="quoted-printable")
    page = templates.get_template("digest.html").render(facts)
    mail.add_alternative(page, subtype="html", cte="quoted-printable")
    return sealed(mail.as_bytes(), directory)
