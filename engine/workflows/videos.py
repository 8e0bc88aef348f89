"""A trial's videos: attaching, converting in the background, and who may watch."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlalchemy import Select, select

from engine.errors import Refusal
from engine.progress import Progress, portion, silent
from engine.store.tables import TrialRow, UploadRow, VideoRow
from engine.store.trials import add_upload
from engine.store.workspace import Workspace, refusing_full_disk
from engine.workflows.catalogue import trial_info
from engine.workflows.editing import trial_row

VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".mkv")
# Recorders stop a little apart: JIGSAWS's videos run up to 0.6 s longer than the motion.
USUAL_DIFFERENCE_S = 1.0
LONGEST_OFFSET_S = 4 * 3600


@dataclass(frozen=True)
class Video:
    """The trial's time t is the video's time t + `offset_s`."""

    id: int
    name: str
    state: Literal["waiting", "ready", "broken"]
    duration_s: float | None
    frame_rate: float | None
    offset_s: float
    trouble: str | None  # why it cannot be played, or how its length disagrees with the motion's


def list_videos(workspace: Workspace, trial_id: int) -> list[Video]:
    """Broken ones come last. A presentation has none: a picture may show a face or a name."""
    trial = trial_info(workspace, trial_id)
    if workspace.viewer.presenting:
        return []
    with workspace.unrestricted().read() as session:
        rows = session.scalars(select(VideoRow).filter_by(trial_id=trial_id, binned_at=None))
        videos = [_describe(row, trial.duration_s) for row in rows]
    return sorted(videos, key=lambda video: (video.state == "broken", video.name, video.id))


def video_file(workspace: Workspace, trial_id: int, video_id: int) -> Path:
    """The converted file, if the viewer may watch it."""
    if (video_id, "ready") not in [(v.id, v.state) for v in list_videos(workspace, trial_id)]:
        raise Refusal("That video is not here, or not yours to watch.")
    with workspace.unrestricted().read() as session:
        return workspace.files.path(str(session.get_one(VideoRow, video_id).digest))


def attach_video(workspace: Workspace, trial_id: int, path: Path, name: str) -> None:
    """Keep the file with the trial, to be converted next. The same file again adds nothing."""
    workspace.require_editor()
    if not name.lower().endswith(VIDEO_SUFFIXES):
        raise Refusal(f"{name} is not a video that can be attached; choose AVI, MP4, MOV or MKV.")
    with (
        refusing_full_disk(workspace.root),
        path.open("rb") as source,
        workspace.files.stage(source) as staged,
        workspace.write() as session,
    ):
        trial = trial_row(session, trial_id)
        same = select(VideoRow).filter_by(trial_id=trial_id).join(UploadRow)
        if known := session.scalar(same.where(UploadRow.digest == staged.digest)):
            known.binned_at = None
        else:
            upload = add_upload(session, workspace.files, staged, name, "video", trial.simulated)
            upload.trials.append(trial)
            session.add(VideoRow(trial_id=trial_id, upload=upload))
        workspace.log(session, "attached video", trial)
    convert_first(workspace, trial_id)


def set_offset(workspace: Workspace, video_id: int, offset_s: float) -> None:
    """Say how far into the video the motion's first sample falls."""
    if not (math.isfinite(offset_s) and abs(offset_s) <= LONGEST_OFFSET_S):
        raise Refusal(f"An offset is a number of seconds, at most {LONGEST_OFFSET_S} either way.")
    with workspace.write(quietly=True) as session:
        row = session.get(VideoRow, video_id)
        if row is None:
            raise Refusal("That video has been deleted; reload the page.")
        row.offset_s = offset_s
        workspace.log(session, "changed", trial_row(session, row.trial_id), "video offset")


def any_waiting(workspace: Workspace) -> bool:
    with workspace.read() as session:
        return session.execute(_waiting().limit(1)).first() is not None


def convert_first(workspace: Workspace, trial_id: int) -> None:
    """Put this trial's videos ahead of all others, even of the one under way."""
    _opened(workspace)[:] = [trial_info(workspace, trial_id).id]


