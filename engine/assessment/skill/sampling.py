"""Deal trials into folds, and bound how many a fit reads."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np

from engine.motion.trial import Trial
from engine.motion.turns import Member, by_trainee, in_turn

Group = TypeVar("Group", bound=Hashable)

MOST_FOLDS = 10
MOST_TRIALS = 120
_LEAST_SHARE = 4  # trials of each trainee, where there are more trainees than can be read


def deal(groups: Iterable[Group], most: int = MOST_FOLDS) -> dict[Group, int]:
    """Each group's fold, in the order of first appearance, so that no label can sway it."""
    return {group: turn % most for turn, group in enumerate(dict.fromkeys(groups))}


def bounded(trials: Sequence[Trial], most: int = MOST_TRIALS) -> list[Trial]:
    """At most `most` trials, in the order given: from each level and each trainee in turn."""
    if len(trials) <= most:
        return list(trials)
    random, levels = np.random.default_rng(0), defaultdict(list)
    for own in by_trainee(trials).values():
        levels[own[-1].level].append(_shuffled(own, random))
    people = list(in_turn(_shuffled(members, random) for members in levels.values()))
    enough = np.searchsorted(np.cumsum([min(len(own), _LEAST_SHARE) for own in people]), most) + 1
    chosen = {trial.key for trial in islice(in_turn(people[:enough]), most)}
    return [trial for trial in trials if trial.key in chosen]


def _shuffled(members: list[Member], random: np.random.Generator) -> list[Member]:
    return [members[at] for at in random.permutation(len(members))]
