"""A mentor's notes on a trial: on the whole of it, at a time, or over a span."""

import datetime as dt
from dataclasses import dataclass

from sqlalchemy import select

from engine.errors import Refusal
from engine.store.tables import NoteRow
from engine.store.workspace import Workspace
from engine.workflows.catalogue import trial_info
from engine.workflows.editing import OVERRUN_S, trial_row

LONGEST_TEXT = 5000


@dataclass(frozen=True)
class Note:
    id: int
    start_s: float | None  # None for a note on the whole trial
    end_s: float | None  # None unless it covers a span
    text: str
    author: str
    created_at: dt.datetime  # UTC
    version: int


def list_notes(workspace: Workspace, trial_id: int) -> list[Note]:
    """In the order of the trial. A presentation has none, since free text may hold any name."""
    trial_info(workspace, trial_id)
    if workspace.viewer.presenting:
        return []
    with workspace.unrestricted().read() as session:
        rows = session.scalars(
            select(NoteRow)
            .filter_by(trial_id=trial_id, binned_at=None)
            .order_by(NoteRow.start_s, NoteRow.id)
        )
        return [
            Note(row.id, row.start_s, row.end_s, row.text, row.author, row.created_at, row.version)
            for row in rows
        ]


def add_note(
    workspace: Workspace,
    trial_id: int,
    text: str,
    start_s: float | None = None,
    end_s: float | None = None,
) -> int:
    with workspace.write() as session:
        trial = trial_row(session, trial_id)
        row = NoteRow(trial_id=trial_id, author=workspace.viewer.name)
        _fill(row, text, start_s, end_s, trial.duration_s)
        session.add(row)
        workspace.log(session, "added note", trial)
    return row.id


def edit_note(
    workspace: Workspace,
    trial_id: int,
    note_id: int,
    version: int,
    text: str,
    start_s: float | None = None,
    end_s: float | None = None,
) -> int:
    """Change a note. If it was changed or deleted since `version`, add this one beside it.

    Returns the id of the note that now holds the text.
    """
    with workspace.write() as session:
        trial = trial_row(session, trial_id)
        row = session.get(NoteRow, note_id)
        if row and (row.trial_id, row.version, row.binned_at) == (trial_id, version, None):
            _fill(row, text, start_s, end_s, trial.duration_s)
            row.version += 1
            workspace.log(session, "changed", trial, "note")
            return note_id
    return add_note(workspace, trial_id, text, start_s, end_s)


def checked_text(text: str) -> str:
    text = text.strip()
    if not text:
        raise Refusal("There is nothing to save yet; type a few words first.")
    if len(text) > LONGEST_TEXT:
        raise Refusal(f"This is longer than {LONGEST_TEXT} characters; split or shorten it.")
    return text


def _fill(
    row: NoteRow, text: str, start_s: float | None, end_s: float | None, duration_s: float
) -> None:
    times = sorted({time for time in (start_s, end_s) if time is not None})
    if not all(0 <= time <= duration_s + OVERRUN_S for time in times):
        raise Refusal(f"A note's time must lie within the trial, from 0 to {duration_s:.1f} s.")
    row.text = checked_text(text)
    row.start_s, row.end_s = [*times, None, None][:2]
