"""A trial's level, by SDL2 on its covariance descriptor."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.assessment.skill.estimate import LevelEstimate
from engine.assessment.skill.model import LevelModel
from engine.motion.trial import LEVELS, Level

ATOMS_PER_LEVEL = 12


def fit_level(descriptors: Floats, stated: Sequence[Level], times: Floats) -> LevelModel:
    from engine.tensor.classifier import StructuralDictionaryClassifier

    levels = tuple(level for level in LEVELS if level in stated)
    classes = np.array([levels.index(level) for level in stated])
    # The folds already share the cores between them.
    classifier = StructuralDictionaryClassifier(atoms_per_class=ATOMS_PER_LEVEL, n_jobs=1)
    classifier.fit(descriptors, classes)
    usual_times = np.array([np.median(times[classes == at]) for at in range(len(levels))])
    return LevelModel(levels, classifier.dictionary_, usual_times)


def estimate_level(model: LevelModel, descriptor: Floats) -> LevelEstimate:
    dictionary = model.dictionary
    codes = dictionary.shares(descriptor[None], n_jobs=1)
    support = dictionary.scores(codes)[0]
    return LevelEstimate(
        level=model.levels[int(support.argmax())],
        support=dict(zip(model.levels, support.tolist(), strict=True)),
        shares=dict(zip(model.levels, dictionary.class_shares(codes)[0].tolist(), strict=True)),
        codes=codes[0],
        atom_levels=tuple(model.levels[at] for at in dictionary.atom_classes),
    )


def level_from_duration(model: LevelModel, time: float) -> Level:
    """The baseline: the level whose usual time is nearest."""
    return model.levels[int(np.abs(model.usual_times - time).argmin())]
