"""The guide's pictures, from the simulated demo: python -m benchmarks.screenshots [NAME...]

SURGEME_BENCHMARK_FOLDER names a folder in which to keep the demo's workspace between runs.
"""

import io
import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from engine.resources import ROOT
from engine.workflows import assessing, demo, skill
from engine.workflows.catalogue import list_tasks
from engine.workflows.opening import Workspace
from pages.shell.page import address
from tests.browser.driving import launch, serving, settle, visiting, wait_for_jobs

IMAGES = ROOT / "docs" / "images"
TASK = "Simulated suturing"
WIDTH = 1360
REPLAY_S = 93  # in mid-stitch, with both tools in sight
# Each picture's page, and the height that shows what the guide speaks of.
PICTURES = {
    "review": ("/review", 940),
    "trials": ("/", 860),
    "reference": ("/reference", 1230),
    "code-space": ("/code-space", 1020),
    "biclustering": ("/biclustering", 1030),
    "skill": ("/skill", 696),
    "progress": ("/progress", 766),
}
LAST_FRAMES_MS = 1000  # WebGL and the replay's canvases draw after the page has settled


def prepare(folder: Path) -> None:
    with closing(Workspace(folder)) as workspace:
        if demo.is_due(workspace):
            demo.load_demo(workspace)
        for task in list_tasks(workspace):
            assessing.assess_all(workspace, task)
            skill.validate(workspace, task)


def save(screenshot: bytes, path: Path) -> None:
    """With a palette, which keeps the repository small."""
    Image.open(io.BytesIO(screenshot)).convert("RGB").quantize(256).save(path, optimize=True)


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(os.environ.get("SURGEME_BENCHMARK_FOLDER", scratch), "demo")
        prepare(folder)
        with serving(folder) as server, visiting(launch(playwright), server) as page:
            wait_for_jobs(page)
            for name in names or PICTURES:
                path, height = PICTURES[name]
                page.set_viewport_size({"width": WIDTH, "height": height})
                page.goto(server.origin + address(path, task=TASK, at=REPLAY_S))
                settle(page)
                page.wait_for_timeout(LAST_FRAMES_MS)
                target = IMAGES / f"{name}.png"
                save(page.screenshot(), target)
                print(f"{target.relative_to(ROOT)}: {target.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main(sys.argv[1:])
