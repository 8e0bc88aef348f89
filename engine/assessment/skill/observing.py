"""Measure a trial's features and its covariance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.arrays import Floats
from engine.assessment.coding import code_trial
from engine.assessment.reference import Reference, learn_reference
from engine.assessment.skill.descriptors import raw_covariance
from engine.assessment.skill.features import feature_row
from engine.motion.metrics import IDLE_MM_S, METRICS, Meter, as_dict
from engine.motion.recording import RATE_HZ, samples
from engine.motion.structure import StructureModel, find_structure
from engine.motion.trial import Span, Structure, Trial
from engine.progress import Progress

_STRETCH_S = 5.0  # about one gesture; a trial that has none is cut into such stretches
_WILDEST_DEVIATION = 4.0


@dataclass(frozen=True, eq=False)
class Observation:
    features: Floats  # in the order of features.MEASURED
    covariance: Floats
    repetitions: int


class Observer:
    """Remembers its work, since many folds find the same structures and the same reference."""

    def __init__(self) -> None:
        self._measured: dict[tuple[str, Structure], tuple[dict[str, float], Floats]] = {}
        self._references: dict[tuple[tuple[str, Structure], ...], Reference] = {}
        self._coded: dict[tuple[Reference, str, Structure], dict[str, float]] = {}

    def reference(
        self, trials: Sequence[Trial], model: StructureModel, progress: Progress
    ) -> Reference:
        structures = [find_structure(model, trial) for trial in trials]
        made_of = tuple(zip((trial.key for trial in trials), structures, strict=True))
        if made_of not in self._references:
            self._references[made_of] = learn_reference(trials, structures, progress=progress)
        return self._references[made_of]

    def observe(
        self, trial: Trial, model: StructureModel, reference: Reference | None
    ) -> Observation:
        structure = find_structure(model, trial)
        if (trial.key, structure) not in self._measured:
            self._measured[trial.key, structure] = _measure(trial, structure)
        values, covariance = self._measured[trial.key, structure]
        if reference:
            coding = (reference, trial.key, structure)
            if coding not in self._coded:
                self._coded[coding] = _against(reference, trial, structure)
            values = values | self._coded[coding]
        return Observation(feature_row(values), covariance, len(structure.repetitions))


def _measure(trial: Trial, structure: Structure) -> tuple[dict[str, float], Floats]:
    meter = Meter(trial.recording)
    task = _task_span(meter, structure)
    steps = structure.gestures or _stretches(task)
    whole = [as_dict(meter.measure(task, steps))]
    by_step = [as_dict(meter.measure(step)) for step in steps]

    def mean(kind: str, rows: Sequence[dict[str, float]]) -> float:
        """Over the rows and the hands."""
        return _known_mean(row[key] for row in rows for key in row if METRICS[key].kind == kind)

    values = {
        "time": mean("time", whole),
        "grasps": mean("grasps", whole),
        "coordination": mean("correlation", by_step),
        "smoothness": mean("jerk", whole),
        "economy": mean("economy", by_step),
        "gestures": len(structure.gestures) or np.nan,
        "top_speed": mean("top_speed", whole),
    }
    return values, raw_covariance(meter.hands, samples(task.start_s, task.end_s))


def _task_span(meter: Meter, structure: Structure) -> Span:
    """From the first gesture or repetition to the last; failing those, while the tools move."""
    spans = structure.gestures or structure.repetitions
    moving = np.flatnonzero(np.any([h.speed > IDLE_MM_S for h in meter.hands.values()], axis=0))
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
