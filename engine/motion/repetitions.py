"""Find a task's cycle in its gesture sequences, and cut trials into repetitions by it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from statistics import fmean, median, median_low, pstdev

from engine.motion.trial import Gesture, Repetition, Span

# A step is part of the cycle if this share of its rounds has it, given enough rounds to tell.
_USUAL_SHARE, _FEWEST_ROUNDS = 0.75, 10


@dataclass(frozen=True)
class Cycle:
    """The steps that come round in a task, by their labels."""

    leading: tuple[str, ...]  # the usual steps before the core, in order
    core: str
    following: tuple[str, ...]  # the usual steps after it, the hand-over included
    finishing: tuple[str, ...] = ()  # occasional steps that round a repetition off

    @property
    def steps(self) -> tuple[str, ...]:
        return (*self.leading, self.core, *self.following)


def learn_cycle(sequences: Sequence[Sequence[Gesture]]) -> Cycle | None:
    """The cycle of a task, from one or more labelled trials; None if nothing comes round."""
    labels = [[gesture.label for gesture in sequence] for sequence in sequences]
    steps = _recurring_steps(labels)
    if not steps:
        return None
    at = steps.index(_core_step(steps, sequences))
    cycle = Cycle(tuple(steps[:at]), steps[at], tuple(steps[at + 1 :]))
    return replace(cycle, finishing=_finishing_steps(cycle, labels))


def cut_repetitions(cycle: Cycle | None, gestures: Sequence[Gesture]) -> tuple[Repetition, ...]:
    """One repetition for each completed core step; the whole sequence if there is none.

    Setting up before the first repetition, and leaving after the last, belong to neither.
    """
    labels = [gesture.label for gesture in gestures]
    bounds = (_bounds(cycle, labels) if cycle else []) or [0, len(labels)]
    return tuple(
        Repetition(gestures[first].start_s, gestures[end - 1].end_s, tuple(gestures[first:end]))
        for first, end in pairwise(bounds)
    )


def fill_repetition(span: Span, gestures: Sequence[Gesture]) -> Repetition:
    """A repetition with given bounds, holding the part of each gesture that lies within them."""
    clipped = (
        Gesture(max(gesture.start_s, span.start_s), min(gesture.end_s, span.end_s), gesture.label)
        for gesture in gestures
    )
    return Repetition(span.start_s, span.end_s, tuple(g for g in clipped if g.end_s > g.start_s))


def _recurring_steps(labels: list[list[str]]) -> list[str]:
    """The steps that most trials come back to, in the order in which they first appear."""
    visits = [_visits(sequence) for sequence in labels]
    counts = {
        step: median(sequence.count(step) for sequence in visits)
        for step in dict.fromkeys(step for sequence in visits for step in sequence)
    }
    recurring = {step: count for step, count in counts.items() if count >= 1.5}
    if not recurring:
        return []
    rounds = median_low(recurring.values())
    # The hand-over is one short of the rounds; anything rarer is an occasional step.
    steps = [step for step, count in recurring.items() if count >= min(rounds - 1, 0.75 * rounds)]
    if len(steps) == 1 and rounds < len(counts) / 2:
        return []  # one step that is merely done again, among many that are done once
    steps = _without_detours(steps, [step for step in steps if counts[step] <= rounds], visits)
    orders = [[step for step in dict.fromkeys(sequence) if step in steps] for sequence in visits]
    return sorted(steps, key=lambda step: median(o.index(step) for o in orders if step in o))


def _without_detours(
    steps: list[str], once_a_round: list[str], visits: list[list[str]]
) -> list[str]:
    """Where retries are many, their steps are as frequent as the cycle's, but in fewer rounds."""

    def unevenness(step: str) -> float:
        counts = [sequence.count(step) for sequence in visits]
        return pstdev(counts) / fmean(counts)

    # The step whose count varies least between trials is the one that is seldom retried.
    marker = min(once_a_round, key=unevenness)
    rounds = [
        sequence[start:end]
        for sequence in visits
        for start, end in pairwise(at for at, step in enumerate(sequence) if step == marker)
    ]
    if len(rounds) < _FEWEST_ROUNDS:
        return steps
    return [step for step in steps if fmean(step in each for each in rounds) >= _USUAL_SHARE]


def _visits(labels: list[str]) -> list[str]:
    """A step tried twice in a row is one visit, unless the task consists of that step."""
    if max(Counter(labels).values()) > len(labels) / 2:
        return labels
    return [
        label for label, before in zip(labels, [None, *labels], strict=False) if label != before
    ]


