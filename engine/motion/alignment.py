"""Warp a repetition onto the reference's clock, and read the warp either way.

A warp holds the trial's seconds at KNOTS evenly spaced points of the reference's repetition, and
is straight between them. It is NaN over steps at either end that the repetition does not have.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from engine.arrays import Floats, Ints
from engine.motion.trial import Repetition

KNOTS = 51
PHASES = np.linspace(0.0, 1.0, KNOTS)


@dataclass(frozen=True)
class Step:
    """Where a gesture lies in the reference's repetition, which runs from 0 to 1."""

    label: str
    start: float
    end: float


def usual_steps(repetitions: Sequence[Repetition]) -> tuple[Step, ...]:
    """The order of gestures that is most like all the others, each at its median length."""
    orders = Counter(_labels(repetition) for repetition in repetitions if repetition.gestures)
    if not orders:
        return ()

    def likeness(order: tuple[str, ...]) -> float:
        return sum(SequenceMatcher(None, order, o, False).ratio() * n for o, n in orders.items())

    usual = max((order for order, _ in orders.most_common(8)), key=likeness)
    starts = [
        [*(gesture.start_s for gesture in repetition.gestures), repetition.end_s]
        for repetition in repetitions
        if _labels(repetition) == usual
    ]
    edges = np.cumsum([0.0, *np.median(np.diff(starts), axis=0)])
    edges /= edges[-1]
    return tuple(Step(label, float(edges[i]), float(edges[i + 1])) for i, label in enumerate(usual))


def even_warp(repetition: Repetition, first: int = 0, last: int = KNOTS - 1) -> Floats:
    """The repetition at a steady pace from knot `first` to knot `last`."""
    warp = np.full(KNOTS, np.nan)
    warp[first : last + 1] = np.linspace(repetition.start_s, repetition.end_s, last + 1 - first)
    return warp


def gesture_warp(steps: Sequence[Step], repetition: Repetition) -> Floats | None:
    """Pin the start of each gesture to its step; None if they have no gesture in common.

    A retry or an extra gesture stays within the step before it, where it shows as a difference.
    """
    entries = _enter_steps(steps, repetition)
    if not entries:
        return None
    first = min(round(steps[entries[0][0]].start * (KNOTS - 1)), KNOTS - 2)
    last = max(round(steps[entries[-1][0]].end * (KNOTS - 1)), first + 1)
    pins = [(steps[step].start, start_s) for step, start_s in entries[1:]]
    phases, seconds = zip(
        (PHASES[first], repetition.start_s),
        *(pin for pin in pins if PHASES[first] < pin[0] < PHASES[last]),
        (PHASES[last], repetition.end_s),
        strict=True,
    )
    return np.interp(PHASES, phases, seconds, left=np.nan, right=np.nan)


def warp_times(warp: Floats, phases: Floats) -> Floats:
    """The trial's seconds at points of the reference's repetition; NaN where it has none."""
    known = np.isfinite(warp)
    return np.interp(phases, PHASES[known], warp[known], left=np.nan, right=np.nan)


def warp_seconds(warp: Floats, phases: Floats) -> Floats:
    """As `warp_times`, but time stands still over the steps that the repetition lacks."""
    known = np.isfinite(warp)
    return np.interp(phases, PHASES[known], warp[known])


def time_map(warp: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Matching seconds of two repetitions, for replaying them side by side.

    Both arrays increase; interpolate either way. Where one repetition lacks a step, it waits.
    """
    either = PHASES[np.isfinite(warp) | np.isfinite(other)]
    return warp_seconds(warp, either), warp_seconds(other, either)


def _labels(repetition: Repetition) -> tuple[str, ...]:
    return tuple(gesture.label for gesture in repetition.gestures)


def _enter_steps(steps: Sequence[Step], repetition: Repetition) -> list[tuple[int, float]]:
    """Each step that the repetition has, in order, with the second at which it begins.

    As many steps as possible are matched. Among equals, the most time is spent under the right
    label.
    """
    labels = np.array([step.label for step in steps], dtype=object)
    duration = max(repetition.end_s - repetition.start_s, 1e-9)
    best = np.array([0.0, *np.full(len(steps), -np.inf)])  # by state: no step yet, then each step
    came_from: list[Ints] = []
    for gesture in repetition.gestures:
        origin = np.arange(len(best))
        after = best.copy()
        for state in np.flatnonzero(labels == gesture.label) + 1:
            before = int(best[:state].argmax())
            if best[before] + 1 > best[state] + 1e-9:
                after[state], origin[state] = best[before] + 1, before
            after[state] += (gesture.end_s - gesture.start_s) / duration / 2
        best = after
        came_from.append(origin)
    entries, at = [], int(best.argmax())
    for gesture, origin in zip(repetition.gestures[::-1], came_from[::-1], strict=True):
        if origin[at] != at:
            entries.append((at - 1, gesture.start_s))
        at = int(origin[at])
    return entries[::-1]
