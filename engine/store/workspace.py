"""The workspace: one folder with a database and files, as one viewer may use it."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy import select, union, update
from sqlalchemy.orm import Session

from engine.errors import Forbidden, Refusal
from engine.store import database
from engine.store.disk import (
    DATABASE_NAME,
    RESERVE_NAME,
    DiskFull,
    keep_reserve,
    make_private,
    refusing_full_disk,
)
from engine.store.files import FileStore
from engine.store.memory import Memory
from engine.store.tables import LogRow, RevisionRow, TrialRow, UploadRow, VideoRow
from engine.viewer import Viewer

T = TypeVar("T")

# Whoever can read the folder has all of it anyway.
OWNER = Viewer("Mentor", "admin")
FOLDERS = ("files", "scratch", "locks")


class Workspace:
    """Reading and writing rows is refused unless the viewer is a mentor who is not presenting.

    A workflow that serves anyone else checks what they may see, reads it through
    `unrestricted()`, and replaces the names. One that forgets to is refused, and leaks nothing.
    """

    def __init__(self, root: Path, viewer: Viewer = OWNER) -> None:
        self.root = root.expanduser().resolve()
        self.viewer = viewer
        self.database_path = self.root / DATABASE_NAME
        self.files = FileStore(self.root)
        self.memory = Memory()
        self.engine = database.connect(self.database_path)
        try:
            self._open()
        except DiskFull:
            self._open()  # in the room that the reserve held

    def _open(self) -> None:
        with refusing_full_disk(self.root):
            found = database.stored_format(self.database_path)
            self._prepare_folder()
            if found != database.FORMATS[-1]:
                with self.lock("migration"):
                    self._migrate()
        keep_reserve(self.root)

    def _prepare_folder(self) -> None:
        # A new database would name none of these files, and the first sweep would delete them.
        held = any(self.files.kept.glob("*")) or any(self.files.scratch.glob("*"))
        if held and not self.database_path.exists():
            raise Refusal(
                f"{self.root} has a files or scratch folder but no {DATABASE_NAME}; "
                "choose another folder, or restore a backup."
            )
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.database_path.exists():
            self.database_path.touch(mode=0o600)  # SQLite gives its journal files the same mode
        for name in FOLDERS:
            (self.root / name).mkdir(mode=0o700, exist_ok=True)
        entries = list(self.root.iterdir())
        own = [entry for entry in entries if is_own_name(entry.name)]
        # A folder that also holds other things may be shared on purpose.
        for path in (*own, self.root) if own == entries else own:
            make_private(path)

    def _migrate(self) -> None:
        found = database.stored_format(self.database_path)  # another process may have been first
        if found == database.FORMATS[-1]:
            return
        if found is not None:
            with self.files.scratch_folder() as folder:
                database.copy_database(self.database_path, folder / DATABASE_NAME)
                (folder / DATABASE_NAME).replace(self.root / f"{DATABASE_NAME}.format-{found}")
        database.migrate(self.engine)

    def migration_backups(self) -> list[Path]:
        """The copies of the database that were made before each change of format."""
        return sorted(self.root.glob(f"{DATABASE_NAME}.format-*"))

    def close(self) -> None:
        self.engine.dispose()

    def seen_by(self, viewer: Viewer) -> "Workspace":
        """The same workspace, with the same connections and memory, for another viewer."""
        other = copy.copy(self)
        other.viewer = viewer
        return other

    def unrestricted(self) -> "Workspace":
        return self.seen_by(replace(self.viewer, role="admin", presenting=False))

    def require_mentor(self) -> None:
        if not self.viewer.is_mentor:
            raise Forbidden("Only mentors can see this; ask your mentor to show you.")

    def require_editor(self) -> None:
        self.require_mentor()
        if self.viewer.presenting:
            raise Forbidden("This is hidden while presenting; leave the presentation first.")

    def require_admin(self) -> None:
        self.require_editor()
        if self.viewer.role != "admin":
            raise Forbidden("Only an admin can do this; ask one.")

    @contextmanager
    def read(self) -> Iterator[Session]:
        self.require_editor()
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self, *, quietly: bool = False) -> Iterator[Session]:
        """One transaction, alone among writers: keep it short, and do not nest it.

        `quietly` is for rows that nothing is derived from, such as drafts and jobs.
        """
        self.require_editor()
        writer = self.engine.execution_options(writing=True)
        with refusing_full_disk(self.root), Session(writer, expire_on_commit=False) as session:
            session.connection()
            yield session
            if not quietly:
                session.execute(update(RevisionRow).values(count=RevisionRow.count + 1))
            self.files.flush()
            session.commit()

    def revision(self) -> int:
        with self.engine.connect() as connection:
            return connection.execute(select(RevisionRow.count)).scalar_one()

    def current(self, name: Any, compute: Callable[[], T]) -> T:
        """`compute()`, remembered for this viewer until any process changes the records."""
        return self.memory.recall((name, self.viewer), self.revision(), compute)

    def lock(self, name: str) -> FileLock:
        """A lock between processes, which the system releases if its holder dies."""
        return FileLock(self.root / "locks" / f"{name}.lock", mode=0o600, thread_local=False)

    def log(
        self,
        session: Session,
        action: str,
        subject: TrialRow | str,
        detail: str = "",
        trainee_id: int | None = None,
    ) -> None:
        """Record an action in the same transaction. `detail` must not name a person."""
        entry = LogRow(author=self.viewer.name, action=action, detail=detail, trainee_id=trainee_id)
        if isinstance(subject, TrialRow):
            session.flush()
            entry.subject, entry.trial_id = subject.name, subject.id
            entry.trainee_id = subject.trainee_id
        else:
            entry.subject = subject
        session.add(entry)

    def sweep(self, *, thoroughly: bool = False) -> None:
        """After rows were deleted for good: leave nothing of them on disk or in memory.

        `thoroughly` also empties scratch, drops the migration backups and rewrites the database.
        """
        # A backup holds this lock, so that its files stay until it has copied them.
        with self.lock("files"), self.write(quietly=True) as session:
            self.files.sweep(kept_digests(session), thoroughly)
        self.memory.clear()
        with refusing_full_disk(self.root):
            if thoroughly:
                for backup in self.migration_backups():
                    backup.unlink()
                database.rewrite(self.database_path)
            if not database.empty_journal(self.database_path) and thoroughly:
                raise Refusal(f"Another program is reading {self.database_path}; close it.")


def kept_digests(session: Session) -> set[str]:
    """Every file that a row names."""
    digests = session.scalars(union(select(UploadRow.digest), select(VideoRow.digest)))
    return set(digests) - {None}


def is_own_name(name: str) -> bool:
    """Whether Surgeme would give this name to something in a workspace's folder."""
    return name.startswith(DATABASE_NAME) or name in (*FOLDERS, RESERVE_NAME)
