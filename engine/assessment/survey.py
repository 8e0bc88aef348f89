"""Everything that is measured in one trial: a row for each part of it, a column for each feature.

The features are the metrics, then five figures for each hand that sum up its coding.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from engine.arrays import Bools, Floats
from engine.assessment.coding_result import STRETCHES, Coding
from engine.assessment.reference_model import SAMPLE_PHASES, Reference
from engine.motion.alignment import warp_seconds, warp_times
from engine.motion.channels import is_rotation
from engine.motion.metrics import COLUMN, METRICS, Meter
from engine.motion.recording import RATE_HZ, SIDES, Side
from engine.motion.trial import Span, Structure

Scope = Literal["trial", "repetition", "gesture", "stretch"]

# route, posture: the tip's and the wrist's distance from the reference's typical curves.
# residual: what the atoms leave unexplained. codes, shifts: the furthest of the row's atoms.
SHAPES = ("route", "posture", "residual", "codes", "shifts")
FEATURES = (*METRICS, *(f"{side}.{kind}" for kind in SHAPES for side in SIDES))

# With more of a part lost than this, its figures are given but not compared.
LEAST_TRACKED = 0.9


@dataclass(frozen=True)
class Row(Span):
    """A part of a trial. Parts of one scope and `name` are compared with each other."""

    scope: Scope
    name: str = ""  # a gesture's label, a stretch's number, or "last" for the last repetition
    repetition: int | None = None  # from 0

    @property
    def kind(self) -> str:
        return f"{self.scope}:{self.name}"


@dataclass(frozen=True, eq=False)
class Survey:
    """The trial's row, then each repetition's, each gesture's and each stretch's."""

    rows: tuple[Row, ...]
    values: Floats  # (rows, FEATURES)
    whole: Bools  # (rows, FEATURES); False where a gap would make a comparison unfair

    @property
    def repetitions(self) -> int:
        return sum(row.scope == "repetition" for row in self.rows)

    def judged_values(self) -> Floats:
        return np.where(self.whole, self.values, np.nan)

    def by_parts_only(self) -> "Survey":
        """The same figures, with those of the trial as a whole not to be compared."""
        is_part = np.array([row.scope != "trial" for row in self.rows])
        return Survey(self.rows, self.values, self.whole & is_part[:, None])


def feature_kind(key: str) -> str:
    return key.rpartition(".")[2]


def feature_hand(key: str) -> Side | None:
    return next((side for side in SIDES if key.startswith(side)), None)


@cache
def columns(kind: str) -> list[int]:
    """Where a kind of feature stands: one column, or the left hand's and the right's."""
    return [column for column, key in enumerate(FEATURES) if feature_kind(key) == kind]


def family(kind: str) -> str:
    """The scope of a kind of row."""
    return kind.partition(":")[0]


def survey_trial(
    meter: Meter,
    structure: Structure,
    reference: Reference,
    coding: Coding | None,
    every_stretch: bool = False,
) -> Survey:
    """Measure every part of a trial. Without a coding, only the metrics are filled.

    A repetition is cut into stretches where gestures cannot be compared. A reference trial needs
    `every_stretch`, so that such repetitions have ranges.
    """
    rows = _rows(structure)
    known = set() if every_stretch else {step.label for step in reference.steps}
    for index, repetition in enumerate(structure.repetitions):
        if coding is not None and not any(g.label in known for g in repetition.gestures):
            rows += _stretches(coding.warps[index], index)
    values = np.full((len(rows), len(FEATURES)), np.nan)
    whole = np.zeros(values.shape, dtype=bool)
    hands = [feature_hand(key) for key in FEATURES]
    for at, row in enumerate(rows):
        values[at, : len(METRICS)] = meter.measure(row, _steps(row, structure))
        if row.scope == "stretch" and np.isfinite(values[at, COLUMN["pause"]]):
            # A stretch's edges mean nothing, so they cut no pause short.
            values[at, COLUMN["pause"]] = meter.longest_pause(row, clipped=False)[1]
        seen = {side: meter.tracked_share(row, side) >= LEAST_TRACKED for side in meter.hands}
        whole[at] = [seen.get(hand, False) if hand else all(seen.values()) for hand in hands]
        whole[at, COLUMN["time"]] = any(seen.values())
    # A trial that lacks a hand or a wrist seems stiller than it was.
    for side in SIDES:
        if f"{side}.roll" in reference.channels and np.isnan(values[0, COLUMN[f"{side}.turn"]]):
            whole[:, [COLUMN["pause"], COLUMN[f"{side}.idle"]]] = False
        if f"{side}.x" in reference.channels and side not in meter.hands:
            whole[:, COLUMN["pause"]] = False
    if coding is not None:
        aligned = np.array([_on_its_own_step(row, reference, coding) for row in rows])
        values[aligned, len(METRICS) :] = _shapes(rows, reference, coding)[aligned]
    return Survey(tuple(rows), values, whole)


def channel_distances(rows: Sequence[Row], coding: Coding) -> Floats:
    """(rows, channels): how far each part lies from the reference's typical curves."""
    distances = np.full((len(rows), len(coding.channels)), np.nan)
    distances[[row.scope == "gesture" for row in rows]] = coding.gesture_distance
    for at, row in enumerate(rows):
        if row.scope in ("repetition", "stretch"):
            part = (
                slice(int(row.name), int(row.name) + 2) if row.scope == "stretch" else slice(None)
            )
            distances[at] = _root_mean_square(coding.stretch_distance[row.repetition, part].T)
    return distances


