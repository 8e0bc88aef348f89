"""A real server and a real Chromium, for tests and benchmarks."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from engine.resources import ROOT

CHROMIUM = os.environ.get("SURGEME_TEST_BROWSER") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
PATIENCE_MS = 30_000
# Playwright's own waiting looks only once a second after a while. One callback may start the next,
# so the page has to be quiet several times running.
UNTIL_QUIET = """async (patience) => {
    const busy = `[data-dash-is-loading=true]:not(#job-bar), .dash-graph--pending,
        .chart:not(:has(.main-svg))`;
    const deadline = performance.now() + patience;
    for (let quiet = 0; quiet < 5; ) {
        await new Promise((done) => setTimeout(done, 30));
        const found = [...document.querySelectorAll(busy)].find((one) => one.offsetHeight);
        if (found && performance.now() > deadline) throw Error(`Still busy: ${found.outerHTML}`);
        quiet = found ? 0 : quiet + 1;
    }
}"""


@dataclass
class Server:
    process: subprocess.Popen
    entrance: str  # the printed address, with its token

    @property
    def origin(self):
        return f"http://{urlsplit(self.entrance).netloc}"


@contextmanager
def serving(workspace_folder, program=(sys.executable, str(ROOT / "app.py")), options=()):
    command = [*program, "serve", "--no-browser", "--port", "0", "--workspace", workspace_folder]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process, re.search(r"http\S+", process.stdout.readline()).group())
        finally:
            process.kill()


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def visiting(browser, server, **options):
    """A signed-in tab. Leaving fails on any console error, or any request to another host."""
    context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
    context.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    faults = []
    context.on("console", lambda line: line.type == "error" and faults.append(line.text))
    context.on("weberror", lambda error: faults.append(str(error.error)))
    own = (server.origin, f"blob:{server.origin}", "data:")
    context.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
    page = context.new_page()
    try:
        page.goto(server.entrance)
        yield page
        assert faults == [], faults
    finally:
        context.close()


def settle(page):
    """Wait until the page is built, no callback is under way and every chart is drawn."""
    page.wait_for_selector(".page")
    assert page.get_by_text("Something went wrong").count() == 0
    page.evaluate(UNTIL_QUIET, PATIENCE_MS)


def open_page(page, title):
    page.evaluate("document.querySelector('.page')?.classList.replace('page', 'left')")
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=title).click()
    settle(page)


def choose(page, label, option):
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def wait_for_jobs(page, timeout_ms=240_000):
    expect(page.locator(".job-running, .job-waiting")).to_have_count(0, timeout=timeout_ms)
    expect(page.locator(".job-stopped")).to_have_count(0)
    settle(page)


def upload(page, *paths):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files(paths)


def traces(page, within):
    """The name and type of each trace of the first chart in `within`."""
    settle(page)
    plot = page.locator(f"{within} .js-plotly-plot").first
    return plot.evaluate("plot => plot.data.map(({name, type}) => ({name, type}))")


def peak_megabytes(server):
    """Linux only."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status).group(1)) / 1024
