"""People's ratings of a trial on a rubric."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import select

from engine.errors import Refusal
from engine.store.tables import RatingRow, now
from engine.store.trials import spelling
from engine.store.workspace import Workspace
from engine.workflows.catalogue import trial_info
from engine.workflows.editing import LONGEST_NAME, trial_row
from engine.workflows.rubrics import Rubric, RubricItem, rubrics


@dataclass(frozen=True)
class Rating:
    """In a presentation the rater is a stand-in, and there is no date."""

    id: int
    rubric: str
    total: float
    highest: int | None  # the best possible total; None on a scale that is not defined here
    marks: dict[str, float]  # by the item's name, in the rubric's order; empty for a bare total
    rater: str
    created_at: dt.datetime | None  # UTC
    imported: bool


def list_ratings(workspace: Workspace, trial_id: int) -> list[Rating]:
    """Oldest first."""
    trial_info(workspace, trial_id)
    defined, hidden = rubrics(workspace), workspace.viewer.presenting
    with workspace.unrestricted().read() as session:
        rows = session.scalars(
            select(RatingRow).filter_by(trial_id=trial_id, binned_at=None).order_by(RatingRow.id)
        ).all()
    raters = list(dict.fromkeys(row.author for row in rows))
    return [
        Rating(
            row.id,
            row.rubric,
            row.total,
            defined[row.rubric].total_range[1] if row.rubric in defined else None,
            _named(row.items, defined.get(row.rubric)),
            f"Rater {raters.index(row.author) + 1}" if hidden else row.author,
            None if hidden else row.created_at,
            row.imported,
        )
        for row in rows
    ]


def _named(marks: Mapping[str, float], rubric: Rubric | None) -> dict[str, float]:
    names = {item.key: item.name for item in rubric.items} if rubric else {}
    return {names.get(key, key): marks[key] for key in {**names, **marks} if key in marks}


def rate(
    workspace: Workspace, trial_id: int, rubric_name: str, marks: Mapping[str, int], rater: str
) -> bool:
    """Record a rating, with a mark for each item's key.

    One rater counts once, so their earlier rating on this rubric goes to the bin. Returns whether
    there was one.
    """
    rubric, rater = rubrics(workspace).get(rubric_name), " ".join(rater.split())
    if rubric is None:
        raise Refusal(f"There is no rubric named “{rubric_name}”; choose one from the list.")
    if not 0 < len(rater) <= LONGEST_NAME:
        raise Refusal(f"A rating needs its rater's name, of 1 to {LONGEST_NAME} characters.")
    allowed = range(rubric.lowest, rubric.highest + 1)
    if missing := [item.name for item in rubric.items if marks.get(item.key) not in allowed]:
        raise Refusal(
            f"Give a mark from {rubric.lowest} to {rubric.highest} for: {'; '.join(missing)}."
        )
    items = {item.key: marks[item.key] for item in rubric.items}
    with workspace.write() as session:
        trial = trial_row(session, trial_id)
        standing = select(RatingRow).filter_by(
            trial_id=trial_id, rubric=rubric_name, imported=False, binned_at=None
        )
        earlier = [r for r in session.scalars(standing) if spelling(r.author) == spelling(rater)]
        for row in earlier:
            row.binned_at = now()
        total = sum(items.values())
        session.add(
            RatingRow(trial_id=trial_id, author=rater, rubric=rubric_name, total=total, items=items)
        )
        workspace.log(session, "rated", trial)
    return bool(earlier)


def rubric_from_lines(title: str, lowest: int, highest: int, lines: str) -> Rubric:
    """A rubric as a mentor types it: an item a line, as `name | low | middle | high`.

    The descriptions may be left out, and two of them are the low and the high.
    """
    items = []
    for line in filter(str.strip, lines.splitlines()):
        name, *anchors = (" ".join(part.split()) for part in line.split("|"))
        if len(anchors) not in (0, 2, 3):
            raise Refusal(
                f"The item “{name}” needs two descriptions (low | high), three "
                "(low | middle | high) or none."
            )
        if len(anchors) == 2:
            anchors.insert(1, "")
        items.append(RubricItem(spelling(name).replace(" ", "_"), name, *anchors))
    return Rubric(" ".join(title.split()), lowest, highest, tuple(items))
