"""Ranges: where a new performance of the reference's standard is expected to fall.

Each figure is put on a scale on which it is roughly normal. Its spread is that of reference rows
around the mean of the *other* trainees' rows, so it holds the difference between people as well.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.assessment.survey import FEATURES, Survey, family, feature_kind

COVERAGE = 0.95
EDGE = 1.959964  # the score at either end of a range
ANY_GESTURE = "gesture"  # stands in for a gesture that the reference never makes

# By kind: the offset of its logarithm (None: taken as it is), the least spread that is believed
# on that scale, and the limits of what is possible.
_SCALES: dict[str, tuple[float | None, float, float, float]] = {
    "time": (0.5, 0.12, 0, np.inf),
    "pause": (0.5, 0.25, 0, np.inf),
    "correlation": (None, 0.08, -1, 1),
    "lag": (None, 0.08, -1, 1),
    "balance": (None, 3, 0, 100),
    "path": (10, 0.10, 0, np.inf),
    "reach": (10, 0.08, 0, np.inf),
    "excursion": (10, 0.10, 0, np.inf),
    "economy": (5, 0.10, 0, 100),
    "rotation": (20, 0.10, 0, np.inf),
    "turn": (30, 0.07, 0, 180),
    "top_speed": (10, 0.12, 0, np.inf),
    "idle": (None, 5, 0, 100),
    "submovements": (2, 0.15, 0, np.inf),
    "sparc": (None, 0.2, -np.inf, 0),
    "jerk": (None, 0.4, -np.inf, 0),
    "volume": (0.5, 0.2, 0, np.inf),
    "grasps": (1, 0.25, 0, np.inf),
    "route": (1, 0.15, 0, np.inf),
    "posture": (3, 0.15, 0, 180),
    "residual": (0.02, 0.15, 0, np.inf),
    "codes": (0.5, 0.15, 0, np.inf),
    "shifts": (0.5, 0.15, 0, np.inf),
}
_OFFSET, _LEAST_SPREAD, _LOWEST, _HIGHEST = np.array(
    [_SCALES[feature_kind(key)] for key in FEATURES], dtype=float
).T
_LOGGED = np.isfinite(_OFFSET)
# A figure's spread in the other gestures counts as this many rows of its own.
_BORROWED_ROWS = 4
_WINSOR = 2.5  # robust deviations; the reference has its own slips, which are not the standard


@dataclass(frozen=True, eq=False)
class Range:
    """The range of every feature for one kind of row. NaN where the reference has no figure."""

    centre: Floats  # on the normal scale
    spread: Floats  # widened for few rows, so that the range ends at ±EDGE
    rows: Ints  # how many reference rows stand behind each

    def scores(self, values: Floats) -> Floats:
        """How many spreads each value lies above the centre."""
        return (_to_scale(values) - self.centre) / self.spread

    def bounds(self) -> Floats:
        """The low end, the typical value and the high end, in real units: (3, features)."""
        scaled = self.centre + np.outer([-EDGE, 0, EDGE], self.spread)
        scaled[:, _LOGGED] = np.exp(scaled[:, _LOGGED]) - _OFFSET[_LOGGED]
        return np.clip(scaled, _LOWEST, _HIGHEST)


@dataclass(frozen=True, eq=False)
class Norms:
    """The reference's own figures, kept so that ranges can be made without any one trial."""

    keys: tuple[str, ...]
    trainees: Ints  # a number for each trial's trainee
    surveys: tuple[Survey, ...]
    ranges: dict[str, Range]

    def others(self, key: str) -> list[Survey]:
        """The reference that the trial with this key is judged against."""
        return [survey for own, survey in zip(self.keys, self.surveys, strict=True) if own != key]

    def ranges_for(self, key: str) -> dict[str, Range]:
        """Ranges by kind of row, made without the trial if it is part of the reference."""
        if key not in self.keys:
            return self.ranges
        return _ranges(self.others(key), np.delete(self.trainees, self.keys.index(key)))


