"""The real recordings that tests and benchmarks use. They are not part of the project."""

import io
import os
import zipfile
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np
from scipy.spatial.transform import Rotation

from engine.motion.recording import RATE_HZ, Hand, Recording
from engine.motion.trial import LEVELS, Gesture, Score, Trial
from engine.resources import ROOT

REAL_DATA = Path(os.environ.get("SURGEME_TEST_DATA", ROOT.parent / "shared" / "data"))
TASKS = ("Suturing", "Knot_Tying")
ITEMS = ("tissue", "handling", "time_and_motion", "flow", "overall", "final_product")


@cache
def jigsaws_trials(task: str) -> list[Trial]:
    """Every trial of a JIGSAWS task that has kinematics, keyed by name, with its labels."""
    with zipfile.ZipFile(REAL_DATA / "jigsaws" / f"{task}.zip") as archive:
        meta = archive.read(f"{task}/meta_file_{task}.txt").decode().splitlines()
        facts = {row.split()[0]: row.split()[1:] for row in meta if row.strip()}
        trials = []
        for member in sorted(archive.namelist()):
            if "/kinematics/" not in member or not archive.getinfo(member).file_size:
                continue
            name = PurePosixPath(member).stem
            rows = np.loadtxt(io.BytesIO(archive.read(member)), usecols=range(38, 76))
            hands = {
                side: Hand(
                    block[:, :3] * 1000,
                    Rotation.from_matrix(block[:, 3:12].reshape(-1, 3, 3)).as_quat(),
                    block[:, 18].copy(),
                )
                for side, block in (("left", rows[:, 19:]), ("right", rows[:, :19]))
            }
            recording = Recording(np.arange(len(rows)) / RATE_HZ, hands, "JIGSAWS")
            level, score, gestures = None, None, ()
            if name in facts:
                level = LEVELS["NIE".index(facts[name][0])]
                total, *items = map(float, facts[name][1:])
                score = Score("OSATS", total, dict(zip(ITEMS, items, strict=True)))
                lines = archive.read(f"{task}/transcriptions/{name}.txt").decode().splitlines()
                gestures = tuple(
                    Gesture((int(first) - 1) / RATE_HZ, int(last) / RATE_HZ, label)
                    for first, last, label in (line.split() for line in lines if line.strip())
                )
            trials.append(
                Trial(
                    name,
                    task,
                    name[-4],
                    int(name[-3:]),
                    lambda r=recording: r,
                    level,
                    score,
                    gestures,
                )
            )
    return trials
