"""Each thing that the page offers, as a person does it in Chromium."""

import pytest
from playwright.sync_api import expect
from support import HTML, counts, listed, message, prose, run
from web.browsing import open_message, press, says, subjects
from web.serving import letter, link_for, record

from spamsvm import SpamFilter
from spamsvm.store.history import PROBABLY_WANTED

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
    press(page, "4 messages like this, from 1 sender", "link")
    assert len(subjects(page)) == 4


def test_hostile_mail_is_shown_as_text_with_its_real_sender_and_links(own_model, visit):
    record(own_model, HOSTILE)
    page = visit()
    open_message(page)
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
    open_message(page)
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
    says(page, "In the last 7 days: 2 good, 0 not sure, 1 spam, and 1 correction.")
    assert page.locator("main").inner_text().count("% of") == 1  # one estimate of the catch
    page.get_by_label("Very bold").check()
    press(page, "Save")
    expect(page.get_by_label("Very bold")).to_be_checked()
    assert SpamFilter(own_model).info()["settings"]["ham_loss"] == 0.02


def test_with_no_model_or_no_history_it_says_what_to_do(own_model, visit, tmp_path):
    says(visit(tmp_path / "nothing"), f"Maildir/.Junk --model {tmp_path}/nothing")
    says(visit(), f"spamsvm filter --history --model {own_model}")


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


def test_links_and_forms_lead_where_the_browser_would_go(own_model, visit):
    base, links = (
        "https://thief.example/a/b?c",
        ["x", "/y", "?z", "http:o.example", "//%6f.example"],
    )
    anchors = "".join(f'<a href="{link}">link</a>' for link in links)
    markup = f'<base href="{base}">{anchors}<form action="post">{prose("spam", 900)}'
    record(own_model, message(markup, HTML), verdict="spam")
    page = visit()
    open_message(page)
    script = "([links, base]) => links.map(link => new URL(link, base).host)"
    assert page.locator(".links b").all_inner_texts() == page.evaluate(
        script, [[*links, "post"], base]
    )
    says(page, "A form sends what you type to thief.example")


BANK = "service@bank.example"


def test_not_spam_never_reaches_a_sender_that_is_not_shown(own_model, visit):
    fakes = [letter("spam", 900, f"notice {n}", "service@bamk.example") for n in range(3)]
    record(own_model, *fakes, letter("spam", 900, "notice", BANK))
    page = visit()
    says(page, "4 messages like this, from 2 senders")
    shown = page.locator(".from bdi").first.inner_text()
    assert {BANK, "service@bamk.example"} - {shown} == {page.locator(".copies bdi").inner_text()}
    press(page, f"Not spam: {subjects(page)[0]}")
    samples = listed("samples", own_model, "--match", "service@")
    assert {row["from"] for row in samples} == {shown} and len(subjects(page)) == 1


def test_not_spam_on_a_notice_does_not_reach_forgeries_of_its_address(own_model, visit):
    failed = b"Authentication-Results: mx.example.org; dmarc=fail\n"
    fakes = [failed + letter("spam", 900, f"fake {n}", BANK) for n in range(2)]
    record(own_model, *fakes, letter("spam", 900, "real", BANK))
    page = visit()
    says(page, "3 messages like this, from 2 senders")
    press(page, "All mail", "link")
    open_message(page, "real")
    says(page, "Spam (3)")
    assert page.get_by_role("button", name="Not spam (").count() == 0
    press(page, "Review", "link")
    press(page, f"Not spam: {subjects(page)[0]}")
    taught = listed("samples", own_model, "--match", "service@")
    assert len({row["subject"][:4] for row in taught}) == 1


def test_an_address_with_no_name_offers_only_its_domain(own_model, visit):
    record(own_model, letter("spam", 900, "odd", '"jo park"@shop.example'))
    page = visit()
    open_message(page)
    expect(page.locator("form.rule")).to_have_count(1)
    expect(page.locator("form.rule")).to_contain_text("Everyone at shop.example")


