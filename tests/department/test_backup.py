import json
import sqlite3
import stat
import sys
import threading
import zipfile
from contextlib import closing

import pytest

from benchmarks.crash_scenarios import assessments, check_whole, opened
from engine.workflows import deleting
from engine.workflows.accounts_signing_in import Throttle, sign_in, viewer_of
from engine.workflows.backup import back_up
from engine.workflows.catalogue import list_trials
from engine.workflows.feedback_notes import add_note, list_notes
from tests.department.support import PASSWORD, command, store_trial


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def trial_names(root):
    with opened(root) as workspace:
        check_whole(workspace)
        return sorted(trial.name for trial in list_trials(workspace))


@pytest.fixture
def saved(department, tmp_path):
    return back_up(department, tmp_path / "saved.zip").path


def test_a_restored_workspace_gives_the_same_assessments(demo_workspace, tmp_path):
    trial = list_trials(demo_workspace)[0]
    add_note(demo_workspace, trial.id, "Keep the needle upright.")
    made = json.loads(command(demo_workspace.root, "backup", tmp_path, "--json").stdout)
    assert command(tmp_path / "restored", "restore", made["path"]).exit_code == 0
    with opened(tmp_path / "restored") as restored:
        check_whole(restored)
        assert list_notes(restored, trial.id) == list_notes(demo_workspace, trial.id)
        before = assessments(demo_workspace)
        assert assessments(restored) == before
    with closing(sqlite3.connect(restored.database_path, isolation_level=None)) as stored:
        stored.execute("DELETE FROM assessments WHERE trial_id = ?", [trial.id])
    with opened(tmp_path / "restored") as restored:  # also when worked out afresh
        assert assessments(restored) == before


def test_a_backup_is_of_one_instant_while_others_add_and_remove(department, tmp_path):
    def change():
        store_trial(department, "third", "Trainee Two")
        deleting.move_to_bin(department, "trial", [1])
        deleting.empty_bin(department)

    other = threading.Thread(target=change)

    def meanwhile(share, message):
        if message.startswith("File 1 "):
            other.start()
            other.join(0.5)

    made = back_up(department, tmp_path, meanwhile)
    other.join()
    command(tmp_path / "restored", "restore", made.path)
    assert trial_names(tmp_path / "restored") == ["first", "second"]
    assert trial_names(department.root) == ["second", "third"]


def test_accounts_come_back_but_sign_ins_do_not(department, tmp_path):
    key = sign_in(department, Throttle(), "one", PASSWORD, "")
    command(tmp_path / "restored", "restore", back_up(department, tmp_path).path)
    with opened(tmp_path / "restored") as restored:
        assert viewer_of(restored, key) is None
        assert viewer_of(restored, sign_in(restored, Throttle(), "one", PASSWORD, "")).name == "one"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_a_backup_and_what_it_restores_are_private(saved, tmp_path):
    (root := tmp_path / "restored").mkdir(mode=0o755)
    assert command(root, "restore", saved).exit_code == 0
    paths = (saved, root, *root.rglob("*"))
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o77] == []


def test_restoring_overwrites_nothing_unasked_and_keeps_what_it_replaces(department, saved):
    store_trial(department, "later", "Trainee One")
    root = department.root
    assert "Surgeme is running" in command(root, "restore", saved, "--replace").stderr
    department.close()
    before = contents(root)
    assert "--replace" in command(root, "restore", saved).stderr
    assert contents(root) == before
    assert "other things" in command(root.parent, "restore", saved, "--replace").stderr
    assert command(root, "restore", saved, "--replace").exit_code == 0
    assert trial_names(root) == ["first", "second"]
    (aside,) = root.parent.glob("workspace-replaced-*")
    assert trial_names(aside) == ["first", "later", "second"]


def test_a_ruined_workspace_can_be_replaced(department, saved):
    department.close()
    department.database_path.write_bytes(b"not a database" * 100)
    assert "restore a backup" in command(department.root, "log").stderr
    assert command(department.root, "restore", saved, "--replace").exit_code == 0
    assert trial_names(department.root) == ["first", "second"]


@pytest.mark.parametrize("harm", ["cut short", "flipped", "another zip", "newer"])
def test_a_bad_backup_leaves_the_workspace_alone(department, saved, tmp_path, harm):
    whole = saved.read_bytes()
    if harm == "cut short":
        saved.write_bytes(whole[: len(whole) // 2])
    elif harm == "flipped":
        saved.write_bytes(whole[:500] + bytes([whole[500] ^ 1]) + whole[501:])
    else:
        with zipfile.ZipFile(saved) as archive:
            newer = archive.extract("surgeme.db", tmp_path)
        with closing(sqlite3.connect(newer, isolation_level=None)) as stored:
            stored.execute("UPDATE alembic_version SET version_num = '999'")
        with zipfile.ZipFile(saved, "w") as archive:
            archive.write(newer, "surgeme.db" if harm == "newer" else "other.db")
    department.close()
    before = contents(department.root)
    refused = command(department.root, "restore", saved, "--replace")
    assert f"{saved} {'was written by a newer' if harm == 'newer' else 'is dam'}" in refused.stderr
    assert contents(department.root) == before


def test_no_entry_of_a_backup_escapes(saved, tmp_path):
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("files/../../../escaped", "x")
    assert command(tmp_path / "restored", "restore", saved).exit_code == 0
    assert list(tmp_path.rglob("escaped")) == []


@pytest.mark.parametrize("words", ["backup", "trials", "learn Pegs", "user list", "mappings"])
def test_a_mistyped_folder_does_not_become_a_workspace(tmp_path, words):
    assert "no workspace" in command(tmp_path / "mistyped", *words.split()).stderr
    assert not (tmp_path / "mistyped").exists()


def test_a_backup_that_would_mislead_or_overwrite_is_refused(department, saved, tmp_path):
    assert "exists already" in command(department.root, "backup", saved).stderr
    assert "inside the workspace" in command(department.root, "backup", department.root).stderr
    next(p for p in department.files.kept.iterdir() if p.read_bytes() == b"first").write_text("x")
    partial = command(department.root, "backup", "-o", tmp_path / "partial.zip")
    assert (partial.exit_code, "first.csv" in partial.stderr) == (1, True)
    assert len(zipfile.ZipFile(tmp_path / "partial.zip").namelist()) == 2
