"""Uploaded files and converted videos, each kept once under the SHA-256 of its bytes."""

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from engine.store.disk import refusing_full_disk, sync

DIGEST = re.compile("[0-9a-f]{64}")
CHUNK_BYTES = 1 << 23  # few and large, since a copying thread waits for the GIL after each step
ABANDONED_AFTER_S = 24 * 3600


@dataclass(frozen=True)
class Staged:
    """A file that is safely on disk but not yet part of the workspace."""

    path: Path
    digest: str
    size: int


class FileStore:
    """`keep` and `sweep` run inside a write transaction, so they never cross each other."""

    def __init__(self, root: Path) -> None:
        self.kept = root / "files"
        self.scratch = root / "scratch"
        self._unflushed = False

    def path(self, digest: str) -> Path:
        return self.kept / digest

    @contextmanager
    def stage(self, source: IO[bytes]) -> Iterator[Staged]:
        """Copy a stream to disk. The copy is removed on leaving, unless it was kept."""
        digest = hashlib.sha256()
        with refusing_full_disk(self.scratch.parent):
            handle, name = tempfile.mkstemp(dir=self.scratch)
        path = Path(name)
        try:
            with refusing_full_disk(self.scratch.parent), os.fdopen(handle, "wb") as copy:
                while chunk := source.read(CHUNK_BYTES):
                    digest.update(chunk)
                    copy.write(chunk)
                copy.flush()
                os.fsync(copy.fileno())
            yield Staged(path, digest.hexdigest(), path.stat().st_size)
        finally:
            path.unlink(missing_ok=True)

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """A private folder on the workspace's disk, removed on leaving."""
        with (
            refusing_full_disk(self.scratch.parent),
            tempfile.TemporaryDirectory(dir=self.scratch) as folder,
        ):
            yield Path(folder)

    def keep(self, staged: Staged) -> None:
        if not self.path(staged.digest).exists():
            staged.path.replace(self.path(staged.digest))
        self._unflushed = True

    def flush(self) -> None:
        """Before a commit: no row may reach the disk ahead of the file that it names."""
        if self._unflushed:
            sync(self.kept)
            self._unflushed = False

    def sweep(self, wanted: Set[str], all_scratch: bool = False) -> None:
        """Remove the files that no row names, and what a killed process left in scratch."""
        for path in self.kept.iterdir():
            if path.name not in wanted:
                _remove(path)
        for path in self.scratch.iterdir():
            with suppress(FileNotFoundError):  # its owner has just finished with it
                if all_scratch or time.time() - path.stat().st_mtime > ABANDONED_AFTER_S:
                    _remove(path)


def _remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink()
