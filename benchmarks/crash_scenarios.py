"""Work to interrupt, and what must hold afterwards. All of it runs on simulated trials.

A scenario's `work` calls `confirm` whenever a user would have been told that a step is done.
Its `check` gets the number of confirmations, and fails with an AssertionError.
"""

import hashlib
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from sqlalchemy import select

from engine.assessment.result import Assessment
from engine.motion.simulator import DEVICE, simulate_cohort
from engine.progress import silent
from engine.readers.mapping import Answers
from engine.store import database
from engine.store.packing import pack, unpack
from engine.store.tables import LogRow, TrialRow, UploadRow
from engine.store.trials import get_recording, motion_digest
from engine.store.workspace import Workspace, kept_digests
from engine.workflows import demo, models
from engine.workflows.assessing import assess_trial
from engine.workflows.audit import read_log
from engine.workflows.catalogue import list_trials
from engine.workflows.feedback_notes import add_note, list_notes
from engine.workflows.importing import import_paths
from engine.workflows.jobs import Jobs
from engine.workflows.rating import list_ratings, rate
from engine.workflows.rubrics import rubrics

Confirm = Callable[[], Any]

TASK = "Simulated knot tying"
NEXT_FORMAT = """
import sqlalchemy as sa
from alembic import op

revision = "next"
down_revision = "{last}"


def upgrade():
    for table in ("trials", "recordings", "ratings", "uploads"):
        with op.batch_alter_table(table, recreate="always") as batch:
            batch.add_column(sa.Column("added", sa.Integer, server_default="1"))
    {more}
"""


def opened(root: Path) -> closing[Workspace]:
    return closing(Workspace(root))


def check_whole(workspace: Workspace) -> None:
    """The database is sound, every trial is complete, and every file has its bytes."""
    with closing(sqlite3.connect(workspace.database_path)) as stored:
        assert stored.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert stored.execute("PRAGMA foreign_key_check").fetchall() == []
    with workspace.read() as session:
        logged = set(session.scalars(select(LogRow.trial_id).filter_by(action="imported")))
        for trial in session.scalars(select(TrialRow)):
            assert motion_digest(get_recording(session, trial.id)) == trial.motion_digest
            assert any(upload.kind == "recording" for upload in trial.uploads), "no file"
            assert trial.id in logged, "not in the log"
        for digest in kept_digests(session):
            assert hashlib.sha256(workspace.files.path(digest).read_bytes()).hexdigest() == digest


def trial_facts(workspace: Workspace) -> dict[str, Any]:
    return {
        t.name: (t.task, t.trainee, t.attempt, t.level, t.score, t.duration_s, t.analysed.gestures)
        for t in list_trials(workspace)
    }


def assessments(workspace: Workspace) -> str:
    # Through the store's packing, so that a fresh 2 and a stored 2.0 are alike.
    found = [assess_trial(workspace, trial.id) for trial in list_trials(workspace)]
    return repr([unpack(pack(one), Assessment).to_json() for one in found])


@contextmanager
def next_release(folder: Path, more: str = "") -> Iterator[None]:
    """Surgeme as it would be with one more format, whose migration rebuilds four tables."""
    folder.mkdir(exist_ok=True)
    (folder / "next.py").write_text(NEXT_FORMAT.format(last=database.FORMATS[-1], more=more))
    config = database.migration_config()
    released = Path(str(config.get_main_option("script_location"))) / "versions"
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", f"{released}\n{folder}")
    formats = (*database.FORMATS, "next")
    with patch.multiple(database, FORMATS=formats, migration_config=lambda: config):
        yield


class Scenario:
    """`cohort` is a closed workspace of simulated trials; each round starts from `self.start`."""

    def __init__(self, cohort: Path, folder: Path) -> None:
        self.start, self.folder = cohort, folder
        with opened(cohort) as workspace:
            self.facts = trial_facts(workspace)

    def work(self, root: Path, confirm: Confirm) -> None:
        raise NotImplementedError

    def check(self, root: Path, confirmed: int) -> None:
        raise NotImplementedError


def make_cohort(root: Path) -> None:
    with opened(root) as workspace:
        demo.import_simulated(workspace, simulate_cohort(people=3, attempts=2, tasks=[TASK]))


