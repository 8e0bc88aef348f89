"""Learn a task's gestures from its labelled trials, and recognise them in the others.

A linear discriminant, a forest and a small network, which err in different ways, weigh each frame;
a Markov chain keeps the order plausible.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

import numpy as np

from engine.arrays import Floats, Ints
from engine.motion.features import FRAME_S, Frames, Singles, in_context
from engine.motion.recognition_forest import grow_forest, vote
from engine.motion.recognition_network import log_odds, train_network
from engine.motion.recognition_phases import (
    AFTER,
    BEFORE,
    UNKNOWN,
    DiscriminantFitter,
    build_chain,
    likeliest_phases,
    log_likelihoods,
)
from engine.motion.structure_model import Chain, Discriminant, Recogniser
from engine.motion.trial import Gesture
from engine.progress import Progress, portion

_PHASES_PER_GESTURE = 3
_SHRINKAGE = 0.1
_CONTRASTS = 100
_STEPS_PER_TREE = 6
# Forest and network also see each trial as if faster and slower, with each signal a little off.
_PACES = (1.0, 0.6, 1.6)
_JITTER = 0.3
# Neighbouring frames share most of their windows, so each is only a fraction of new evidence.
_DISCRIMINANT_WEIGHT = 0.015
_FOREST_WEIGHT = 0.12
_NETWORK_WEIGHT = 0.12
# The forest and the network favour common phases, as does the chain; this much of that is undone.
_PRIOR = 0.65
# The weight, in sightings, of an order of gestures that no labelled trial shows.
_UNSEEN = 0.02


def learn_recogniser(
    trials: Sequence[Frames], labels: Sequence[Sequence[Gesture]], trees: int, progress: Progress
) -> Recogniser:
    """Fit to one or more trials and their gestures."""
    phase_labels, openings, gesture_phases = _lay_out_phases(labels)
    count = len(phase_labels)
    paths = [_even_phases(*each) for each in zip(trials, labels, gesture_phases, strict=True)]
    lengths = [len(frames) for frames in trials]
    features = _stacked((in_context(frames.signals) for frames in trials), sum(lengths))
    fitter = DiscriminantFitter(features, _SHRINKAGE)
    discriminant = fitter.fit(np.concatenate(paths), count)

    progress(0.1, "Learning to recognise gestures")
    chain = _count_chain(paths, gesture_phases, openings, count)
    owners = np.searchsorted(openings, np.arange(count), "right")
    for path, described in zip(
        paths, np.split(features, np.cumsum(lengths[:-1], dtype=int)), strict=True
    ):
        # Move the bounds between a gesture's phases to where the motion changes.
        free = (owners == owners[path, None]) | (path == UNKNOWN)[:, None]
        evidence = np.where(free, 0.3 * log_likelihoods(discriminant, described), -1e3)
        moved = likeliest_phases(chain, evidence)
        np.copyto(path, moved, where=(path > AFTER) & (owners[moved] == owners[path]))
    phases = np.concatenate(paths)
    discriminant = fitter.fit(phases, count)
    del features, described, fitter

    random = np.random.default_rng(0)
    contrasts = _contrasts(discriminant, random)
    variants = _vary(trials, paths, random)
    row_phases = np.concatenate([variant.phases for variant in variants])
    # Forest and network want their rows laid out differently; each set is made in its turn.
    by_column = (_with_contrasts(variant.rows(), contrasts) for variant in variants)
    by_row = (variant.rows() for variant in variants)
    # From a trial or two, the simplest of the three carries over best, and gets a larger say.
    say = max(1, 3 / len(trials))
    growing, training = portion(progress, 0.3, 0.65), portion(progress, 0.65, 1.0)
    frame_counts = np.bincount(phases[phases != UNKNOWN], minlength=count) + 5.0
    return Recogniser(
        labels=phase_labels,
        openings=openings,
        discriminant=Discriminant(say * discriminant.weights, say * discriminant.offsets),
        contrasts=contrasts,
        forest=grow_forest(_stacked(by_column, len(row_phases), "F"), row_phases, trees, growing),
        network=train_network(
            _stacked(by_row, len(row_phases)), row_phases, count, _STEPS_PER_TREE * trees, training
        ),
        shares=frame_counts / frame_counts.sum(),
        chain=_count_chain(paths, gesture_phases, openings, count),
    )


def recognise(recogniser: Recogniser, frames: Frames) -> tuple[Gesture, ...]:
    """The gestures of a trial, without its idle start and end."""
    features = in_context(frames.signals)
    shares = recogniser.shares
    votes = vote(recogniser.forest, _with_contrasts(features, recogniser.contrasts), len(shares))
    evidence = _DISCRIMINANT_WEIGHT * log_likelihoods(recogniser.discriminant, features)
    prior = _PRIOR * np.log(shares)
    evidence += _FOREST_WEIGHT * (np.log(votes + 0.003) - prior)
    evidence += _NETWORK_WEIGHT * (log_odds(recogniser.network, features) - prior)
    path = likeliest_phases(recogniser.chain, evidence * frames.tracked[:, None])
    entered = np.diff(path, prepend=UNKNOWN) != 0
    bounds = np.flatnonzero(entered & np.isin(path, [AFTER, *recogniser.openings]))
    gestures = (
        Gesture(frames.seconds(start), frames.seconds(end), recogniser.labels[path[start]])
        for start, end in pairwise(sorted({0, *bounds, len(path)}))
        if path[start] > AFTER
    )
    return tuple(gesture for gesture in gestures if gesture.end_s > gesture.start_s)


def _lay_out_phases(
    labels: Sequence[Sequence[Gesture]],
) -> tuple[tuple[str, ...], Ints, list[list[range]]]:
    """Each phase's label, the phases that open a gesture, and the phases of every gesture given.

    A gesture gets phases of its own after each gesture that it commonly follows: reaching for the
    thread looks different, and leads elsewhere, before a pull and after one.
    """
    pairs = [list(pairwise(["", *(gesture.label for gesture in each)])) for each in labels]
    seen = Counter(pair for each in pairs for pair in each if pair[0])
    common = max(0.4 * len(labels), 4)
    kinds = [[pair if seen[pair] >= common else ("", pair[1]) for pair in each] for each in pairs]
    lengths: dict[tuple[str, str], list[float]] = {}
    for gestures, each in zip(labels, kinds, strict=True):
        for gesture, kind in zip(gestures, each, strict=True):
            lengths.setdefault(kind, []).append((gesture.end_s - gesture.start_s) / FRAME_S)
    phase_labels, phases = ["", ""], {}
    for kind, frames in lengths.items():
        count = int(np.clip(median(frames) // 2, 1, _PHASES_PER_GESTURE))
        phases[kind] = range(len(phase_labels), len(phase_labels) + count)
        phase_labels += [kind[1]] * count
    openings = np.array([each.start for each in phases.values()])
    return tuple(phase_labels), openings, [[phases[kind] for kind in each] for each in kinds]


def _even_phases(frames: Frames, gestures: Sequence[Gesture], phases: list[range]) -> Ints:
    """Each frame's phase, with every gesture divided evenly."""
    path = np.full(len(frames), UNKNOWN)
    path[: frames.within(gestures[0]).start] = BEFORE
    path[frames.within(gestures[-1]).stop :] = AFTER
    for gesture, own in zip(gestures, phases, strict=True):
        stretch = path[frames.within(gesture)]
        stretch[:] = np.linspace(own.start, own.stop, len(stretch), endpoint=False)
    path[~frames.tracked] = UNKNOWN
    return path


