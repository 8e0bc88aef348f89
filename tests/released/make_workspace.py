"""Stores a small workspace of the current format: python -m tests.released.make_workspace

Run it once for each format, just before its release. A stored one is never made again.
"""

import tempfile
from pathlib import Path

import numpy as np

from engine.assessment.progress import Mark
from engine.motion.simulator import simulate_cohort
from engine.motion.trial import Span
from engine.store.database import FORMATS
from engine.store.workspace import Workspace
from engine.workflows import (
    accounts,
    assessing,
    deleting,
    editing,
    feedback_notes,
    importing,
    learning,
    rating,
    tracking,
)
from engine.workflows.catalogue import list_trials
from engine.workflows.rubrics import Rubric, RubricItem, add_rubric
from tests.department.support import PASSWORD, command

FOLDER = Path(__file__).parent
TASK = "Simulated reaching"
SAMPLES = 300


def fill(workspace, scratch):
    roster = ["trial,task,trainee,level,date"]
    for at, trial in enumerate(simulate_cohort(people=2, attempts=2, tasks=["Simulated suturing"])):
        recording, name = trial.recording, f"simulated {at + 1}"
        rows = np.column_stack([recording.times, recording.hands["right"].position])[:SAMPLES]
        header = "time_s,right_x_mm,right_y_mm,right_z_mm"
        np.savetxt(scratch / f"{name}.csv", rows, "%.4f", ",", header=header, comments="")
        roster.append(f"{name},{TASK},{trial.trainee},expert,2027-01-0{at + 1}")
    (scratch / "roster.csv").write_text("\n".join(roster))
    importing.import_paths(workspace, sorted(scratch.iterdir()), simulated=True)
    first, second, _, last = list_trials(workspace)
    editing.correct_structure(workspace, second.id, second.stamp, None, [Span(1.0, 9.0)])
    add_rubric(workspace, Rubric("Own", 1, 3, (RubricItem("calm", "Calm"),)))
    rating.rate(workspace, first.id, "Own", {"calm": 2}, "Rater")
    feedback_notes.add_note(workspace, first.id, "Slower here", 2.0, 4.0)
    tracking.set_mark(workspace, TASK, "time", Mark(None, 12.0, 3), None)
    deleting.move_to_bin(workspace, "trial", [last.id])
    learning.learn(workspace, TASK, reference_ids=[first.id, second.id])
    assessing.assess_all(workspace, TASK)
    accounts.add_account(workspace, "admin", PASSWORD)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        with workspace.files.scratch_folder() as scratch:
            fill(workspace, scratch)
        workspace.close()
        print(command(folder, "backup", FOLDER / f"format-{FORMATS[-1]}.zip").output)
