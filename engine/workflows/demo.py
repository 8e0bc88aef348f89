"""The simulated cohort: written as ordinary files, imported like any others, and removed whole."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import delete, select

from engine.progress import Progress, portion, silent
from engine.store.tables import AwaitedRow, SettingRow, TrialRow, UploadRow
from engine.store.workspace import Workspace
from engine.workflows.deleting import remove_trials

if TYPE_CHECKING:
    from engine.motion.simulator import SimulatedTrial

SETTLED = {"kind": "demo", "name": "settled"}
SIGNALS = ("x_mm", "y_mm", "z_mm", "qx", "qy", "qz", "qw", "gripper")


def is_due(workspace: Workspace) -> bool:
    """True until the demo has been loaded or removed, or real files have come."""
    with workspace.read() as session:
        has_files = session.scalar(select(UploadRow.id).filter_by(simulated=False).limit(1))
        return not has_files and session.get(SettingRow, SETTLED) is None


def load_demo(workspace: Workspace, progress: Progress = silent, **size: Any) -> None:
    """Import the cohort and learn its tasks. `size` is passed to `simulate_cohort`."""
    from engine.motion.simulator import simulate_cohort
    from engine.workflows.learning import learn

    cohort = simulate_cohort(**size)
    import_simulated(workspace, cohort, portion(progress, 0, 0.4))
    tasks = list(dict.fromkeys(trial.task for trial in cohort))
    edges = np.linspace(0.4, 1, len(tasks) + 1)
    for task, start, end in zip(tasks, edges, edges[1:], strict=False):
        learn(workspace, task, portion(progress, start, end))
    with workspace.write(quietly=True) as session:
        session.merge(SettingRow(**SETTLED, content={}))


def import_simulated(
    workspace: Workspace, cohort: Sequence["SimulatedTrial"], progress: Progress = silent
) -> None:
    from engine.motion.simulator import DEVICE
    from engine.readers.mapping import Answers
    from engine.workflows.importing import import_paths

    with workspace.files.scratch_folder() as folder:
        for done, trial in enumerate(cohort):
            progress(0.4 * done / len(cohort), "Simulating trials")
            _write_motion(folder / f"{trial.name}.csv", trial)
            labels = [(trial.name, g.start_s, g.end_s, g.label) for g in trial.gestures]
            _write_rows(
                folder / f"{trial.name} labels.csv",
                ("trial", "start_s", "end_s", "gesture"),
                labels,
            )
        _write_rows(
            folder / "Simulated roster.csv",
            (
                "trial",
                "task",
                "trainee",
                "attempt",
                "level",
                "date",
                "rubric",
                *cohort[0].score.items,
            ),
            [
                (
                    t.name,
                    t.task,
                    t.trainee,
                    t.attempt,
                    t.level,
                    t.date,
                    t.score.rubric,
                    *t.score.items.values(),
                )
                for t in cohort
            ],
        )
        answers = Answers(device=DEVICE)
        import_paths(
            workspace,
            sorted(folder.iterdir()),
            portion(progress, 0.4, 1),
            answers=answers,
            simulated=True,
        )


def remove_demo(workspace: Workspace) -> None:
    with workspace.write() as session:
        remove_trials(session, session.scalars(select(TrialRow).filter_by(simulated=True)).all())
        for table in (AwaitedRow, UploadRow):
            session.execute(delete(table).filter_by(simulated=True))
        session.merge(SettingRow(**SETTLED, content={}))
        workspace.log(session, "removed for good", "the demo")
    workspace.sweep()


def _write_motion(path: Path, trial: "SimulatedTrial") -> None:
    recording = trial.recording
    header = ["time_s", *(f"{side}_{signal}" for side in recording.hands for signal in SIGNALS)]
    parts = [part for hand in recording.hands.values() for part in vars(hand).values()]
    np.savetxt(
        path,
        np.column_stack([recording.times, *parts]),
        "%.5f",
        ",",
        header=",".join(header),
        comments="",
    )


def _write_rows(path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
