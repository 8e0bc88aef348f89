"""Installs Surgeme outside the checkout, from a wheel and from a git URL, and tries each.

Run by `.ci/run`, as `python -m tests.installed`. The libraries are borrowed from this environment,
after pip has confirmed that they are what the package asks for.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from engine.resources import ROOT
from engine.store.workspace import Workspace
from engine.workflows import demo
from tests.browser.driving import launch, serving, upload, visiting

SAMPLE = ROOT / "data" / "samples" / "practice_1.csv"


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def try_install(source, folder, browser):
    venv.create(folder / "env")
    python, surgeme = (str(folder / "env" / "bin" / name) for name in ("python", "surgeme"))
    pip = (sys.executable, "-m", "pip", "--python", python)
    run(*pip, "install", "--quiet", "--no-deps", source)
    own = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    assert not (own / "engine").exists()
    (own / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(*pip, "check")

    workspace = Workspace(folder / "workspace")
    demo.remove_demo(workspace)
    workspace.close()
    with serving(workspace.root, [surgeme]) as server, visiting(browser, server) as page:
        upload(page, SAMPLE)
        page.get_by_role("link", name=SAMPLE.stem).click()
        with page.expect_download(timeout=120_000) as download:
            page.get_by_role("link", name="Report").click()
        assert download.value.path().read_bytes().startswith(b"%PDF")
        expect(page.get_by_role("heading", name="Review")).to_be_visible()
    print(f"Installed from {source}: it serves, imports and reports.")


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.chdir(scratch)
        run(sys.executable, "-m", "build", "--wheel", "--outdir", scratch, str(ROOT))
        sources = {"wheel": str(next(Path(scratch).glob("*.whl"))), "git": f"git+{ROOT.as_uri()}"}
        browser = launch(playwright)
        for name, source in sources.items():
            try_install(source, Path(scratch) / name, browser)
        os.chdir(ROOT)


if __name__ == "__main__":
    main()
