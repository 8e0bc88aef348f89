"""A first start, and then the main job, through the browser: python -m benchmarks.first_use"""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.real_data import REAL_DATA
from benchmarks.tables import print_header, print_row
from engine.store.workspace import Workspace
from engine.workflows import demo
from pages.shell.registry import PAGES
from tests.browser.driving import (
    Server,
    launch,
    open_page,
    peak_megabytes,
    serving,
    settle,
    upload,
    visiting,
    wait_for_jobs,
)

LONG_MS = 600_000


@contextmanager
def step(name: str, server: Server) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print_row(name, f"{time.perf_counter() - started:.1f}", f"{peak_megabytes(server):.0f}")


def first_start(page: Page, server: Server) -> None:
    with step("first start: compiling, and the demo learned", server):
        expect(page.get_by_text("Reference learned")).to_have_count(2, timeout=LONG_MS)
    with step("then both of its tasks validated", server):
        wait_for_jobs(page, LONG_MS)


def main_job(page: Page, server: Server) -> None:
    settle(page)
    with step("second start: uploading and importing Suturing.zip", server):
        upload(page, REAL_DATA / "jigsaws" / "Suturing.zip")
        expect(page.locator("#import-report")).to_be_visible()
    with step("learning, libraries not yet loaded", server):
        page.get_by_role("button", name="Learn the reference").click()
        expect(page.get_by_text("Reference learned")).to_be_visible()
    with step("assessing, validating and converting two videos, in the background", server):
        wait_for_jobs(page, LONG_MS)
    with step("opening every page once", server):
        for each in PAGES:
            open_page(page, each.title)


def main() -> None:
    print_header("step", "s", "server's peak memory so far, MB")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["NUMBA_CACHE_DIR"] = str(Path(scratch, "compiled"))
        without_demo = Workspace(Path(scratch, "real"))
        demo.remove_demo(without_demo)
        browser = launch(playwright)
        for folder, use in ((Path(scratch, "new"), first_start), (without_demo.root, main_job)):
            with serving(folder) as server, visiting(browser, server) as page:
                use(page, server)


if __name__ == "__main__":
    main()