def _count_chain(
    paths: list[Ints], gesture_phases: list[list[range]], openings: Ints, count: int
) -> Chain:
    """How long each phase lasts and what follows it. Any gesture may follow any other, rarely."""
    closings = np.append(openings[1:], count) - 1
    moves = np.zeros((count, count))
    moves[np.ix_([BEFORE, *closings], [AFTER, *openings])] = _UNSEEN
    moves[closings, openings] = moves[BEFORE, AFTER] = 0
    visits = np.zeros(count)
    for each in gesture_phases:
        order = np.array([BEFORE, *(phase for own in each for phase in own), AFTER])
        np.add.at(moves, (order[:-1], order[1:]), 1)
        np.add.at(visits, order, 1)
    phases = np.concatenate(paths)
    dwell = np.bincount(phases[phases != UNKNOWN], minlength=count) / visits
    dwell[[BEFORE, AFTER]] = np.maximum(dwell[[BEFORE, AFTER]], 5)
    # A recording may also begin and end within the task, and need not be idle at all.
    starts, ends = moves[BEFORE] + _UNSEEN / 10, moves[:, AFTER] + _UNSEEN / 10
    starts[BEFORE] = ends[AFTER] = len(paths)
    starts[AFTER] = ends[BEFORE] = 0
    return build_chain(starts, moves, ends, dwell)


def _contrasts(discriminant: Discriminant, random: np.random.Generator) -> Floats:
    """Directions between random pairs of phases, along which a tree can split aslant."""
    one, other = random.integers(len(discriminant.offsets), size=(2, _CONTRASTS))
    return discriminant.weights[:, one] - discriminant.weights[:, other]


def _with_contrasts(features: Singles, contrasts: Floats) -> Singles:
    return np.hstack([features, features @ contrasts.astype(np.float32)])


def _stacked(blocks: Iterable[Singles], length: int, order: Literal["C", "F"] = "C") -> Singles:
    """Like `np.vstack`, without holding every block and their copy at once."""
    stack, filled = np.empty((length, 0), np.float32), 0
    for block in blocks:
        if not stack.size:
            stack = np.empty((length, block.shape[1]), np.float32, order)
        stack[filled : filled + len(block)] = block
        filled += len(block)
    return stack


@dataclass(frozen=True, eq=False)
class _Variant:
    """A share of one trial's frames, as if at another pace."""

    signals: Singles
    pace: float
    kept: Ints
    phases: Ints

    def rows(self) -> Singles:
        return in_context(self.signals, self.pace)[self.kept]


def _vary(
    trials: Sequence[Frames], paths: list[Ints], random: np.random.Generator
) -> list[_Variant]:
    """The frames to learn from, shared out among the paces."""
    variants = []
    for frames, path in zip(trials, paths, strict=True):
        recorded = np.count_nonzero(frames.signals, axis=0) > 0
        for turn, pace in enumerate(_PACES):
            jitter = _JITTER * (pace != 1) * recorded * random.standard_normal((2, len(recorded)))
            gain, offset = jitter.astype(np.float32)
            kept = np.flatnonzero(path != UNKNOWN)[turn :: len(_PACES)]
            variants.append(_Variant(frames.signals * (1 + gain) + offset, pace, kept, path[kept]))
    return variants
