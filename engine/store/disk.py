"""The workspace's folder: private to its owner, and usable when the disk has filled."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import Refusal

DATABASE_NAME = "surgeme.db"
RESERVE_NAME = "reserve"
RESERVE_BYTES = 1 << 20


class DiskFull(Refusal):
    """Nothing could be written."""


def make_private(path: Path) -> None:
    """Close a file or folder to other users: copying or unzipping a workspace opens it up."""
    # A memory stick or a network share may have no modes to set.
    with suppress(OSError):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
            path.chmod(mode & 0o700)


def sync(path: Path) -> None:
    """Have a file's bytes, or a folder's new names, survive a power cut."""
    if os.name == "nt" and path.is_dir():
        return  # Windows cannot open a folder, and journals its names anyway
    handle = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def keep_reserve(root: Path) -> None:
    """Hold some room, since SQLite needs a little even to open, or to record that a job failed."""
    reserve = root / RESERVE_NAME
    if not reserve.exists() and shutil.disk_usage(root).free > 4 * RESERVE_BYTES:
        with suppress(OSError):
            reserve.touch(mode=0o600)
            # Noise, which no disk can compress, and in which no search finds a name.
            noise = os.urandom(RESERVE_BYTES).translate(bytes(range(0x80, 0xC0)) * 4)
            reserve.write_bytes(noise)


@contextmanager
def refusing_full_disk(folder: Path) -> Iterator[None]:
    """Turn a failure to write into a refusal. In a workspace, that also frees the reserve."""
    try:
        yield
    except Exception as error:
        if isinstance(error, Refusal) or not _is_for_want_of_room(error):
            raise
        with suppress(OSError):
            if (folder / DATABASE_NAME).exists():
                (folder / RESERVE_NAME).unlink()
        raise DiskFull(
            f"The disk that holds {folder} is full or failing, so this was not saved; "
            "free some space and try again."
        ) from error


def _is_for_want_of_room(error: BaseException | None) -> bool:
    if error is None:
        return False
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        or getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))
        # SQLite then rolls back by itself, so tidying up can fail with an error of another kind.
        or _is_for_want_of_room(error.__cause__ or error.__context__)
    )
