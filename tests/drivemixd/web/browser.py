"""Headless Chromium, and a tab that notes every complaint and request."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.brokers import PATIENCE_S, unavailable

TABLET = {"width": 1180, "height": 820}
PHONE = {"width": 360, "height": 780}

expect.set_options(timeout=1000 * PATIENCE_S / 2)


def type_keys(tab, text):
    """Unlike Playwright's own typing, a tab character moves the focus."""
    for key in text:
        tab.keyboard.press({"\t": "Tab", "\n": "Enter"}.get(key, key))


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        unavailable("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@contextmanager
def watched_tab(browser, url, viewport=TABLET, expected=(), **options):
    """On leaving, asserts no outside request, and no console error but the `expected` ones."""
    errors, requests = [], []
    with browser.new_context(viewport=viewport, **options) as context:
        context.set_default_timeout(1000 * PATIENCE_S / 2)
        context.on("request", lambda request: requests.append(request.url))
        context.on("console", lambda line: line.type == "error" and errors.append(line.text))
        context.on("weberror", lambda fault: errors.append(str(fault.error)))
        tab = context.new_page()
        tab.goto(url)
        yield tab
    unexpected = [error for error in errors if not any(each in error for each in expected)]
    outside = [each for each in requests if not each.startswith((url, "data:"))]
    assert not unexpected, unexpected
    assert not outside, outside