def _core_step(steps: list[str], sequences: Sequence[Sequence[Gesture]]) -> str:
    """The step that the others prepare: long, and entered from its own lead-in and no other."""
    seconds: dict[str, list[float]] = defaultdict(list)
    entered_from: dict[str, Counter[str]] = defaultdict(Counter)
    for sequence in sequences:
        for before, gesture in pairwise(sequence):
            seconds[gesture.label].append(gesture.end_s - gesture.start_s)
            entered_from[gesture.label][before.label] += 1

    def weight(step: str) -> float:
        ways = entered_from[step]
        return median(seconds[step]) * max(ways.values()) / ways.total()

    weights = {
        step: weight(step) for step in _last_round_steps(steps, sequences) or steps[1:] or steps
    }
    # Of steps that weigh much the same, the first does the work and the later ones finish it.
    return next(step for step in weights if weights[step] >= 0.9 * max(weights.values()))


def _last_round_steps(steps: list[str], sequences: Sequence[Sequence[Gesture]]) -> list[str]:
    """The steps after the opening that a trial does not end without: never the hand-over."""
    last_rounds = [
        set(takewhile(steps[0].__ne__, (gesture.label for gesture in reversed(sequence))))
        for sequence in sequences
    ]
    reached = [
        sum(not last.isdisjoint(steps[at:]) for last in last_rounds) for at in range(len(steps))
    ]
    return [
        step
        for step, count in zip(steps, reached, strict=True)
        if count >= 0.9 * reached[0]
        and sum(step in last for last in last_rounds) >= len(sequences) / 2
    ]


def _finishing_steps(cycle: Cycle, labels: list[list[str]]) -> tuple[str, ...]:
    """Occasional steps that mostly come between a core step and the steps that follow it."""
    inside: Counter[str] = Counter()
    for sequence in labels:
        usual = [at for at, label in enumerate(sequence) if label in cycle.steps]
        for before, after in pairwise(usual):
            if sequence[before] not in cycle.leading and sequence[after] in cycle.following:
                inside.update(sequence[before + 1 : after])
    everywhere = Counter(label for sequence in labels for label in sequence)
    return tuple(step for step, count in inside.items() if count > everywhere[step] / 2)


def _bounds(cycle: Cycle, labels: list[str]) -> list[int]:
    """The index of each repetition's first gesture, and the index after the last one's end."""
    cores = _completed_cores(cycle, labels)
    if not cores:
        return []
    bounds = [_opening(cycle, labels, 0, cores[0][0])]
    for (_, last_try), (first_try, _) in pairwise(cores):
        done = _closing(cycle, labels, last_try, first_try)
        start = _opening(cycle, labels, done, first_try)
        while start > done and labels[start - 1] not in (*cycle.steps, *cycle.finishing):
            start -= 1
        bounds.append(start)
    return [*bounds, _closing(cycle, labels, cores[-1][1], len(labels))]


def _completed_cores(cycle: Cycle, labels: list[str]) -> list[tuple[int, int]]:
    """The index of the first and of the last try at each repetition's core step."""
    cores: list[tuple[int, int]] = []
    for at in _tries(cycle, labels):
        if cores and not _came_round(cycle, labels[cores[-1][0] : at]):
            cores[-1] = (cores[-1][0], at)
        else:
            cores.append((at, at))
    if len(cores) > 1 and cycle.leading:
        (first, last), (second, _) = cores[:2]
        prepared = set(cycle.leading) & set(labels[:first])
        followed = set(cycle.following) & set(labels[last:second])
        if not prepared and not followed:  # the same motion, made while setting up
            return cores[1:]
    return cores


def _tries(cycle: Cycle, labels: list[str]) -> list[int]:
    """Where the core step is labelled, or the steps on either side show that it was done."""
    around = (*cycle.leading[-1:], *cycle.following[:1])
    return [
        at
        for at, label in enumerate(labels)
        if label == cycle.core or (len(around) == 2 and tuple(labels[at : at + 2]) == around)
    ]


def _came_round(cycle: Cycle, between: list[str]) -> bool:
    """Whether the steps between two tries at the core make the second new, and not a retry."""
    others = {*cycle.leading, *cycle.following}
    went_on = not cycle.following or bool(set(cycle.following) & set(between))
    done = len(others & set(between[1:]))
    return done > len(others) / 2 or (went_on and done == len(others) / 2)


def _opening(cycle: Cycle, labels: list[str], earliest: int, core: int) -> int:
    """Where the preparation of a core step first began, so that restarts stay with it."""
    for step in cycle.leading:
        if step in labels[earliest:core]:
            return labels.index(step, earliest, core)
    return core


def _closing(cycle: Cycle, labels: list[str], core: int, limit: int) -> int:
    """The index after the last step that follows from a core step."""
    end = 1 + max((at for at in range(core, limit) if labels[at] in cycle.following), default=core)
    while end < limit and labels[end] in cycle.finishing:
        end += 1
    return end