def _rows(structure: Structure) -> list[Row]:
    spans: tuple[Span, ...] = (*structure.gestures, *structure.repetitions)
    rows = [Row(min(s.start_s for s in spans), max(s.end_s for s in spans), "trial")]
    for index, repetition in enumerate(structure.repetitions):
        # The last one lacks the hand-over to the next, so it has ranges of its own.
        name = "last" if index == len(structure.repetitions) - 1 else ""
        rows.append(Row(repetition.start_s, repetition.end_s, "repetition", name, index))
    for gesture in structure.gestures:
        middle_s = (gesture.start_s + gesture.end_s) / 2
        holders = (
            i for i, r in enumerate(structure.repetitions) if r.start_s <= middle_s < r.end_s
        )
        rows.append(
            Row(gesture.start_s, gesture.end_s, "gesture", gesture.label, next(holders, None))
        )
    return rows


def _stretches(warp: Floats, repetition: int) -> list[Row]:
    """Fifths of the reference's repetition, half overlapping so that no edge splits a fault."""
    edges = warp_times(warp, np.linspace(0, 1, STRETCHES + 1)).tolist()
    return [
        Row(start_s, end_s, "stretch", str(number), repetition)
        for number, (start_s, end_s) in enumerate(zip(edges, edges[2:], strict=False))
        if end_s - start_s >= 2 / RATE_HZ
    ]


def _steps(row: Row, structure: Structure) -> tuple[Span, ...]:
    """The pieces over which a row's smoothness is averaged."""
    if row.scope == "trial":
        return structure.gestures or structure.repetitions
    if row.scope == "repetition" and row.repetition is not None:
        return structure.repetitions[row.repetition].gestures
    return ()


def _on_its_own_step(row: Row, reference: Reference, coding: Coding) -> bool:
    """A retry or an extra gesture is laid over another step's curves, so its shape says nothing."""
    if row.scope != "gesture" or row.repetition is None:
        return True
    for step in reference.steps:
        if step.label == row.name:
            start_s, end_s = warp_seconds(
                coding.warps[row.repetition], np.array([step.start, step.end])
            )
            shared = min(end_s, row.end_s) - max(start_s, row.start_s)
            if 2 * shared >= max(end_s - start_s, row.end_s - row.start_s):
                return True
    return False


def _shapes(rows: list[Row], reference: Reference, coding: Coding) -> Floats:
    distances = channel_distances(rows, coding)
    residuals = np.full(distances.shape, np.nan)
    residuals[[row.scope == "gesture" for row in rows]] = coding.gesture_residual
    residuals[[row.scope == "repetition" for row in rows]] = coding.residual
    residuals /= [reference.channels[name].scale for name in coding.channels]

    peaks = np.full(coding.codes.shape[1:], np.nan)
    for c, name in enumerate(coding.channels):
        atoms = reference.channels[name].atoms
        peaks[c, : len(atoms)] = SAMPLE_PHASES[np.abs(atoms).argmax(axis=1)]
    peaks_s = [warp_times(warp, peaks) for warp in coding.warps]
    furthest = np.full((2, *distances.shape), np.nan)
    for at, row in enumerate(rows):
        if (r := row.repetition) is not None:
            inside = (peaks_s[r] >= row.start_s) & (peaks_s[r] <= row.end_s)
            scores = np.abs([coding.deviations.codes[r], coding.deviations.shifts_s[r]])
            furthest[:, at] = np.fmax.reduce(np.where(inside, scores, np.nan), -1, initial=np.nan)

    turning = np.array([is_rotation(name) for name in coding.channels])
    shapes = np.empty((len(rows), len(SHAPES), len(SIDES)))
    for s, side in enumerate(SIDES):
        own = np.array([name.startswith(side) for name in coding.channels])
        shapes[:, :, s] = np.column_stack(
            [
                np.sqrt(3) * _root_mean_square(distances[:, own & ~turning]),
                np.sqrt(3) * _root_mean_square(distances[:, own & turning]),
                _root_mean_square(residuals[:, own]),
                *_root_mean_square(furthest[:, :, own]),
            ]
        )
    return shapes.reshape(len(rows), -1)


def _root_mean_square(values: Floats) -> Floats:
    """Over the last axis, of what is known."""
    with np.errstate(invalid="ignore"):
        return np.sqrt(np.nansum(values**2, axis=-1) / np.isfinite(values).sum(axis=-1))