class Importing(Scenario):
    """The roster, then the recordings and their labels in three lots."""

    def __init__(self, cohort: Path, folder: Path) -> None:
        super().__init__(cohort, folder)
        self.start = folder / "empty"
        Workspace(self.start).close()
        with opened(cohort) as workspace, workspace.read() as session:
            files = [
                Path(shutil.copy(workspace.files.path(upload.digest), folder / upload.name))
                for upload in session.scalars(select(UploadRow))
            ]
        self.lots = [list(self.facts)[n::3] for n in range(3)]
        self.files = [[f for f in files if f.name.startswith(tuple(lot))] for lot in self.lots]
        self.files[0] += [file for file in files if "roster" in file.name]

    def work(self, root: Path, confirm: Confirm) -> None:
        with opened(root) as workspace:
            for files in self.files:
                import_paths(workspace, files, answers=Answers(device=DEVICE), simulated=True)
                confirm()

    def check(self, root: Path, confirmed: int) -> None:
        with opened(root) as workspace:
            check_whole(workspace)
            found = trial_facts(workspace)
            for name in (name for lot in self.lots[:confirmed] for name in lot):
                assert found.get(name) == self.facts[name], f"{name} was confirmed"
            self.work(root, lambda: None)
            check_whole(workspace)
            assert trial_facts(workspace) == self.facts, "importing again gave other trials"


class Learning(Scenario):
    """A new reference replaces the experts', and every trial is assessed again."""

    def __init__(self, cohort: Path, folder: Path) -> None:
        super().__init__(cohort, folder)
        self.start = Path(shutil.copytree(cohort, folder / "learned"))
        with opened(self.start) as workspace, closing(Jobs(workspace)) as jobs:
            jobs.run(workspace, "learn", silent, task=TASK, rule="experts")
            self.before = assessments(workspace)
            self.chosen = [trial.id for trial in list_trials(workspace)[::2]]
        undisturbed = Path(shutil.copytree(self.start, folder / "undisturbed"))
        self.work(undisturbed, lambda: None)
        with opened(undisturbed) as workspace:
            self.after = assessments(workspace)
        assert self.before != self.after

    def work(self, root: Path, confirm: Confirm) -> None:
        with opened(root) as workspace, closing(Jobs(workspace)) as jobs:
            jobs.run(workspace, "learn", silent, task=TASK, reference_ids=self.chosen)
            confirm()
            jobs.run(workspace, "assess", silent, task=TASK)

    def check(self, root: Path, confirmed: int) -> None:
        with opened(root) as workspace, closing(Jobs(workspace)) as jobs:
            check_whole(workspace)
            is_new = models.model_records(workspace)[TASK].rule == "chosen"
            assert is_new or not confirmed, "the confirmed model is gone"
            assert assessments(workspace) == (self.after if is_new else self.before)
            *latest, _first = jobs.list(workspace)
            assert not any(job.busy for job in latest), "a dead job is shown as running"
            if latest and not is_new:
                assert latest[0].state in ("interrupted", "failed"), "the job does not say so"
                jobs.retry(workspace, latest[0].id)
                while jobs.list(workspace)[0].busy:
                    time.sleep(0.05)
                assert assessments(workspace) == self.after, "running it again gave another model"


class Rating(Scenario):
    """Ratings and notes in turn, each under a name of its own."""

    STEPS = 80

    def work(self, root: Path, confirm: Confirm) -> None:
        with opened(root) as workspace:
            trial, rubric = list_trials(workspace)[0], rubrics(workspace)["OSATS"]
            for step in range(self.STEPS):
                if step % 2:
                    add_note(workspace, trial.id, f"step {step}")
                else:
                    marks = {item.key: 3 for item in rubric.items}
                    rate(workspace, trial.id, "OSATS", marks, f"step {step}")
                confirm()

    def check(self, root: Path, confirmed: int) -> None:
        with opened(root) as workspace:
            check_whole(workspace)
            trial = list_trials(workspace)[0]
            ratings = [one for one in list_ratings(workspace, trial.id) if not one.imported]
            kept = {one.rater for one in ratings} | {
                n.text for n in list_notes(workspace, trial.id)
            }
            # The step under way may have been saved without its confirmation getting out.
            assert len(kept) - confirmed in (0, 1), f"{confirmed} confirmed, {len(kept)} kept"
            assert kept == {f"step {step}" for step in range(len(kept))}
            assert all(one.total == 3 * len(one.marks) > 0 for one in ratings)
            entries = read_log(workspace, "", 10 * self.STEPS)
            assert sum(entry.action in ("rated", "added note") for entry in entries) == len(kept)


class Migrating(Scenario):
    def work(self, root: Path, confirm: Confirm) -> None:
        with next_release(self.folder / "migration"), opened(root):
            confirm()

    def check(self, root: Path, confirmed: int) -> None:
        released = database.FORMATS[-1]
        with next_release(self.folder / "migration"):
            assert not confirmed or database.stored_format(root / "surgeme.db") == "next"
            with opened(root) as workspace:
                check_whole(workspace)
                assert trial_facts(workspace) == self.facts
                (backup,) = workspace.migration_backups()
        # Going back, as the manual describes it.
        for journal in root.glob("surgeme.db-*"):
            journal.unlink()
        backup.replace(root / "surgeme.db")
        assert database.stored_format(root / "surgeme.db") == released
        with opened(root) as workspace:
            check_whole(workspace)
            assert trial_facts(workspace) == self.facts


SCENARIOS = (Importing, Learning, Rating, Migrating)
