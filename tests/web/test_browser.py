"""Each thing that the page offers, as a person does it in Chromium."""

import re
from contextlib import ExitStack

import pytest
from imap.owner import Owner, delivered
from imap.servers import dovecot
from playwright.sync_api import expect, sync_playwright
from server.harness import wait_until
from support import HTML, counts, listed, message, prose, require_program, run
from web.serving import letter, record, served

from spamsvm import SpamFilter
from spamsvm.store.history import PROBABLY_WANTED

expect.set_options(timeout=30_000)

HOSTILE = message(
    '<img src="http://127.0.0.1:9/a.gif"><script>alert(1)</script><style>h1 {display: none}</style>'
    '<a href="https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Fthief.example%2Fa">'
    'https://bank.example</a><a href="javascript:alert(2)">x</a><form><input></form>'
    + prose("spam", 900)
    + "&lt;b&gt;"
    + "w" * 400,
    HTML,
    subject="<script>alert(3)</script>\u202e" + "W" * 200,
    sender='"help@bank.example <b>" <thief@elsewhere.example>',
)


@pytest.fixture(scope="module")
def browser():
    chromium = require_program("chromium")
    with sync_playwright() as playwright:
        # No name resolves, so that the browser's own errands reach nothing.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])


@pytest.fixture
def visit(browser, own_model):
    """Opens the link. Afterwards, nothing may have run or been fetched from elsewhere."""
    with ExitStack() as stack:
        troubles = []

        def open_link(model=own_model, **options):
            link = stack.enter_context(served(model))
            page = stack.enter_context(browser.new_context(**options)).new_page()
            base = link.partition("?")[0]
            page.on("request", lambda it: it.url.startswith(base) or troubles.append(it.url))
            page.on("dialog", lambda it: troubles.append(it.message))
            page.on("console", lambda it: troubles.append(it.text))
            page.goto(link)
            return page

        yield open_link
        assert troubles == []


def subjects(page):
    page.wait_for_load_state()
    return page.locator(".row .subject").all_inner_texts()


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).last.click()


def test_it_opens_on_the_likeliest_mistakes_with_a_campaign_in_one_row(own_model, visit):
    unsure = message(prose("ham", 900, 30) + prose("spam", 901, 30), subject="unsure")
    record(
        own_model,
        *(letter("spam", 900, f"offer {n}") for n in range(4)),
        letter("ham", 900, "fine"),
        unsure,
    )
    record(own_model, letter("ham", 901, "wanted"), action=PROBABLY_WANTED)
    page = visit()
    assert [it.split()[0] for it in subjects(page)] == [
        "wanted",
        "unsure",
        "offer",
    ] and "key" not in page.url
    press(page, "Not sure", "link")
    assert subjects(page) == ["unsure"]
    page.go_back()
    press(page, "3 more like it", "link")
    assert len(subjects(page)) == 4


def test_hostile_mail_is_shown_as_text_with_its_real_sender_and_links(own_model, visit):
    record(own_model, HOSTILE)
    page = visit()
    page.locator("a.subject").click()
    expect(page.locator("h1")).to_contain_text("<script>alert(3)</script>\ufffd")
    expect(page.locator("dd b")).to_have_text("thief@elsewhere.example")
    expect(page.locator(".links li").first).to_contain_text(
        "https://bank.example goes to thief.example"
    )
    assert page.locator("main :is(a, img, script, style), .letter input").count() == 0
    marked = page.locator(".text mark.spam").all_inner_texts()
    assert marked and set(marked) <= set(prose("spam", 900).split())
    assert "typical of your spam" in page.locator(".reasons").inner_text()


def test_correcting_one_or_many_and_taking_that_back(own_model, visit):
    record(
        own_model,
        *(letter("spam", 900, f"copy {n}") for n in range(3)),
        letter("spam", 901, "one"),
        letter("spam", 902, "two"),
    )
    page = visit()
    press(page, "Not spam: one")
    expect(page.get_by_role("status")).to_contain_text("The filter cannot move it")
    assert counts(own_model) == (121, 120) and len(subjects(page)) == 2
    press(page, "Undo")
    assert counts(own_model) == (120, 120) and len(subjects(page)) == 3
    for name in ("Choose: copy", "Choose: two"):
        page.get_by_label(name).check()
    press(page, "Not spam")
    assert counts(own_model) == (124, 120) and subjects(page) == ["one"]
    run("learn", own_model, "ham", stdin=letter("ham", 903, "meanwhile"))
    press(page, "Undo")
    expect(page.get_by_role("status")).to_contain_text("can no longer be taken back")
    assert counts(own_model) == (125, 120)


