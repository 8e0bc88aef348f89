"""Where a repetition's time went: its warp onto the reference, and each step's length."""

import math
from dataclasses import dataclass
from typing import Any

from dash import html

from engine.assessment.coding_result import Timing
from engine.motion.gestures import gesture_name
from engine.motion.trial import Span
from engine.workflows import reviewing
from engine.workflows.reviewing import Review
from pages.components.graph import graph
from pages.components.layout import columns, finding, table
from pages.figures.decomposition import warp
from pages.review.widgets import against_range, go_button


@dataclass(frozen=True)
class Step(Span):
    """The reference's figures are NaN where it has none."""

    name: str
    low: float
    typical: float
    high: float

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s


def panel(review: Review, repetition: int) -> list[Any]:
    timing = reviewing.timing(review, repetition)
    name = f"{review.noun.capitalize()} {repetition + 1}"
    steps = _gestures(review, repetition) or _stretches(timing, review.trial.task)
    rows = [
        [
            [html.Div(step.name[0].upper() + step.name[1:]), go_button(step.start_s, step.end_s)],
            against_range(step.seconds, step.low, step.high, "s"),
        ]
        for step in steps
    ]
    moments = [point.moment for point in review.to_work_on]
    figure = warp(timing, review.trial.task, review.structure.gestures, moments)
    return [
        finding(f"{name} {_pace(review, repetition)} {_slowest(steps)}"),
        columns(
            graph(figure, f"{name}: time lost or gained on the reference", height=340),
            table(["Step", "Time, and the reference's range"], rows),
            widths="minmax(0, 1fr) 26rem",
        ),
    ]


def _gestures(review: Review, repetition: int) -> list[Step]:
    """Timed as on the ribbon and in the moments, since the warp may bend their boundaries."""
    whole, steps = review.structure.repetitions[repetition], []
    for index, one in enumerate(review.structure.gestures):
        if whole.start_s <= (one.start_s + one.end_s) / 2 < whole.end_s:
            usual = _usual_time(review, "gestures", index)
            name = gesture_name(one.label, review.trial.task)
            steps.append(Step(one.start_s, one.end_s, name, *usual))
    return steps


def _stretches(timing: Timing, task: str) -> list[Step]:
    usual = timing.usual_s
    parts = zip(
        timing.starts_s, timing.durations_s, usual.low, usual.centre, usual.high, strict=True
    )
    names = [gesture_name(label, task) for label in timing.labels]
    return [
        Step(start_s, start_s + seconds, names[i] or f"part {i + 1}", *bounds)
        for i, (start_s, seconds, *bounds) in enumerate(parts)
        if math.isfinite(seconds)
    ]


def _usual_time(review: Review, scope: str, part: int) -> list[float]:
    time = next(reading for reading in review.readings(scope, part) if reading.key == "time")
    return [math.nan if bound is None else bound for bound in (time.low, time.typical, time.high)]


def _pace(review: Review, repetition: int) -> str:
    whole = review.structure.repetitions[repetition]
    low, _, high = _usual_time(review, "repetitions", repetition)
    usual = "" if math.isnan(low) else f", where the reference takes {low:.1f} to {high:.1f} s"
    return f"took {whole.end_s - whole.start_s:.1f} s{usual}."


def _slowest(steps: list[Step]) -> str:
    if all(math.isnan(step.high) for step in steps):
        return "The reference is too small to give its steps a range."
    slow = [step for step in steps if step.seconds > step.high]
    if not slow:
        return "No step was slower than its range."
    worst = max(slow, key=lambda step: step.seconds - step.typical)
    lost_s = worst.seconds - worst.typical
    return f"Most was lost in {worst.name}: {lost_s:.1f} s more than is typical."
