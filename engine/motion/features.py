"""Describe a recording five times a second, in terms that carry over from person to person."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats
from engine.motion.kinematics import Kinematics, derivative, kinematics
from engine.motion.recording import RATE_HZ, SIDES, Recording
from engine.motion.trial import Span

Singles = NDArray[np.float32]

SAMPLES_PER_FRAME = 6
FRAME_S = SAMPLES_PER_FRAME / RATE_HZ

# The stretches around a frame whose means describe it: three seconds either way, finer close by.
WINDOW_EDGES = (-15, -7, -3, 0, 1, 4, 8, 16)

# A signal that varies less than this (in mm, or on a logarithmic scale) is at rest, not magnified.
_LEAST_SPREAD = 0.1
# The hands rest while slower than this share of the trial's brisk speed.
_RESTING_SHARE = 0.05
# Rest that is kept at either end, in frames, since a first gesture often begins gently.
_KEPT_REST = 10


@dataclass(frozen=True, eq=False)
class Frames:
    """A recording without any long rest at its start and end."""

    signals: Singles  # (frames, signals), standardised within the trial; 0 where not recorded
    tracked: Bools  # (frames,), whether any hand was seen
    first: int  # how many frames of rest were left out at the start
    duration_s: float  # of the whole recording

    def __len__(self) -> int:
        return len(self.signals)

    def seconds(self, frame: int) -> float:
        """When a frame begins."""
        return min(int(self.first + frame) * SAMPLES_PER_FRAME / RATE_HZ, self.duration_s)

    def within(self, span: Span) -> slice:
        """The frames of a stretch of the recording."""
        start, end = (round(at / FRAME_S) - self.first for at in (span.start_s, span.end_s))
        return slice(*np.clip([start, end], 0, len(self)).tolist())


def describe(recording: Recording) -> Frames:
    """The same columns for every recording, whichever hands and signals it has.

    Raw orientation is left out: it says more about how a person holds the tool than about the step.
    """
    hands = kinematics(recording)
    count = len(recording.times)
    left, right = (hands.get(side) or _absent_hand(count) for side in SIDES)
    speed = _per_frame(np.fmax(left.speed, right.speed)[:, None])[:, 0]
    active = _active_frames(speed)
    columns = np.column_stack([*_of_hand(left), *_of_hand(right), *_between(left, right)])
    signals = _per_frame(columns)[active]
    centred = np.ma.masked_invalid(signals).anom(axis=0)
    standard = centred / np.ma.maximum(centred.std(axis=0), _LEAST_SPREAD)
    return Frames(
        np.clip(standard.filled(0), -2, 2).astype(np.float32),
        np.isfinite(speed[active]),
        active.start,
        recording.duration_s,
    )


def in_context(signals: Singles, pace: float = 1.0) -> Singles:
    """Each frame's signals, averaged over the windows around it; wider ones for a higher `pace`."""
    edges = [edge if edge in (0, 1) else round(edge * pace) for edge in WINDOW_EDGES]
    reach, count = max(map(abs, edges)), len(signals)
    sums = np.cumsum(np.pad(signals, ((reach + 1, reach), (0, 0)), "edge"), axis=0)
    at_edges = np.stack([sums[reach + edge :][:count] for edge in edges], axis=1)
    widths = np.diff(edges).astype(np.float32)[:, None]
    return (np.diff(at_edges, axis=1) / widths).reshape(count, -1)


def _absent_hand(count: int) -> Kinematics:
    unknown = np.full((count, 3), np.nan)
    return Kinematics(unknown, unknown, unknown[:, 0], None, None, None, None)


def _of_hand(hand: Kinematics) -> list[Floats]:
    """Speeds are compressed, so that a delicate motion counts beside a sweeping one."""
    unknown = np.full(hand.position.shape, np.nan)
    turning = unknown if hand.angular_velocity is None else hand.angular_velocity
    openness = unknown[:, 0] if hand.openness is None else hand.openness
    usual = np.ma.median(np.ma.masked_invalid(hand.position), axis=0).filled(np.nan)
    velocities = np.hstack([np.arcsinh(hand.velocity / 10), np.arcsinh(turning / 20)])
    return [
        hand.position,
        np.log(np.linalg.norm(hand.position - usual, axis=1) + 3),
        velocities,
        np.abs(velocities),
        np.log(hand.speed + 2),
        np.log(np.linalg.norm(turning, axis=1) + 5),
        openness,
        np.tanh(5 * openness),
        np.arcsinh(derivative(openness) / 0.3),
    ]


def _between(left: Kinematics, right: Kinematics) -> list[Floats]:
    apart = left.position - right.position
    distance = np.linalg.norm(apart, axis=1)
    return [
        apart,
        distance,
        np.log(distance + 5),
        np.arcsinh(derivative(distance) / 10),
        np.log((left.speed + 2) / (right.speed + 2)),
        np.sum(np.arcsinh(left.velocity / 10) * np.arcsinh(right.velocity / 10), axis=1),
    ]


def _per_frame(columns: Floats) -> Floats:
    starts = np.arange(0, len(columns), SAMPLES_PER_FRAME)
    return np.add.reduceat(columns, starts) / np.diff(starts, append=len(columns))[:, None]


def _active_frames(speed: Floats) -> slice:
    """From just before the hands first move until just after they last do."""
    seen = np.nan_to_num(speed)
    # A median weighted by squared speed, which no amount of rest can drag down.
    ordered = np.sort(seen)
    brisk = ordered[np.searchsorted(np.cumsum(ordered**2), np.sum(ordered**2) / 2)]
    moving = np.flatnonzero(seen >= _RESTING_SHARE * brisk)
    return slice(max(int(moving[0]) - _KEPT_REST, 0), int(moving[-1]) + 1 + _KEPT_REST)
