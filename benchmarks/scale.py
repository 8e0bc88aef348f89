"""A programme's ten years beside its one: python -m benchmarks.scale

The trials are simulated, at full length, and all of one task, which is the hardest case.
SURGEME_BENCHMARK_FOLDER names a folder in which to keep the workspaces between runs.
"""

import json
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any
from urllib.request import HTTPCookieProcessor, Request, build_opener

import numpy as np
from playwright.sync_api import sync_playwright
from sqlalchemy import delete

from benchmarks.browsing import opening_ms
from benchmarks.tables import print_header, print_row
from engine.motion.simulator import simulate_cohort
from engine.store.tables import SkillModelRow
from engine.store.workspace import Workspace
from engine.workflows import assessing, deleting, demo, skill
from engine.workflows.catalogue import list_tasks, list_trials
from pages.shell.registry import PAGES
from tests.browser.driving import Server, launch, peak_megabytes, serving, settle, visiting

TASK = "Simulated suturing"
SIZES = (200, 2000)
ATTEMPTS = 5
PEOPLE_BROWSING = 10
BROWSING_S = 30
READING_S = (2.0, 6.0)  # how long a person looks at a page before opening the next


def prepare(folder: Path, size: int) -> Workspace:
    workspace = Workspace(folder)
    if TASK not in list_tasks(workspace):
        started = time.perf_counter()
        demo.load_demo(workspace, people=size // ATTEMPTS, attempts=ATTEMPTS, tasks=[TASK])
        assessing.assess_all(workspace, TASK)
        skill.validate(workspace, TASK)
        print(
            f"Simulating, importing, learning, assessing and validating {size} trials took "
            f"{time.perf_counter() - started:.0f} s."
        )
    assessing.assess_all(workspace, TASK)  # an earlier run has learned the task again
    return workspace


def open_every_page(workspace: Workspace, browser: Any) -> dict[str, float]:
    with serving(workspace.root) as server, visiting(browser, server) as page:
        settle(page)
        time.sleep(8)  # a person's first look, during which the cohort is read
        found = {
            each.title: median(opening_ms(page, each.path) for _ in range(3)) for each in PAGES
        }
        return found | {"server's peak memory, MB": peak_megabytes(server)}


class Visitor:
    """Sends what a browser would, without the cost of drawing the answer."""

    def __init__(self, server: Server) -> None:
        self.origin = server.origin
        self.client = build_opener(HTTPCookieProcessor())
        self.client.open(server.entrance).read()

    def call(self, **body: Any) -> str:
        headers = {"Content-Type": "application/json"}
        request = Request(
            f"{self.origin}/_dash-update-component", json.dumps(body).encode(), headers
        )
        return self.client.open(request).read().decode()

    def open(self, url: str) -> str:
        return self.call(
            output="page.children",
            outputs={"id": "page", "property": "children"},
            inputs=[{"id": "route", "property": "data", "value": {"url": url}}],
            changedPropIds=["route.data"],
        )

    def learn(self) -> None:
        callbacks = json.load(self.client.open(f"{self.origin}/_dash-dependencies"))
        (output,) = (c["output"] for c in callbacks if c["inputs"][0]["id"].startswith('{"learn"'))
        button = {"learn": TASK, "place": "card"}
        self.call(
            output=output,
            outputs=[],
            inputs=[[{"id": button, "property": "n_clicks", "value": 1}]],
            changedPropIds=[f"{json.dumps(button, separators=(',', ':'))}.n_clicks"],
        )


def browse_during_learning(workspace: Workspace) -> list[str]:
    ids = [trial.id for trial in list_trials(workspace)]
    with serving(workspace.root) as server:
        visitors = [Visitor(server) for _ in range(PEOPLE_BROWSING)]
        for each in PAGES:
            visitors[0].open(each.path)
        visitors[0].learn()
        deadline = time.monotonic() + BROWSING_S

        def browse(number: int) -> list[tuple[float, bool]]:
            chance, answers = random.Random(number), []
            time.sleep(chance.uniform(0, READING_S[0]))
            while time.monotonic() < deadline:
                started = time.perf_counter()
                text = visitors[number].open(
                    f"{chance.choice(PAGES).path}?trial={chance.choice(ids)}"
                )
                failed = "Something went wrong" in text or "This cannot be shown" in text
                answers.append((time.perf_counter() - started, failed))
                time.sleep(chance.uniform(*READING_S))
            return answers

        with ThreadPoolExecutor(PEOPLE_BROWSING) as people:
            waits, failures = np.concatenate(list(people.map(browse, range(PEOPLE_BROWSING)))).T
        memory = peak_megabytes(server)
    quantiles = (f"{1000 * np.quantile(waits, share):.0f}" for share in (0.5, 0.95))
    return [str(len(waits)), f"{failures.sum():.0f}", *quantiles, f"{memory:.0f}"]


def validate_while_serving(workspace: Workspace) -> list[str]:
    assessing.assess_all(workspace, TASK)
    with workspace.write() as session:
        session.execute(delete(SkillModelRow))
    started = time.perf_counter()
    with serving(workspace.root) as server:
        visitor = Visitor(server)
        while not skill.is_current(workspace, TASK):
            for each in PAGES:
                visitor.open(each.path)
            time.sleep(READING_S[1])
        visitor.open("/skill")
        return [f"{time.perf_counter() - started:.0f}", f"{peak_megabytes(server):.0f}"]


def add_one_trial(workspace: Workspace, size: int) -> list[str]:
    newcomer = simulate_cohort(people=size // ATTEMPTS + 1, attempts=ATTEMPTS, tasks=[TASK])[-1]
    started = time.perf_counter()
    demo.import_simulated(workspace, [newcomer])
    waiting = assessing.unassessed(workspace, TASK)
    assessing.assess_all(workspace, TASK)
    elapsed = time.perf_counter() - started
    deleting.move_to_bin(workspace, "trial", [t.id for t in waiting if t.name == newcomer.name])
    deleting.empty_bin(workspace)
    return [str(len(waiting)), f"{elapsed:.2f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(os.environ.get("SURGEME_BENCHMARK_FOLDER", scratch))
        workspaces = {size: prepare(folder / str(size), size) for size in SIZES}
        with sync_playwright() as playwright:
            browser = launch(playwright)
            small, large = (open_every_page(each, browser) for each in workspaces.values())
        print_header("opening a page, ms", *(f"{size:,} trials" for size in SIZES), "ratio")
        for name in small:
            print_row(
                name,
                f"{small[name]:.0f}",
                f"{large[name]:.0f}",
                f"{large[name] / small[name]:.1f}×",
            )
        print_header("adding one trial to", "trials assessed", "s")
        for size, workspace in workspaces.items():
            print_row(f"{size:,}", *add_one_trial(workspace, size))
        print_header(
            "ten people during learning",
            "pages",
            "errors",
            "median, ms",
            "95th percentile, ms",
            "peak MB",
        )
        for size, workspace in workspaces.items():
            print_row(f"{size:,} trials", *browse_during_learning(workspace))
        print_header("validating, while pages are opened", "s", "peak MB")
        for size, workspace in workspaces.items():
            print_row(f"{size:,} trials", *validate_while_serving(workspace))


if __name__ == "__main__":
    main()
