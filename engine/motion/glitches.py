"""Samples that no instrument could have produced: sentinels, spikes, frozen and stale ones."""

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.motion.kinematics import runs

# Trackers write these, or something astronomical, where they lost the tool.
SENTINELS = (999, 9999, 99999, 999999)
ASTRONOMICAL = 1e9
# A spike leaves the path by this many times the steps around it, and comes straight back.
SPIKE_TO_STEP = 6.0
_AROUND = np.array([-5, -4, -3, -2, 1, 2, 3, 4])
LEAST_STALE_JUMP_MM = 30.0
LEAST_FROZEN_LEAP_MM = 5.0
OUT_OF_REACH_MM = 1000.0


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def finite_rows(values: Floats) -> Ints:
    return np.flatnonzero(np.isfinite(np.einsum("ij->i", values)))


def only(values: Floats, rows: Ints) -> Floats:
    """The values at these rising rows. Most recordings lose none, and then nothing is copied."""
    return values if len(rows) == len(values) else values.take(rows, axis=0)


def sentinels(position: Floats) -> Bools:
    """Which (n, 3) positions, in the file's own unit, stand for a lost sample."""
    size = np.abs(position)
    lost = np.zeros(len(position), bool)
    if not size.max(initial=0) < SENTINELS[1]:
        lost |= ~(size < ASTRONOMICAL).all(axis=1) | np.isin(size, SENTINELS[1:]).any(axis=1)
    alike = (position[:, 0] == position[:, 1]) & (position[:, 1] == position[:, 2])
    lost |= alike & (size[:, 0] == SENTINELS[0])
    for value in (0, -1):
        # A path may truly pass through such a point, but then it does not leap there.
        marked = alike & (position[:, 0] == value)
        if not marked.any() or (~lost & ~marked).sum() < 2:
            continue
        step = np.percentile(lengths(np.diff(position[~lost & ~marked], axis=0)), 95)
        tracked = np.flatnonzero(~lost)
        edges = np.flatnonzero(np.diff(marked[tracked]))
        leaps = lengths(position[tracked[edges + 1]] - position[tracked[edges]])
        if np.median(leaps) > 3 * step:
            lost |= marked
    return lost


def alternates(position: Floats) -> bool:
    """Whether each sample is much nearer to the one a few rows on than to the next."""
    start = position[np.flatnonzero(~np.isnan(position[:, 0]))[:200]]
    if len(start) < 12:
        return False
    step, *later = (np.median(lengths(start[lag:] - start[:-lag])) for lag in (1, 2, 3))
    return bool(0 < 5 * min(later) < step)


def out_of_reach(position: Floats) -> Bools:
    """Positions far outside the space that the tool works in."""
    if position.max() - position.min() < OUT_OF_REACH_MM / 2:
        return np.zeros(len(position), bool)
    distance = lengths(position - np.median(position, axis=0))
    return distance > max(OUT_OF_REACH_MM, 10 * np.median(distance))


def spikes(values: Floats, least: float) -> Bools:
    """Single samples of (n, k) values that stand at least `least` away from both neighbours."""
    found = np.zeros(len(values), bool)
    if len(values) < 5:
        return found
    steps = lengths(np.diff(values, axis=0))
    away = np.minimum(steps[:-1], steps[1:])
    rows = np.flatnonzero(away > least) + 1
    rows = rows[away[rows - 1] > 2 * lengths(values[rows + 1] - values[rows - 1])]
    if len(rows):
        usual = np.median(steps[(rows[:, None] + _AROUND) % len(steps)], axis=1)
        found[rows[away[rows - 1] > SPIKE_TO_STEP * usual]] = True
    # A sound sample between two spikes looks like one itself.
    found[1:-1] &= ~(found[:-2] & found[2:])
    # An end has one neighbour to judge it by, so it must stand out further.
    for end, inner in ((0, steps[:5]), (-1, steps[:-6:-1])):
        found[end] = inner[0] > 3 * max(least, SPIKE_TO_STEP * inner[1:].max())
    return found


def frozen(position: Floats, times: Floats, longest_s: float) -> Bools:
    """Repeats of one position for over `longest_s`, which end in a leap: the tool had moved on."""
    steps = lengths(np.diff(position, axis=0))
    found = np.zeros(len(position), bool)
    held = [
        (a, b) for a, b in runs(steps == 0) if b < len(steps) and times[b] - times[a] > longest_s
    ]
    if held:
        least = max(LEAST_FROZEN_LEAP_MM, 3 * np.percentile(steps[steps > 0], 95))
        for first, last in held:
            found[first + 1 : last + 1] = steps[last] > least
    return found


def stale_start(position: Floats) -> int:
    """How many first samples repeat an old position, from which the tool then leaps."""
    held = int(np.argmax(position != position[0])) // 3 - 1
    if held < 0:
        return 0
    leap, *after = lengths(np.diff(position[held : held + 7], axis=0))
    leapt = after and leap > max(LEAST_STALE_JUMP_MM, 10 * max(after))
    return held + 1 if leapt else 0
