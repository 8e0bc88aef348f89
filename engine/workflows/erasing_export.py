"""One trainee's whole record as a zip: all that erasing them would remove, and nobody else's."""

import io
import re
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
import orjson
from sqlalchemy import select
from sqlalchemy.orm import Session

from engine.motion.recording import Recording
from engine.store.disk import refusing_full_disk
from engine.store.packing import unpack
from engine.store.tables import (
    AssessmentRow,
    DraftRow,
    LogRow,
    ModelRow,
    NoteRow,
    RatingRow,
    TrialRow,
    VerdictRow,
    VideoRow,
    now,
)
from engine.store.trials import get_recording, signals
from engine.store.workspace import Workspace
from engine.workflows.backup import new_zip
from engine.workflows.erasing_search import Traces, find_traces

ABOUT = """\
One trainee's record, from Surgeme. Times of day are UTC; other times are seconds into a trial.

record.json    their trials, ratings, notes, moments, accounts and entries in the log
motion/        each trial's cleaned motion at 30 Hz: millimetres, and quaternions as x, y, z, w
assessments/   each trial's latest stored comparison with the reference
files/         the files that were uploaded for their trials, unchanged

Files that also speak of other people, such as rosters, are left out. What they said of this
trainee is in record.json.
"""
WRITTEN = {"ratings": RatingRow, "notes": NoteRow, "moments": VerdictRow, "drafts": DraftRow}
AXES = {
    "position": ("x", "y", "z"),
    "orientation": ("qx", "qy", "qz", "qw"),
    "gripper": ("gripper",),
}


def save_record(workspace: Workspace, trainee: str, target: Path) -> None:
    with new_zip(workspace, target) as archive:
        _export(workspace, trainee, archive)


def open_record(workspace: Workspace, trainee: str) -> IO[bytes]:
    """The zip as a nameless file, which is gone once the caller closes it."""
    with ExitStack() as on_failure, refusing_full_disk(workspace.root):
        file = on_failure.enter_context(tempfile.TemporaryFile(dir=workspace.files.scratch))
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            _export(workspace, trainee, archive)
        on_failure.pop_all()
    file.seek(0)
    return file


def _export(workspace: Workspace, trainee: str, archive: zipfile.ZipFile) -> None:
    workspace.require_editor()
    with workspace.lock("files"), workspace.read() as session:
        traces = find_traces(session, workspace.files, trainee)
        archive.writestr("README.txt", ABOUT)
        archive.writestr("record.json", _json(_record(session, traces)))
        for trial in traces.trials:
            stem = _file_name(trial.id, trial.name + "-simulated" * trial.simulated)
            archive.writestr(f"motion/{stem}.csv", _csv(get_recording(session, trial.id)))
            if assessment := _assessment(session, trial):
                archive.writestr(f"assessments/{stem}.json", _json(assessment))
        for upload in traces.own_files:
            archive.write(
                workspace.files.path(upload.digest),
                f"files/{_file_name(upload.id, PurePosixPath(upload.name).name)}",
                zipfile.ZIP_STORED if upload.kind == "video" else None,
            )
    with workspace.write(quietly=True) as session:
        trainee_id = traces.trainee.id if traces.trainee else None
        workspace.log(session, "exported", traces.name, "whole record", trainee_id)


def _record(session: Session, traces: Traces) -> dict[str, Any]:
    trainee_id = traces.trainee.id if traces.trainee else -1
    logged = (LogRow.trainee_id == trainee_id) | LogRow.trial_id.in_([t.id for t in traces.trials])
    others = select(TrialRow.id).where(TrialRow.trainee_id != trainee_id)
    entries = select(LogRow).where(
        logged, LogRow.trial_id.is_(None) | LogRow.trial_id.not_in(others)
    )
    return {
        "trainee": traces.name,
        "simulated": bool(traces.trainee and traces.trainee.simulated),
        "exported_at": now(),
        "trials": [_trial(session, trial) for trial in traces.trials],
        "awaited": _columns(traces.awaited),
        "accounts": _columns(traces.accounts),
        "files_left_out": len(traces.shared_files),
        "log": _columns(session.scalars(entries.order_by(LogRow.id))),
    }


def _trial(session: Session, trial: TrialRow) -> dict[str, Any]:
    parts = {
        name: _columns(session.scalars(select(table).filter_by(trial_id=trial.id)))
        for name, table in {**WRITTEN, "videos": VideoRow}.items()
    }
    return _columns([trial])[0] | parts


def _columns(rows: Iterable[Any]) -> list[dict[str, Any]]:
    def shown(row: Any) -> list[str]:
        return [column.key for column in row.__table__.columns if column.key != "password_hash"]

    return [{name: getattr(row, name) for name in shown(row)} for row in rows]


def _assessment(session: Session, trial: TrialRow) -> dict[str, Any] | None:
    from engine.assessment.task_model import Assessment
    from engine.workflows.models import MODEL_VERSION

    stored = select(AssessmentRow.packed).filter_by(trial_id=trial.id).join(ModelRow)
    packed = session.scalar(stored.where(ModelRow.version == MODEL_VERSION))
    return None if packed is None else asdict(unpack(packed, Assessment))


def _csv(recording: Recording) -> str:
    columns = signals(recording)
    names = [signal.split(".") for signal in columns]
    text = io.StringIO()
    header = ["time_s", *(f"{side}_{axis}" for side, kind in names for axis in AXES[kind])]
    text.write(",".join(header) + "\n")
    np.savetxt(text, np.column_stack([recording.times, *columns.values()]), "%.9g", ",")
    return text.getvalue()


def _json(value: Any) -> bytes:
    options = orjson.OPT_INDENT_2 | orjson.OPT_NAIVE_UTC
    return orjson.dumps(value, default=lambda array: array.tolist(), option=options)


def _file_name(row_id: int, name: str) -> str:
    """Safe to unzip on any system. The id keeps two files of one name apart."""
    return f"{row_id}-" + re.sub(r"[^\w.-]", "_", name)[-80:]
