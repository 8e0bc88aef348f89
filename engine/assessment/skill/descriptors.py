"""A trial's style as the covariance of both tools' velocities and jaws."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.assessment.skill.model import Scaling
from engine.motion.kinematics import Kinematics
from engine.motion.recording import SIDES, Side
from engine.tensor.descriptors import covariance

# Travel is along the device's axes, and turning about the tool's own, as in the channels.
_OF_A_HAND = (
    *(f"travel in {axis}" for axis in "xyz"),
    *(f"{angle} rate" for angle in ("yaw", "pitch", "roll")),
    "jaw opening",
)
SIGNALS = tuple(f"{side} {signal}" for side in SIDES for signal in _OF_A_HAND)

RIDGE = 1e-3  # in units of a signal's usual variance; it keeps an idle hand's matrix definite
_LEAST_TRACKED = 0.25  # of a trial's samples, or the signal counts as missing
_LEAST_COMMON = 0.8  # of a cohort's trials, or the signal is left out for all of them


def raw_covariance(hands: dict[Side, Kinematics], part: slice) -> Floats:
    """(14, 14) in the order of SIGNALS, with NaN for the signals that were not recorded."""
    length = len(next(iter(hands.values())).speed)
    blocks = np.full((length, len(SIDES), len(_OF_A_HAND)), np.nan)
    for side, hand in hands.items():
        block = blocks[:, SIDES.index(side)]
        block[:, :3] = hand.velocity
        if hand.orientation is not None and hand.angular_velocity is not None:
            block[:, 3:6] = _in_own_frame(hand.angular_velocity, hand.orientation)
        if hand.openness is not None:
            block[:, 6] = hand.openness
    signals = blocks.reshape(length, -1)[part]
    seen = np.isfinite(signals)
    present = np.flatnonzero(seen.sum(axis=0) > _LEAST_TRACKED * len(signals))
    matrix = np.full((len(SIGNALS), len(SIGNALS)), np.nan)
    if len(present) and seen[:, present].all(axis=1).sum() > 1:
        matrix[np.ix_(present, present)] = covariance(signals[:, present])
    return matrix


def _in_own_frame(vectors: Floats, orientation: Floats) -> Floats:
    """Each vector turned back by its quaternion. Gaps stay NaN, which scipy would refuse."""
    axis, scalar = orientation[:, :3], orientation[:, 3:]
    return vectors + 2 * np.cross(axis, np.cross(axis, vectors) - scalar * vectors)


def learn_scaling(covariances: Sequence[Floats]) -> Scaling:
    variances = np.reshape([np.diagonal(matrix) for matrix in covariances], (-1, len(SIGNALS)))
    counts = np.isfinite(variances).sum(axis=0)
    # A signal that never changes, such as a jaw that is not wired up, says nothing.
    signals = np.flatnonzero(
        (counts >= _LEAST_COMMON * counts.max()) & (np.nansum(variances, axis=0) > 1e-12)
    )
    return Scaling(signals, np.sqrt(np.nansum(variances[:, signals], axis=0) / counts[signals]))


def descriptor(scaling: Scaling, raw: Floats) -> Floats | None:
    """The standardised, positive definite matrix; None if the trial lacks one of the signals."""
    matrix = raw[np.ix_(scaling.signals, scaling.signals)]
    if not matrix.size or np.isnan(matrix).any():
        return None
    return matrix / np.outer(scaling.spreads, scaling.spreads) + RIDGE * np.eye(len(matrix))