def convert_waiting(workspace: Workspace, progress: Progress = silent) -> None:
    """Convert every video that waits. A broken one is marked so, and the rest go on."""
    done = 0
    while queue := _queue(workspace):
        total = done + len(queue)
        stage = portion(progress, done / total, (done + 1) / total)
        try:
            _convert(
                workspace, queue[0], _giving_way(workspace, queue, stage, f"{done + 1} of {total}")
            )
            done += 1
        except _Overtaken:
            continue


@dataclass(frozen=True)
class _Waiting:
    id: int
    trial_id: int
    source_digest: str


class _Overtaken(Exception):
    """Someone opened a trial whose video waits further back."""


def _opened(workspace: Workspace) -> list[int]:
    return workspace.memory.recall("trial opened last", None, list)


def _waiting() -> Select:
    return (
        select(VideoRow.id, VideoRow.trial_id, UploadRow.digest)
        .join(UploadRow, VideoRow.upload_id == UploadRow.id)
        .join(TrialRow, VideoRow.trial_id == TrialRow.id)
        .where(VideoRow.digest.is_(None), VideoRow.error.is_(None))
        .where(VideoRow.binned_at.is_(None), TrialRow.binned_at.is_(None))
        .order_by(UploadRow.name, VideoRow.id)
    )


def _queue(workspace: Workspace) -> list[_Waiting]:
    with workspace.read() as session:
        waiting = [_Waiting(*row) for row in session.execute(_waiting())]
    return sorted(waiting, key=lambda video: video.trial_id not in _opened(workspace))


def _giving_way(
    workspace: Workspace, queue: list[_Waiting], progress: Progress, place: str
) -> Progress:
    seen = list(_opened(workspace))

    def report(share: float, _: str) -> None:
        progress(share, f"Video {place}")
        if seen != _opened(workspace):
            seen[:] = _opened(workspace)
            if queue[0].trial_id not in seen and any(v.trial_id in seen for v in _queue(workspace)):
                raise _Overtaken

    return report


def _convert(workspace: Workspace, video: _Waiting, progress: Progress) -> None:
    from engine.readers.video import BrokenVideo, convert_video

    progress(0, "")
    with (
        refusing_full_disk(workspace.root),
        tempfile.TemporaryDirectory(dir=workspace.files.scratch) as folder,
    ):
        target = Path(folder) / "converted.mp4"
        try:
            converted = convert_video(workspace.files.path(video.source_digest), target, progress)
        except BrokenVideo as broken:
            with workspace.write(quietly=True) as session:
                if row := session.get(VideoRow, video.id):
                    row.error = str(broken)
            return
        with (
            target.open("rb") as result,
            workspace.files.stage(result) as staged,
            workspace.write(quietly=True) as session,
        ):
            if row := session.get(VideoRow, video.id):  # unless it was deleted meanwhile
                workspace.files.keep(staged)
                row.digest = staged.digest
                row.duration_s, row.frame_rate = converted.duration_s, converted.frame_rate


def _describe(row: VideoRow, motion_s: float) -> Video:
    name = row.upload.name.rpartition("/")[2]
    if row.duration_s is None:
        trouble = row.error and f"{name} {row.error}"
        return Video(row.id, name, "broken" if trouble else "waiting", None, None, 0.0, trouble)
    trouble = _disagreement(row.duration_s, row.offset_s, motion_s)
    return Video(row.id, name, "ready", row.duration_s, row.frame_rate, row.offset_s, trouble)


def _disagreement(video_s: float, offset_s: float, motion_s: float) -> str | None:
    extra_s = video_s - motion_s
    # An offset shows that someone has lined a longer video up; then it need only cover the motion.
    lined_up = offset_s > 0 and video_s - offset_s >= motion_s - USUAL_DIFFERENCE_S
    if abs(extra_s) <= USUAL_DIFFERENCE_S or lined_up:
        return None
    return (
        f"The video is {abs(extra_s):.1f} s {'longer' if extra_s > 0 else 'shorter'} than the "
        f"motion ({video_s:.1f} s against {motion_s:.1f} s), so the two may be out of step."
    )
