"""Whose style a trial is closest to. It needs no level or score, so it stands without a verdict."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.assessment.skill.descriptors import descriptor, learn_scaling
from engine.assessment.skill.estimate import Likeness
from engine.assessment.skill.model import Styles
from engine.motion.trial import Trial
from engine.motion.turns import by_trainee
from engine.tensor.matrices import geometric_mean, whiteners

NEIGHBOURS = 3


def learn_styles(trials: Sequence[Trial], covariances: Sequence[Floats]) -> Styles:
    scaling = learn_scaling(covariances)
    matrices = {t: descriptor(scaling, raw) for t, raw in zip(trials, covariances, strict=True)}
    people = by_trainee(trial for trial in trials if matrices[trial] is not None)
    means = np.array(
        [geometric_mean(np.array([matrices[t] for t in own])) for own in people.values()]
    )
    apart = [d for at in range(1, len(means)) for d in _distances(means[at], means[:at])]
    return Styles(
        scaling,
        tuple(people),
        tuple(max(own, key=lambda t: (bool(t.level), t.attempt)).level for own in people.values()),
        means,
        max(float(np.median(apart)), 1e-9) if apart else 1.0,
    )


def closest_styles(styles: Styles, trainee: str, covariance: Floats) -> tuple[Likeness, ...]:
    """The nearest trainees other than the trial's own."""
    matrix = descriptor(styles.scaling, covariance)
    if matrix is None or not styles.trainees:
        return ()
    distances = _distances(matrix, styles.descriptors) / styles.usual_distance
    found = map(Likeness, styles.trainees, styles.levels, distances.tolist())
    others = (likeness for likeness in found if likeness.trainee != trainee)
    return tuple(sorted(others, key=lambda likeness: likeness.distance)[:NEIGHBOURS])


def _distances(matrix: Floats, others: Floats) -> Floats:
    """The affine-invariant distance, which no choice of units can change."""
    whitener = whiteners(matrix)
    return np.linalg.norm(np.log(np.linalg.eigvalsh(whitener @ others @ whitener.T)), axis=1)