def test_a_known_sender_never_shares_a_row_with_its_imitations(own_model, visit):
    record(own_model, letter("ham", 900, "statement", BANK), letter("spam", 900, "real", BANK))
    record(own_model, *(letter("spam", 900, "fake", f"s{n}@bamk.example") for n in range(3)))
    page = visit()
    assert sorted(subjects(page)) == ["fake", "real"]
    press(page, "Spam: fake")
    assert subjects(page) == ["real"] and counts(own_model) == (120, 123)


def test_a_row_marks_only_the_mail_that_it_counts(own_model, visit):
    record(own_model, *(letter("spam", 900, f"old {n}") for n in range(4)), days_ago=3)
    record(own_model, letter("spam", 900, "new"))
    page = visit()
    press(page, "Last day", "link")
    record(own_model, letter("spam", 900, "came meanwhile"))
    press(page, "Spam: new")
    says(page, "Marked 1 message as spam")
    assert counts(own_model) == (120, 121)


def parcel(number):
    name, site = (prose("spam", f"{kind}{number}", 2).split() for kind in ("name", "site"))
    text = (
        f"Dear {' '.join(name)},\n\nYour parcel {7919 * number} could not be delivered, as a fee "
        f"of {number} euro is unpaid. Pay it within two days at https://{site[0]}.example/{number} "
        f"or it will be returned to the sender.\n{prose('spam', 900, 10)}{site[1]}\n"
    )
    sender = f"{site[1]}{number}@{site[0]}.example"
    return message(text, seed=number, subject=f"{name[0]}: parcel {number}", sender=sender)


@pytest.mark.parametrize(("copies", "from_its_page"), [(30, False), (520, True)])
def test_varied_copies_are_one_row_and_one_press(own_model, visit, copies, from_its_page):
    record(own_model, *map(parcel, range(copies)), verdict="unsure")
    page = visit()
    assert len(subjects(page)) == 1
    if from_its_page:
        open_message(page)
    with page.expect_navigation():
        page.get_by_text(f"Spam ({copies})", exact=True).click()
    says(page, f"Marked {copies} messages as spam")
    assert counts(own_model) == (120, 120 + copies)


def test_select_all_and_the_last_page(own_model, visit):
    record(own_model, *(letter("spam", n, f"n{n}", f"s{n}@example.net") for n in range(900, 943)))
    page = visit()
    press(page, "More, of which the filter was surer", "link")
    press(page, "Select all", "link")
    press(page, "Spam")
    assert counts(own_model) == (120, 123) and len(subjects(page)) == 40
    assert page.locator(":checked").count() == 0


def test_older_mail_is_never_called_clear(own_model, visit):
    record(own_model, letter("spam", 900, "old"), days_ago=8)
    page = visit()
    says(page, "older mail does")
    press(page, "Show older mail too", "link")
    assert subjects(page) == ["old"] == subjects(visit(link=link_for(own_model, "--days", "14")))
    press(page, "Spam: old")
    says(page, "All clear")


def test_blocking_a_domain_counts_the_people_there_and_asks(own_model, visit):
    record(
        own_model, *(letter("ham", n, "hi", f"friend{n % 2}@gmail.com") for n in range(900, 904))
    )
    record(own_model, letter("spam", 900, "pest", "pest@gmail.com"))
    page = visit()
    open_message(page)
    press(page, "Block @gmail.com")
    says(page, "You know 2 people there")
    assert listed("senders list", own_model) == []
    press(page, "Block them all")
    says(page, "@gmail.com is blocked")


def test_it_says_when_nothing_was_learned(own_model, visit):
    record(own_model, message(prose("spam", 900), subject="large"), packed=None)
    page = visit()
    press(page, "Not spam: large")
    says(page, "could not learn from 1 message, which will stay listed", ".outcome")
    assert "Marked" not in page.locator(".outcome").inner_text() and subjects(page) == ["large"]


