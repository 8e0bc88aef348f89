"""Figures from held-out predictions. The trainee, never the trial, is the unit of evidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import pearsonr

from engine.arrays import Floats, Ints
from engine.assessment.skill.estimate import ScoreEstimate
from engine.assessment.skill.evidence import (
    Figure,
    HeldOut,
    HoldOut,
    LevelFigures,
    ScoreFigures,
    Validation,
)
from engine.assessment.skill.features import TIME
from engine.assessment.skill.folds import Prediction
from engine.assessment.skill.levels import level_from_duration
from engine.assessment.skill.model import Fold
from engine.assessment.skill.sampling import deal
from engine.motion.trial import LEVELS, Trial

DRAWS = 1000
SHUFFLES = 2000

# The row of the level and the total, and for each item a row with that item in the total's place.
Outcome = tuple[HeldOut, dict[str, HeldOut]]


def outcome(fold: Fold, trial: Trial, prediction: Prediction) -> Outcome:
    time = prediction.observation.features[TIME]
    row = HeldOut(
        key=trial.key,
        trainee=trial.trainee,
        level=trial.level,
        predicted_level=prediction.level.level if prediction.level else None,
        level_from_duration=level_from_duration(fold.level, time) if fold.level else None,
        score=trial.score.total if trial.score else None,
        predicted_score=None,
        score_interval=None,
        score_from_duration=None,
        mean_score=None,
    )
    if not (fold.score and prediction.score):
        return row, {}
    total = prediction.score
    from_duration = float(np.polyval(fold.score.duration_line, time))

    def scored(mark: float | None, estimate: ScoreEstimate, by_duration: float) -> HeldOut:
        return replace(
            row,
            score=mark,
            predicted_score=estimate.value,
            score_interval=estimate.interval,
            score_from_duration=by_duration,
            mean_score=estimate.mean,
        )

    marks = trial.score.items if trial.score else {}
    return scored(row.score, total, from_duration), {
        item: scored(marks.get(item), estimate, from_duration * estimate.mean / (total.mean or 1))
        for item, estimate in prediction.items.items()
    }


def validate(hold_out: HoldOut, folds: int, outcomes: Sequence[Outcome]) -> Validation:
    rows = tuple(row for row, _ in outcomes)
    items = {
        item: score_figures([marks[item] for _, marks in outcomes if item in marks])
        for item in dict.fromkeys(item for _, marks in outcomes for item in marks)
    }
    return Validation(
        hold_out,
        folds,
        rows,
        level_figures(rows),
        score_figures(rows),
        {item: figures for item, figures in items.items() if figures},
    )


def level_figures(held_out: Sequence[HeldOut]) -> LevelFigures | None:
    rows = [row for row in held_out if row.level and row.predicted_level]
    if len({row.level for row in rows}) < 2:
        return None
    triples = [(row.level, row.predicted_level, row.level_from_duration) for row in rows]
    levels = tuple(level for level in LEVELS if any(level in triple for triple in triples))
    stated, predicted, by_duration = np.vectorize(levels.index)(triples).T
    trainees = Resampler(rows)
    confusion = np.zeros((len(levels), len(levels)), dtype=np.int64)
    np.add.at(confusion, (stated, predicted), 1)
    is_expert, called_expert = (np.array(levels)[each] == "expert" for each in (stated, predicted))
    experts = float(is_expert.mean())
    return LevelFigures(
        trials=len(rows),
        trainees=trainees.count,
        levels=levels,
        confusion=confusion,
        accuracy=trainees.mean(stated == predicted),
        largest_class=float(confusion.sum(axis=1).max() / len(rows)),
        duration_accuracy=trainees.mean(stated == by_duration),
        expert_accuracy=trainees.mean(is_expert == called_expert) if experts else None,
        expert_largest_class=max(experts, 1 - experts) if experts else None,
        chance=_chance_of_levels(
            *(trainees.means(np.eye(len(levels))[each]) for each in (stated, predicted))
        ),
    )


def score_figures(held_out: Sequence[HeldOut]) -> ScoreFigures | None:
    rows = [row for row in held_out if row.score is not None and row.predicted_score is not None]
    if not rows:
        return None
    rated, predicted, by_duration, means = np.array(
        [(r.score, r.predicted_score, r.score_from_duration, r.mean_score) for r in rows], float
    ).T
    errors, trivial = np.abs(predicted - rated), np.abs(means - rated)
    trainees = Resampler(rows)
    covered = [
        row.score_interval[0] <= mark <= row.score_interval[1]
        for row, mark in zip(rows, rated, strict=True)
        if row.score_interval
    ]
    return ScoreFigures(
        trials=len(rows),
        trainees=trainees.count,
        rho=trainees.rho(predicted, rated),
        error=trainees.mean(errors),
        mean_error=trainees.mean(trivial),
        gain=trainees.ratio(trivial - errors, trivial),
        duration_rho=trainees.rho(by_duration, rated),
        duration_error=trainees.mean(np.abs(by_duration - rated)),
        coverage=float(np.mean(covered)) if covered else None,
        chance=_chance_of_agreement(trainees.means(rated), trainees.means(predicted)),
    )


class Resampler:
    """Draws whole trainees with replacement, since one person's trials are not independent."""

    def __init__(self, rows: Sequence[HeldOut]) -> None:
        numbers = deal((row.trainee for row in rows), len(rows))
        self._owners = np.array([numbers[row.trainee] for row in rows])
        self.count = len(numbers)
        even = np.ones(self.count)
        drawn = np.random.default_rng(0).multinomial(self.count, even / self.count, DRAWS)
        # How often each draw holds each row. The first is the cohort as it is.
        self._times = np.vstack([even, drawn])[:, self._owners]

    def means(self, values: Floats) -> Floats:
        """Each trainee's mean."""
        return np.array([values[self._owners == one].mean(axis=0) for one in range(self.count)])

    def mean(self, values: Floats) -> Figure:
        return self.ratio(values, np.ones(len(values)))

    def ratio(self, above: Floats, below: Floats) -> Figure:
        return self._figure(self._times @ above / np.maximum(self._times @ below, 1e-9))

    def rho(self, first: Floats, second: Floats) -> Figure | None:
        """Spearman's ρ, where both sides vary."""
        one, other = self._ranks(first), self._ranks(second)
        spread = np.sqrt((self._times * one**2).sum(axis=1) * (self._times * other**2).sum(axis=1))
        varied = spread > 0
        together = (self._times * one * other).sum(axis=1)
        return self._figure(together[varied] / spread[varied]) if varied[0] else None

    def _ranks(self, values: Floats) -> Floats:
        """Each row's rank within each draw, counted from the middle; ties share their mean."""
        order = np.argsort(values)
        below = np.pad(self._times[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
        first, last = (np.searchsorted(values[order], values, side) for side in ("left", "right"))
        return (below[:, first] + below[:, last] - below[:, -1:]) / 2

    def _figure(self, drawn: Floats) -> Figure:
        if self.count < 2:
            return Figure(float(drawn[0]), None, None)
        return Figure(float(drawn[0]), *np.quantile(drawn, [0.025, 0.975]).tolist())


def shuffles(count: int) -> Ints:
    """(SHUFFLES + 1, count): the true order, then random ones."""
    orders = np.tile(np.arange(count), (SHUFFLES + 1, 1))
    orders[1:] = np.random.default_rng(0).permuted(orders[1:], axis=1)
    return orders


def _chance_of_levels(stated: Floats, predicted: Floats) -> float:
    """A permutation test on (trainees, levels) shares of trials."""
    hits = (stated[shuffles(len(stated))] * predicted).sum(axis=(1, 2))
    return float(np.mean(hits >= hits[0] - 1e-9))


def _chance_of_agreement(rated: Floats, predicted: Floats) -> float:
    """A one-sided test of the correlation between the trainees' mean ratings and estimates."""
    if len(rated) < 3 or min(np.ptp(rated), np.ptp(predicted)) < 1e-6:
        return 1.0
    return float(pearsonr(rated, predicted, alternative="greater").pvalue)
