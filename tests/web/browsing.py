"""What a person does and sees in the browser."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def subjects(page):
    page.wait_for_load_state()
    return page.locator(".row .subject").all_inner_texts()


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).last.click()


def open_message(page, subject=""):
    with page.expect_navigation():
        page.locator("a.opens", has_text=subject).first.click()


def says(page, text, where="main"):
    expect(page.locator(where)).to_contain_text(text)
