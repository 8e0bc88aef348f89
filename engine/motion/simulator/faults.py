"""Faults planted in a performance, with their times, so that finding them can be tested."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.motion.recording import Side
from engine.motion.simulator.strokes import Stroke, pose_change, there_and_back
from engine.motion.trial import Span

FaultKind = Literal["pause", "detour", "short_turn", "fumble", "shake", "yank"]

# These stop the gesture midway for so many seconds. The others happen while it goes on.
INTERRUPTIONS_S: dict[FaultKind, tuple[float, float]] = {
    "pause": (4.0, 6.0),
    "detour": (2.0, 2.8),
    "fumble": (3.0, 4.0),
    "yank": (0.8, 1.0),
}
SHORT_TURN_SHARE = 0.3  # of the wrist's usual turn


@dataclass(frozen=True)
class Fault(Span):
    kind: FaultKind
    hand: Side
    gesture: str
    repetition: int  # from 0


def fault_strokes(fault: Fault, random: np.random.Generator) -> list[Stroke]:
    """What a fault adds to the motion. A pause and a short turn only take away from it."""
    hand, start_s, end_s = fault.hand, fault.start_s, fault.end_s
    outward = 1.0 if hand == "right" else -1.0
    if fault.kind == "detour":
        away = _direction(np.array([0.3 * outward, random.choice([-1, 1]), 0.7]), random)
        return there_and_back(hand, start_s, end_s, pose_change(random.uniform(42, 55) * away))
    if fault.kind == "yank":
        along = _direction(np.array([outward, 0.1, 0.5]), random)
        return there_and_back(hand, start_s, end_s, pose_change(random.uniform(38, 48) * along))
    if fault.kind == "fumble":
        return _jabs(fault, 4, random, millimetres=8, degrees=16, jaw=1.0)
    if fault.kind == "shake":
        return _jabs(fault, round(2.2 * (end_s - start_s)), random, millimetres=5, degrees=7, jaw=0)
    return []


def _jabs(
    fault: Fault,
    count: int,
    random: np.random.Generator,
    millimetres: float,
    degrees: float,
    jaw: float,
) -> list[Stroke]:
    """Quick tries in all directions. The jaw swings both ways, so it shows whether open or shut."""
    strokes = []
    for start_s, end_s in pairwise(np.linspace(fault.start_s, fault.end_s, count + 1)):
        place, wrist = (_direction(np.zeros(3), random) for _ in range(2))
        change = pose_change(millimetres * place, degrees * wrist)
        middle_s = (start_s + end_s) / 2
        strokes += there_and_back(fault.hand, start_s, end_s, change)
        strokes += there_and_back(fault.hand, start_s, middle_s, pose_change(jaw=jaw))
        strokes += there_and_back(fault.hand, middle_s, end_s, pose_change(jaw=-jaw))
    return strokes


def _direction(roughly: Floats, random: np.random.Generator) -> Floats:
    direction = roughly + random.normal(0, 0.15, 3)
    return direction / np.linalg.norm(direction)
