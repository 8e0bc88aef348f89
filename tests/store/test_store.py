import sqlite3
import stat
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from engine.arrays import Bools, Floats, Ints
from engine.errors import Forbidden, Refusal
from engine.store import database
from engine.store.packing import pack, unpack
from engine.store.tables import Base, SettingRow
from engine.store.workspace import Workspace
from engine.viewer import Viewer


@dataclass(frozen=True)
class Leaf:
    values: Floats | None
    counts: Ints
    flags: Bools


@dataclass(frozen=True)
class Tree:
    leaves: dict[str, Leaf]
    share: float
    names: tuple[str, ...]


def test_a_tree_of_arrays_comes_back_as_it_was_packed():
    first = Leaf(np.arange(6.0).reshape(2, 3).T, np.array([3, 4]), np.array([True, False]))
    second = Leaf(None, np.zeros((0, 2), dtype=np.int64), np.array([False]))
    tree = unpack(pack(Tree({"$array": first, "b": second}, np.float64("nan"), ("é",))), Tree)
    assert tree.leaves["$array"].values.tolist() == [[0, 3], [1, 4], [2, 5]]
    assert tree.leaves["$array"].flags.tolist() == [True, False]
    assert tree.leaves["b"].values is None
    assert tree.leaves["b"].counts.shape == (0, 2)
    assert np.isnan(tree.share)
    assert tree.names == ("é",)


def test_the_migrations_build_the_declared_schema(workspace):
    scripts = ScriptDirectory.from_config(database.migration_config())
    assert [script.revision for script in scripts.walk_revisions()][::-1] == list(database.FORMATS)
    with workspace.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_newer_workspace_is_refused_untouched(workspace):
    workspace.close()
    connection = sqlite3.connect(workspace.database_path)
    connection.execute("UPDATE alembic_version SET version_num = '999'")
    connection.commit()
    connection.close()
    before = {path: path.read_bytes() for path in workspace.root.rglob("*") if path.is_file()}
    with pytest.raises(Refusal, match="newer Surgeme"):
        Workspace(workspace.root)
    assert before == {p: p.read_bytes() for p in workspace.root.rglob("*") if p.is_file()}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_only_the_owner_can_read_a_workspace(workspace):
    workspace.revision()
    files = [path for path in workspace.root.rglob("*") if path.is_file()]
    assert workspace.database_path in files
    assert [
        path for path in (workspace.root, *files) if stat.S_IMODE(path.stat().st_mode) & 0o77
    ] == []


@pytest.mark.parametrize(
    "viewer", [Viewer("t", "trainee", 1), Viewer("m", "mentor", presenting=True)]
)
@pytest.mark.parametrize("access", ["read", "write"])
def test_rows_are_closed_to_trainees_and_to_presentations(workspace, viewer, access):
    with pytest.raises(Forbidden), getattr(workspace.seen_by(viewer), access)():
        pass


def test_a_change_by_another_process_ends_what_was_remembered(workspace):
    counts = iter(range(3))
    assert [workspace.current("count", lambda: next(counts)) for _ in range(2)] == [0, 0]
    other = Workspace(workspace.root)
    with other.write() as session:
        session.add(SettingRow(kind="test", name="a", content={}))
    other.close()
    assert workspace.current("count", lambda: next(counts)) == 1
