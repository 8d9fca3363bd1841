"""A real issuer gives the tokens, and Dovecot asks it about each."""

import html
import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

import pytest
import requests
from imap.owner import Owner
from imap.servers import dovecot, make_certificate, running
from recipes.systems import free_port, require
from support import require_program

from spamsvm.imap.setup import oauth
from spamsvm.imap.setup.accounts import Account

PASSDB = """passdb {
driver = oauth2
mechanisms = xoauth2 oauthbearer
args = {root}/oauth
}
auth_mechanisms = plain %s"""
CHECKING = """introspection_mode = post
introspection_url = https://dovecot:word@127.0.0.1:%d/token/introspection
tls_allow_invalid_cert = yes
username_attribute = sub
active_attribute = active
active_value = true
"""


@contextmanager
def account_at_issuer(folder, flow, mechanism):
    require(Path("/opt/oidc-provider").exists(), "needs oidc-provider; see .ci/mail-systems")
    make_certificate(folder)
    port = free_port()
    line = [
        require_program("node"),
        Path(__file__).with_name("issuer.mjs"),
        str(port),
        folder,
        flow,
    ]
    with (
        running(port, line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
        dovecot(PASSDB % mechanism, files=[("oauth", CHECKING % port)]) as server,
    ):
        kim = Owner(server, folder / "kim").fill()
        kim.issuer, kim.trusted = f"https://127.0.0.1:{port}", folder / "both.pem"
        both = (it.read_text() for it in (folder / "certificate.pem", server.certificate))
        kim.trusted.write_text("".join(both))
        kim.config.unlink()
        try:
            yield kim
        finally:
            kim.client.shutdown()


def browse(kim, url, **typed):
    """Fills in and sends each form. Returns the address outside the issuer that it ends on."""
    typed |= {"login": kim.user, "password": "any"}
    with requests.Session() as browser:
        browser.trust_env, browser.verify = False, str(kim.trusted)
        page = browser.get(url, allow_redirects=False)
        while True:
            if page.is_redirect:
                url = urljoin(page.url, page.headers["Location"])
                if not url.startswith(kim.issuer):
                    return url
                page = browser.get(url, allow_redirects=False)
            elif form := re.search(r'<form[^>]* action="(.*?)"', page.text):
                fields = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.text))
                action = urljoin(page.url, html.unescape(form[1]))
                page = browser.post(action, typed | fields, allow_redirects=False)
            else:
                return None


def sign_in(kim, how, *options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(kim.line("add", "home", *options), text=True, **pipes) as process:
        try:
            shown = ""
            while not (link := re.search(r"  (https://\S+)\n", shown)):
                shown += (line := process.stdout.readline())
                assert line, shown
            code = re.search(r"[A-Z]{4}-[A-Z]{4}", shown)
            end, pasted = browse(kim, link[1], user_code=code and code[0]), ""
            if how == "browser":
                requests.get(end.replace("state=", "state=x"), proxies={"http": ""})
                assert "close this page" in requests.get(end, proxies={"http": ""}).text
            elif how == "paste":
                pasted = f"what?\n {end} \n"
            shown += process.communicate(pasted, timeout=60)[0]
        finally:
            process.kill()
    assert process.returncode == 0 and "new spam goes here" in shown, shown
    return shown


@pytest.mark.parametrize(
    ("how", "mechanism"), [("device", "xoauth2"), ("browser", "xoauth2"), ("paste", "oauthbearer")]
)
def test_signing_in_renewing_and_revoking(tmp_path, vault, how, mechanism):
    def kept_token():
        (secret,) = json.loads(vault.read_text()).values()
        return json.loads(secret)["refresh_token"]

    with account_at_issuer(tmp_path, how, mechanism) as kim:
        server = ["--host", f"127.0.0.1:{kim.server.port}", "--user", kim.user]
        oauth = ["--client-id", "app", "--issuer", kim.issuer, "--ca-file", kim.trusted]
        shown, tokens = sign_in(kim, how, *server, *oauth), [kept_token()]
        for options in ([], ["--dry-run"], []):
            shown += kim.sync(*options)
            tokens.append(kept_token())
        assert len(set(tokens)) == 4 and "Learned 40 ham" in shown
        assert f"method={mechanism.upper()}" in (kim.server.root / "log").read_text()

        revoking = {"client_id": "app", "token": tokens[-1]}
        requests.post(
            f"{kim.issuer}/token/revocation", revoking, verify=kim.trusted, proxies={"https": ""}
        ).raise_for_status()
        shown += kim.first_complaint()
        assert "sign in again with 'spamsvm imap add home'" in kim.status()["problem"]
        files = [it.read_bytes() for it in kim.config.parent.rglob("*") if it.is_file()]
        assert not any(it.encode() in b"".join([shown.encode(), *files]) for it in tokens)
        if how == "paste":
            sign_in(kim, how)
            kim.sync()


def test_a_work_account_at_microsoft_signs_in_by_browser_and_a_blocked_code_is_named():
    accounts = [
        Account("a", "outlook.office365.com", it) for it in ("k@hotmail.com", "k@firm.example")
    ]
    issuer = oauth.issuer_of(accounts[0])
    assert [oauth.default_flow(it, issuer) for it in accounts] == ["device", "browser"]
    blocked = oauth.AuthlibBaseError("invalid_grant", "AADSTS530035: Access has been blocked")
    assert "does not allow signing in by a code" in oauth.failure_in_words(
        blocked, "device", issuer
    )


def test_the_browser_flow_can_be_chosen_where_a_code_is_the_default(tmp_path, vault):
    with account_at_issuer(tmp_path, "device", "xoauth2") as kim:
        options = [
            "--host",
            f"127.0.0.1:{kim.server.port}",
            "--user",
            kim.user,
            "--flow",
            "browser",
        ]
        options += ["--ca-file", kim.trusted, "--client-id", "app", "--issuer", kim.issuer]
        assert "type the code" not in sign_in(kim, "browser", *options)
