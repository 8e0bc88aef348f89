"""What a mentor has typed and not yet saved, kept so that no reload or second tab loses it."""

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
    """The viewer's latest draft of each form. Once it is saved, an older one takes its place."""
    if not workspace.viewer.can_edit:
        return {}
    with workspace.read() as session:
        return {_form(draft): draft.content for draft in _drafts(workspace, session, trial_id)}


def keep_draft(workspace: Workspace, sheet: Sheet, content: dict[str, Any]) -> None:
    """Replace the sheet's draft. Empty content discards it."""
    if len(json.dumps(content)) > LARGEST_DRAFT:
        raise Refusal("This is too long to keep; shorten it.")
    with workspace.write(quietly=True) as session:
        trial_row(session, sheet.trial_id)
        own = f"{sheet.form}/{sheet.token}"
        for draft in _drafts(workspace, session, sheet.trial_id):
            resumed = (_form(draft), digest_of(draft.content)) == (sheet.form, sheet.resumed)
            if draft.form == own or resumed:
                session.delete(draft)
        if content:
            author = workspace.viewer.name
            session.add(DraftRow(trial_id=sheet.trial_id, author=author, form=own, content=content))


def _drafts(workspace: Workspace, session: Session, trial_id: int) -> list[DraftRow]:
    mine = select(DraftRow).filter_by(trial_id=trial_id, author=workspace.viewer.name)
    return list(session.scalars(mine.order_by(DraftRow.created_at, DraftRow.id)))


def _form(draft: DraftRow) -> str:
    return draft.form.rpartition("/")[0]
