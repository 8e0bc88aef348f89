import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy.exc import OperationalError

from benchmarks.crash_scenarios import check_whole, next_release, opened
from engine.errors import Refusal
from engine.resources import ROOT
from engine.store import database
from engine.store.workspace import Workspace
from engine.workflows.catalogue import list_trials
from engine.workflows.editing import edit_trials
from engine.workflows.feedback_notes import add_note, list_notes
from tests.department.support import store_trial

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, limits and file modes")


def python(program, *arguments):
    words = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.Popen(words, cwd=ROOT, stdout=subprocess.PIPE, text=True)


@posix_only
def test_killed_work_loses_nothing():
    words = [sys.executable, "-m", "benchmarks.crashes", "--kills", "8"]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.count("| SIGKILL | 2 | 2 |") == 4, done.stdout + done.stderr


FILLING = """
import io, resource, sys
from pathlib import Path
from engine.store.disk import DiskFull
from engine.store.workspace import Workspace
from engine.workflows.feedback_notes import add_note

workspace = Workspace(Path(sys.argv[1]))
resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, resource.RLIM_INFINITY))
try:
    with workspace.files.stage(io.BytesIO(bytes(500_000))):
        pass
except DiskFull:
    print("file refused")
try:
    for _ in range(1000):
        add_note(workspace, 1, "words " * 800)
        print("saved")
except DiskFull:
    print("note refused")
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
add_note(workspace, 1, "There is room again.")
"""


@posix_only
def test_a_full_disk_is_explained_and_keeps_what_was_saved(department):
    department.close()
    first, *saved, last = python(FILLING, department.root).communicate()[0].splitlines()
    assert (first, last) == ("file refused", "note refused")
    check_whole(department)
    assert len(list_notes(department, 1)) == len(saved) + 1 > 1
    assert list(department.files.scratch.iterdir()) == []


NOTING = """
import sys
from pathlib import Path
from engine.store.workspace import Workspace
from engine.workflows.editing import edit_trials
from engine.workflows.feedback_notes import add_note

workspace = Workspace(Path(sys.argv[1]))
print(flush=True)
for number in range(30):
    add_note(workspace, 1, f"theirs {number}")
edit_trials(workspace, "level", "expert", {1: None})
"""


def test_two_programs_lose_nothing_and_see_each_others_work(department):
    assert list_trials(department)[0].level is None
    with python(NOTING, department.root) as other:
        other.stdout.readline()
        for number in range(30):
            add_note(department, 1, f"ours {number}")
    assert len({note.text for note in list_notes(department, 1)}) == 60
    assert list_trials(department)[0].level == "expert"


def test_of_two_edits_to_one_thing_the_later_is_told(department):
    def edit(level):
        try:
            edit_trials(department, "level", level, {1: None})
        except Refusal as refusal:
            return str(refusal)

    with ThreadPoolExecutor() as pool:
        told = dict(zip(("novice", "expert"), pool.map(edit, ("novice", "expert")), strict=True))
    won = list_trials(department)[0].level
    assert told.pop(won) is None
    assert f"“{won}” meanwhile" in told.popitem()[1]


def test_a_failed_migration_leaves_the_old_format_whole_and_backed_up(workspace, tmp_path):
    store_trial(workspace, "first", "Trainee One")
    workspace.close()
    failing = "op.execute('DELETE FROM recordings'); op.execute('not sql')"
    with next_release(tmp_path / "failing", failing), pytest.raises(OperationalError):
        Workspace(workspace.root)
    (backup,) = workspace.migration_backups()
    for path in (workspace.database_path, backup):
        assert database.stored_format(path) == database.FORMATS[-1]
    check_whole(workspace)
    workspace.close()
    with next_release(tmp_path / "sound"), opened(workspace.root) as upgraded:
        assert database.stored_format(upgraded.database_path) == "next"
        check_whole(upgraded)
        assert [trial.name for trial in list_trials(upgraded)] == ["first"]


def test_a_folder_with_someones_files_is_not_taken_over(tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "thesis.docx").write_text("years of work")
    with pytest.raises(Refusal, match="another folder"):
        Workspace(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["files"]


@posix_only
def test_a_copied_workspace_becomes_private_again(department):
    paths = [department.root, department.database_path, department.files.kept]
    for path in paths:
        path.chmod(0o755)
    Workspace(department.root).close()
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700] * 3
