"""The notes on a trial, and the forms that write them."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from engine.wording import span_text
from engine.workflows.feedback_notes import Note
from engine.workflows.reviewing import Review
from pages.review.feedback import Drafts
from pages.review.widgets import (
    action,
    actions_row,
    button,
    form,
    go_button,
    local_time,
    read_span,
    undo_line,
)

NEW_NOTE = "note"


def note_form(note_id: int) -> str:
    return f"note-{note_id}"


def panel(review: Review, drafts: Drafts, can_edit: bool, binned: int | None = None) -> list[Any]:
    trial_id = review.trial.id
    parts = [_writer(trial_id, NEW_NOTE, drafts.get(NEW_NOTE))] if can_edit else []
    parts += [undo_line("note", binned)] if binned else []
    cards = {note_form(note.id): _card(note, can_edit) for note in review.notes}
    # An edit stays open even where another tab has deleted its note.
    edits = {n: _writer(trial_id, n, draft) for n, draft in drafts.items() if n.startswith("note-")}
    return [*parts, *(cards | edits).values()] or [html.P("No notes yet.", className="quiet")]


def _card(note: Note, can_edit: bool) -> Any:
    when = html.H3("Whole trial") if note.start_s is None else go_button(note.start_s, note.end_s)
    signed = html.Span(f"{note.author}, {local_time(note.created_at)}", className="quiet lead")
    edits = [
        action("Edit", "start_note", note_id=note.id),
        action("Delete", "delete", kind="note", row_id=note.id),
    ]
    return html.Article(
        [
            html.Div(when, className="point-top"),
            html.P(note.text, className="typed"),
            actions_row(signed, *(edits if can_edit else [])),
        ],
        className="point note",
    )


def _writer(trial_id: int, name: str, draft: dict[str, Any] | None) -> Any:
    is_new, content = name == NEW_NOTE, {"text": "", "span": "", **(draft or {})}
    says = span_text(*read_span(content["span"])) if content["text"] else "At the cursor"
    return form(
        trial_id,
        name,
        draft,
        dmc.Textarea(
            name="text",
            value=content["text"],
            label="New note" if is_new else "Note",
            placeholder="Pause, or drag over the timeline, and type",
            autosize=True,
            minRows=2,
        ),
        actions_row(
            html.Span(className="note-time lead", **{"data-says": says}),
            button("Move here", pin="here"),
            button("Whole trial", pin="whole"),
        ),
        actions_row(
            action("Add note" if is_new else "Save", "save_note", "filled save"),
            not is_new and action("Cancel", "cancel"),
        ),
        content=content,
        className="new-note" if is_new else "",
    )
