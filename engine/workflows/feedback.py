"""A mentor's word on the moments: keeping, rewording and dismissing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select

from engine.assessment.result import Moment, find_again
from engine.errors import Refusal
from engine.store.packing import converter
from engine.store.tables import VerdictRow
from engine.store.workspace import Workspace
from engine.workflows.catalogue import trial_info
from engine.workflows.editing import trial_row
from engine.workflows.feedback_notes import add_note, checked_text

Verdict = Literal["kept", "dismissed"]


@dataclass(frozen=True)
class Point:
    """A moment, or a strength, after the mentor's word on it."""

    moment: Moment
    verdict: Verdict | None = None
    verdict_id: int | None = None
    wording: str | None = None  # the mentor's own; a presentation never has it
    outdated: bool = False  # kept from an earlier reference, which the present one does not repeat

    @property
    def text(self) -> str:
        return self.wording or self.moment.text

    @property
    def is_strength(self) -> bool:
        return self.moment.key.startswith("strength/")


def points_of(workspace: Workspace, trial_id: int, moments: Sequence[Moment]) -> list[Point]:
    """`moments` in their order, then those that a mentor kept or reworded under an older model."""
    trial_info(workspace, trial_id)
    with workspace.unrestricted().read() as session:
        rows = session.scalars(
            select(VerdictRow).filter_by(trial_id=trial_id).order_by(VerdictRow.id.desc())
        ).all()
    points = {moment: Point(moment) for moment in moments}
    earlier = []
    for row in rows:
        then = converter.structure(row.moment, Moment)
        unclaimed = [moment for moment, point in points.items() if point.verdict_id is None]
        # A word on a pause says nothing about a fumble that a newer model finds in its place.
        now = find_again([m for m in unclaimed if m.topic == then.topic], row.moment_key, then)
        verdict: Verdict = "dismissed" if row.verdict == "dismissed" else "kept"
        wording = None if workspace.viewer.presenting else row.wording
        if now:
            points[now] = Point(now, verdict, row.id, wording)
        elif verdict == "kept" or row.wording:
            earlier.append(Point(then, verdict, row.id, wording, outdated=True))
    return [*points.values(), *reversed(earlier)]


def judge(workspace: Workspace, trial_id: int, point: Point, verdict: Verdict | None) -> int | None:
    """Keep or dismiss a point, or with None take either back. Its wording stays in every case.

    Returns the id of the verdict that now stands.
    """
    with workspace.write() as session:
        workspace.log(session, "changed", trial_row(session, trial_id), "moment")
        row = session.get(VerdictRow, point.verdict_id) if point.verdict_id else None
        if verdict is None and not (row and row.wording):
            if row:
                session.delete(row)
            return None
        row = row or VerdictRow(trial_id=trial_id, author=workspace.viewer.name)
        row.verdict = verdict or "kept"
        row.moment_key, row.moment = point.moment.key, converter.unstructure(point.moment)
        session.add(row)
    return row.id


def reword(
    workspace: Workspace, trial_id: int, verdict_id: int, text: str, was: str | None
) -> bool:
    """Put a kept point in the mentor's words. No text brings the rule's own sentence back.

    `was` is the wording that the mentor started from. If someone else's came in between, or the
    point is gone, the text becomes a note instead, and False is returned.
    """
    wording = checked_text(text) if text.strip() else None
    with workspace.write() as session:
        trial = trial_row(session, trial_id)
        row = session.scalar(select(VerdictRow).filter_by(id=verdict_id, trial_id=trial_id))
        if row and row.wording in (was, wording):
            row.wording = None if wording == row.moment["text"] else wording
            workspace.log(session, "changed", trial, "wording of a moment")
            return True
    if wording is None:
        raise Refusal("Someone changed this moment meanwhile; reload the page to see their words.")
    span = (row.moment["start_s"], row.moment["end_s"]) if row else (None, None)
    add_note(workspace, trial_id, wording, *span)
    return False
