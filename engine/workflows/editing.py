"""Changing what is known about a trial."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.motion.trial import LEVELS, Gesture, Repetition, Span
from engine.store.tables import TrialRow
from engine.store.trials import as_rows, drop_unused_trainees, task_named, trainee_named
from engine.store.workspace import Workspace
from engine.workflows.catalogue import trial_info

LONGEST_NAME = 120
OVERRUN_S = 0.1  # a drag to the very end, or a label on the last frame


def trial_row(session: Session, trial_id: int) -> TrialRow:
    row = session.get(TrialRow, trial_id)
    if row is None or row.binned_at is not None:
        raise Refusal("That trial has been deleted; restore it from the bin to change it.")
    return row


def edit_trials(workspace: Workspace, field: str, value: Any, was: Mapping[int, Any]) -> None:
    """Set the task, trainee, attempt, level or date of some trials, or of none.

    `was` holds, by trial, the value that the editor saw, so that no one's change is overwritten.
    """
    value = _checked(field, value)
    with workspace.write() as session:
        for trial_id, seen in was.items():
            row = trial_row(session, trial_id)
            stored = row.trainee.name if field == "trainee" else getattr(row, field)
            if stored == value:
                continue
            if str(stored or "") != str(seen or ""):
                raise Refusal(
                    f"Someone changed the {field} of {row.name} to “{stored or 'none'}” "
                    "meanwhile; look again, and repeat your change if it still holds."
                )
            _set(session, row, field, value)
            workspace.log(session, "changed", row, field)
        drop_unused_trainees(session)


def _set(session: Session, row: TrialRow, field: str, value: Any) -> None:
    if field == "trainee":
        row.trainee = trainee_named(session, value, row.simulated)
    elif field == "task":
        row.task = task_named(session, value, row.simulated)
    else:
        setattr(row, field, value)
    row.edited = sorted({*row.edited, field})


def _checked(field: str, value: Any) -> Any:
    text = " ".join(str("" if value is None else value).split())
    if field in ("task", "trainee"):
        if not 0 < len(text) <= LONGEST_NAME:
            raise Refusal(f"A {field} needs a name of 1 to {LONGEST_NAME} characters.")
        return text
    if field == "level":
        if text and text.casefold() not in LEVELS:
            raise Refusal(f"“{text}” is not a level; choose novice, intermediate or expert.")
        return text.casefold() or None
    if field == "attempt":
        if not (text.isdecimal() and 0 < int(text) < 100_000):
            raise Refusal(f"“{text}” is not an attempt; type a whole number from 1.")
        return int(text)
    if field == "date":
        try:
            return dt.date.fromisoformat(text) if text else None
        except ValueError:
            raise Refusal(f"“{text}” is not a date; type it as year-month-day.") from None
    raise Refusal(f"A trial's {field} cannot be changed.")


def correct_structure(
    workspace: Workspace,
    trial_id: int,
    stamp: str,
    gestures: Sequence[Gesture] | None = None,
    repetitions: Sequence[Span] | None = None,
) -> None:
    """Set a trial's boundaries. What is None goes back to its labels, or to recognition.

    `stamp` is the trial's when the editor opened it. The imported labels are kept underneath.
    """
    with workspace.write() as session:
        row = _unchanged_row(workspace, session, trial_id, stamp)
        for spans in (gestures, repetitions):
            _check_spans(spans or (), row.duration_s)
        row.corrected_gestures = None if gestures is None else as_rows(gestures)
        row.corrected_repetitions = (
            as_rows(Span(span.start_s, span.end_s) for span in repetitions) if repetitions else None
        )
        workspace.log(session, "changed", row, "boundaries")


def mark_example(
    workspace: Workspace, trial_id: int, stamp: str, example: Repetition | None
) -> None:
    """Mark the one repetition from which the rest of the task's are found."""
    with workspace.write() as session:
        row = _unchanged_row(workspace, session, trial_id, stamp)
        if example is not None:
            _check_spans([example], row.duration_s)
            _check_spans(example.gestures, example.end_s, example.start_s)
        for other in session.scalars(select(TrialRow).filter_by(task=row.task)):
            other.example = None
        row.example = None if example is None else as_rows([example])[0]
        workspace.log(session, "changed", row, "example repetition")


def _unchanged_row(workspace: Workspace, session: Session, trial_id: int, stamp: str) -> TrialRow:
    row = trial_row(session, trial_id)
    if trial_info(workspace, trial_id).stamp != stamp:
        raise Refusal(f"Someone changed {row.name} meanwhile; reload the page to see their change.")
    return row


def _check_spans(spans: Sequence[Span], end_s: float, start_s: float = 0.0) -> None:
    reached = start_s
    for span in spans:
        place = f"The stretch from {span.start_s:.1f} to {span.end_s:.1f} s"
        if not span.start_s >= reached - 1e-6 or not span.end_s <= end_s + OVERRUN_S:
            raise Refusal(f"{place} overlaps another or lies outside its bounds; move it.")
        if span.end_s <= span.start_s:
            raise Refusal(f"{place} ends before it starts; move one of its ends.")
        if isinstance(span, Gesture) and not 0 < len(span.label.strip()) <= LONGEST_NAME:
            raise Refusal(f"{place} needs a name of 1 to {LONGEST_NAME} characters.")
        reached = span.end_s
