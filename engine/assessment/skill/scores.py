"""A trial's total and items, with intervals calibrated on trainees who were left out."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.assessment.skill.estimate import Push, ScoreEstimate
from engine.assessment.skill.features import FEATURES, TIME, in_units
from engine.assessment.skill.model import ScoreLimits, ScoreModel
from engine.assessment.skill.regression import Rated, fit_regression, pushes
from engine.assessment.skill.sampling import MOST_FOLDS

COVERAGE = 0.8


def fit_score(rated: Rated, items: Sequence[str], limits: ScoreLimits | None) -> ScoreModel:
    times, totals = rated.features[:, TIME], rated.marks[:, 0]
    slope = np.mean((times - times.mean()) * totals) / max(times.var(), 1e-9)
    line = np.array([slope, totals.mean() - slope * times.mean()])
    return ScoreModel(tuple(items), fit_regression(rated), _margins(rated), limits, line)


def estimate_scores(
    model: ScoreModel, features: Floats, descriptor: Floats | None
) -> tuple[ScoreEstimate, dict[str, ScoreEstimate]]:
    """The total, and the items by key."""
    regression = model.regression
    values, usuals = ([*in_units(row).tolist(), None] for row in (features, regression.centres))
    estimates = []
    for at, points in enumerate(pushes(regression, features, descriptor)):
        ends = (-np.inf, np.inf)
        if model.limits:
            ends = model.limits.item if at else model.limits.total
        mean, margin = float(regression.means[at]), model.margins[at]
        raw = mean + points.sum()
        value, low, high = np.clip([raw, raw - margin, raw + margin], *ends).tolist()
        found = map(Push, FEATURES, points.tolist(), values, usuals)
        strongest = sorted((push for push in found if push.points), key=lambda p: -abs(p.points))
        interval = (low, high) if np.isfinite(margin) else None
        estimates.append(ScoreEstimate(value, interval, mean, tuple(strongest)))
    return estimates[0], dict(zip(model.items, estimates[1:], strict=True))


def _margins(rated: Rated) -> Floats:
    """The error that 80% of trials stay within when their trainee is left out of the fit.

    Only this fold's own trainees take part, so a held-out rating cannot widen its own interval.
    """
    folds = rated.trainees % MOST_FOLDS
    errors = np.full(rated.marks.shape, np.nan)
    for fold in np.unique(folds) if np.ptp(folds) else ():
        regression = fit_regression(rated.only(folds != fold))
        for row in np.flatnonzero(folds == fold):
            points = pushes(regression, rated.features[row], rated.descriptors[row]).sum(axis=1)
            errors[row] = np.abs(regression.means + points - rated.marks[row])
    return np.array([_conformal(column[np.isfinite(column)]) for column in errors.T])


def _conformal(errors: Floats) -> float:
    # Weibull's positions, k / (n + 1), allow for the new trial being one more draw.
    return float(np.quantile(errors, COVERAGE, method="weibull")) if len(errors) else np.nan
