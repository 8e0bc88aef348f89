"""Measure a trial's features and its covariance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.arrays import Floats
from engine.assessment.coding import code_trial
from engine.assessment.reference_model import Reference
from engine.assessment.skill.descriptors import raw_covariance
from engine.assessment.skill.features import feature_row
from engine.motion.measures import coordination
from engine.motion.metrics import Meter, as_dict
from engine.motion.recording import RATE_HZ, SIDES, samples
from engine.motion.structure import StructureModel, find_structure
from engine.motion.trial import Span, Structure, Trial

_STRETCH_S = 5.0  # about one gesture; a trial that has none is cut into such stretches
_WILDEST_DEVIATION = 4.0


@dataclass(frozen=True, eq=False)
class Observation:
    features: Floats  # in the order of features.MEASURED
    covariance: Floats
    repetitions: int


class Observer:
    """Remembers what does not depend on the reference, since every fold asks for it again."""

    def __init__(self) -> None:
        self._measured: dict[tuple[str, Structure], tuple[dict[str, float], Floats]] = {}

    def observe(
        self, trial: Trial, model: StructureModel, reference: Reference | None
    ) -> Observation:
        structure = find_structure(model, trial)
        if (trial.key, structure) not in self._measured:
            self._measured[trial.key, structure] = _measure(trial, structure)
        values, covariance = self._measured[trial.key, structure]
        if reference:
            values = values | _against(reference, trial, structure)
        return Observation(feature_row(values), covariance, len(structure.repetitions))


def _measure(trial: Trial, structure: Structure) -> tuple[dict[str, float], Floats]:
    meter = Meter(trial.recording)
    task = _task_span(meter, structure)
    steps = structure.gestures or _stretches(task)
    metrics = as_dict(meter.measure(task, steps))

    def of_hands(kind: str) -> float:
        return _known_mean(metrics.get(f"{side}.{kind}", np.nan) for side in SIDES)

    values = {
        "time": metrics["time"],
        "grasps": of_hands("grasps"),
        "smoothness": of_hands("jerk"),
        "top_speed": of_hands("top_speed"),
        "gestures": len(structure.gestures) or np.nan,
    }
    if len(meter.hands) == len(SIDES):
        left, right = (meter.hands[side].speed for side in SIDES)
        parts = (samples(step.start_s, step.end_s) for step in steps)
        values["coordination"] = _known_mean(coordination(left[p], right[p])[0] for p in parts)
    return values, raw_covariance(meter.hands, samples(task.start_s, task.end_s))


def _task_span(meter: Meter, structure: Structure) -> Span:
    """From the first gesture or repetition to the last; failing those, while the tools move."""
    spans = structure.gestures or structure.repetitions
    moving = np.flatnonzero(~meter.paused)
    if structure.source == "whole" and len(moving):
        return Span(moving[0] / RATE_HZ, (moving[-1] + 1) / RATE_HZ)
    return Span(spans[0].start_s, spans[-1].end_s)


def _stretches(task: Span) -> Sequence[Span]:
    count = max(1, round((task.end_s - task.start_s) / _STRETCH_S))
    return [Span(*edges) for edges in pairwise(np.linspace(task.start_s, task.end_s, count + 1))]


def _against(reference: Reference, trial: Trial, structure: Structure) -> dict[str, float]:
    coding = code_trial(reference, trial, structure)
    spans = np.array([channel.scale for channel in reference.channels.values()])
    shares = np.maximum(100 * coding.residual / spans, 0.1)
    return {
        "residual": np.exp(_known_mean(np.log(shares).flat)),
        "codes": _known_mean(np.minimum(np.abs(coding.deviations.codes), _WILDEST_DEVIATION).flat),
    }


def _known_mean(values: Iterable[float]) -> float:
    known = [value for value in values if np.isfinite(value)]
    return float(np.mean(known)) if known else np.nan
