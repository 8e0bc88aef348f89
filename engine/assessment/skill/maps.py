"""Each level's atoms as correlation maps, and the couplings of the hands that set levels apart."""

from itertools import product

import numpy as np

from engine.arrays import Floats, Ints
from engine.assessment.skill.descriptors import SIGNALS
from engine.assessment.skill.model import Coupling, Fold, LevelMaps, Styles
from engine.assessment.skill.validation import shuffles
from engine.motion.recording import SIDES
from engine.motion.trial import LEVELS
from engine.tensor.matrices import correlations
from engine.wording import signed

MOST_COUPLINGS = 6
_CHANCE = 0.05


def level_maps(fold: Fold, styles: Styles) -> LevelMaps | None:
    if not fold.level:
        return None
    dictionary = fold.level.dictionary
    atoms: dict[str, Floats] = {
        level: correlations(dictionary.atoms[dictionary.atom_classes == at])
        for at, level in enumerate(fold.level.levels)
    }
    return LevelMaps(
        tuple(SIGNALS[at] for at in fold.scaling.signals),
        atoms,
        {level: maps.mean(axis=0) for level, maps in atoms.items()},
        find_couplings(styles),
    )


def find_couplings(styles: Styles) -> tuple[Coupling, ...]:
    """Each trainee counts once. Among 49 couplings some will part a few people by luck alone."""
    levels = [level for level in LEVELS if level in styles.levels]
    names = [SIGNALS[at] for at in styles.scaling.signals]
    pairs = list(product(*([at for at, n in enumerate(names) if n.startswith(s)] for s in SIDES)))
    if len(levels) < 2 or not pairs:
        return ()
    stated = [at for at, level in enumerate(styles.levels) if level]
    classes = np.array([levels.index(level) for level in styles.levels if level])
    values = correlations(styles.descriptors[stated])[:, *np.transpose(pairs)]
    separations = _separations(values, classes[shuffles(len(classes))])
    couplings = []
    for at in np.argsort(-separations[0], kind="stable")[:MOST_COUPLINGS]:
        left, right = (names[signal] for signal in pairs[at])
        means: dict[str, float] = {
            level: float(values[classes == c, at].mean()) for c, level in enumerate(levels)
        }
        clear = bool(np.mean(separations.max(axis=1) >= separations[0, at] - 1e-9) <= _CHANCE)
        text = _sentence(left, right, means, clear)
        couplings.append(Coupling(left, right, means, float(separations[0, at]), clear, text))
    return tuple(couplings)


def _separations(values: Floats, classes: Ints) -> Floats:
    """(orders, couplings): the share of variance between classes, for each row of `classes`."""
    centred = values - values.mean(axis=0)
    between = sum(
        ((classes == c) @ centred) ** 2 / np.sum(classes[0] == c) for c in np.unique(classes[0])
    )
    return between / np.maximum((centred**2).sum(axis=0), 1e-12)


def _sentence(left: str, right: str, means: dict[str, float], clear: bool) -> str:
    figures = ", ".join(f"{signed(r, 2)} in {level}s" for level, r in means.items())
    left, right = (signal.replace(" ", " hand's ", 1) for signal in (left, right))
    doubt = "" if clear else " With these trainees, that difference could be luck."
    return f"The {left} and the {right} correlate at {figures}.{doubt}"
