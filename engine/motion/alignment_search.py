"""Refine a warp from the motion itself, within limits that keep a fault in view."""

import numpy as np

from engine.arrays import Floats, Ints, compiled
from engine.motion.alignment import KNOTS, even_warp
from engine.motion.channels import resample
from engine.motion.trial import Repetition

# The limits that keep the motion's warp from hiding a fault.
SUBSTEPS = 4  # places that a knot may take in each interval
# Substeps to an interval. A stretch may be drawn out fourfold, as where a step was skipped, but
# squeezed only twofold: squeezing is what would hide a detour.
SLOWEST, FASTEST = 1, 8
BAND = 32  # substeps that a knot may move: 16% of the repetition
OUTLIER = 0.5  # a channel that is further off than this share of its span pulls no harder
STIFFNESS = 0.005  # the price of a change of pace, against the mean squared distance

# Where a last repetition without gestures may stop, in knots: at 60% of the reference, or later.
OPEN_ENDS = range(KNOTS - 1, 29, -4)


def refine_warp(warp: Floats, signals: Floats, typical: Floats) -> tuple[Floats, float]:
    """Bend a warp so that `signals` follow the `typical` curves; also the distance that is left.

    This is dynamic time warping with one path for all channels. Both arrays have a row for each
    channel, in units of its span, and `typical` runs over the reference's whole repetition.
    """
    known = np.flatnonzero(np.isfinite(warp))
    places = np.arange(known[0] * SUBSTEPS, known[-1] * SUBSTEPS + 1) / SUBSTEPS
    seconds = np.interp(places, known, warp[known])
    motion = resample(signals, seconds)
    target = typical[:, np.rint(places / (KNOTS - 1) * (typical.shape[1] - 1)).astype(int)]
    seen = np.isfinite(motion)
    if not seen.any():
        return warp, np.inf
    level = np.where(seen, motion - target, 0.0).sum(axis=1) / np.maximum(seen.sum(axis=1), 1)
    motion = np.where(seen, motion - level[:, None], target)
    path = np.empty(len(known), dtype=np.int64)
    cost = _best_path(np.ascontiguousarray(motion), np.ascontiguousarray(target), path)
    refined = warp.copy()
    refined[known] = seconds[path]
    return refined, cost / len(places)


def open_ended_warp(repetition: Repetition, signals: Floats, typical: Floats) -> Floats:
    """The best warp of a repetition that may stop before the reference's does."""
    tries = [refine_warp(even_warp(repetition, last=end), signals, typical) for end in OPEN_ENDS]
    return min(tries, key=lambda attempt: attempt[1])[0]


@compiled(fastmath=True)
def _best_path(motion: Floats, target: Floats, path: Ints) -> float:
    """Fill `path` with the column of `motion` for each knot, ends fixed; return its cost."""
    channels, length = motion.shape
    width = 2 * BAND + 1
    reach = BAND + FASTEST
    distance = np.zeros((length, length))
    for t in range(length):
        low, high = max(t - reach, 0), min(t + reach + 1, length)
        row = distance[t, low:high]
        for c in range(channels):
            values, goal = motion[c, low:high], target[c, t]
            for s in range(high - low):
                row[s] += min((values[s] - goal) ** 2, OUTLIER**2) / channels
    price = np.zeros(FASTEST + 1)
    for stride in range(SLOWEST, FASTEST + 1):
        price[stride] = STIFFNESS * SUBSTEPS * np.log(stride / SUBSTEPS) ** 2
    unreached = 1e30
    cost = np.full((len(path), width), unreached)
    strides = np.zeros((len(path), width), np.int64)
    cost[0, BAND] = 0.0
    for knot in range(len(path) - 1):
        t = knot * SUBSTEPS
        for lag in range(width):
            if cost[knot, lag] >= unreached:
                continue
            s = t + lag - BAND
            for stride in range(SLOWEST, FASTEST + 1):
                next_lag = lag + stride - SUBSTEPS
                if next_lag < 0 or next_lag >= width or s + stride >= length:
                    continue
                total = cost[knot, lag] + price[stride]
                for u in range(1, SUBSTEPS + 1):
                    total += distance[t + u, s + (u * stride + SUBSTEPS // 2) // SUBSTEPS]
                if total < cost[knot + 1, next_lag]:
                    cost[knot + 1, next_lag] = total
                    strides[knot + 1, next_lag] = stride
    lag = BAND
    for knot in range(len(path) - 1, -1, -1):
        path[knot] = knot * SUBSTEPS + lag - BAND
        lag -= strides[knot, lag] - SUBSTEPS
    return cost[len(path) - 1, BAND]
