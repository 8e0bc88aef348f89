"""One trial from several files: a file for each hand, or the parts of a bag."""

import pytest

from engine.workflows import importing_questions as questions
from engine.workflows.catalogue import find_trial, list_trials
from engine.workflows.importing import import_paths
from engine.workflows.importing_questions import Answers
from engine.workflows.inspecting import inspect_file
from tests.readers import files
from tests.readers.files import ARMS, assert_is_motion, plain, write, zipped


def test_one_file_a_hand(workspace, bring):
    bring({"one_right.csv": files.rostopic(100, "right", start=0.5)})
    assert "no left hand" in " ".join(find_trial(workspace, "one").repairs)
    bring({"one_left.csv": files.rostopic(125, "left")})
    (trial,) = list_trials(workspace)
    recording = trial.analysed.recording
    for side, hand in recording.hands.items():
        expected = files.motion(side, recording.times)[0]
        assert hand.position[15:] == pytest.approx(expected[15:], abs=0.1)
    assert "Right hand: not tracked for 0.5 s" in " ".join(trial.repairs)


def test_hands_from_different_times_are_not_joined(workspace, bring):
    report = bring({"a_L.csv": files.rostopic(), "a_R.csv": files.rostopic(side="right", start=60)})
    assert "hardly overlap" in report.skipped[0].reason
    assert find_trial(workspace, "a").signals == ("left.position", "left.orientation")


def test_the_parts_of_a_split_bag_are_one_trial(workspace, tmp_path):
    (folder := tmp_path / "run").mkdir()
    for number, start in enumerate((0, 2, 4)):
        part = files.write_bag(tmp_path / str(number), 2, start=start)
        part.rename(folder / f"run_{number}.db3")
    assert inspect_file(folder, Answers(**ARMS))["samples"] == 300
    files.write_bag(tmp_path / "later", 2, start=600).rename(folder / "run_3.db3")
    waiting = import_paths(workspace, [folder]).waiting
    assert questions.answer(workspace, waiting[2].id, Answers(**ARMS)).imported == [
        "run",
        "run (2)",
    ]
    recording = find_trial(workspace, "run").analysed.recording
    assert recording.duration_s == pytest.approx(6, abs=0.05)
    assert_is_motion(recording)


def test_hands_are_joined_only_within_their_folder(workspace, bring):
    left, right = (plain(sides=[side], seed=1) for side in ("left", "right"))
    halves = {"Ann/a_right.csv": plain(sides=["right"]), "Bo/aLeft.csv": left}
    bring({"all.zip": zipped(halves | {"Bo/aRight.csv": right})})
    assert_is_motion(find_trial(workspace, "a (2)").analysed.recording, seed=1)
    assert bring({"b.zip": zipped({"run7/left.csv": plain(sides=["left"])})}).imported == ["run7"]


def test_files_named_one_by_one_keep_their_folders_apart(workspace, bring):
    halves = {
        f"{who}/run_{side}.csv": plain(sides=[side], seed=seed)
        for seed, who in enumerate(["Ann", "Bo"])
        for side in ("left", "right")
    }
    bring(halves | {"Bo/run.txt": "1 30 G2"})
    trials = list_trials(workspace)
    assert [trial.labelled for trial in trials] == [False, True]
    for seed, trial in enumerate(trials):
        assert_is_motion(trial.analysed.recording, seed=seed)


def test_hands_that_come_one_at_a_time_join_only_within_their_folder(workspace, bring):
    for who, side, seed in (("Ann", "left", 0), ("Bo", "right", 1), ("Ann", "right", 0)):
        bring({f"{who}/run_{side}.csv": plain(sides=[side], seed=seed)})
    ann, bo = (trial.analysed.recording for trial in list_trials(workspace))
    assert (set(ann.hands), set(bo.hands)) == ({"left", "right"}, {"right"})
    assert_is_motion(ann)


def test_hands_that_are_uploaded_one_at_a_time_are_joined(workspace, tmp_path):
    for batch, side in enumerate(("left", "right")):
        path = write(tmp_path / f"upload-{batch}", f"run_{side}.csv", plain(sides=[side]))
        import_paths(workspace, [path], uploaded=True)
    (trial,) = list_trials(workspace)
    assert set(trial.analysed.recording.hands) == {"left", "right"}
