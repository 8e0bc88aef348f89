"""Fit one fold to its training trials, and apply it to any other trial."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.assessment.reference_model import Reference
from engine.assessment.skill.descriptors import descriptor, learn_scaling
from engine.assessment.skill.estimate import LevelEstimate, ScoreEstimate
from engine.assessment.skill.features import TIME
from engine.assessment.skill.levels import estimate_level, fit_level
from engine.assessment.skill.model import Fold, LevelModel, Scaling, ScoreLimits, ScoreModel
from engine.assessment.skill.observing import Observation, Observer
from engine.assessment.skill.regression import Rated
from engine.assessment.skill.sampling import bounded, deal
from engine.assessment.skill.scores import estimate_scores, fit_score
from engine.assessment.task_model import default_reference
from engine.errors import Refusal
from engine.motion.structure import StructureModel
from engine.motion.trial import Trial
from engine.progress import Progress, portion

_Observed = Sequence[tuple[Trial, Observation]]


@dataclass(frozen=True, eq=False)
class Prediction:
    observation: Observation
    described: bool  # the trial has all the signals that the fold reads
    level: LevelEstimate | None
    score: ScoreEstimate | None
    items: dict[str, ScoreEstimate]


def is_labelled(trial: Trial) -> bool:
    return bool(trial.level or trial.score)


def fit_fold(
    trials: Sequence[Trial],
    structure: StructureModel,
    limits: ScoreLimits | None,
    observer: Observer,
    progress: Progress,
) -> Fold:
    """The reference, the scaling and both models, from these trials alone."""
    # Scores are the scarcer label, so trials that have only a level must not crowd them out.
    scored = bounded([trial for trial in trials if trial.score])
    stated = bounded([trial for trial in trials if trial.level])
    read = list(dict.fromkeys([*scored, *stated]))
    reference = _reference(scored, structure, observer, portion(progress, 0, 0.4))
    observed = {}
    for done, trial in enumerate(read):
        progress(0.4 + 0.35 * done / len(read), "Measuring trials")
        observed[trial] = observer.observe(trial, structure, reference if trial.score else None)
    scaling = learn_scaling([seen.covariance for seen in observed.values()])
    counts = [seen.repetitions for seen in observed.values()] or [1]
    progress(0.75, "Learning the levels' atoms")
    level = level_model([(trial, observed[trial]) for trial in stated], scaling)
    progress(0.95, "Calibrating the score")
    return Fold(
        seen_trials=tuple(trial.key for trial in read),
        structure=structure,
        reference=reference,
        scaling=scaling,
        fewest_repetitions=int(np.quantile(counts, 0.1, method="lower")),
        level=level,
        score=score_model([(trial, observed[trial]) for trial in scored], scaling, limits),
    )


def predict(fold: Fold, observation: Observation) -> Prediction:
    """From a trial as observed with this fold's structure and reference; no label comes near."""
    matrix = descriptor(fold.scaling, observation.covariance)
    level = estimate_level(fold.level, matrix) if fold.level and matrix is not None else None
    score, items = (
        estimate_scores(fold.score, observation.features, matrix) if fold.score else (None, {})
    )
    return Prediction(observation, matrix is not None, level, score, items)


def _reference(
    scored: Sequence[Trial], structure: StructureModel, observer: Observer, progress: Progress
) -> Reference | None:
    """Always the default choice: a mentor's own may rest on a held-out trainee's rating."""
    if not scored:
        return None
    try:
        keys, _ = default_reference(scored)
        return observer.reference([t for t in scored if t.key in keys], structure, progress)
    except Refusal:  # too few trials for a reference; the other features still stand
        return None


def level_model(observed: _Observed, scaling: Scaling) -> LevelModel | None:
    rows = [
        (matrix, trial.level, seen.features[TIME])
        for trial, seen in observed
        if (matrix := descriptor(scaling, seen.covariance)) is not None
    ]
    if not rows:
        return None
    matrices, levels, times = zip(*rows, strict=True)
    return fit_level(np.array(matrices), levels, np.array(times))


def score_model(
    observed: _Observed, scaling: Scaling, limits: ScoreLimits | None
) -> ScoreModel | None:
    scores = [trial.score for trial, _ in observed if trial.score]
    if not scores:
        return None
    items = list(dict.fromkeys(item for score in scores for item in score.items))
    numbers = deal((trial.trainee for trial, _ in observed), len(observed))

    def matrix(seen: Observation) -> Floats:
        found = descriptor(scaling, seen.covariance)
        return np.full((len(scaling.signals) or 1,) * 2, np.nan) if found is None else found

    rated = Rated(
        features=np.array([seen.features for _, seen in observed]),
        marks=np.array(
            [[score.total, *(score.items.get(item, np.nan) for item in items)] for score in scores],
            dtype=float,
        ),
        descriptors=np.array([matrix(seen) for _, seen in observed]),
        trainees=np.array([numbers[trial.trainee] for trial, _ in observed]),
        direction=scores[0].direction,
    )
    return fit_score(rated, items, limits)
