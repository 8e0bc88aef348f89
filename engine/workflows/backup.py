"""A workspace in one zip file, and back. The zip holds the database and the files that it names."""

import hashlib
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.store import database
from engine.store.disk import DATABASE_NAME, DiskFull, refusing_full_disk, sync
from engine.store.files import DIGEST
from engine.store.tables import SignInRow, TrialRow, UploadRow, VideoRow
from engine.store.workspace import Workspace, is_own_name, kept_digests
from engine.viewer import Viewer


@dataclass(frozen=True)
class BackedUp:
    path: Path
    trials: int
    files: int
    damaged: list[str]  # uploads that were missing or changed on disk, and are left out


@dataclass(frozen=True)
class Restored:
    path: Path
    trials: int
    replaced: Path | None  # where the workspace that stood there is now


def back_up(workspace: Workspace, target: Path, progress: Progress = silent) -> BackedUp:
    """Write the workspace as it stood at one instant, while others go on using it.

    If `target` is a folder, the backup goes into it under a dated name.
    """
    workspace.require_admin()
    target = target / f"surgeme-{_stamp()}.zip" if target.is_dir() else target
    with (
        new_zip(workspace, target) as archive,
        workspace.lock("files"),
        # Beside the backup, so that a workspace on a full disk can still be saved.
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".surgeme-") as folder,
    ):
        progress(0, "Copying the records")
        snapshot = Path(folder) / DATABASE_NAME
        database.copy_database(workspace.database_path, snapshot)
        trials, names, videos = _contents(snapshot)
        archive.write(snapshot, DATABASE_NAME)
        damaged = []
        for done, (digest, name) in enumerate(sorted(names.items())):
            progress(done / len(names), f"File {done + 1} of {len(names)}")
            path = workspace.files.path(digest)
            if path.is_file() and _digest_of(path) == digest:
                method = zipfile.ZIP_STORED if digest in videos else None
                archive.write(path, f"files/{digest}", method)
            else:
                damaged.append(name)
    try:
        with workspace.write(quietly=True) as session:
            workspace.log(session, "backed up", "the workspace")
    except DiskFull:
        pass  # the backup is whole, and is wanted all the more
    return BackedUp(target, trials, len(names) - len(damaged), damaged)


@contextmanager
def new_zip(workspace: Workspace, target: Path) -> Iterator[zipfile.ZipFile]:
    """A zip that only its owner can read, and that has its name only once it is whole."""
    if target.exists():
        raise Refusal(f"{target} exists already; choose another name.")
    if not target.parent.is_dir():
        raise Refusal(f"There is no folder {target.parent}; make it, or choose another.")
    if target.resolve().is_relative_to(workspace.root):
        raise Refusal(f"{target} is inside the workspace; choose a place outside it.")
    with (
        refusing_full_disk(target.parent),
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".surgeme-") as folder,
    ):
        partial = Path(folder) / "partial"
        partial.touch(mode=0o600)
        with zipfile.ZipFile(
            partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            yield archive
        sync(partial)
        partial.replace(target)
        sync(target.parent)


def restore(
    backup: Path, root: Path, viewer: Viewer, replace: bool = False, progress: Progress = silent
) -> Restored:
    """Make `root` the workspace in `backup`. With `replace`, one that is there is moved aside.

    All of the backup is unpacked and checked before anything else is touched.
    """
    root = root.expanduser().resolve()
    _check_place(root, replace)
    # Under a name that a workspace may hold, so that a killed restore does not block the next.
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    staged = Path(tempfile.mkdtemp(dir=root, prefix=f"{DATABASE_NAME}.restoring-"))
    aside = None
    try:
        with refusing_full_disk(root):
            trials = _unpack(backup, staged, viewer, progress)
        if _check_place(root, replace):
            aside = root.rename(root.with_name(f"{root.name}-replaced-{_stamp()}"))
            staged = aside / staged.name
            root.mkdir(mode=0o700)
        shutil.rmtree(root / "files", ignore_errors=True)  # empty, if it is there
        for name in ("files", DATABASE_NAME):  # the database last: it makes this a workspace
            (staged / name).rename(root / name)
        sync(root)
    finally:
        shutil.rmtree(staged)
    Workspace(root).close()
    return Restored(root, trials, aside)


def _check_place(root: Path, replace: bool) -> bool:
    """Whether a workspace, or what is left of one, has to be moved aside."""
    if not all(is_own_name(path.name) or path.name.startswith(".") for path in root.glob("*")):
        raise Refusal(f"{root} holds other things than a workspace; restore into a new folder.")
    stored = root / DATABASE_NAME
    occupied = any(root.glob("files/*")) or any(root.glob(f"{DATABASE_NAME}-*")) or stored.exists()
    if occupied and not replace:
        raise Refusal(
            f"{root} holds a workspace already; restore into a new folder with --workspace, "
            "or add --replace to move this one aside."
        )
    if stored.exists() and database.is_in_use(stored):
        raise Refusal(f"Surgeme is running on {root}; stop it first.")
    return occupied


def _unpack(backup: Path, folder: Path, viewer: Viewer, progress: Progress) -> int:
    damaged = Refusal(f"{backup} is damaged, or is not a Surgeme backup; use another.")
    (folder / "files").mkdir(mode=0o700)
    try:
        with zipfile.ZipFile(backup) as archive:
            entries = [archive.getinfo(DATABASE_NAME)] + [
                entry
                for entry in archive.infolist()
                if entry.filename.startswith("files/") and DIGEST.fullmatch(entry.filename[6:])
            ]
            if sum(entry.file_size for entry in entries) > shutil.disk_usage(folder).free:
                raise DiskFull(f"{backup} does not fit in {folder.parent}; free some space.")
            for done, entry in enumerate(entries):
                progress(done / len(entries), f"File {done + 1} of {len(entries)}")
                path = Path(archive.extract(entry, folder))  # which checks its checksum
                path.chmod(0o600)
                sync(path)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
        raise damaged from error
    sync(folder / "files")
    if not database.is_sound(folder / DATABASE_NAME):
        raise damaged
    database.stored_format(folder / DATABASE_NAME, known_as=backup)
    restored = Workspace(folder, viewer)
    try:
        with restored.write() as session:
            session.execute(delete(SignInRow))
            restored.log(session, "restored a backup", "the workspace")
            return _count_trials(session)
    finally:
        restored.close()


def _contents(snapshot: Path) -> tuple[int, dict[str, str], set[str | None]]:
    """The number of trials, a name for each file's digest, and the digests of the videos."""
    if not database.is_sound(snapshot):
        raise Refusal("The workspace's database is damaged; restore an earlier backup.")
    engine = database.connect(snapshot)
    try:
        with Session(engine) as session:
            uploads = session.scalars(select(UploadRow)).all()
            names = dict.fromkeys(kept_digests(session), "a converted video")
            names.update({upload.digest: upload.name for upload in uploads})
            videos = {upload.digest for upload in uploads if upload.kind == "video"}
            return (
                _count_trials(session),
                names,
                {*videos, *session.scalars(select(VideoRow.digest))},
            )
    finally:
        engine.dispose()


def _count_trials(session: Session) -> int:
    return session.execute(select(func.count(TrialRow.id)).filter_by(binned_at=None)).scalar_one()


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp() -> str:
    return f"{datetime.now():%Y-%m-%d-%H%M%S}"
