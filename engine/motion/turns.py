"""Take trials from each trainee in turn, so that no one's many attempts crowd out the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import TypeVar

from engine.motion.trial import Trial

Member = TypeVar("Member")


def by_trainee(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    grouped = defaultdict(list)
    for trial in trials:
        grouped[trial.trainee].append(trial)
    return dict(grouped)


def in_turn(queues: Iterable[list[Member]]) -> Iterator[Member]:
    """The first of each queue, then the second of each, and so on."""
    return (member for member in chain(*zip_longest(*queues)) if member is not None)


def fair_share(trials: Sequence[Trial], most: int) -> list[Trial]:
    """At most `most` trials, in the order given."""
    taken = set(islice(in_turn(by_trainee(trials).values()), most))
    return [trial for trial in trials if trial in taken]
