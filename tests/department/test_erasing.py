import io
import json
import re
import shutil
import zipfile
from contextlib import closing

import numpy as np
import pytest
import xlsxwriter

from benchmarks.crash_scenarios import check_whole
from engine.errors import Refusal
from engine.progress import silent
from engine.store.disk import DiskFull
from engine.store.tables import JobRow, ModelRow, SkillModelRow
from engine.store.workspace import Workspace
from engine.viewer import Viewer
from engine.workflows import accounts, deleting, erasing, models
from engine.workflows.accounts_signing_in import Throttle, sign_in, viewer_of
from engine.workflows.audit import read_log
from engine.workflows.catalogue import find_trial, list_trials
from engine.workflows.editing import edit_trials
from engine.workflows.erasing_export import open_record
from engine.workflows.erasing_search import Names
from engine.workflows.feedback_notes import add_note, list_notes
from engine.workflows.importing import import_paths
from engine.workflows.jobs import Jobs
from tests.department.support import PASSWORD, command, store_trial

# Every name of hers, and every file's, holds one of these.
HERS = re.compile(rb"quill|zo(e|\xc3\xab|\\u00eb)\b", re.IGNORECASE)
NAME = "Zoë Quill"


def motion(seed, header="time_s,left_x_mm,left_y_mm,left_z_mm"):
    steps = np.random.default_rng(seed).normal(size=(120, 3))
    text = io.StringIO()
    rows = np.column_stack([np.arange(120) / 30, steps.cumsum(axis=0)])
    np.savetxt(text, rows, "%.4f", ",", header=header, comments="")
    return text.getvalue()


def files_that_hold(workspace, pattern):
    def unpacked(path):
        if not (path.parent.name == "files" and zipfile.is_zipfile(path)):
            return path.read_bytes()
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    paths = (path for path in workspace.root.rglob("*") if path.is_file())
    # Without its zeros, UTF-16 reads as the rest does.
    return [p for p in paths if pattern.search(p.name.encode() + unpacked(p).replace(b"\0", b""))]


@pytest.fixture
def programme(workspace, tmp_path, quick_hashes):
    """Her name, in every place that it can get to."""
    (folder := tmp_path / "uploads").mkdir()
    texts = {
        "quill-1.csv": motion(1),
        "quill-2.csv": motion(2),
        "quill-gone.csv": motion(3),
        "other-1.csv": motion(4),
        "quill-1 labels.csv": "trial,start_s,end_s,gesture\nquill-1,0,2,G1\nquill-9,0,2,G1\n",
        "roster.csv": "trial,trainee,task,score,rubric,rater\n"
        + "".join(f"quill-{n},{NAME},Suturing,20,OSATS,\n" for n in (1, 2, "gone", 9))
        + f"other-1,Trainee Two,Suturing,12,OSATS,{NAME}\nother-2,Trainee Two,Suturing,14,OSATS,\n",
        "levels.csv": f"trainee,level\n{NAME},expert\nTrainee Two,novice\n",
        "zoë_quill waiting.csv": motion(5, "t,a,b,c"),
        "waiting.csv": motion(6, "t,a,b,c"),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "rota.csv").write_text(f"day,who\nMonday,{NAME}\nFriday,nobody\n", encoding="utf-16")
    with xlsxwriter.Workbook(folder / "book.xlsx") as book:
        for rows in ([("trial", "date"), ("other-1", "2024-05-01")], [("spare", NAME)]):
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    report = import_paths(workspace, sorted(folder.iterdir()))
    assert (len(report.imported), len(report.waiting)) == (4, 2)
    ids = {trial.name: trial.id for trial in list_trials(workspace)}
    add_note(workspace, ids["quill-1"], "Quill rushes the second throw. " * 150)
    add_note(workspace, ids["other-1"], "Watch ZOË QUILL do this.")
    deleting.move_to_bin(workspace, "trial", [ids["quill-gone"]])
    deleting.empty_bin(workspace)
    deleting.move_to_bin(workspace, "trial", [ids["quill-2"]])
    accounts.add_account(workspace, "admin", PASSWORD)
    accounts.add_account(workspace, "zquill", PASSWORD, trainee=NAME)
    with workspace.write() as session:
        finished = {"author": "admin", "runner": "gone", "state": "done", "arguments": {}}
        session.add(JobRow(kind="import", result=report.as_json(), **finished))
    (workspace.files.scratch / "upload").mkdir()
    (workspace.files.scratch / "upload" / "quill-3.csv").write_text("half")
    shutil.copy(workspace.database_path, workspace.root / "surgeme.db.format-0")
    return workspace


def test_no_byte_of_an_erased_trainee_is_left(programme):
    key = sign_in(programme, Throttle(), "zquill", PASSWORD, "")
    open_record(programme, NAME).close()
    her_motion = re.compile(re.escape(motion(1)[-60:].encode()))
    position = find_trial(programme, "quill-1").analysed.recording.hands["left"].position
    her_arrays = re.compile(re.escape(position[40:42].tobytes().replace(b"\0", b"")))
    patterns = (HERS, her_motion, her_arrays)
    assert all(files_that_hold(programme, pattern) for pattern in patterns)
    entries = len(read_log(programme, "", 1000))

    erased = command(programme.root, "trainee", "erase", "zoë  quill", "--yes")
    assert "Earlier backups" in erased.stdout
    assert viewer_of(programme, key) is None
    assert len(read_log(programme, "", 1000)) == entries + 1
    assert [files_that_hold(programme, pattern) for pattern in patterns] == [[], [], []]


