import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import CHROMIUM, launch, serving, visiting


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        # In CI a skipped browser test would hide a broken page.
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Chromium is not on PATH; install it, or set SURGEME_TEST_BROWSER")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def server(demo_workspace):
    with serving(demo_workspace.root) as running:
        yield running


@pytest.fixture
def page(browser, server):
    """A tab on a copy of a small simulated cohort whose models are learned."""
    with visiting(browser, server) as tab:
        yield tab