def learn_norms(keys: Sequence[str], trainees: Sequence[str], surveys: Sequence[Survey]) -> Norms:
    """The ranges of the reference trials, given each one's key, trainee and figures."""
    numbers = np.array([trainees.index(trainee) for trainee in trainees], dtype=np.int64)
    return Norms(tuple(keys), numbers, tuple(surveys), _ranges(surveys, numbers))


def _ranges(surveys: Sequence[Survey], trainees: Ints) -> dict[str, Range]:
    from scipy.special import stdtrit

    if not surveys:
        return {}
    values = _to_scale(np.vstack([survey.judged_values() for survey in surveys]))
    kinds = np.array([row.kind for survey in surveys for row in survey.rows])
    trials = np.repeat(np.arange(len(surveys)), [len(survey.rows) for survey in surveys])
    members = {str(kind): kinds == kind for kind in dict.fromkeys(kinds)}
    fits = {kind: _fit(values[at], trials[at], trainees) for kind, at in members.items()}
    gestures = np.array([family(kind) == ANY_GESTURE for kind in kinds])
    priors = {kind: _pooled_variance(fits, family(kind)) for kind in fits}
    if gestures.any():
        fits[ANY_GESTURE] = _fit(values[gestures], trials[gestures], trainees)
        priors[ANY_GESTURE] = _pooled_variance(fits, ANY_GESTURE)
    ranges = {}
    for kind, (centre, squares, errors, rows) in fits.items():
        freedom = errors + _BORROWED_ROWS
        spread = np.sqrt((squares + _BORROWED_ROWS * priors[kind]) / freedom)
        widening = stdtrit(freedom, (1 + COVERAGE) / 2) / EDGE
        ranges[kind] = Range(centre, np.maximum(spread, _LEAST_SPREAD) * widening, rows)
    return ranges


_Fit = tuple[Floats, Floats, Ints, Ints]


def _fit(values: Floats, trials: Ints, trainees: Ints) -> _Fit:
    """The centre, the sum and the number of squared held-out errors, and the number of rows."""
    middle = _median(values)
    leeway = _WINSOR * np.maximum(1.4826 * _median(np.abs(values - middle)), 2 * _LEAST_SPREAD)
    seen = np.isfinite(values)
    tamed = np.where(seen, np.clip(values, middle - leeway, middle + leeway), 0.0)
    # Hold out a trainee at a time; failing that a trial; failing that a row.
    groups = next((g for g in (trainees[trials], trials) if np.ptp(g)), np.arange(len(values)))
    numbers, group = np.unique(groups, return_inverse=True)
    outside = (numbers[:, None] != groups).astype(float)
    count = (outside @ seen)[group]
    usable = seen & (count > 0)
    errors = np.where(usable, tamed - (outside @ tamed)[group] / np.maximum(count, 1), 0.0)
    rows = seen.sum(axis=0)
    centre = np.where(rows > 0, tamed.sum(axis=0) / np.maximum(rows, 1), np.nan)
    return centre, (errors**2).sum(axis=0), usable.sum(axis=0), rows


def _pooled_variance(fits: dict[str, _Fit], wanted: str) -> Floats:
    """The variance over a family of kinds; with no rows to go by, a cautious one."""
    related = [fit for kind, fit in fits.items() if family(kind) == wanted]
    squares, errors = (sum(fit[part] for fit in related) for part in (1, 2))
    return (squares + 2 * (3 * _LEAST_SPREAD) ** 2) / (errors + 2)


def _median(values: Floats) -> Floats:
    """The median of each column's finite values; `np.nanmedian` is slow and warns on none."""
    ordered, count = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)
    columns = np.arange(values.shape[1])
    return (ordered[np.maximum(count - 1, 0) // 2, columns] + ordered[count // 2, columns]) / 2


def _to_scale(values: Floats) -> Floats:
    scaled = values.copy()
    scaled[..., _LOGGED] = np.log(values[..., _LOGGED] + _OFFSET[_LOGGED])
    return scaled
