"""The twelve channels: each hand's position in millimetres and orientation in degrees."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import Floats
from engine.motion.recording import RATE_HZ, SIDES, Recording

POSITIONS = ("x", "y", "z")
ANGLES = ("roll", "pitch", "yaw")
CHANNELS = tuple(f"{side}.{signal}" for side in SIDES for signal in POSITIONS + ANGLES)

# A channel whose repetitions span less than this is still: what is left is tremor and noise.
STILL_BELOW = {"mm": 1.5, "°": 3.0}


def is_rotation(channel: str) -> bool:
    return channel.partition(".")[2] in ANGLES


def channel_unit(channel: str) -> str:
    return "°" if is_rotation(channel) else "mm"


def channel_name(channel: str) -> str:
    """`right.roll` as "Right hand, roll"."""
    side, _, signal = channel.partition(".")
    return f"{side.capitalize()} hand, {signal}"


def mean_orientation(quaternions: Floats) -> Floats:
    """The mean of quaternions, whatever their signs; NaN if none is known."""
    valid = quaternions[np.isfinite(quaternions).all(axis=1)]
    return np.linalg.eigh(valid.T @ valid)[1][:, -1].copy() if len(valid) else np.full(4, np.nan)


def angles(orientation: Floats, neutral: Floats) -> Floats:
    """Roll, pitch and yaw from the `neutral` orientation, in degrees: (n, 4) -> (n, 3).

    Roll is the twist about the tool's own z axis. Pitch and yaw are the y and x parts of the
    rotation that tilts that axis. For a turn about one axis these are the paper's Φ, Θ and Ψ,
    but they have no gimbal lock: only a tool that points straight backwards is singular.
    """
    a, b, c, d = neutral
    from_neutral = np.array([[d, c, -b, -a], [-c, d, a, -b], [b, -a, d, -c], [a, b, c, d]])
    x, y, z, w = from_neutral @ orientation.T
    half_roll = np.arctan2(z, w)
    tilt = 2 * np.arctan2(np.hypot(x, y), np.hypot(z, w))
    heading = np.arctan2(y, x) + half_roll
    roll = (2 * half_roll + np.pi) % (2 * np.pi) - np.pi
    valid = np.isfinite(roll)
    roll[valid] = np.unwrap(roll[valid])
    return np.degrees(np.column_stack([roll, tilt * np.sin(heading), tilt * np.cos(heading)]))


def channel_signals(
    recording: Recording, neutral: Mapping[str, Floats], channels: Sequence[str] = CHANNELS
) -> Floats:
    """(channels, samples), with NaN in gaps and for whatever the recording lacks."""
    signals = np.full((2, 6, len(recording.times)), np.nan)
    for side, hand in recording.hands.items():
        block = signals[SIDES.index(side)]
        block[:3] = hand.position.T
        if hand.orientation is not None and side in neutral:
            block[3:] = angles(hand.orientation, neutral[side]).T
    return signals.reshape(len(CHANNELS), -1)[[CHANNELS.index(name) for name in channels]]


def resample(signals: Floats, times: Floats) -> Floats:
    """The signals at increasing `times`, in seconds; NaN at a NaN time and next to a gap.

    Each value is the mean over the stretch that it stands for, so that a long repetition does
    not alias. Where times lie closer than samples, that is linear interpolation.
    """
    values = np.full((len(signals), len(times)), np.nan)
    known = np.flatnonzero(np.isfinite(times))
    if len(known) < 2:
        return values
    centre = np.clip(times[known] * RATE_HZ, 0, signals.shape[1] - 1) + 0.5
    half = np.maximum(np.gradient(centre), 1.0) / 2
    edges = np.clip([centre - half, centre + half], centre[0] - 0.5, centre[-1] + 0.5)
    first = int(edges.min())
    part = signals[:, first : int(np.ceil(edges.max()))]
    cell = np.minimum((edges - first).astype(int), part.shape[1] - 1)

    def integral(heights: Floats) -> Floats:
        running = heights.cumsum(axis=1)[:, cell] + heights[:, cell] * (edges - first - cell - 1)
        return running[:, 1] - running[:, 0]

    valid = np.isfinite(part)
    weight = integral(valid.astype(float))
    enough = weight > (edges[1] - edges[0]) / 2
    total = integral(np.where(valid, part, 0.0))
    values[:, known] = np.where(enough, total / np.where(enough, weight, 1.0), np.nan)
    return values
