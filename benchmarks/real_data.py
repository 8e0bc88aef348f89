"""The real recordings that tests and benchmarks use. They are not part of the project."""

import io
import os
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

from engine.motion.recording import RATE_HZ, Recording
from engine.motion.trial import Gesture, Score, Trial
from engine.readers import names
from engine.readers.formats import recognise
from engine.readers.mapping import Answers
from engine.readers.recordings import read_source
from engine.readers.rosters import Scale
from engine.readers.settling import settle
from engine.readers.sheets import Sheet
from engine.resources import ROOT

REAL_DATA = Path(os.environ.get("SURGEME_TEST_DATA", ROOT.parent / "shared" / "data"))
TASKS = ("Suturing", "Knot_Tying")
ITEMS = ("tissue", "handling", "time_and_motion", "flow", "overall", "final_product")
SCALES = {"OSATS": Scale({item: item for item in ITEMS}, 1, 5)}


@cache
def jigsaws_trials(task: str) -> list[Trial]:
    """Every trial of a JIGSAWS task that has kinematics, keyed by name, with its labels."""
    with zipfile.ZipFile(REAL_DATA / "jigsaws" / f"{task}.zip") as archive:

        def opened(member: str) -> Any:
            content = archive.read(member)
            return recognise(Sheet(lambda: io.TextIOWrapper(io.BytesIO(content), "ascii"), None))

        meta = opened(f"{task}/meta_file_{task}.txt").read(Answers(), SCALES)
        entries = {entry.trial: entry for entry in meta.entries}
        trials = []
        for member in sorted(archive.namelist()):
            if "/kinematics/" not in member or not archive.getinfo(member).file_size:
                continue
            name, source = names.stem(member), opened(member)
            recording = read_source(source, settle(source, Answers(), member)).cleaned()
            facts = {}
            if entry := entries.get(name):
                (labels,) = opened(f"{task}/transcriptions/{name}.txt").read(name, Answers())
                (score,) = entry.scores
                facts = {
                    "level": entry.facts["level"],
                    "score": Score(score["rubric"], score["total"], score["items"]),
                    "gestures": tuple(
                        Gesture(start / RATE_HZ, end / RATE_HZ, label)
                        for start, end, label in labels.spans
                    ),
                }
            trials.append(_trial(name, task, recording, facts))
    return trials


def _trial(name: str, task: str, recording: Recording, facts: dict) -> Trial:
    said = names.identity(name)
    return Trial(name, task, said.trainee, said.attempt, lambda: recording, **facts)