def test_allowing_blocking_and_removing_rules(own_model, visit):
    SpamFilter(own_model).learn(
        "spam", [letter("ham", n, "news", "news@example.com") for n in (900, 901)]
    )
    record(own_model, letter("spam", 900, "hello", "jo@mail.example.net"))
    page = visit()
    page.locator("a.subject").click()
    press(page, "Allow @example.net")
    press(page, "Senders", "link")
    for typed in ("nonsense", "Pest@Example.org"):
        page.get_by_label("An address").fill(typed)
        press(page, "Block")
        expect(page.get_by_role("status")).to_contain_text(
            "is no address" if typed == "nonsense" else "Blocked"
        )
    expect(page.locator(".row", has_text="news@")).to_contain_text("Junked twice")
    press(page, "Remove the rule for news@example.com")
    rules = [(row["sender"], row["rule"]) for row in listed("senders list", own_model)]
    assert rules == [("@example.net", "allow"), ("pest@example.org", "block")]


def test_searching_and_paging_through_all_mail(own_model, visit):
    record(
        own_model,
        letter("spam", 899, "GRÜSSE aus Köln"),
        *(letter("ham", n, f"note {n}") for n in range(900, 945)),
    )
    page = visit()
    press(page, "All mail", "link")
    assert subjects(page)[0] == "note 944"
    press(page, "Older", "link")
    assert subjects(page)[-2:] == ["note 900", "GRÜSSE aus Köln"]
    page.get_by_label("Sender or subject").fill("kÖln grüsse ADA@")
    press(page, "Search")
    assert subjects(page) == ["GRÜSSE aus Köln"]


def test_the_status_has_charts_and_sets_the_caution(own_model, visit):
    record(own_model, letter("spam", 900, "a"), letter("ham", 900, "b"), letter("ham", 901, "c"))
    SpamFilter(own_model).learn("ham", letter("ham", 902, "d"))
    page = visit()
    press(page, "Status", "link")
    legends = [" ".join(it.split()) for it in page.locator(".legend").all_inner_texts()]
    assert legends == ["Good 2 Not sure 0 Spam 1", "Marked good 1 Marked spam 0"]
    assert page.locator("rect").count() == 3
    expect(page.locator(".caution").last).to_contain_text(
        re.compile(r"Junks \d+% of spam\s+Loses \d+ of 12\d")
    )
    page.get_by_label("Very bold").check()
    press(page, "Save")
    expect(page.get_by_label("Very bold")).to_be_checked()
    assert SpamFilter(own_model).info()["settings"]["ham_loss"] == 0.02


def test_with_no_model_or_no_history_it_says_what_to_do(visit, tmp_path):
    expect(visit(tmp_path / "nothing").locator("main")).to_contain_text("spamsvm imap add")
    expect(visit().locator("main")).to_contain_text("--history")


def test_by_keyboard_in_the_dark_on_a_phone(own_model, visit):
    record(own_model, HOSTILE)
    page = visit(viewport={"width": 360, "height": 700}, color_scheme="dark")
    base = page.url
    for path in ("message/1", "history", "senders", "health", ""):
        page.goto(base + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 21, 26)"
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.type") == "checkbox":
            break
    for key in ("Space", "Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    assert counts(own_model) == (120, 120)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert counts(own_model) == (121, 120)


def test_on_an_account_the_mail_moves_too_and_a_sweep_is_settled(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with dovecot() as server:
        kim = Owner(server, tmp_path / "kim").fill()
        with kim.client, kim.watching():
            kim.add("INBOX", [delivered("spam", 500)])
            wait_until(lambda: listed("history", kim.model))
            page = visit(kim.model)
            press(page, "Not spam: note")
            expect(page.get_by_role("status")).to_contain_text("will be put in the inbox")
            wait_until(lambda: kim.later("INBOX") == [500])
            press(page, "Undo")
            wait_until(lambda: kim.later("Junk") == [500])
            press(page, "Status", "link")
            expect(page.get_by_role("heading", name="Account home")).to_contain_text("Watched")
            press(page, "Review", "link")
            kim.move_all("Junk", "Zzyzx")
            wait_until(lambda: page.reload() and page.locator(".question").count())
            press(page, "No")
            assert page.locator(".question").count() == 0 and counts(kim.model)[0] == 40
