"""The workspace: one folder with a database and files, as one viewer may use it."""

import copy
import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy import select, union, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from engine.errors import Forbidden, Refusal
from engine.store import database
from engine.store.files import FileStore
from engine.store.memory import Memory
from engine.store.tables import LogRow, RevisionRow, TrialRow, UploadRow, VideoRow
from engine.viewer import Viewer

T = TypeVar("T")

# Whoever can read the folder has all of it anyway.
OWNER = Viewer("Mentor", "admin")


class Workspace:
    """Reading and writing rows is refused unless the viewer is a mentor who is not presenting.

    A workflow that serves anyone else checks what they may see, reads it through
    `unrestricted()`, and replaces the names. One that forgets to is refused, and leaks nothing.
    """

    def __init__(self, root: Path, viewer: Viewer = OWNER) -> None:
        self.root = root.expanduser().resolve()
        self.viewer = viewer
        self.database_path = self.root / database.DATABASE_NAME
        found = database.stored_format(self.database_path)
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.files = FileStore(self.root)
        self.memory = Memory()
        self.engine = database.connect(self.database_path)
        if found != database.FORMATS[-1]:
            with self.lock("migration"):
                self._migrate()

    def _migrate(self) -> None:
        found = database.stored_format(self.database_path)  # another process may have been first
        if found == database.FORMATS[-1]:
            return
        if found is not None:
            database.copy_database(self.database_path, self.root / f"format-{found}-backup.db")
        database.migrate(self.engine)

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

    def sweep(self) -> None:
        """After rows were deleted for good: leave nothing of them on disk or in memory."""
        # A backup holds this lock, so that its files stay until it has copied them.
        with self.lock("files"), self.write(quietly=True) as session:
            self.files.sweep(kept_digests(session))
        with self.engine.connect() as connection:
            connection.connection.driver_connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # type: ignore[union-attr]
        self.memory.clear()


def kept_digests(session: Session) -> set[str]:
    """Every file that a row names."""
    digests = session.scalars(union(select(UploadRow.digest), select(VideoRow.digest)))
    return set(digests) - {None}


@contextmanager
def refusing_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, OperationalError) as error:
        cause = getattr(getattr(error, "orig", None), "sqlite_errorname", "")
        no_room = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if no_room or cause.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise Refusal(
                f"The disk that holds {folder} is full or failing, so this was not saved; "
                "free some space and try again."
            ) from error
        raise
