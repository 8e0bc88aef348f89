"""How well each channel's codes tell levels and scores apart (the paper's section V-D)."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.assessment.code_space import code_space
from engine.assessment.coding_result import Coding
from engine.assessment.reference_model import Reference
from engine.motion.channels import is_rotation
from engine.motion.trial import LEVELS, Trial

MAX_FOLDS = 10
MIN_TRIALS = 5
RIDGE = 0.2  # per trial, on standardised codes


@dataclass(frozen=True)
class Separation:
    """Figures on each trial's mean codes; None where the labels do not allow one.

    The two shares describe these trials, and flatter a small cohort, where a level is a few
    people's styles. The rest are predictions for trainees whom neither the predictor nor the
    reference has seen.
    """

    level_share: float | None = None  # of the codes' variance that lies between levels
    score_share: float | None = None  # of the scores' variance that the codes account for
    level_accuracy: float | None = None  # by the nearest level's mean
    largest_class: float | None = None  # the accuracy of naming those trials' commonest level
    score_error: float | None = None  # mean absolute, by ridge regression
    mean_score_error: float | None = None  # the same, of guessing the other trainees' mean


def channel_separation(
    reference: Reference, trials: Sequence[Trial], codings: Sequence[Coding]
) -> dict[str, Separation]:
    """Each moving channel, from the one that tells levels apart best, or else scores."""
    levels = np.array([LEVELS.index(trial.level) if trial.level else -1 for trial in trials])
    scores = np.array([trial.score.total if trial.score else np.nan for trial in trials])
    numbers = {name: i for i, name in enumerate(dict.fromkeys(t.trainee for t in trials))}
    folds = np.array([numbers[trial.trainee] % MAX_FOLDS for trial in trials])
    seen = {trial.trainee for trial in trials if trial.key in reference.trial_keys}
    unseen = np.array([trial.trainee not in seen for trial in trials])
    found = {}
    for name in reference.moving:
        space = code_space(reference, codings, name, per="trial")
        codes = space.points[:, : len(reference.channels[name].atoms)]
        rows = space.trial_indices
        found[name] = Separation(
            **_level_figures(codes, levels[rows], folds[rows], unseen[rows]),
            **_score_figures(codes, scores[rows], folds[rows], unseen[rows]),
        )
    order = sorted(
        found, key=lambda n: (-(found[n].level_share or 0), -(found[n].score_share or 0))
    )
    return {name: found[name] for name in order}


def rotation_and_translation(channels: dict[str, Separation]) -> dict[str, Separation]:
    """The mean figures of the rotation channels and of the translation channels."""
    means = {}
    for kind, turning in (("rotation", True), ("translation", False)):
        members = [found for name, found in channels.items() if is_rotation(name) == turning]
        figures = ([getattr(found, f.name) for found in members] for f in fields(Separation))
        known = [[value for value in values if value is not None] for values in figures]
        if members:
            means[kind] = Separation(*(float(np.mean(v)) if v else None for v in known))
    return means


def _level_figures(codes: Floats, levels: Ints, folds: Ints, unseen: Bools) -> dict[str, float]:
    rated = levels >= 0
    codes, folds, unseen, levels = codes[rated], folds[rated], unseen[rated], levels[rated]
    if len(levels) < MIN_TRIALS or len(set(levels)) < 2:
        return {}
    within = sum(
        np.var(codes[levels == v], axis=0).sum() * np.mean(levels == v) for v in set(levels)
    )
    total = np.var(codes, axis=0).sum()
    figures = {"level_share": float(1 - within / total) if total else 0.0}
    if unseen.any() and len(set(folds)) > 2:
        predicted = np.empty_like(levels)
        for fold in np.unique(folds):
            train = folds != fold
            known = np.unique(levels[train])
            means = np.array([codes[train & (levels == level)].mean(axis=0) for level in known])
            distances = np.linalg.norm(codes[~train, None] - means, axis=2)
            predicted[~train] = known[distances.argmin(axis=1)]
        figures["level_accuracy"] = float(np.mean((predicted == levels)[unseen]))
        figures["largest_class"] = float(np.bincount(levels[unseen]).max() / unseen.sum())
    return figures


def _score_figures(codes: Floats, scores: Floats, folds: Ints, unseen: Bools) -> dict[str, float]:
    rated = np.isfinite(scores)
    codes, folds, unseen, scores = codes[rated], folds[rated], unseen[rated], scores[rated]
    if len(scores) < MIN_TRIALS + codes.shape[1] or not np.ptp(scores):
        return {}
    fitted = _regress(codes, scores, codes, ridge=1e-9)
    figures = {"score_share": float(1 - np.var(scores - fitted) / np.var(scores))}
    if unseen.any() and len(set(folds)) > 2:
        predicted, guessed = np.empty((2, len(scores)))
        for fold in np.unique(folds):
            train = folds != fold
            predicted[~train] = _regress(codes[train], scores[train], codes[~train], RIDGE)
            guessed[~train] = scores[train].mean()
        figures["score_error"] = float(np.abs(predicted - scores)[unseen].mean())
        figures["mean_score_error"] = float(np.abs(guessed - scores)[unseen].mean())
    return figures


def _regress(codes: Floats, scores: Floats, new_codes: Floats, ridge: float) -> Floats:
    centre, spread = codes.mean(axis=0), np.maximum(codes.std(axis=0), 1e-9)
    standard = (codes - centre) / spread
    gram = standard.T @ standard + ridge * len(codes) * np.eye(codes.shape[1])
    weights = np.linalg.solve(gram, standard.T @ (scores - scores.mean()))
    return scores.mean() + (new_codes - centre) / spread @ weights
