"""Find every repetition of a task from one that the mentor marked.

The example is cut into a ring of phases and matched against the task's other trials. What is found
there teaches the phases how people differ, and the matching is done again, several times over.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.errors import Refusal
from engine.motion.features import Frames, Singles, in_context
from engine.motion.recognition_phases import (
    AFTER,
    BEFORE,
    DiscriminantFitter,
    build_chain,
    likeliest_phases,
    log_likelihoods,
)
from engine.motion.repetitions import fill_repetition
from engine.motion.structure_model import Chain, Discriminant, Matcher
from engine.motion.trial import Gesture, Repetition, Span, Trial
from engine.progress import Progress

BETWEEN = 2  # whatever happens between repetitions and is not in the example
FIRST = 3  # the example's first phase

_PHASES = 16
_LEAST_FRAMES = 3
_ROUNDS = 4
_SHRINKAGE = 2.0
# How much of a frame's evidence is new: of its likeness to the example, and of its likelihood.
_EXAMPLE_WEIGHT = 1.5
_WEIGHT = 0.25
# Most of a trial is its repetitions. Without a cost, the phases outside them learn to explain all.
_OUTSIDE_COST = 0.4
# The odds of skipping a phase, and of jumping anywhere else in the ring.
_SKIP = 0.05
_JUMP = 1e-7
# The last repetition may stop after this share of the ring, since it has no hand-over.
_EXIT = 0.6
# A pass that does less than this share of what the trial's fullest does is a restart.
_COMPLETE = 0.65
_COMPLETE_LAST = 0.5
# A phase counts as done once it has lasted this share of its time in the example.
_ENOUGH = 0.8


def learn_matcher(
    trials: Sequence[Trial], frames: Sequence[Frames], example: Repetition, progress: Progress
) -> Matcher:
    """`example` lies in the first trial. Whatever else the mentor marked guides the matching."""
    marked = frames[0].within(example)
    if frames[0].tracked[marked].sum() < _LEAST_FRAMES:
        raise Refusal(
            f"The marked example, from {example.start_s:.1f} to {example.end_s:.1f} s, holds too "
            "little motion to find others like it; drag over one whole repetition."
        )
    labels, marked_phases = _lay_out_phases(frames[0], example)
    features = [in_context(each.signals) for each in frames]
    fitter = DiscriminantFitter(np.vstack(features), _SHRINKAGE)
    discriminant = _likeness(fitter, features[0][marked], marked_phases)
    dwell = np.bincount(marked_phases).astype(np.float64)
    dwell[:FIRST] = 25, 25, 10  # a few seconds each, for want of an example
    chain = _ring(dwell)
    allowed = [_allowed(*each, labels) for each in zip(trials, frames, strict=True)]
    for done in range(_ROUNDS):
        progress(done / _ROUNDS, "Finding repetitions like the example")
        paths = [
            likeliest_phases(chain, np.where(free, _evidence(discriminant, described, each), -1e3))
            for described, each, free in zip(features, frames, allowed, strict=True)
        ]
        paths[0][marked] = marked_phases
        discriminant = fitter.fit(np.concatenate(paths), len(labels))
        discriminant.offsets[:FIRST] -= _OUTSIDE_COST / _WEIGHT
    return Matcher(labels, discriminant, chain, dwell)


def match(matcher: Matcher, frames: Frames, example: Repetition | None) -> tuple[Repetition, ...]:
    """A trial's repetitions, each with the example's named steps, and its own example as marked."""
    evidence = _evidence(matcher.discriminant, in_context(frames.signals), frames)
    path = likeliest_phases(matcher.chain, evidence)
    found = [
        _repetition(matcher.labels, frames, start, path[start:end])
        for start, end in _completed_passes(path, matcher.dwell)
    ]
    found = [each for each in found if each.end_s > each.start_s]
    return _with_example(found, example) if example else tuple(found)


def _with_example(found: Sequence[Repetition], example: Repetition) -> tuple[Repetition, ...]:
    """The example exactly as it was marked, in place of what was found there."""
    kept = [example]
    for each in found:
        before = Span(each.start_s, min(each.end_s, example.start_s))
        after = Span(max(each.start_s, example.end_s), each.end_s)
        kept += [
            fill_repetition(part, each.gestures)
            for part in (before, after)
            if part.end_s - part.start_s > (each.end_s - each.start_s) / 2
        ]
    return tuple(sorted(kept, key=lambda each: each.start_s))


def _lay_out_phases(frames: Frames, example: Repetition) -> tuple[tuple[str, ...], Ints]:
    """Each phase's label, and the phase of each of the example's frames."""
    marked = frames.within(example)
    names = np.full(len(frames), "", dtype=object)
    for step in example.gestures:
        names[frames.within(step)] = step.label
    frames_per_phase = max((marked.stop - marked.start) / _PHASES, _LEAST_FRAMES)
    labels, phases = [""] * FIRST, []
    for name, run in groupby(names[marked]):
        length = len(list(run))
        count = max(round(length / frames_per_phase), 1)
        phases.append(len(labels) + np.arange(length) * count // length)
        labels += [name] * count
    return tuple(labels), np.concatenate(phases)


def _likeness(fitter: DiscriminantFitter, example: Singles, phases: Ints) -> Discriminant:
    """How much more a frame is like each phase of the example than the average frame is.

    One performance shows no spread, so likeness is counted in its standard deviations over all
    frames. Outside the ring it is 0.
    """
    sums = (phases == np.arange(phases.max() + 1)[:, None]) @ example
    covariance = fitter.products / len(fitter.features)
    weights = np.linalg.solve(covariance + _SHRINKAGE * np.eye(len(covariance)), sums.T)
    spread = np.sqrt(np.sum(weights * (covariance @ weights), axis=0)) + 1e-9
    return Discriminant(weights / spread * _EXAMPLE_WEIGHT / _WEIGHT, np.zeros(len(sums)))


def _evidence(discriminant: Discriminant, features: Singles, frames: Frames) -> Floats:
    return _WEIGHT * log_likelihoods(discriminant, features) * frames.tracked[:, None]


def _allowed(trial: Trial, frames: Frames, labels: tuple[str, ...]) -> Bools:
    """Which phases each frame may be in, by what the mentor set in this trial."""
    in_ring = np.arange(len(labels)) >= FIRST
    allowed = np.ones((len(frames), len(labels)), dtype=bool)
    spans = [*trial.repetitions, *filter(None, [trial.example])]
    if trial.repetitions:
        allowed[:] = ~in_ring
    for span in spans:
        allowed[frames.within(span)] = in_ring
    for step in (*trial.gestures, *(trial.example.gestures if trial.example else ())):
        if step.label in labels:
            allowed[frames.within(step)] = np.array(labels) == step.label
    for span in spans:
        allowed[frames.within(span)][:1] = np.arange(len(labels)) == FIRST
    return allowed


def _ring(dwell: Floats) -> Chain:
    """Phases follow in order and come round again. Any may be skipped, or gone back to, rarely."""
    place = np.arange(len(dwell) - FIRST)
    ahead = (place - place[:, None]) % len(place)
    moves = np.zeros((len(dwell), len(dwell)))
    moves[FIRST:, FIRST:] = np.where(ahead > 0, np.maximum(_SKIP ** (ahead - 1.0), _JUMP), 0)
    moves[[BEFORE, BETWEEN], FIRST:] = np.maximum(_SKIP ** (place / 2), _JUMP)
    moves[-1, BETWEEN] = 0.2
    moves[FIRST:, AFTER] = np.where(place + 1 >= _EXIT * len(place), 0.1, 0)
    starts, ends = moves[BEFORE].copy(), moves[:, AFTER].copy()
    starts[BEFORE] = ends[AFTER] = 1
    return build_chain(starts, moves, ends, dwell)


def _completed_passes(path: Ints, dwell: Floats) -> list[tuple[int, int]]:
    """The frames of each pass through the ring, together with the restarts that led to it."""
    inside = np.flatnonzero(path >= FIRST)
    if not len(inside):
        return []
    phases = path[inside]
    early = phases[1:] - FIRST < (len(dwell) - FIRST) / 2
    again = (np.diff(phases) < 0) | (np.diff(inside) > 1)
    passes = np.split(inside, np.flatnonzero(again & early) + 1)
    spent = np.array([np.bincount(path[each], minlength=len(dwell)) for each in passes])
    done = np.minimum(spent / (_ENOUGH * dwell), 1)[:, FIRST:].mean(axis=1)
    needed = np.append(np.full(len(passes) - 1, _COMPLETE), _COMPLETE_LAST) * done.max()
    ends = np.flatnonzero(done >= needed) + 1
    return [(passes[first][0], passes[end - 1][-1] + 1) for first, end in pairwise([0, *ends])]


def _repetition(labels: tuple[str, ...], frames: Frames, start: int, path: Ints) -> Repetition:
    steps, at = [], start
    for label, run in groupby(labels[phase] for phase in path):
        first, at = at, at + len(list(run))
        if label:
            steps.append(Gesture(frames.seconds(first), frames.seconds(at), label))
    return fill_repetition(Span(frames.seconds(start), frames.seconds(at)), steps)
