"""The page with a real IMAP account: setting it up, and mail that really moves."""

import re
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest
from imap.owner import Owner, delivered
from imap.servers import dovecot
from imap.test_oauth import account_at_issuer, browse
from playwright.sync_api import expect
from server.harness import wait_until
from support import SPAMSVM, counts, listed, run
from web.browsing import press, says
from web.serving import Client, link_for

from spamsvm.actions.links import Viewer, link
from spamsvm.imap.progress import published
from spamsvm.imap.setup.accounts import read_accounts
from spamsvm.imap.state.files import state_path
from spamsvm.imap.state.locks import account_lock
from spamsvm.imap.status import status_of
from spamsvm.progress import SILENT


@pytest.fixture(scope="module")
def server():
    with dovecot() as running:
        yield running


@pytest.fixture
def kim(server, tmp_path):
    owner = Owner(server, tmp_path / "kim").fill()
    with owner.client:
        yield owner


def answer(page, question, text):
    page.get_by_label(question).fill(text)
    press(page, "Continue")


def confirm(page, question, button="Yes"):
    says(page, question, "main form b")
    press(page, button)


def test_spam_not_spam_and_undo_move_the_mail_and_a_sweep_is_settled(visit, kim):
    page = visit(kim.model, "--watch", "--config", kim.config)
    wait_until(lambda: status_of(str(kim.model), "home").last_pass)
    kim.add("INBOX", [delivered("spam", 500, subject="pest"), delivered("ham", 501, subject="kin")])
    wait_until(lambda: len(listed("history", kim.model)) == 2)
    press(page, "All mail", "link")
    for button, number, there, back in (
        ("Not spam: pest", 500, "INBOX", "Junk"),
        ("Spam: kin", 501, "Junk", "INBOX"),
    ):
        press(page, button)
        says(page, "1 message will be put in", ".outcome")
        wait_until(lambda: kim.later(there) == [500, 501])  # noqa: B023
        press(page, "Undo")
        says(page, "Taken back", ".outcome")
        wait_until(lambda: kim.later(back) == [number])  # noqa: B023
    press(page, "Status", "link")
    expect(page.get_by_role("heading", name="Account home")).to_contain_text("Watched")
    press(page, "Review", "link")
    kim.move_all("Junk", "Zzyzx")
    wait_until(lambda: page.reload() and page.locator(".question").count())
    press(page, "No")
    assert page.locator(".question").count() == 0 and counts(kim.model)[0] == 40


def test_undo_returns_mail_to_the_folder_for_unsure_mail(visit, kim):
    kim.add("Maybe", [])
    kim.configure(unsure="Maybe")
    page = visit(kim.model, "--watch", "--config", kim.config)
    wait_until(lambda: status_of(str(kim.model), "home").last_pass)
    run("train", kim.model, "--ham-cutoff", "5")
    kim.add("INBOX", [delivered("ham", 501, subject="kin", sender="new@example.com")])
    wait_until(lambda: kim.later("Maybe") == [501] and listed("history", kim.model))
    press(page, "All mail", "link")
    before = counts(kim.model)
    for button, there in (("Not spam: kin", "INBOX"), ("Spam: kin", "Junk")):
        press(page, button)
        wait_until(lambda: kim.later(there) == [501])  # noqa: B023
        press(page, "Undo")
        wait_until(lambda: kim.later("Maybe") == [501] and not kim.later(there))  # noqa: B023
    assert counts(kim.model) == before


def test_an_accounts_own_link_says_that_it_is_not_served(visit, kim):
    kim.sync()
    kim.configure("work", password_command="exit 1")
    kim.sync(status=1)
    visit(kim.model, "--config", kim.config)
    page = visit(link=link(str(kim.model), Viewer("", account="work")))
    press(page, "Status", "link")
    says(page, "Mail is not being judged", ".headline")


def test_from_an_address_to_a_running_filter_and_back(visit, kim):
    kim.config.unlink()
    page, shown = visit(kim.model, "--config", kim.config), []
    page.on("load", lambda: shown.append(page.url))
    page.get_by_label("Your mail address").fill("kim@example.org")
    page.get_by_text("Name the server").click()
    page.get_by_label("IMAP server").fill(f"127.0.0.1:{kim.server.port}")
    page.get_by_label("User name").fill(kim.user)
    for password in ("wrong", kim.server.password):
        press(page, "Continue")  # the second time, all that was typed is still there
        confirm(page, "Trust this certificate")
        confirm(page, "Keep it there?")
        answer(page, "Password for", password)
        expect(page.locator("[role=alert], main form b")).to_be_visible()
        assert not kim.config.exists() and "pä55" not in page.content()
    confirm(page, "a folder Unsure", "No")
    says(page, "learned as spam; new spam goes here")
    confirm(page, "Start it?")
    says(page, "The filter last looked at it", ".account")
    assert counts(kim.model) == (40, 40) and "pä55" not in kim.config.read_text() + "".join(shown)
    kim.deliver("spam", 500)
    wait_until(lambda: kim.later("Junk") == [500])

    (secret,) = (kim.config.parent / "secrets").iterdir()
    secret.write_text("stale\n")
    press(page, "Sign in again")
    answer(page, "Password for", kim.server.password)
    confirm(page, "Start it?")
    says(page, "Watched", ".account")
    assert secret.read_text() == kim.server.password + "\n"

    press(page, "Remove")
    press(page, "Remove it")
    assert page.locator(".account").count() == 0 and not secret.exists()
    assert "kim" not in kim.config.read_text() and not list((kim.model / "imap").iterdir())


