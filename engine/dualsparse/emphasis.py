"""Vary consistent curves part by part, so that the loss has a reason to keep their parts apart.

When all curves are alike, one atom reproduces them and costs less than three, and any further
atom that survives describes a few curves' accidents. Copies in which one part is larger give each
part a code of its own.
"""

import numpy as np

from engine.arrays import Floats, Ints

GAIN = 3.0
BLEND = 0.015  # of the window: how gradually one part gives way to the next
STILL_WEIGHT = 0.3  # how much mere time counts towards a part, beside the size of the curve
BALANCE = 2.0  # the weight of equal parts, against cutting where the mean curve is near zero


def part_edges(curves: Floats, parts: int) -> Ints:
    """(parts + 1,): cut where the mean curve is near zero, into parts with like shares of it."""
    size = np.abs(curves.mean(axis=0))
    size /= size.max() or 1.0
    weight = size + (STILL_WEIGHT * size.mean() or 1.0)
    passed = np.cumsum(weight) / weight.sum()
    goals = np.arange(1, parts)[:, None]
    miss = np.abs(passed * parts - goals)
    cost = np.where(miss < 0.5, size + BALANCE * miss**2, np.inf)
    return np.array([0, *cost.argmin(axis=1), len(size)])


def emphasise(curves: Floats, parts: int) -> Floats:
    """(parts × n, d): each curve once for each part, with that part enlarged.

    The whole keeps the energy of `curves`, so that a penalty means about as much on either.
    """
    length = curves.shape[1]
    edges = part_edges(curves, parts)[:, None].astype(float)
    edges[0], edges[-1] = -np.inf, np.inf
    begun = (1 + np.tanh((np.arange(length) - edges) / (BLEND * length))) / 2
    gains = 1 + (GAIN - 1) * (begun[:-1] - begun[1:])
    gains /= np.linalg.norm(gains, axis=0)
    return (gains[:, None] * curves).reshape(-1, length)
