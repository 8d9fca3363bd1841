from contextlib import ExitStack

import pytest
from support import require_program
from web.serving import served


@pytest.fixture(autouse=True)
def _keep_away_from_the_users_files(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # the other tests run without it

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

        def open_link(model=own_model, *arguments, link=None, **options):
            link = link or stack.enter_context(served(model, *arguments))
            page = stack.enter_context(browser.new_context(**options)).new_page()
            base = link.partition("?")[0]
            page.on("request", lambda it: it.url.startswith(base) or troubles.append(it.url))
            page.on("dialog", lambda it: troubles.append(it.message))
            page.on("console", lambda it: "403" in it.text or troubles.append(it.text))
            page.goto(link)
            return page

        yield open_link
        assert troubles == []
