"""Files that arrive from a browser in slices, gathered in scratch until all are there."""

import re
import shutil
from pathlib import Path
from typing import IO, Any

from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.readers import limits
from engine.store.disk import refusing_full_disk
from engine.store.workspace import Workspace
from engine.workflows import videos
from engine.workflows.jobs import Cancelled

LARGEST_FILE = limits.FILE_BYTES
LONGEST_PART_BYTES = 240
DEEPEST = 12


def receive_slice(
    workspace: Workspace, batch: str, name: str, offset: int, size: int, content: IO[bytes]
) -> None:
    """Add to the file `name`, which may have folders before it and will be `size` bytes long."""
    limits.check_size(size, LARGEST_FILE, name)
    folder = _folder(workspace, batch)
    path = folder.joinpath(*_safe_parts(name))
    if offset != (path.stat().st_size if path.exists() else 0) or offset > size:
        raise Refusal(f"Part of {name} was lost on the way; upload it again.")
    with refusing_full_disk(workspace.root):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            shutil.copyfileobj(content, file)


def abandon(workspace: Workspace, batch: str) -> None:
    shutil.rmtree(_folder(workspace, batch), ignore_errors=True)


def import_uploaded(
    workspace: Workspace, batch: str, progress: Progress = silent
) -> dict[str, Any]:
    """The files stay if the import fails or is interrupted, so that it can be run again."""
    from engine.workflows.importing import import_paths

    try:
        report = import_paths(workspace, _arrived(workspace, batch), progress, uploaded=True)
    except Cancelled:
        abandon(workspace, batch)
        raise
    abandon(workspace, batch)
    return report.as_json()


def import_answered(
    workspace: Workspace, upload_id: int, given: dict[str, Any], progress: Progress = silent
) -> dict[str, Any]:
    from engine.workflows.importing_questions import Answers, answer

    return answer(workspace, upload_id, Answers.of(given), progress).as_json()


def attach_uploaded(workspace: Workspace, batch: str, trial_id: int) -> None:
    try:
        for path in _arrived(workspace, batch):
            videos.attach_video(workspace, trial_id, path, path.name)
    finally:
        abandon(workspace, batch)


def _arrived(workspace: Workspace, batch: str) -> list[Path]:
    paths = sorted(_folder(workspace, batch).glob("*"))
    if not paths:
        raise Refusal("The uploaded files are no longer here; upload them again.")
    return paths


def _folder(workspace: Workspace, batch: str) -> Path:
    workspace.require_editor()
    if not re.fullmatch("[0-9a-f]{32}", batch):
        raise Refusal("That upload is not known; upload the files again.")
    return workspace.files.scratch / f"upload-{batch}"


def _safe_parts(name: str) -> list[str]:
    """A browser's path as folders and a file name that cannot lead anywhere else."""
    parts = [re.sub(r'[\x00-\x1f:*?"<>|]', "_", part) for part in re.split(r"[/\\]", name)]
    parts = [part for part in parts if part.strip(". ")][-DEEPEST:]
    if not parts or max(len(part.encode()) for part in parts) > LONGEST_PART_BYTES:
        raise Refusal(f"“{name[:80]}” cannot be used as a file's name; rename the file.")
    return parts
