"""A workspace of every released format opens, whole."""

import datetime as dt
import json

import pytest

from engine.assessment.progress import Mark
from engine.store.database import FORMATS
from engine.store.workspace import Workspace
from engine.workflows import assessing, deleting, models, tracking
from engine.workflows.catalogue import list_trials
from engine.workflows.reviewing import review_of
from tests.department.support import application, command, signed_in
from tests.released.make_workspace import FOLDER, SAMPLES, TASK


@pytest.mark.parametrize("released", FORMATS)
def test_it_opens_with_everything_in_it(released, tmp_path):
    root = tmp_path / "workspace"
    assert command(root, "restore", FOLDER / f"format-{released}.zip").exit_code == 0
    assessed = command(root, "assess", "simulated 2", "--json")
    (repetition,) = json.loads(assessed.stdout)[0]["repetitions"]
    assert (repetition["start_s"], repetition["end_s"]) == (1, 9)
    assert repetition["channels"]["right.x"]["codes"]

    workspace = Workspace(root)
    trials = list_trials(workspace)
    assert [(t.name, t.trainee, t.level, t.date) for t in trials] == [
        (f"simulated {day}", trainee, "expert", dt.date(2027, 1, day))
        for day, trainee in enumerate(("Sim A", "Sim A", "Sim B"), 1)
    ]
    assert len(trials[0].analysed.recording.times) == SAMPLES
    assert [binned.trial_name for binned in deleting.list_bin(workspace)] == ["simulated 4"]
    assert len(list(workspace.files.kept.iterdir())) == 5
    review = review_of(workspace, trials[0].id)
    assert [(note.text, note.start_s, note.end_s) for note in review.notes] == [
        ("Slower here", 2, 4)
    ]
    assert [(r.rubric, r.rater, r.marks) for r in review.ratings] == [("Own", "Rater", {"Calm": 2})]
    assert models.model_records(workspace)[TASK].reference_ids == (trials[0].id, trials[1].id)
    cohort = assessing.load_cohort(workspace, TASK)
    assert tracking.learning_curves(workspace, cohort, cohort.assessed)["time"].mark == Mark(
        None, 12, 3
    )
    with application(workspace) as server:
        assert signed_in(server, "admin").get("/_dash-layout").status_code == 200
    workspace.close()
