"""What a mentor has typed and not yet saved, kept so that no reload or second tab loses it."""

import datetime as dt
import json
import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.store.tables import DraftRow
from engine.store.workspace import Workspace
from engine.workflows.catalogue import digest_of
from engine.workflows.editing import trial_row

LARGEST_DRAFT = 2_000_000  # characters: the boundaries of an hour's trial fit many times


@dataclass(frozen=True)
class Sheet:
    """One opening of a form. Each has a draft of its own, so two tabs never write over each other.

    `resumed` is the digest of the draft that it opened with, which its own draft supersedes.
    """

    trial_id: int
    form: str
    token: str
    resumed: str


def new_sheet(trial_id: int, form: str, resumed: dict[str, Any] | None = None) -> Sheet:
    return Sheet(trial_id, form, secrets.token_hex(8), digest_of(resumed) if resumed else "")


def latest_drafts(workspace: Workspace, trial_id: int) -> dict[str, dict[str, Any]]:
    """The viewer's latest draft of each form, in the order of typing.

    Once one is saved, an older one of its form takes its place.
    """
    if not workspace.viewer.can_edit:
        return {}
    with workspace.read() as session:
        latest: dict[str, dict[str, Any]] = {}
        for draft in _drafts(workspace, session, trial_id):
            latest.pop(_form(draft), None)
            latest[_form(draft)] = draft.content
        return latest


def keep_draft(
    workspace: Workspace, sheet: Sheet, content: dict[str, Any], typed_at: dt.datetime | None = None
) -> None:
    """Replace the sheet's draft, unless that was typed later. Empty content discards it."""
    if len(json.dumps(content)) > LARGEST_DRAFT:
        raise Refusal("This is too long to keep; shorten it.")
    with workspace.write(quietly=True) as session:
        trial_row(session, sheet.trial_id)
        own = f"{sheet.form}/{sheet.token}"
        drafts = _drafts(workspace, session, sheet.trial_id)
        if typed_at and any(draft.form == own and draft.created_at > typed_at for draft in drafts):
            return
        for draft in drafts:
            resumed = (_form(draft), digest_of(draft.content)) == (sheet.form, sheet.resumed)
            if draft.form == own or resumed:
                session.delete(draft)
        if content:
            row = DraftRow(trial_id=sheet.trial_id, form=own, content=content, created_at=typed_at)
            row.author = workspace.viewer.name
            session.add(row)


def _drafts(workspace: Workspace, session: Session, trial_id: int) -> list[DraftRow]:
    mine = select(DraftRow).filter_by(trial_id=trial_id, author=workspace.viewer.name)
    return list(session.scalars(mine.order_by(DraftRow.created_at, DraftRow.id)))


def _form(draft: DraftRow) -> str:
    return draft.form.rpartition("/")[0]
