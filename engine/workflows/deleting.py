"""The bin, and removing trials for good."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.store.tables import (
    AssessmentRow,
    ModelRow,
    NoteRow,
    RatingRow,
    SkillModelRow,
    TrialRow,
    UploadRow,
    VideoRow,
    now,
)
from engine.store.trials import drop_unused_trainees
from engine.store.workspace import Workspace

Kind = Literal["trial", "note", "rating", "video"]
TABLES: dict[Kind, Any] = {
    "trial": TrialRow,
    "note": NoteRow,
    "rating": RatingRow,
    "video": VideoRow,
}


@dataclass(frozen=True)
class Binned:
    kind: Kind
    id: int
    trial_name: str
    binned_at: dt.datetime


def move_to_bin(workspace: Workspace, kind: Kind, ids: Sequence[int]) -> None:
    _set_binned(workspace, kind, ids, now(), "deleted")


def restore_from_bin(workspace: Workspace, kind: Kind, ids: Sequence[int]) -> None:
    _set_binned(workspace, kind, ids, None, "restored")


def _set_binned(
    workspace: Workspace, kind: Kind, ids: Sequence[int], when: dt.datetime | None, action: str
) -> None:
    with workspace.write() as session:
        for row_id in ids:
            row = session.get(TABLES[kind], row_id)
            if row is None:
                raise Refusal(f"That {kind} is gone: the bin has been emptied since.")
            row.binned_at = when
            workspace.log(session, action, _trial_of(session, row), kind)


def list_bin(workspace: Workspace) -> list[Binned]:
    with workspace.read() as session:
        found = [
            Binned(kind, row.id, _trial_of(session, row).name, row.binned_at)
            for kind in TABLES
            for row in _binned(session, kind)
        ]
    return sorted(found, key=lambda binned: binned.binned_at, reverse=True)


def empty_bin(workspace: Workspace) -> None:
    """Remove what is in the bin, with its files and the models that were learned from it."""
    with workspace.write() as session:
        for kind in TABLES:
            for row in _binned(session, kind):
                workspace.log(session, "removed for good", _trial_of(session, row), kind)
        for video in _binned(session, "video"):
            session.execute(delete(UploadRow).filter_by(id=video.upload_id))
        for table in (NoteRow, RatingRow):
            session.execute(delete(table).where(table.binned_at.is_not(None)))
        remove_trials(session, _binned(session, "trial"))
    workspace.sweep()


def remove_trials(session: Session, trials: Sequence[TrialRow]) -> None:
    """Delete trials, the uploads that speak only of them, and the models that read them.

    Call `Workspace.sweep` once the transaction has ended.
    """
    ids = {trial.id for trial in trials}
    uploads = {upload for trial in trials for upload in trial.uploads}
    unwanted = [upload.id for upload in uploads if {trial.id for trial in upload.trials} <= ids]
    session.execute(delete(UploadRow).where(UploadRow.id.in_(unwanted)))
    session.execute(delete(TrialRow).where(TrialRow.id.in_(ids)))
    drop_unused_trainees(session)
    _forget_models(session, set(map(str, ids)))


def _forget_models(session: Session, keys: set[str]) -> None:
    for checked in session.scalars(select(SkillModelRow)).all():
        if keys & checked.inputs.keys():
            session.delete(checked)
    for model in session.scalars(select(ModelRow)).all():
        if keys >= set(map(str, model.reference_ids)):
            session.delete(model)
        elif keys & model.inputs.keys():
            # The mentor's choice of reference and settings stays, and is learned again.
            model.version, model.packed = 0, b""
            model.reference_ids = [i for i in model.reference_ids if str(i) not in keys]
            session.execute(delete(AssessmentRow).filter_by(model_id=model.id))


def _binned(session: Session, kind: Kind) -> Sequence[Any]:
    return session.scalars(select(TABLES[kind]).where(TABLES[kind].binned_at.is_not(None))).all()


def _trial_of(session: Session, row: Any) -> TrialRow:
    return row if isinstance(row, TrialRow) else session.get_one(TrialRow, row.trial_id)