def test_an_account_that_never_ran_or_fails_is_listed(visit, kim):
    page = visit(kim.model, "--config", kim.config)
    press(page, "Status", "link")
    says(page, "has never looked at it", ".account")
    says(page, f"service install --model {kim.model} --config {kim.config}", ".account")
    kim.sync()
    kim.configure(password_command="echo wrong")
    kim.sync(status=1)
    page.reload()
    says(page, "Mail is not being judged No account is being served", ".headline")
    assert run("doctor", kim.model, "--config", kim.config, status=1).stdout.count(b"FAILED  ") == 2


def test_the_watcher_takes_up_an_account_with_no_restart_and_ends_with_the_page(kim):
    kim.config.unlink()
    line = [SPAMSVM, "web", "--watch", "--port", "0", "--model", kim.model, "--config", kim.config]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as page:
        try:
            page.stdout.readline()
            kim.configure()
            wait_until(lambda: status_of(str(kim.model), "home").last_pass)
            assert all(row["ok"] for row in listed("doctor", kim.model, "--config", kim.config))
        finally:
            page.kill()
    wait_until(lambda: not status_of(str(kim.model), "home").watching)


def test_only_the_owners_lasting_link_sets_up_and_never_a_command(visit, kim, tmp_path):
    kim.config.unlink()
    visit(kim.model, "--config", kim.config)
    form = {"address": "a", "host": f"127.0.0.1:{kim.server.port}", "user": kim.user}
    for arguments in (["--days", "14"], ["--user", "kim"]):
        assert Client(link_for(kim.model, *arguments)).post("accounts/setup", **form)[0] == 403
    owner = Client(link_for(kim.model))
    owner.post("accounts/setup", **form, password_command=f"touch {tmp_path}/ran")
    for number in (1, 2):
        wait_until(lambda: f'"question" value="{number}"' in owner.ask("accounts/setup")[1])  # noqa: B023
        owner.post("accounts/answer", question=number, answer="yes")
    wait_until(lambda: "Password for" in owner.ask("accounts/setup")[1])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("flow", ["device", "browser"])
def test_signing_in_by_oauth(visit, tmp_path, monkeypatch, flow):
    with account_at_issuer(tmp_path, flow, "xoauth2") as kim:
        monkeypatch.setenv("SSL_CERT_FILE", str(kim.trusted))
        page = visit(kim.model, "--config", kim.config)
        page.get_by_text("Name the server").click()
        server = {"IMAP server": f"127.0.0.1:{kim.server.port}", "User name": kim.user}
        for label, text in (server | {"client ID": "app", "issuer": kim.issuer}).items():
            page.get_by_label(label).fill(text)
        answer(page, "Your mail address", "kim@example.org")
        confirm(page, "Keep it there?")
        link = page.get_by_role("link", name="Open the sign-in page").get_attribute("href")
        code = re.search(r"[A-Z]{4}-[A-Z]{4}", page.locator("main").inner_text())
        if end := browse(kim, link, user_code=code and code[0]):
            page.get_by_label("The address of that page").fill(end)
            press(page, "I have signed in")
        wait_until(lambda: page.reload() and page.locator("main form b").count())
        confirm(page, "a folder Unsure", "No")
        confirm(page, "Start it?")
        says(page, "The filter last looked at it", ".account")


def test_the_first_pass_shows_how_far_it_has_come(visit, kim):
    page, path = visit(kim.model, "--config", kim.config), state_path(str(kim.model), "home")
    (kim.model / "imap").mkdir()
    Path(path).touch()
    with (
        account_lock(read_accounts(str(kim.config))[0], path, watching=True),
        published(str(kim.model), "home", lambda: nullcontext(SILENT)) as progress,
    ):
        progress.start("reading INBOX", 1200)
        press(page, "Status", "link")
        says(page, "Reading INBOX. 0 of 1,200", ".account")
        progress.start("fitting the filter")
        says(page, "Fitting the filter", ".account")  # with no reload by hand
