"""Scores as a weighted sum of features, held to their known directions and to a prior.

A centre has a handful of rated trainees, too few to find weights freely. So the weights start
from a prior that is the same for every task, and the ratings move them as far as they can justify.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from engine.arrays import Bools, Floats, Ints
from engine.assessment.skill.features import MEASURED
from engine.assessment.skill.model import Regression
from engine.tensor.coding import solve_codes
from engine.tensor.matrices import geometric_mean

_SIGNS = np.array([feature.sign for feature in MEASURED.values()])
_MAIN = np.array([feature.main for feature in MEASURED.values()])
_LEAST_SPREAD = 0.03  # so that a feature which hardly varies is not blown up

# In standard deviations of the score, for one standard deviation of a feature.
_EXPECTED = np.where(_MAIN, 0.3, 0.03)
_LEEWAY = np.where(_MAIN, 0.15, 0.08)
_SHARED_LEEWAY = 0.4  # all weights may also grow or shrink together, by about this share
_NOISE = 0.55  # what no feature explains
_FARTHEST = 2.5  # standard deviations; one wild figure must not decide a score

_STYLE_PENALTY = 1e-3
_STYLE_DOUBT = 1.5  # a trainee's offset is shrunk as if this many more trials had none


@dataclass(frozen=True, eq=False)
class Rated:
    """Rated trials, a row each."""

    features: Floats
    marks: Floats  # the total, then the items; NaN for an item that was not marked
    descriptors: Floats  # (n, d, d); NaN for a trial that has none
    trainees: Ints
    direction: int = 1  # of the scale; see `Score.direction`

    def only(self, rows: Bools) -> "Rated":
        figures = self.features[rows], self.marks[rows], self.descriptors[rows]
        return Rated(*figures, self.trainees[rows], self.direction)


def fit_regression(rated: Rated) -> Regression:
    features = np.ma.masked_invalid(rated.features)
    centres = features.mean(axis=0).filled(np.nan)
    spreads = np.maximum(features.std(axis=0).filled(0), _LEAST_SPREAD)
    # On a scale of penalties, what is better takes points off.
    merits = rated.direction * _merits(rated.features, centres, spreads)
    means = np.ma.masked_invalid(rated.marks).mean(axis=0).filled(np.nan)
    deviations = rated.marks - means
    total = deviations[:, 0]
    weights = [_weights(merits, total, _EXPECTED * total.std())]
    for item in deviations.T[1:]:
        # An item starts from its part of the total's weights, which all the items informed.
        marked = np.isfinite(item)
        part = item[marked] @ total[marked] / max(total[marked] @ total[marked], 1e-9)
        weights.append(_weights(merits[marked], item[marked], max(part, 0) * weights[0]))

    unexplained = np.nan_to_num(deviations - merits @ np.transpose(weights))
    described = np.isfinite(rated.descriptors).all(axis=(1, 2))
    owners = [described & (rated.trainees == one) for one in np.unique(rated.trainees[described])]
    styles = np.array([geometric_mean(rated.descriptors[own]) for own in owners])
    offsets = [unexplained[own].sum(axis=0) / (own.sum() + _STYLE_DOUBT) for own in owners]
    return Regression(
        centres,
        spreads,
        means,
        rated.direction * np.array(weights),
        styles,
        np.reshape(offsets, (-1, len(means))).T,
    )


def pushes(regression: Regression, features: Floats, descriptor: Floats | None) -> Floats:
    """(marks, FEATURES): the points that each feature, and lastly style, adds to each mean."""
    measured = regression.weights * _merits(features, regression.centres, regression.spreads)
    return np.column_stack([measured, regression.offsets @ _resemblance(regression, descriptor)])


def _merits(features: Floats, centres: Floats, spreads: Floats) -> Floats:
    """Standardised so that more is better. A missing feature counts as usual."""
    return np.clip(np.nan_to_num(_SIGNS * (features - centres) / spreads), -_FARTHEST, _FARTHEST)


def _weights(merits: Floats, deviations: Floats, expected: Floats) -> Floats:
    """The most probable non-negative weights under a normal prior around `expected`."""
    spread = deviations.std() if len(deviations) else 0.0
    if spread < 1e-9:
        return np.zeros(len(expected))
    prior = np.diag((_LEEWAY * spread) ** 2) + _SHARED_LEEWAY**2 * np.outer(expected, expected)
    pull = _NOISE * spread * np.linalg.inv(np.linalg.cholesky(prior))
    return nnls(np.vstack([merits, pull]), np.concatenate([deviations, pull @ expected]))[0]


def _resemblance(regression: Regression, descriptor: Floats | None) -> Floats:
    """Each rated trainee's share of the tensor code, squared so that only a close match counts."""
    if descriptor is None or np.isnan(descriptor).any() or not len(regression.styles):
        return np.zeros(len(regression.styles))
    shares = solve_codes(descriptor[None], regression.styles, _STYLE_PENALTY, n_jobs=1).shares[0]
    return (shares / shares.sum()) ** 2
