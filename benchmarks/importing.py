"""How fast files import, and in how much memory: python -m benchmarks.importing

Each figure is the best of a few runs, each in a new process, with its libraries already loaded.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.real_data import REAL_DATA
from benchmarks.tables import print_header, print_row
from engine.store.workspace import Workspace
from engine.workflows.importing import import_paths

RUNS = 3
LOADED_ON_FIRST_USE = ("chardet", "clevercsv")
HEADER = "time_s," + ",".join(
    f"{side}_{part}"
    for side in ("left", "right")
    for part in ("x_mm", "y_mm", "z_mm", "qx", "qy", "qz", "qw", "gripper")
)

Work = Callable[[Path, Path], Callable[[], object]]


def bare(path: Path, folder: Path) -> Callable[[], object]:
    def unzip_and_load() -> None:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder)
        for file in folder.glob("*/kinematics/*/*.txt"):
            np.loadtxt(file)

    if path.suffix == ".zip":
        return unzip_and_load
    return lambda: np.loadtxt(path, delimiter=",", skiprows=1)


def ours(path: Path, folder: Path) -> Callable[[], object]:
    for library in LOADED_ON_FIRST_USE:
        import_module(library)
    workspace = Workspace(folder)
    return lambda: import_paths(workspace, [path]).imported[0]


def _run(work: Work, path: Path) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        call = work(path, Path(folder))
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        return time.perf_counter() - wall, time.process_time() - cpu, megabytes


def measure(work: Work, path: Path) -> np.ndarray:
    """Seconds by the clock, seconds of CPU, and peak megabytes."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        return np.min([pool.apply(_run, (work, path)) for _ in range(RUNS)], axis=0)


def write_table(path: Path, minutes: int) -> Path:
    """Two hands at 250 Hz, a minute at a time."""
    with path.open("w") as file:
        print(HEADER, file=file)
        for minute in range(minutes):
            t = 60 * minute + np.arange(15_000) / 250
            turn = np.sin(t) / 2
            hand = [40 * np.sin(t), 30 * np.cos(2 * t), 20 * np.sin(3 * t)]
            hand += [np.sin(turn), 0 * t, 0 * t, np.cos(turn), np.cos(t)]
            np.savetxt(file, np.column_stack([t, *hand, *hand]), "%.5f", ",")
    return path


def main() -> None:
    print_header(
        "file", "size", "bare: clock, CPU", "import: clock, CPU", "ratio: clock, CPU", "peak memory"
    )
    with tempfile.TemporaryDirectory() as folder:
        files = {
            "Suturing.zip": REAL_DATA / "jigsaws" / "Suturing.zip",
            "CSV, 15 minutes at 250 Hz": write_table(Path(folder, "short.csv"), 15),
            "CSV, an hour at 250 Hz": write_table(Path(folder, "long.csv"), 60),
        }
        for name, path in files.items():
            if path.exists():
                theirs, own = measure(bare, path), measure(ours, path)
                ratio = own / theirs
                print_row(
                    name,
                    f"{path.stat().st_size / 1e6:.0f} MB",
                    f"{theirs[0]:.2f} s, {theirs[1]:.2f} s",
                    f"{own[0]:.2f} s, {own[1]:.2f} s",
                    f"{ratio[0]:.2f}×, {ratio[1]:.2f}×",
                    f"{own[2]:.0f} MB",
                )


if __name__ == "__main__":
    main()
