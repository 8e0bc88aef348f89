"""The formulas behind the metrics. Each takes samples at RATE_HZ, with no gaps unless allowed."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.motion.kinematics import rotation_between, runs
from engine.motion.recording import RATE_HZ

# A surge of speed counts as a movement of its own once it rises and falls by this much.
SURGE_MM_S = 5.0
# Jaws that rest half open and jaws squeezed on a needle both lie well outside this band.
CLOSED, OPEN = 0.2, 0.35
LONGEST_LAG_S = 1.0

# SPARC's published settings: the band it may use, and the amplitude that ends the spectrum.
_SPARC_BAND_HZ, _SPARC_FLOOR = 10.0, 0.05
_SWEEPS = 3


def reach(position: Floats) -> float:
    """The distance between the two points farthest apart, found by sweeping to and fro."""
    end = 0
    for _ in range(_SWEEPS):
        squares = ((position - position[end]) ** 2).sum(axis=1)
        end = int(squares.argmax())
    return float(np.sqrt(squares[end]))


def widest_turn(orientation: Floats) -> float:
    """Degrees between the two orientations farthest apart, about whichever axis joins them."""
    start = end = 0
    for _ in range(_SWEEPS):
        start, end = end, int(np.abs(orientation @ orientation[end]).argmin())
    return float(np.linalg.norm(rotation_between(orientation[start], orientation[end])))


def working_volume(position: Floats) -> float:
    """The convex hull's volume in cm³."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        return ConvexHull(position).volume / 1000
    except QhullError:  # too few points, or all in one plane
        return 0.0


def speed_peaks(speed: Floats) -> Ints:
    """The samples at which sub-movements peak. Gaps are allowed, and make no peak."""
    tracked = np.flatnonzero(np.isfinite(speed))
    if len(tracked) < 3:
        return tracked[:0]
    rising = np.diff(speed[tracked]) > 0
    turns = tracked[np.flatnonzero(np.r_[True, rising[1:] != rising[:-1], True])]
    peaks, climbing = [], False
    extreme_at, extreme = turns[0], speed[turns[0]]
    for at, value in zip(turns.tolist(), speed[turns].tolist(), strict=True):
        if (value > extreme) == climbing:
            extreme_at, extreme = at, value
        elif abs(value - extreme) >= SURGE_MM_S:
            if climbing:
                peaks.append(extreme_at)
            extreme_at, extreme, climbing = at, value, not climbing
    return np.array(peaks, dtype=np.int64)


def closings(openness: Floats) -> Ints:
    """The samples at which open jaws close. Gaps are allowed, and hide any grasp within them."""
    decided = np.flatnonzero(~((openness >= CLOSED) & (openness <= OPEN)))
    state = openness[decided]
    return decided[1:][(state[:-1] > OPEN) & (state[1:] < CLOSED)]


def stillness(activity: Floats) -> Floats:
    """1 for a tool well at rest, a half at the limit of idleness, and far below 0 in motion.

    With a sharp limit, a hair's difference between two devices would cut a pause in two.
    """
    return np.minimum(0.5 + 2 * (1 - activity), 1.0)


def pauses(activity: Floats) -> tuple[Ints, Floats]:
    """The first and the (excluded) last sample of each pause, and a running total of still seconds.

    A twitch shortens a pause without ending it. Gaps are allowed, and end it. Waiting for the
    recording to start or to stop is no pause.
    """
    total = np.r_[0, np.cumsum(np.nan_to_num(stillness(activity), nan=-1e4))] / RATE_HZ
    credit = total - np.minimum.accumulate(total)
    found = [(first - 1, first + credit[first:end].argmax()) for first, end in runs(credit > 0)]
    inner = [(first, end) for first, end in found if first > 0 and end < len(activity)]
    return np.array(inner, dtype=np.int64).reshape(-1, 2), total


def sparc(speed: Floats) -> float:
    """Spectral arc length: minus the length of the speed's normalised magnitude spectrum."""
    size = 2 ** (int(np.ceil(np.log2(len(speed)))) + 4)
    spectrum = np.abs(np.fft.rfft(speed, size))[: int(size * _SPARC_BAND_HZ / RATE_HZ)]
    spectrum /= spectrum[0]
    last = np.flatnonzero(spectrum >= _SPARC_FLOOR)[-1]
    return -float(np.hypot(1 / last, np.diff(spectrum[: last + 1])).sum())


def log_dimensionless_jerk(velocity: Floats) -> float:
    """−ln(T³ / v_peak² · ∫‖d²v/dt²‖² dt), which depends on neither size nor duration."""
    jerk = np.diff(velocity, 2, axis=0) * RATE_HZ**2
    duration = len(velocity) / RATE_HZ
    cost = duration**3 * (jerk**2).sum() / RATE_HZ / (velocity**2).sum(axis=1).max()
    # Only motion at an exactly constant velocity costs less than 1.
    return -float(np.log(max(cost, 1.0)))


def coordination(left: Floats, right: Floats) -> tuple[float, float]:
    """The correlation of two speeds, and the seconds by which the left follows the right.

    Gaps are allowed. Both figures are NaN where either speed never changes.
    """
    both = np.isfinite(left + right)
    if both.sum() < 3 or min(left[both].std(), right[both].std()) < 1e-6:
        return np.nan, np.nan
    left, right = (np.where(both, (x - x[both].mean()) / x[both].std(), 0) for x in (left, right))
    widest = min(round(LONGEST_LAG_S * RATE_HZ), len(left) // 2)
    match = np.correlate(np.pad(left, widest), right, "valid") / both.sum()
    best = int(match.argmax())
    offset = 0.0
    if 0 < best < 2 * widest:
        before, at, after = match[best - 1 : best + 2]
        offset = (before - after) / (2 * (before - 2 * at + after))
    return float(match[widest]), (best + offset - widest) / RATE_HZ
