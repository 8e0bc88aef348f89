"""Uploaded files and converted videos, each kept once under the SHA-256 of its bytes."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

CHUNK_BYTES = 1 << 20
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
        for folder in (self.kept, self.scratch):
            folder.mkdir(mode=0o700, exist_ok=True)

    def path(self, digest: str) -> Path:
        return self.kept / digest

    @contextmanager
    def stage(self, source: IO[bytes]) -> Iterator[Staged]:
        """Copy a stream to disk. The copy is removed on leaving, unless it was kept."""
        handle, name = tempfile.mkstemp(dir=self.scratch)
        digest, path = hashlib.sha256(), Path(name)
        try:
            with os.fdopen(handle, "wb") as copy:
                while chunk := source.read(CHUNK_BYTES):
                    digest.update(chunk)
                    copy.write(chunk)
                copy.flush()
                os.fsync(copy.fileno())
            yield Staged(path, digest.hexdigest(), path.stat().st_size)
        finally:
            path.unlink(missing_ok=True)

    def keep(self, staged: Staged) -> None:
        if not self.path(staged.digest).exists():
            staged.path.replace(self.path(staged.digest))

    def sweep(self, wanted: Set[str]) -> None:
        """Remove the files that no row names, and what a killed process left in scratch."""
        for path in self.kept.iterdir():
            if path.name not in wanted:
                path.unlink()
        for path in self.scratch.iterdir():
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER_S:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
