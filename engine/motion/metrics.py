"""The classic motion metrics of any stretch of a recording, with their plain names.

A row of metrics is an array in the order of `METRICS`. What cannot be measured is NaN: a hand or a
signal that was not recorded, or the smoothness of a hand at rest. Gaps add nothing but time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Bools, Floats
from engine.motion import measures
from engine.motion.kinematics import Kinematics, kinematics, runs
from engine.motion.recording import RATE_HZ, SIDES, Recording, Side, samples
from engine.motion.trial import Span

Better = Literal["lower", "higher", "neither"]

# A tool is idle while it neither travels nor turns faster than this.
IDLE_MM_S, IDLE_DEGREES_S = 3.0, 10.0
_FEWEST_SAMPLES_FOR_SMOOTHNESS = 8


@dataclass(frozen=True)
class Metric:
    """`kind` is the key without its hand: "path" for "left.path"."""

    kind: str
    hand: Side | None
    name: str
    unit: str
    decimals: int
    better: Better
    explanation: str

    @property
    def title(self) -> str:
        return f"{self.name}, {self.hand} hand" if self.hand else self.name


_Row = tuple[str, str, int, Better, str]
# fmt: off
_OF_BOTH_HANDS: dict[str, _Row] = {
    "time": ("Time", "s", 1, "lower", "How long it took, from start to end."),
    "pause": ("Longest pause", "s", 1, "lower", "The longest time for which no tool moved."),
    "correlation": ("Hands together", "r", 2, "higher",
                    "How closely the two tools speed up and slow down together, from −1 to 1."),
    "lag": ("Lag between hands", "s", 2, "neither",
            "How long the left tool's speed follows the right's; negative when the left leads."),
    "balance": ("Balance of hands", "%", 0, "neither",
                "The right tool's share of all the distance travelled; 50% is even."),
}
_OF_EACH_HAND: dict[str, _Row] = {
    "path": ("Path length", "mm", 0, "lower", "How far the tool's tip travelled in all."),
    "reach": ("Reach", "mm", 0, "neither",
              "The distance between the two points of the path that lie farthest apart."),
    "excursion": ("Excursion", "mm", 0, "lower",
                  "The farthest that the tool went from the middle of its work in this trial."),
    "economy": ("Economy of motion", "%", 0, "higher",
                "The reach as a share of the path; 100% is one straight line."),
    "rotation": ("Total rotation", "°", 0, "lower",
                 "All the turning of the wrist added up, there and back."),
    "turn": ("Wrist turn", "°", 0, "neither",
             "The angle between the two orientations of the wrist that lie farthest apart."),
    "top_speed": ("Top speed", "mm/s", 0, "neither", "The fastest that the tool's tip moved."),
    "idle": ("Idle share", "%", 0, "lower",
             "The share of the time in which the tool neither travelled nor turned."),
    "submovements": ("Sub-movements", "count", 0, "lower",
                     "How many separate surges of speed made up the motion."),
    "sparc": ("Smoothness (SPARC)", "unitless", 1, "higher",
              "How simple the pattern of speed is, step by step; one smooth reach is near −1.4."),
    "jerk": ("Smoothness (log jerk)", "unitless", 1, "higher",
             "Log dimensionless jerk, step by step; one smooth reach is near −5.3."),
    "volume": ("Working volume", "cm³", 1, "lower",
               "The volume of the tightest convex shape around the tool's path."),
    "grasps": ("Grasps", "count", 0, "lower", "How many times the jaws closed."),
}
# fmt: on

METRICS: dict[str, Metric] = {
    **{kind: Metric(kind, None, *row) for kind, row in _OF_BOTH_HANDS.items()},
    **{
        f"{side}.{kind}": Metric(kind, side, *row)
        for kind, row in _OF_EACH_HAND.items()
        for side in SIDES
    },
}
COLUMN = {key: column for column, key in enumerate(METRICS)}


class Meter:
    """Measures stretches of one cleaned recording."""

    def __init__(self, recording: Recording) -> None:
        self.hands = kinematics(recording)
        self._activity = {side: _activity(hand) for side, hand in self.hands.items()}
        busiest = np.max(list(self._activity.values()), axis=0)
        self.centres = {side: _centre(hand, busiest < 1) for side, hand in self.hands.items()}
        self._pauses, self._rested_s = measures.pauses(busiest)
        self.peaks = {side: measures.speed_peaks(hand.speed) for side, hand in self.hands.items()}
        self.grasps = {
            side: measures.closings(hand.openness)
            for side, hand in self.hands.items()
            if hand.openness is not None and np.isfinite(hand.openness).any()
        }
        self._smoothness: dict[tuple[Side, int, int], list[tuple[float, float, int]]] = {}

    def measure(self, span: Span, steps: Sequence[Span] = ()) -> Floats:
        """One row of metrics.

        Smoothness is the mean over `steps`, if there are any: taken over a long stretch in one
        piece, it says little more than the time does.
        """
        part = samples(span.start_s, span.end_s)
        found = {"time": span.end_s - span.start_s}
        for side in self.hands:
            of_hand = self._measure_hand(side, part) | self._mean_smoothness(side, steps or [span])
            found |= {f"{side}.{kind}": value for kind, value in of_hand.items()}
        if all(f"{side}.path" in found for side in self.hands):
            found["pause"] = self.longest_pause(span)[1]
            if len(self.hands) == 2:
                found |= self._measure_pair(part)
        return np.array([found.get(key, np.nan) for key in METRICS], dtype=float)

    def longest_pause(self, span: Span, clipped: bool = True) -> tuple[Span, float]:
        """The pause with most of its time in a span, cut to it or whole, and its still seconds."""
        part = samples(span.start_s, span.end_s)
        inside = self._pauses.clip(part.start, part.stop)
        seconds = np.diff(self._rested_s[inside.clip(0, len(self._rested_s) - 1)])
        if not (seconds > 0).any():
            return Span(span.start_s, span.start_s), 0.0
        first, end = (inside if clipped else self._pauses)[seconds.argmax()].tolist()
        still_s = float(self._rested_s[end] - self._rested_s[first])
        return Span(first / RATE_HZ, end / RATE_HZ), still_s

    def tracked_share(self, span: Span, side: Side) -> float:
        """The share of a span's samples in which the hand was seen."""
        if side not in self.hands:
            return 0.0
        part = samples(span.start_s, span.end_s)
        seen = np.isfinite(self.hands[side].speed[part]).sum()
        return float(seen / max(part.stop - part.start, 1))

    def _measure_hand(self, side: Side, part: slice) -> dict[str, float]:
        hand = self.hands[side]
        tracked = np.isfinite(hand.speed[part])
        if tracked.sum() < 2:
            return {}
        speed, position = hand.speed[part][tracked], hand.position[part][tracked]
        found = {
            "path": speed.sum() / RATE_HZ,
            "reach": measures.reach(position),
            "excursion": np.linalg.norm(position - self.centres[side], axis=1).max(),
            "top_speed": speed.max(),
            "idle": 100 * measures.stillness(self._activity[side][part][tracked]).clip(0).mean(),
            "volume": measures.working_volume(position),
            "submovements": np.ptp(np.searchsorted(self.peaks[side], [part.start, part.stop])),
        }
        if speed.max() > IDLE_MM_S:
            found["economy"] = min(100 * found["reach"] / found["path"], 100)
        if side in self.grasps:
            found["grasps"] = np.ptp(np.searchsorted(self.grasps[side], [part.start, part.stop]))
        if hand.orientation is not None and hand.angular_speed is not None:
            seen = np.isfinite(hand.angular_speed[part])
            if seen.any():
                found["rotation"] = hand.angular_speed[part][seen].sum() / RATE_HZ
                found["turn"] = measures.widest_turn(hand.orientation[part][seen])
        return found

    def _mean_smoothness(self, side: Side, steps: Sequence[Span]) -> dict[str, float]:
        pieces = [piece for step in steps for piece in self._smoothness_of_pieces(side, step)]
        if not pieces:
            return {}
        table = np.array(pieces)
        sparc, jerk = np.average(table[:, :2], axis=0, weights=table[:, 2])
        return {"sparc": sparc, "jerk": jerk}

    def _smoothness_of_pieces(self, side: Side, step: Span) -> list[tuple[float, float, int]]:
        """SPARC, log jerk and length of each tracked piece of a step in which the tool moves."""
        part = samples(step.start_s, step.end_s)
        key = (side, part.start, part.stop)
        if key not in self._smoothness:
            speed, velocity = self.hands[side].speed[part], self.hands[side].velocity[part]
            self._smoothness[key] = [
                (measures.sparc(speed[a:b]), measures.log_dimensionless_jerk(velocity[a:b]), b - a)
                for a, b in runs(np.isfinite(speed))
                if b - a >= _FEWEST_SAMPLES_FOR_SMOOTHNESS and speed[a:b].max() > IDLE_MM_S
            ]
        return self._smoothness[key]

    def _measure_pair(self, part: slice) -> dict[str, float]:
        left, right = (self.hands[side].speed[part] for side in SIDES)
        both = np.isfinite(left + right)
        tops = [speed[both].max(initial=0) for speed in (left, right)]
        found = {}
        if max(tops) > IDLE_MM_S:
            found["balance"] = 100 * right[both].sum() / (left + right)[both].sum()
        if min(tops) > IDLE_MM_S:
            found["correlation"], found["lag"] = measures.coordination(left, right)
        return found


def _activity(hand: Kinematics) -> Floats:
    """Travel or turning, whichever is more, as a multiple of the most that counts as idle."""
    travel = hand.speed / IDLE_MM_S
    if hand.angular_speed is None:
        return travel
    return np.maximum(travel, np.nan_to_num(hand.angular_speed) / IDLE_DEGREES_S)


def _centre(hand: Kinematics, paused: Bools) -> Floats:
    """The tool's median place while work goes on, so that waiting at the start does not move it."""
    tracked = np.isfinite(hand.speed)
    working = tracked & ~paused if (tracked & ~paused).any() else tracked
    return np.median(hand.position[working], axis=0) if working.any() else np.full(3, np.nan)


def as_dict(row: Floats) -> dict[str, float]:
    """A row by key, without what could not be measured."""
    return {
        key: float(value) for key, value in zip(METRICS, row, strict=True) if np.isfinite(value)
    }
