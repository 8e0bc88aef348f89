"""The readers on real recordings, against the values that come with them."""

import csv
import zipfile

import numpy as np
import pytest

from engine.readers.mapping import Answers
from engine.workflows.inspecting import inspect_file
from tests.readers.files import write


def test_jigsaws_paths_are_those_of_the_right_hands(real_data, suturing, knot_tying):
    with (real_data / "expected" / "jigsaws_paths.csv").open() as file:
        expected = {row["trial"]: row for row in csv.DictReader(file)}
    for trial in suturing + knot_tying:
        row = expected.pop(trial.key)
        assert len(trial.recording.times) == int(row["samples"])
        for side, hand in trial.recording.hands.items():
            path = np.linalg.norm(np.diff(hand.position, axis=0), axis=1).sum()
            assert path == pytest.approx(float(row[f"{side}_path_mm"]), abs=0.06)
    assert not expected


def test_a_lone_jigsaws_file(real_data, tmp_path):
    with zipfile.ZipFile(real_data / "jigsaws" / "Knot_Tying.zip") as archive:
        content = archive.read("Knot_Tying/kinematics/AllGestures/Knot_Tying_B001.txt")
    found = inspect_file(write(tmp_path, "a.txt", content), Answers())
    assert (found["samples"], found["warnings"]) == (1735, [])
    assert round(found["hands"]["left"]["path_mm"]) == 402


@pytest.mark.parametrize(
    ("name", "answers", "samples", "duration_s", "path_mm", "warning"),
    [
        ("dvrk_psm2.bag", {"left": "PSM2"}, 3300, 33.23, 2358, "1 row whose time"),
        ("dvrk_psm2_rostopic.csv", {"left": "tool"}, 3300, 33.23, 2358, "1 row whose time"),
        ("ndi_optical_dropouts.tsv", {"left": "Port 1", "rate": 20}, 801, 40, 1223, "30 samples"),
        ("ndi_electromagnetic.tsv", {"left": "Port 10", "rate": 5}, 100, 19.8, 2, "first row"),
        ("plus_tracking.igs.mha", {"left": "Probe"}, 500, 10.07, 47, "1 sample lost"),
    ],
)
def test_real_devices(real_data, name, answers, samples, duration_s, path_mm, warning):
    found = inspect_file(real_data / "devices" / name, Answers(**answers))
    assert (found["samples"], list(found["hands"])) == (samples, ["left"])
    assert found["duration_s"] == pytest.approx(duration_s, abs=0.005)
    assert round(found["hands"]["left"]["path_mm"]) == path_mm
    assert warning in " ".join(found["warnings"])