def test_a_block_that_stays_is_named_and_can_be_lifted(own_model, visit):
    run("senders block", own_model, "@example.org")
    record(own_model, letter("ham", 900, "mine"))
    record(own_model, letter("ham", 901, "kims"), user="kim")
    page = visit()
    kim = visit(link=link_for(own_model, "--user", "kim"))
    open_message(kim)
    says(kim, "@example.org is blocked by your administrator")
    assert "You blocked" not in kim.locator(".reasons").inner_text()
    press(kim, "Not spam")
    press(kim, "Allow @example.org for me")
    assert [row["rule"] for row in listed("senders list", own_model, "--user", "kim")] == ["allow"]
    press(page, "Not spam: mine")
    says(page, "@example.org is still blocked")
    press(page, "Unblock @example.org")
    assert listed("senders list", own_model) == []


def test_senders_says_what_limits_a_rule_and_keeps_what_was_typed(own_model, visit):
    spam_filter = SpamFilter(own_model)
    news = "List-Id: <offers.example.com>\n"
    spam_filter.learn(
        "spam",
        [
            message(prose("ham", n), news, seed=n, sender=f"news@example.{ending}")
            for n, ending in zip(range(900, 904), ("com", "com", "net", "net"), strict=True)
        ],
    )
    spam_filter.allow("@example.net", "jo@bücher.example")
    spam_filter.block("@bücher.example")
    page = visit()
    press(page, "Senders", "link")
    says(page, "Would block, but @example.net is allowed", ".row:has-text('news@example.net')")
    says(page, "Blocked in part Only the list offers.example.com", ".row:has-text('@example.com')")
    says(page, "Except jo@bücher.example", ".row:has-text('Written @xn--')")
    for text, found in (("BUCHER", 2), ("nobody", 0)):
        page.get_by_label("Find a rule").fill(text)
        press(page, "Find")
        assert len(subjects(page)) == found
    says(page, "No rule fits that search")
    page.get_by_label("An address").fill("kim at example.org")
    press(page, "Allow")
    expect(page.get_by_label("An address")).to_have_value("kim at example.org")
    with page.expect_navigation():
        page.locator(".row", has_text="news@example.com").get_by_role("link").click()
    expect(page.get_by_label("Sender or subject")).to_have_value("news@example.com")


def test_a_block_that_was_removed_does_not_return_after_one_correction(own_model, visit):
    record(own_model, *(letter("spam", n, f"n{n}", "pest@example.net") for n in (900, 901, 902)))
    page = visit()
    for name in ("Spam: n900", "Spam: n901"):
        press(page, name)
    says(page, "pest@example.net is now blocked")
    press(page, "Senders", "link")
    press(page, "Remove the rule for pest@example.net")
    press(page, "Review", "link")
    press(page, "Spam: n902")
    assert listed("senders list", own_model) == []


def test_undo_outlasts_a_double_click_back_and_another_tab(own_model, visit):
    record(own_model, letter("spam", 900, "one"), letter("spam", 901, "two"))
    page = visit()
    stale = page.context.new_page()
    stale.goto(page.url)
    press(page, "Not spam: one")
    press(stale, "Not spam: one")
    expect(stale.get_by_role("button", name="Undo", exact=True)).to_be_visible()
    with page.expect_navigation():
        page.get_by_role("button", name="Not spam: two").dblclick()
    says(page, "Recent changes (2)")
    page.go_back()
    page.reload()
    for subject in ("two", "one"):
        page.get_by_text("Recent changes").click()
        press(page, f"Undo: {subject}")
    press(stale, "Undo")
    says(stale, "taken back already")
    assert counts(own_model) == (120, 120)


def test_after_an_action_the_person_keeps_their_place(own_model, visit):
    record(own_model, *(letter("spam", n, f"n{n}", f"s{n}@example.net") for n in range(900, 925)))
    page = visit(viewport={"width": 360, "height": 640})
    press(page, f"Spam: {subjects(page)[15]}")
    for shown in (page.locator(".row").nth(15), page.get_by_role("status")):
        expect(shown).to_be_in_viewport()
    page.locator(".tick input").nth(15).check()
    is_uncovered = """() => {
        const focused = document.activeElement, box = focused.getBoundingClientRect();
        return [box.top + 2, box.bottom - 2].every(
            y => focused.contains(document.elementFromPoint(box.left + box.width / 2, y)));
    }"""
    for key in ["Tab"] * 16 + ["Shift+Tab"] * 32:
        page.keyboard.press(key)
        assert page.evaluate(is_uncovered)


