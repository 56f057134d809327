"""Chromium, for the tests that drive a page. Any request, or any word on the console, fails a test."""

import os
import shutil

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
STAGE = (960, 540)
BAR_PX = 46


@pytest.fixture(scope="module")
def browser():
    """It is closed after each module, since Playwright holds the thread's event loop until then."""
    from playwright.sync_api import sync_playwright

    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        give_up = pytest.fail if os.environ.get("NVEXPLORER_NEEDS_BROWSER") else pytest.skip
        give_up("no Chromium is on the PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=[*QUIET, "--disable-sync"])
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """Opens a file. Unless it `moves`, the reader has asked for reduced motion, so that the page stands still."""
    contexts, complaints = [], []

    def visit(path, address="", moves=False, size=(STAGE[0], STAGE[1] + BAR_PX), ready="#sheets svg", **settings):
        viewport = dict(zip(("width", "height"), size, strict=True))
        motion = "no-preference" if moves else "reduce"
        contexts.append(browser.new_context(viewport=viewport, reduced_motion=motion, offline=True, **settings))
        tab = contexts[-1].new_page()
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("pageerror", complaints.append)
        tab.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        own = (path.as_uri(), "data:")
        tab.on("request", lambda request: None if request.url.startswith(own) else complaints.append(request.url))
        tab.goto(path.as_uri() + address)
        tab.wait_for_selector(ready)
        return tab

    yield visit
    for context in contexts:
        context.close()
    assert complaints == []
