"""Kills Surgeme at random points, or fills its disk, and checks that no confirmed work is lost.

python -m benchmarks.crashes [--kills 100] [--small-disk FOLDER]

Needs `fork`, so that a kill lands in the work and not in Python's start.
"""

import argparse
import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.crash_scenarios import SCENARIOS, Scenario, check_whole, make_cohort, opened
from benchmarks.tables import print_header, print_row
from engine.store.disk import DiskFull

LARGEST_SMALL_DISK = 256 << 20
FILLS = 10


def run_apart(scenario: Scenario, root: Path, kill_after_s: float | None) -> tuple[int, int]:
    """Do the work in a child process. Returns its exit code and the number of confirmations."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            scenario.work(root, lambda: os.write(writer, b"."))
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    os.close(writer)
    if kill_after_s is not None:
        time.sleep(kill_after_s)
        os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with os.fdopen(reader, "rb") as confirmations:
        return code, len(confirmations.read())


def fresh(scenario: Scenario, root: Path) -> Path:
    shutil.rmtree(root, ignore_errors=True)
    return Path(shutil.copytree(scenario.start, root))


def holds(check: Callable[[], None]) -> bool:
    try:
        check()
    except Exception:
        traceback.print_exc()
        return False
    return True


def kill(scenario: Scenario, root: Path, count: int, chance: random.Random) -> list[bool]:
    scenario.work(fresh(scenario, root), lambda: None)  # so that the children inherit the imports
    fresh(scenario, root)
    started = time.monotonic()
    assert run_apart(scenario, root, None)[0] == 0
    lasts_s = time.monotonic() - started
    outcomes: list[bool] = []
    while len(outcomes) < count:
        delay_s = chance.uniform(0, lasts_s)
        code, confirmed = run_apart(scenario, fresh(scenario, root), delay_s)
        if code == 0:
            lasts_s = delay_s  # it had finished, so this was no kill
        else:
            killed = code == -signal.SIGKILL
            outcomes.append(killed and holds(partial(scenario.check, root, confirmed)))
    return outcomes


def fill(scenario: Scenario, disk: Path, chance: random.Random) -> list[bool]:
    """Leave the work from no room at all up to more than it needs; count the rounds it stopped."""
    outcomes = []
    for number in range(FILLS):
        with tempfile.TemporaryDirectory(dir=disk) as folder:
            root, filler = fresh(scenario, Path(folder) / "workspace"), Path(folder) / "filler"
            room = int(2 ** chance.uniform(12, 22)) if number else 0
            filler.write_bytes(bytes(shutil.disk_usage(disk).free - room))
            confirmed: list[None] = []
            try:
                scenario.work(root, partial(confirmed.append, None))
            except Exception as error:
                if not (explained := isinstance(error, DiskFull)):
                    traceback.print_exc()
                opens = holds(partial(_opens_whole, root))
                filler.unlink()
                kept = holds(partial(scenario.check, root, len(confirmed)))
                outcomes.append(explained and opens and kept)
    return outcomes


def _opens_whole(root: Path) -> None:
    with opened(root) as workspace:
        check_whole(workspace)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--small-disk", type=Path, help="a folder on a disk of its own, to fill")
    options = parser.parse_args()
    if options.small_disk and shutil.disk_usage(options.small_disk).total > LARGEST_SMALL_DISK:
        parser.error("--small-disk gets filled, so it must be a disk of at most 256 MB")
    chance, every = random.Random(0), []
    print_header("work", "stopped by", "times", "opened whole, with all that was confirmed")
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        make_cohort(cohort := Path(name) / "cohort")
        for kind in SCENARIOS:
            (folder := Path(name) / kind.__name__).mkdir()
            scenario = kind(cohort, folder)
            count = options.kills // len(SCENARIOS)
            results = {"SIGKILL": kill(scenario, folder / "killed", count, chance)}
            if options.small_disk:
                results["a full disk"] = fill(scenario, options.small_disk, chance)
            for cause, outcomes in results.items():
                print_row(kind.__name__.lower(), cause, len(outcomes), sum(outcomes))
                every += outcomes
    sys.exit(0 if all(every) else 1)


if __name__ == "__main__":
    main()