def test_other_peoples_records_survive_an_erasure(programme, tmp_path):
    done = erasing.erase_trainee(programme, NAME)
    assert {"roster.csv", "book.xlsx", "rota.csv"} <= set(done.shared_files)
    assert "waiting.csv" not in done.shared_files
    check_whole(programme)
    (other,) = list_trials(programme)
    assert (other.name, other.level, other.score.total) == ("other-1", "novice", 12)
    assert [note.text for note in list_notes(programme, other.id)] == ["Watch (erased) do this."]
    (tmp_path / "other-2.csv").write_text(motion(7))
    import_paths(programme, [tmp_path / "other-2.csv"])
    late = find_trial(programme, "other-2")
    assert (late.trainee, late.level, late.score.total) == ("Trainee Two", "novice", 14)


def test_the_export_holds_her_whole_record_and_nobody_elses(programme, tmp_path):
    assert (
        command(programme.root, "trainee", "export", NAME, "-o", tmp_path / "z.zip").exit_code == 0
    )
    with zipfile.ZipFile(tmp_path / "z.zip") as archive:
        held = {re.sub(r"/\d+-", "/", name): archive.read(name) for name in archive.namelist()}
    assert held["files/quill-1.csv"] == (tmp_path / "uploads" / "quill-1.csv").read_bytes()
    cleaned = np.genfromtxt(io.BytesIO(held["motion/quill-1.csv"]), delimiter=",", names=True)
    position = find_trial(programme, "quill-1").analysed.recording.hands["left"].position
    np.testing.assert_allclose(cleaned["left_y"], position[:, 1], rtol=1e-7)
    record = json.loads(held["record.json"])
    first, binned = record["trials"]
    assert (first["ratings"][0]["total"], len(first["notes"])) == (20, 1)
    assert (binned["name"], record["accounts"][0]["name"]) == ("quill-2", "zquill")
    assert not re.search(rb"Trainee Two|other-|scrypt", b"".join(held.values()))
    assert read_log(programme, "", 1)[0].action == "exported"


def test_models_that_read_a_trainee_go_and_can_be_learned_again(demo_workspace):
    trial = list_trials(demo_workspace)[0]
    with open_record(demo_workspace, trial.trainee) as file:
        assert any(name.startswith("assessments/") for name in zipfile.ZipFile(file).namelist())
    assert trial.task in erasing.erase_trainee(demo_workspace, trial.trainee).models
    with demo_workspace.read() as session:
        assert not any(row.packed for row in session.query(ModelRow))
        assert session.query(SkillModelRow).count() == 0
    with closing(Jobs(demo_workspace)) as jobs:
        choice = models.same_choice(demo_workspace, trial.task)
        jobs.run(demo_workspace, "learn", silent, task=trial.task, **choice)
    assert str(trial.id) not in models.load_model(demo_workspace, trial.task).record.inputs


def test_an_erasure_that_was_cut_short_is_finished_later(programme, monkeypatch):
    def fail(*_, **__):
        raise DiskFull("The disk is full.")

    with monkeypatch.context() as patched, pytest.raises(Refusal, match="not yet wiped"):
        patched.setattr(Workspace, "sweep", fail)
        erasing.erase_trainee(programme, NAME)
    erasing.finish_erasing(programme)
    assert files_that_hold(programme, HERS) == []


def test_nothing_is_erased_unasked_or_under_a_running_job(department):
    assert "--yes" in command(department.root, "trainee", "erase", "Trainee One").stderr
    assert "no trainee" in command(department.root, "trainee", "erase", "Trainee", "--yes").stderr
    with department.write() as session:
        session.add(JobRow(kind="video", arguments={}, author="a", runner="r", state="running"))
    with department.lock("r"), pytest.raises(Refusal, match="job is running"):
        erasing.erase_trainee(department, "Trainee One")
    assert len(list_trials(department)) == 2


def test_a_moved_trial_and_a_namesake_on_the_staff_keep_their_history(department):
    moved = store_trial(department, "moved", "Mentor")
    edit_trials(department, "trainee", "Trainee Two", {moved: "Mentor"})
    add_note(department.seen_by(Viewer("mentor", "mentor")), moved, "Good.")
    assert erasing.erase_trainee(department, "Mentor").staff_account == "mentor"
    assert len(read_log(department, "moved", 10)) == 3
    assert list_notes(department, moved)[0].author == "mentor"


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("Will", "Will will go, William too", "(erased) will go, William too"),
        ("Ann", "Ann Lee and Ann's", "Ann Lee and (erased)'s"),
        ("P01", "p01_2 P012", "(erased)_2 P012"),
        ("A", "A good stitch", "A good stitch"),
        ("101", "at 101 s", "at 101 s"),
        ("a.b (c)", "a.b (c), axb (c)", "(erased), axb (c)"),
    ],
)
def test_only_the_name_is_taken_out_of_a_note(name, text, left):
    assert Names([name], ["Ann Lee"]).removed_from(text) == left
