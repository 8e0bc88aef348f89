"""Everything that a user can call, beside a baseline: python -m benchmarks.interfaces [PART...]

The parts are start, pages, commands and readers. They run on the real Suturing task.
SURGEME_BENCHMARK_FOLDER names a folder in which to keep its workspace between runs.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from urllib.request import HTTPCookieProcessor, build_opener

from playwright.sync_api import sync_playwright
from rosbags.highlevel import AnyReader

from benchmarks.browsing import control_ms, opening_ms
from benchmarks.real_data import REAL_DATA
from benchmarks.tables import print_header, print_row
from engine.readers.mapping import Answers
from engine.resources import DATA, ROOT
from engine.store.workspace import Workspace
from engine.workflows import assessing, exporting, importing, learning, reporting, skill, videos
from engine.workflows.catalogue import find_trial, list_tasks, list_trials
from engine.workflows.inspecting import inspect_file
from pages.shell.registry import PAGES
from tests.browser.driving import launch, peak_megabytes, serving, settle, visiting

TASK = "Suturing"
SURGEME = (sys.executable, str(ROOT / "app.py"))
EMPTY = (sys.executable, "-m", "benchmarks.empty_app")
CHANNELS = ["left.x", "right.y", "left.roll", "right.z", "right.pitch"]
CONTROLS = {
    "/reference": {"reference-channel": CHANNELS},
    "/review": {
        "review-channel": CHANNELS,
        "review-repetition": ["3", "2", "1", "0", "3"],
        "review-evidence": ["timing", "measures", "atoms", "recording", "atoms"],
    },
    "/code-space": {
        "space-channel": CHANNELS,
        "space-colour": ["trainee", "cluster", "level", "cluster", "level"],
    },
    "/biclustering": {"blocks-pairs": [[f"{TASK}:right.x", f"{TASK}:{c}"] for c in CHANNELS]},
    "/skill": {"skill-trial": ["3", "9", "14", "20", "27"], "skill-atom": list("12345")},
    "/progress": {"progress-measure": ["time", "left.path", "pause", "right.path", "lag"]},
    "/method": {"method-beta": [0.3, 0.6, 0.9, 1.4, 2.0]},
}


def seconds(call: Callable[[], object], runs: int = 1) -> float:
    def once() -> float:
        started = time.perf_counter()
        call()
        return time.perf_counter() - started

    return median(once() for _ in range(runs))


def prepare(folder: Path) -> Workspace:
    workspace = Workspace(folder)
    if TASK in list_tasks(workspace):
        return workspace
    importing.import_paths(workspace, [REAL_DATA / "jigsaws" / f"{TASK}.zip"])
    learning.learn(workspace, TASK)  # loads the libraries, and compiles if it must
    print_header("in Python, libraries loaded", "s")
    trials = len(list_trials(workspace))
    steps: dict[str, Callable[[], object]] = {
        "learn the task": partial(learning.learn, workspace, TASK),
        f"assess its {trials} trials": partial(assessing.assess_all, workspace, TASK),
        "validate": partial(skill.validate, workspace, TASK),
        "convert 2 videos": partial(videos.convert_waiting, workspace, lambda *_: None),
    }
    for name, step in steps.items():
        print_row(name, f"{seconds(step):.1f}")
    report = partial(reporting.make_report, workspace, find_trial(workspace, f"{TASK}_B002").id)
    print_row("a report", f"{seconds(report, 3):.2f}")
    for form in ("zip", "xlsx"):
        with tempfile.TemporaryFile() as file:
            print_row(
                f"export as {form}",
                f"{seconds(partial(exporting.export, workspace, file, form)):.1f}",
            )
    return workspace


def start(workspace: Workspace) -> None:
    def until_answered(program: tuple[str, ...]) -> None:
        with serving(workspace.root, program) as server:
            client = build_opener(HTTPCookieProcessor())
            for address in (server.entrance, f"{server.origin}/_dash-layout"):
                client.open(address).read()

    empty, ours = (seconds(partial(until_answered, program), 5) for program in (EMPTY, SURGEME))
    print_header("warm start, until the layout is served", "empty Dash app", "ratio")
    print_row(f"{ours:.2f} s", f"{empty:.2f} s", f"{ours / empty:.1f}×")


def pages(workspace: Workspace) -> None:
    trial = find_trial(workspace, f"{TASK}_B002")
    with sync_playwright() as playwright:
        browser = launch(playwright)
        with serving(workspace.root, EMPTY) as server, visiting(browser, server) as page:
            loads = []
            for _ in range(7):  # it is short, and so noisy; each load has five changes, as below
                page.reload()
                settle(page)
                loads.append(control_ms(page, "turns", list("23456")))
            trivial = median(loads)
        with serving(workspace.root) as server, visiting(browser, server) as page:
            settle(page)
            time.sleep(5)  # a person's first look, during which the libraries load
            print_header("page", "first opening, ms", "later, ms")
            controls = {}
            for each in PAGES:
                first, *later = (
                    opening_ms(page, f"{each.path}?trial={trial.id}") for _ in range(4)
                )
                print_row(each.title, f"{first:.0f}", f"{median(later):.0f}")
                for control, values in CONTROLS.get(each.path, {}).items():
                    controls[control] = control_ms(page, control, values)
            print_header("control", "ms", f"times a trivial callback ({trivial:.0f} ms)")
            for control, elapsed in controls.items():
                print_row(control, f"{elapsed:.0f}", f"{elapsed / trivial:.1f}×")
            print(f"\nThe server's peak memory was {peak_megabytes(server):.0f} MB.")


def commands(workspace: Workspace) -> None:
    def run(*words: object) -> None:
        subprocess.run(list(map(str, words)), check=True, stdout=subprocess.DEVNULL)

    print_header("command", "s")
    for name, code in (
        ("Python, doing nothing", "pass"),
        ("Python, importing numpy and numba", "import numba"),
    ):
        print_row(name, f"{seconds(partial(run, sys.executable, '-c', code), 3):.2f}")
    with tempfile.TemporaryDirectory() as folder:
        for words in (
            ["--help"],
            ["trials"],
            ["inspect", DATA / "samples" / "practice_1.csv"],
            ["inspect", REAL_DATA / "devices" / "dvrk_psm2.bag"],
            ["assess", f"{TASK}_B002"],
            ["validate", TASK],
            ["report", f"{TASK}_B002", "-o", Path(folder, "report.pdf")],
            ["export", "-o", Path(folder, "export.zip")],
        ):
            shown = " ".join(word.name if isinstance(word, Path) else word for word in words)
            elapsed = seconds(partial(run, *SURGEME, "--workspace", workspace.root, *words), 3)
            print_row(f"`{shown}`", f"{elapsed:.2f}")
        backup = partial(
            run, *SURGEME, "--workspace", workspace.root, "backup", Path(folder, "b.zip")
        )
        print_row("`backup`", f"{seconds(backup):.2f}")
        restore = partial(
            run, *SURGEME, "--workspace", Path(folder, "new"), "restore", Path(folder, "b.zip")
        )
        print_row("`restore`", f"{seconds(restore):.2f}")


def readers(_: Workspace) -> None:
    def cells(path: Path) -> list[list[str]]:
        return [re.split(r"[,\s]+", line) for line in path.read_text(errors="replace").splitlines()]

    def messages(path: Path) -> list[object]:
        with AnyReader([path]) as bag:
            return [bag.deserialize(raw, topic.msgtype) for topic, _, raw in bag.messages()]

    print_header("reading and cleaning, libraries loaded", "ms", "splitting or decoding alone, ms")
    for path in sorted((REAL_DATA / "devices").iterdir()):
        if path.suffix != ".LICENSE":
            ours = partial(inspect_file, path, Answers(rate=20 if path.suffix == ".tsv" else None))
            bare = partial(messages if path.suffix == ".bag" else cells, path)
            print_row(path.name, *(f"{1000 * seconds(call, 5):.0f}" for call in (ours, bare)))


def main() -> None:
    parts = {part.__name__: part for part in (start, pages, commands, readers)}
    with tempfile.TemporaryDirectory() as scratch:
        workspace = prepare(Path(os.environ.get("SURGEME_BENCHMARK_FOLDER", scratch), "real"))
        for name in sys.argv[1:] or parts:
            parts[name](workspace)


if __name__ == "__main__":
    main()
