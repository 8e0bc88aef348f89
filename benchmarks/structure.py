"""How well are gestures and repetitions found in the trials of a person never seen?

python -m benchmarks.structure
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.real_data import TASKS, jigsaws_trials
from benchmarks.tables import print_header, print_row
from engine.arrays import Floats
from engine.motion.features import describe, in_context
from engine.motion.recognition_phases import build_chain, likeliest_phases
from engine.motion.recording import samples
from engine.motion.repetitions import cut_repetitions, learn_cycle
from engine.motion.structure import find_structure, learn_structure
from engine.motion.trial import Gesture, Span, Trial

DRAWS = 4  # examples, and single labelled trials, for each trainee left out


def bare(trial: Trial) -> Trial:
    """The trial without its labels."""
    return replace(trial, gestures=())


def folds(trials: Sequence[Trial]) -> Iterator[tuple[list[Trial], list[Trial]]]:
    """The others' trials and each trainee's own, in turn."""
    for trainee in dict.fromkeys(trial.trainee for trial in trials):
        yield (
            [t for t in trials if t.trainee != trainee],
            [t for t in trials if t.trainee == trainee],
        )


def frame_counts(truth: Sequence[Gesture], found: Sequence[Gesture]) -> Floats:
    """Labelled samples that were given their own label, and all labelled samples."""
    right = sum(_shared(a, b) for a in truth for b in found if a.label == b.label)
    return np.array([right, sum(_shared(gesture, gesture) for gesture in truth)], dtype=float)


def edit_score(truth: Sequence[Gesture], found: Sequence[Gesture]) -> float:
    """One less the Levenshtein distance between the label sequences, over the longer's length."""
    ours, theirs = ([key for key, _ in groupby(g.label for g in each)] for each in (truth, found))
    row = list(range(len(theirs) + 1))
    for done, label in enumerate(ours, 1):
        above, row = row, [done]
        for at, other in enumerate(theirs):
            row.append(min(row[-1] + 1, above[at + 1] + 1, above[at] + (label != other)))
    return 1 - row[-1] / max(len(ours), len(theirs))


def overlap_counts(truth: Sequence[Span], found: Sequence[Span]) -> Floats:
    """Twice the one-to-one matches whose intersection is half their union or more, and all spans.

    Their ratio is F1.
    """
    left = list(found)
    for span in truth:
        for other in left:
            union = Span(min(span.start_s, other.start_s), max(span.end_s, other.end_s))
            if 2 * _shared(span, other) >= _shared(union, union):
                left.remove(other)
                break
    return np.array([2 * (len(found) - len(left)), len(truth) + len(found)], dtype=float)


def ratio(counts: Sequence[Floats]) -> float:
    """Pool pairs of counts, and divide."""
    part, whole = np.sum(counts, axis=0)
    return float(part / whole)


def _shared(one: Span, other: Span) -> int:
    both = samples(max(one.start_s, other.start_s), min(one.end_s, other.end_s))
    return max(both.stop - both.start, 0)


def plain_discriminant(others: Sequence[Trial], own: Sequence[Trial]) -> list[list[Gesture]]:
    """The peer: scikit-learn's discriminant on the same features, one state a gesture, Viterbi."""
    rows, names = [], []
    for trial in others:
        frames = describe(trial.recording)
        rows.append(in_context(frames.signals))
        names.append(np.full(len(frames), "", dtype=object))
        for gesture in trial.gestures:
            names[-1][frames.within(gesture)] = gesture.label
    labels, codes = np.unique(np.concatenate(names), return_inverse=True)
    peer = LinearDiscriminantAnalysis("lsqr", shrinkage=0.1).fit(np.vstack(rows), codes)
    moves = np.full((len(labels), len(labels)), 0.02)
    np.add.at(moves, (codes[:-1], codes[1:]), 1)
    anywhere = np.ones(len(labels))
    chain = build_chain(anywhere, moves, anywhere, anywhere)
    chain = replace(chain, moves=np.log(moves / moves.sum(axis=1, keepdims=True)))
    found = []
    for trial in own:
        frames = describe(trial.recording)
        evidence = peer.decision_function(in_context(frames.signals)) - np.log(peer.priors_)
        path = likeliest_phases(chain, 0.15 * evidence)
        bounds = np.flatnonzero(np.diff(path, prepend=-1, append=-1))
        found.append(
            [
                Gesture(frames.seconds(start), frames.seconds(end), labels[path[start]])
                for start, end in pairwise(bounds)
                if labels[path[start]]
            ]
        )
    return found


def _print_rows(task: str) -> None:
    trials = [trial for trial in jigsaws_trials(task) if trial.gestures]
    cycle = learn_cycle([trial.gestures for trial in trials])
    random = np.random.default_rng(2014)
    results: dict[str, list[tuple[Floats, float, Floats]]] = {}
    seconds: dict[str, list[tuple[float, float]]] = {}

    def judge(
        method: str, trial: Trial, gestures: Sequence[Gesture], spans: Sequence[Span]
    ) -> None:
        results.setdefault(method, []).append(
            (
                frame_counts(trial.gestures, gestures),
                edit_score(trial.gestures, gestures),
                overlap_counts(cut_repetitions(cycle, trial.gestures), spans),
            )
        )

    def run(method: str, given: Sequence[Trial], own: Sequence[Trial]) -> None:
        started = time.process_time()
        model = learn_structure(given)
        learned = time.process_time()
        for trial in own:
            structure = find_structure(model, bare(trial))
            judge(method, trial, structure.gestures, structure.repetitions)
        each = (time.process_time() - learned) / len(own)
        seconds.setdefault(method, []).append((learned - started, each))

    for others, own in folds(trials):
        run("all others' labels", others, own)
        for trial, gestures in zip(own, plain_discriminant(others, own), strict=True):
            spans = cut_repetitions(cycle, gestures)
            judge("the same, scikit-learn LDA + Viterbi", trial, gestures, spans)
        for _ in range(DRAWS):
            chosen = others[random.integers(len(others))]
            rest = [bare(trial) for trial in others if trial is not chosen]
            run("one labelled trial", [chosen, *rest], own)
            repetitions = cut_repetitions(cycle, chosen.gestures)
            example = repetitions[random.integers(len(repetitions))]
            run("one example, steps named", [replace(bare(chosen), example=example), *rest], own)
            unnamed = replace(example, gestures=())
            run("one example", [replace(bare(chosen), example=unnamed), *rest], own)

    for method, each in results.items():
        frames, edits, overlaps = zip(*each, strict=True)
        gestures = (f"{ratio(frames):.3f}", f"{np.mean(edits):.3f}") if ratio(frames) else ("", "")
        times = "", ""
        if method in seconds:
            learning, finding = np.median(seconds[method], axis=0)
            times = f"{learning:.2f} s", f"{1000 * finding:.0f} ms"
        print_row(task, method, *gestures, f"{ratio(overlaps):.3f}", *times)


def main() -> None:
    """Print the table."""
    print_header(
        "task", "learned from", "frame accuracy", "edit score", "repetition F1", "learn", "a trial"
    )
    for task in TASKS:
        _print_rows(task)
    print(
        "\nThe held-out trainee reaches nothing that is fitted. But the recipe and its constants\n"
        "were developed on these two tasks, against these scores, over about 125 variants of\n"
        "recognition and 70 of matching, so expect less on another task. Times are CPU times."
    )


if __name__ == "__main__":
    main()
