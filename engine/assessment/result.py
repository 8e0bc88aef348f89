"""An assessed trial, as it is stored and shown. Cheap to import."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from engine.arrays import Bools, Floats
from engine.assessment.coding_result import Coding
from engine.assessment.screening import Unlike
from engine.motion.metrics import METRICS, Metric, as_dict
from engine.motion.recording import Side
from engine.motion.trial import Span, Structure

Verdict = Literal["below", "within", "above"]


@dataclass(frozen=True)
class Evidence(Span):
    """One figure that a sentence quotes, and the part of the trial that it was measured over."""

    metric: str  # a key of METRICS; or a hand's "route" or "posture"; or "tries" at a gesture
    value: float
    low: float
    typical: float
    high: float
    unit: str


@dataclass(frozen=True)
class Moment(Span):
    """A stretch worth replaying: something to work on, or something done well."""

    key: str  # names the place in the trial, so it outlasts relearning; see `find_again`
    text: str
    topic: str  # the finding in a few words, the same in every trial: "Long pause"
    deviation: float
    repetition: int | None  # from 0; None while setting up or leaving
    gesture: str | None  # its label
    hand: Side | None
    channel: str | None  # the channel whose atoms show it best
    evidence: tuple[Evidence, ...]  # the leading figure first


@dataclass(frozen=True)
class Reading:
    """One metric of one part of a trial. The range is None where the reference has none."""

    key: str
    metric: Metric
    value: float
    low: float | None
    typical: float | None
    high: float | None
    verdict: Verdict | None  # None too where a gap, or stopping early, makes comparing unfair


@dataclass(frozen=True, eq=False)
class Table:
    """The metrics of a trial's parts of one scope, in the structure's order."""

    values: Floats  # (parts, METRICS); NaN where it cannot be measured
    compared: Bools  # (parts, METRICS)
    deviations: Floats  # (parts,); NaN where nothing could be compared
    kinds: tuple[str, ...]  # each part's entry in `ranges`
    ranges: dict[str, Floats]  # (3, METRICS): low, typical, high

    def deviation(self, part: int = 0) -> float | None:
        return _number(self.deviations[part])

    def readings(self, part: int = 0) -> list[Reading]:
        """Every metric that the part has, against its range."""
        bounds = self.ranges[self.kinds[part]].T
        readings = []
        for column, (key, metric) in enumerate(METRICS.items()):
            value, (low, typical, high) = self.values[part, column], bounds[column]
            if np.isnan(value):
                continue
            verdict: Verdict | None = None
            if self.compared[part, column]:
                verdict = "below" if value < low else "above" if value > high else "within"
            readings.append(
                Reading(
                    key,
                    metric,
                    float(value),
                    _number(low),
                    _number(typical),
                    _number(high),
                    verdict,
                )
            )
        return readings


@dataclass(frozen=True, eq=False)
class Assessment:
    """One trial against a task's reference. A trial `unlike` the task has its metrics alone."""

    structure: Structure
    coding: Coding | None
    trial: Table  # one part: from the first gesture or repetition to the last
    repetitions: Table
    gestures: Table
    moments: tuple[Moment, ...]  # the largest deviation first
    strengths: tuple[Moment, ...]
    unlike: Unlike | None

    def to_json(self) -> dict[str, Any]:
        """What `surgeme assess --json` prints, less the trial's name and skill. It has no NaN."""
        return {
            "structure": self.structure.source,
            "unlike": self.unlike.text if self.unlike else None,
            "deviation": self.trial.deviation(),
            "gestures": [
                {**_times(gesture), "label": gesture.label, **_figures(self.gestures, at)}
                for at, gesture in enumerate(self.structure.gestures)
            ],
            "repetitions": [
                {
                    **_times(repetition),
                    "channels": self.coding.by_channel(at) if self.coding else {},
                    **_figures(self.repetitions, at),
                }
                for at, repetition in enumerate(self.structure.repetitions)
            ],
            "moments": [_moment_json(moment) for moment in self.moments],
            "strengths": [_moment_json(strength) for strength in self.strengths],
            "metrics": as_dict(self.trial.values[0]),
            "ranges": {r.key: [r.low, r.high] for r in self.trial.readings() if r.verdict},
        }


def find_again(moments: Sequence[Moment], key: str, span: Span) -> Moment | None:
    """The moment of a newer assessment that a mentor's word on an older one belongs to.

    Relearning may renumber repetitions or move boundaries, so a key counts only where the times
    still meet, and another key does where they mostly agree.
    """

    def agreement(moment: Moment) -> float:
        shared = min(moment.end_s, span.end_s) - max(moment.start_s, span.start_s)
        either = max(moment.end_s, span.end_s) - min(moment.start_s, span.start_s)
        return shared / either + (moment.key == key) if shared > 0 else 0.0

    same_sort = [m for m in moments if m.key.partition("/")[0] == key.partition("/")[0]]
    best = max(same_sort, key=agreement, default=None)
    return best if best and agreement(best) > 0.5 else None


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _times(span: Span) -> dict[str, float]:
    return {"start_s": float(span.start_s), "end_s": float(span.end_s)}


def _figures(table: Table, part: int) -> dict[str, Any]:
    return {"deviation": table.deviation(part), "metrics": as_dict(table.values[part])}


def _moment_json(moment: Moment) -> dict[str, Any]:
    return {**vars(moment), "evidence": [dict(vars(figure)) for figure in moment.evidence]}
