"""The real `spamsvm web`, and a client for it that is no browser."""

import re
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlencode

from support import SPAMSVM, message, prose, run

from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter
from spamsvm.store import history


@contextmanager
def served(model, *arguments, port=0):
    """Yields the link."""
    line = [SPAMSVM, "web", "--model", model, "--port", str(port), *arguments]
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
        assert "Traceback" not in (log := process.stderr.read()), log


def letter(label, seed, subject, sender="ada@example.org"):
    return message(
        prose(label, seed), seed=f"{seed}{subject.encode().hex()}", subject=subject, sender=sender
    )


def record(model, *mail, user="", action="stamped", days_ago=0, **fields):
    """Judges the mail, and puts it in the history with any `fields` changed."""
    judge = Filter(str(model)).for_user(user)
    fields["time"] = time.time() - days_ago * 86_400
    entries = [history.entry_for(decide(judge, raw), action, user, judge.model) for raw in mail]
    assert history.record(str(model), [entry._replace(**fields) for entry in entries])


def link_for(model, *arguments):
    return run("web", model, "--link", *arguments).stdout.decode().strip()


class Client:
    def __init__(self, link, *handlers):
        self.base = link.partition("?")[0]
        self.cookies = urllib.request.HTTPCookieProcessor()
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), self.cookies, *handlers
        )
        self.status, self.page = self.ask(link.removeprefix(self.base))

    def ask(self, path, form=None, **headers):
        data = None if form is None else urlencode(form, doseq=True).encode()
        try:
            reply = self._opener.open(
                urllib.request.Request(self.base + path, data, headers), timeout=60
            )
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            self.url, self.headers = reply.url, reply.headers
            return reply.status, reply.read().decode()

    def post(self, path, **form):
        token = re.search(r'name="token" value="(\w+)"', self.ask("senders")[1])[1]
        return self.ask(path, form | {"token": token})