def test_finding_mail_as_people_type_and_by_day(own_model, visit):
    sender = '"Zoë O’Brien" <zoe@example.net>'
    record(own_model, letter("spam", 900, "“Café” crème", sender), days_ago=2)
    record(own_model, letter("spam", 901, "other"))
    page = visit()
    press(page, "All mail", "link")
    for text in ("keeps this list for 30 days", "Times are in", "Zoë O’Brien", "Labelled as spam"):
        says(page, text, "body")
    for text in ("o'brien, zoe", '"cafe creme"', "OBrien,"):
        page.get_by_label("Sender or subject").fill(text)
        press(page, "Search")
        assert subjects(page) == ["“Café” crème"]
    page.get_by_label("Sender or subject").fill("")
    page.get_by_label("Day").select_option(index=1)
    press(page, "Search")
    assert subjects(page) == ["other"]


def test_warned_mail_comes_first_with_its_sentence(own_model, visit):
    warning = ("known_name", "You know Dana at a.example. This comes from b.example.")
    record(own_model, letter("spam", 900, "spam"))
    record(own_model, letter("ham", 900, "fraud"), verdict="unsure", warnings=[warning])
    record(own_model, letter("ham", 901, "wanted"), action=PROBABLY_WANTED)
    page = visit()
    assert subjects(page)[0] == "fraud"
    says(page, warning[1], ".warning")
    open_message(page)
    says(page, warning[1], ".note")


def test_only_a_checked_sender_gets_an_unsubscribe_link(own_model, visit):
    run("train", own_model, "--authserv-id", "mx.example.org")
    for result in ("pass", "fail"):
        headers = (
            f"Authentication-Results: mx.example.org; dmarc={result} header.from=example.org\n"
            "List-Unsubscribe: <javascript:alert(1)>,\n <https://lists.example.org/off?id=1>\n"
        )
        record(own_model, message(prose("spam", result), headers, subject=result))
    page = visit()
    open_message(page, "pass")
    link = page.get_by_role("link", name="Unsubscribe at lists.example.org")
    expect(link).to_have_attribute("href", "https://lists.example.org/off?id=1")
    page.go_back()
    open_message(page, "fail")
    assert page.get_by_text("Unsubscribe").count() == 0


def test_status_says_when_mail_is_not_being_judged(own_model, visit):
    record(own_model, letter("spam", 900, "old"), days_ago=12)
    page = visit()
    press(page, "What to do", "link")
    says(page, "Mail is not being judged The last message was judged 12 days ago", ".headline")
    run("filter", own_model, "--history", stdin=letter("ham", 900, "new"))
    page.reload()
    says(page, "Mail is being judged The last message was judged just now", ".headline")
    run("filter", own_model, "--history", "--no-such-option", stdin=letter("ham", 901, "lost"))
    page.reload()
    says(page, "Mail is delivered unfiltered: 1 message could not be judged", ".headline")


def test_signing_out(visit):
    page = visit()
    base = page.url
    press(page, "Sign out")
    assert page.goto(base).status == 403


def test_on_a_phone_with_large_text_nothing_overflows_and_targets_are_large(own_model, visit):
    record(own_model, HOSTILE, *(letter("spam", 901, "a", f"s{n}@example.net") for n in range(4)))
    run("senders block", own_model, "@example.com")
    page = visit(viewport={"width": 360, "height": 700})
    base = page.url
    too_small = """() => [...document.querySelectorAll("a, button, input, select, summary")]
        .filter(it => !it.matches(".skip"))
        .map(it => it.matches("[type=checkbox], [type=radio]") ? it.closest("label") : it)
        .filter(it => it.checkVisibility() && Math.min(it.offsetWidth, it.offsetHeight) < 44)
        .map(it => it.outerHTML)"""
    for path in ("", "message/1", "message/2", "history", "senders", "health", "accounts/setup"):
        page.goto(base + path)
        assert page.evaluate(too_small) == []
        page.evaluate("document.documentElement.style.fontSize = '200%'")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
