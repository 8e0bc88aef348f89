"""The metrics of a trial, repetition or gesture, against the reference's range."""

from typing import Any

from dash import html

from engine.assessment.result import Reading
from engine.motion.gestures import gesture_name
from engine.motion.recording import SIDES
from engine.wording import clock
from engine.workflows import skill
from engine.workflows.opening import Workspace
from engine.workflows.reviewing import Review
from pages.components.layout import finding, table
from pages.review.widgets import against_range
from pages.shell.page import address


def parts_of(review: Review) -> dict[str, str]:
    """Each part's name by its key, in the order of the trial."""
    structure, task, noun = review.structure, review.trial.task, review.noun.capitalize()
    parts = [
        (one.start_s, 0, f"repetitions-{i}", f"{noun} {i + 1}")
        for i, one in enumerate(structure.repetitions)
        if structure.source != "whole"
    ]
    parts += [
        (one.start_s, 1, f"gestures-{i}", f"{clock(one.start_s)} {gesture_name(one.label, task)}")
        for i, one in enumerate(structure.gestures)
    ]
    return {"trial": "Whole trial"} | {key: name for _, _, key, name in sorted(parts)}


def panel(workspace: Workspace, review: Review, part: str) -> list[Any]:
    scope, _, index = part.partition("-")
    readings = review.readings(scope, int(index or 0))
    by_kind: dict[str, dict[str | None, Reading]] = {}
    for reading in readings:
        by_kind.setdefault(reading.metric.kind, {})[reading.metric.hand] = reading
    both = [[_name(each[None]), _cell(each[None])] for each in by_kind.values() if None in each]
    sides = [side for side in SIDES if any(side in each for each in by_kind.values())]
    hands = [
        [_name(next(iter(each.values()))), *(_cell(each.get(side)) for side in sides)]
        for each in by_kind.values()
        if None not in each
    ]
    return [
        finding(f"{parts_of(review)[part]}: {_tally(readings)}"),
        _estimate(workspace, review) if part == "trial" and not review.unscored else None,
        html.Div(
            [
                table(["Overall", "Value, and the reference's range"], both),
                table(["Each hand", *(side.capitalize() for side in sides)], hands),
            ],
            className="measures",
        ),
    ]


def _estimate(workspace: Workspace, review: Review) -> Any:
    """Only what validation supports is shown; otherwise the reason why not."""
    estimate = skill.estimate(workspace, review.trial.id)
    if estimate is None:
        return None
    verdicts = [f"{estimate.level_verdict} level"] if estimate.level_verdict else []
    if score := estimate.score_verdict:
        likely = (
            " (80% interval {:.0f} to {:.0f})".format(*score.interval) if score.interval else ""
        )
        verdicts.append(f"a score of {score.value:.0f}{likely}")
    text = "No skill estimate is given: on this task's trials, it has not proved reliable. "
    if verdicts:
        text = f"The motion suggests {' and '.join(verdicts)}. "
    link = html.A(
        "How far can an estimate be trusted?", href=address("/skill", trial=review.trial.id)
    )
    return html.P([text, link if workspace.viewer.is_mentor else None], className="estimate")


def _tally(readings: list[Reading]) -> str:
    judged = [reading for reading in readings if reading.verdict]
    if not judged:
        return "there is no range to compare these measures with."
    inside = sum(reading.verdict == "within" for reading in judged)
    return f"{inside} of {len(judged)} measures lie within the reference's range."


def _name(reading: Reading) -> list[Any]:
    return [
        html.Div(reading.metric.name),
        html.Small(reading.metric.explanation, className="quiet"),
    ]


def _cell(reading: Reading | None) -> Any:
    if reading is None:
        return "Not measured"
    low, metric = reading.low if reading.verdict else None, reading.metric
    return against_range(reading.value, low, reading.high, metric.unit, metric.decimals)
