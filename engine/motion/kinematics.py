"""Smoothed velocities and gripper openness of a cleaned recording. Gaps stay NaN, and no wider."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.motion.recording import RATE_HZ, Hand, Recording, Side

# Voluntary hand motion lies below this; above it, devices differ more than surgeons do.
CUTOFF_HZ = 4.5
_REACH = 7
_TAPS = np.sinc(2 * CUTOFF_HZ / RATE_HZ * np.arange(-_REACH, _REACH + 1))
_TAPS *= np.hamming(len(_TAPS))
_TAPS /= _TAPS.sum()

# A gripper whose travel is under this many times its own jitter never moved.
_LEAST_TRAVEL_TO_JITTER = 12.0


@dataclass(frozen=True, eq=False)
class Kinematics:
    """One hand's motion, sample by sample. What the device did not record is None."""

    position: Floats  # (n, 3), mm, smoothed
    velocity: Floats  # (n, 3), mm/s
    speed: Floats  # (n,), mm/s
    orientation: Floats | None  # (n, 4), as recorded
    angular_velocity: Floats | None  # (n, 3), degrees/s, in the device's frame
    angular_speed: Floats | None  # (n,), degrees/s
    openness: Floats | None  # (n,), from 0 (closed) to 1 (this trial's widest)


def kinematics(recording: Recording) -> dict[Side, Kinematics]:
    """The kinematics of each hand present."""
    return {side: hand_kinematics(hand) for side, hand in recording.hands.items()}


def hand_kinematics(hand: Hand) -> Kinematics:
    """The kinematics of one hand of a cleaned recording."""
    position = smooth(hand.position)
    velocity = derivative(position)
    turning = None if hand.orientation is None else angular_velocity(hand.orientation)
    return Kinematics(
        position=position,
        velocity=velocity,
        speed=np.linalg.norm(velocity, axis=1),
        orientation=hand.orientation,
        angular_velocity=turning,
        angular_speed=None if turning is None else np.linalg.norm(turning, axis=1),
        openness=None if hand.gripper is None else openness(hand.gripper),
    )


def runs(mask: Bools) -> Ints:
    """The start and the (excluded) end of each unbroken stretch of True, as (k, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _tracked_runs(signal: Floats) -> Ints:
    return runs(np.isfinite(signal if signal.ndim == 1 else signal.sum(axis=1)))


def smooth(signal: Floats) -> Floats:
    """Low-pass (n,) or (n, k) values without delay, each tracked stretch on its own."""
    columns = signal[:, None] if signal.ndim == 1 else signal
    smoothed = np.full(columns.shape, np.nan)
    for start, end in _tracked_runs(columns):
        # Odd reflection carries the slope on, so that the ends do not seem to slow down.
        padded = np.pad(
            columns[start:end], ((_REACH, _REACH), (0, 0)), "reflect", reflect_type="odd"
        )
        for column in range(columns.shape[1]):
            smoothed[start:end, column] = np.convolve(padded[:, column], _TAPS, "valid")
    return smoothed.reshape(signal.shape)


def derivative(signal: Floats) -> Floats:
    """Change per second, never taken across a gap."""
    rate = np.full(signal.shape, np.nan)
    for start, end in _tracked_runs(signal):
        rate[start:end] = (
            np.gradient(signal[start:end], 1 / RATE_HZ, axis=0) if end - start > 1 else 0
        )
    return rate


def rotation_between(start: Floats, end: Floats) -> Floats:
    """The shortest turn from each quaternion to its partner, as an axis times degrees."""
    scalar = np.sum(start * end, axis=-1, keepdims=True)
    vector = (
        start[..., 3:] * end[..., :3]
        - end[..., 3:] * start[..., :3]
        + np.cross(start[..., :3], end[..., :3])
    )
    length = np.linalg.norm(vector, axis=-1, keepdims=True)
    degrees = np.degrees(2 * np.arctan2(length, np.abs(scalar)))
    return vector * np.copysign(degrees, scalar) / np.maximum(length, 1e-12)


def angular_velocity(orientation: Floats) -> Floats:
    """Degrees per second about the device's axes, from the rotations and not from Euler angles."""
    turned = np.full((len(orientation), 3), np.nan)
    for start, end in _tracked_runs(orientation):
        steps = rotation_between(orientation[start : end - 1], orientation[start + 1 : end])
        turned[start] = 0
        turned[start + 1 : end] = np.cumsum(steps, axis=0)
    return derivative(smooth(turned))


def openness(gripper: Floats) -> Floats:
    """The gripper scaled to its own travel in this trial, since ranges differ between trials.

    A gripper that never moves is 0 throughout, so that its noise is not blown up into grasps.
    """
    smoothed = smooth(gripper)
    if np.isnan(smoothed).all():
        return smoothed
    closed, opened = np.nanpercentile(smoothed, [0.5, 99.5])
    jitter = np.nanmedian(np.abs(gripper - smoothed))
    if opened - closed <= _LEAST_TRAVEL_TO_JITTER * jitter + 1e-9:
        return np.abs(smoothed) * 0
    return np.clip((smoothed - closed) / (opened - closed), 0, 1)
