"""How well moments are found, with each trial's trainee left out of all that is learned.

The error labels are read here alone, and only to score what was found without them.
"""

import csv
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.real_data import REAL_DATA, TASKS, jigsaws_trials
from benchmarks.structure import bare
from benchmarks.tables import print_header, print_row
from engine.assessment.result import Assessment
from engine.assessment.task_model import TaskModel, assess, default_reference, learn_task
from engine.motion.recording import RATE_HZ
from engine.motion.simulator import simulate_cohort
from engine.motion.trial import Span, Trial

WELL_RATED = 24
Folds = list[tuple[TaskModel, Trial]]


def held_out(trials: Sequence[Trial]) -> Folds:
    """Each trial, with a model learned from the other trainees alone."""
    folds = []
    for trainee in dict.fromkeys(trial.trainee for trial in trials):
        others = [trial for trial in trials if trial.trainee != trainee]
        model = learn_task(others, default_reference(others)[0])
        folds += [(model, trial) for trial in trials if trial.trainee == trainee]
    return folds


def overlap(first: Span, second: Span) -> float:
    return max(min(first.end_s, second.end_s) - max(first.start_s, second.start_s), 0.0)


def covers(moment: Span, span: Span) -> bool:
    """Whether they share half of the shorter one, so that merely touching does not count."""
    return overlap(moment, span) >= min(s.end_s - s.start_s for s in (moment, span)) / 2


def error_labels() -> dict[str, list[tuple[Span, str, bool]]]:
    labels = defaultdict(list)
    with (REAL_DATA / "jigsaws" / "suturing_errors.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            span = Span((int(row["start"]) - 1) / RATE_HZ, int(row["end"]) / RATE_HZ)
            labels[row["trial"]].append((span, row["gesture"], row["error"] == "1"))
    return labels


def within_type_auc(types: np.ndarray, errors: np.ndarray, scores: np.ndarray) -> list[float]:
    """The AUC within each gesture type, averaged by gestures and by comparable pairs."""
    mixed = [types == t for t in np.unique(types) if 0 < errors[types == t].mean() < 1]
    aucs = [roc_auc_score(errors[at], scores[at]) for at in mixed]
    pairs = [errors[at].sum() * (~errors[at]).sum() for at in mixed]
    return [np.average(aucs, weights=weights) for weights in (np.sum(mixed, axis=1), pairs)]


def error_rows(assessed: Sequence[tuple[Trial, Assessment]]) -> Iterator[tuple]:
    """Type, error, deviation, duration and whether it got a moment, for each labelled gesture."""
    labels = error_labels()
    for trial, assessment in assessed:
        gestures = assessment.structure.gestures
        for span, label, error in labels[trial.key]:
            at = int(np.argmax([overlap(span, gesture) for gesture in gestures]))
            flagged = any(covers(moment, span) for moment in assessment.moments)
            deviation = assessment.gestures.deviation(at) or 0.0
            well_rated = trial.score is not None and trial.score.total >= WELL_RATED
            yield label, error, deviation, span.end_s - span.start_s, flagged, well_rated


def report_errors(folds: Folds) -> None:
    print_header(
        "suturing errors, ranked by", "gestures", "AUC, types weighted by gestures", "by pairs"
    )
    flags = {}
    for name, prepare in (("transcribed", lambda trial: trial), ("recognised", bare)):
        assessed = [(t, assess(model, prepare(t))) for model, t in folds if t.gestures]
        types, errors, deviations, seconds, flagged, well = map(
            np.array, zip(*error_rows(assessed), strict=True)
        )
        rankings = {f"deviation, {name} gestures": deviations}
        if name == "transcribed":
            rankings = {"duration alone": seconds, **rankings}
        for title, scores in rankings.items():
            by_gestures, by_pairs = within_type_auc(types, errors, scores)
            print_row(title, len(types), f"{by_gestures:.3f}", f"{by_pairs:.3f}")
        flags[name] = flagged[well & ~errors], flagged[~errors], flagged[errors]
    print_header(
        "gestures that get a moment", "error-free, rated 24+", "error-free", "with an error"
    )
    for name, groups in flags.items():
        print_row(name, *(share(group.sum(), len(group)) for group in groups))


def share(count: int, total: int) -> str:
    return f"{count / total:.1%} ({count} of {total})"


def report_faults() -> None:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    planted: Counter[str] = Counter()
    cohort = {trial.name: trial for trial in simulate_cohort()}
    for task in dict.fromkeys(trial.task for trial in cohort.values()):
        trials = [trial.as_trial() for trial in cohort.values() if trial.task == task]
        planted.update(fault.kind for trial in trials for fault in cohort[trial.key].faults)
        labelled = held_out(trials)
        for name, folds in {
            "labelled": labelled,
            "recognised": [(model, bare(trial)) for model, trial in labelled],
            "no labels in the task": held_out([bare(trial) for trial in trials]),
        }.items():
            for model, trial in folds:
                if faults := cohort[trial.key].faults:
                    top = assess(model, trial).moments[:3]
                    found[name].update(f.kind for f in faults if any(covers(m, f) for m in top))
    print_header("simulated faults in the top three", "all", *planted)
    for name, hits in found.items():
        kinds = (f"{hits[kind]} of {planted[kind]}" for kind in planted)
        print_row(name, share(hits.total(), planted.total()), *kinds)


def swapped(trial: Trial) -> Trial:
    hands = trial.recording.hands
    recording = replace(trial.recording, hands={"left": hands["right"], "right": hands["left"]})
    return replace(bare(trial), load=lambda: recording)


def report_screening(folds: dict[str, Folds]) -> None:
    print_header("not scored", "own trials", "the other task's", "hands swapped, and called so")
    for task, other in zip(TASKS, reversed(TASKS), strict=True):
        models = {trial.trainee: model for model, trial in folds[task]}
        own = [trial.key for model, trial in folds[task] if assess(model, bare(trial)).unlike]
        foreign = [assess(models[t.trainee], bare(t)).unlike for _, t in folds[other]]
        swaps = [assess(model, swapped(trial)).unlike for model, trial in folds[task]]
        print_row(
            task,
            f"{len(own)} of {len(folds[task])} ({', '.join(own)})",
            share(sum(map(bool, foreign)), len(foreign)),
            share(sum(bool(s and s.cause == "swapped") for s in swaps), len(swaps)),
        )


def report_ranges(folds: dict[str, Folds]) -> None:
    print_header(
        "task",
        "gesture metrics in range, best-rated quarter",
        "moments a trial, that quarter",
        "the rest",
        "learning, CPU s",
        "assessing a bare trial, CPU s",
    )
    for task in TASKS:
        trials = jigsaws_trials(task)
        best = default_reference(trials)[0]
        assessed = [(t.key in best, assess(model, t)) for model, t in folds[task] if t.score]
        verdicts = Counter(
            reading.verdict
            for good, assessment in assessed
            for at in range(len(assessment.structure.gestures) * good)
            for reading in assessment.gestures.readings(at)
            if reading.verdict
        )
        counts = [
            np.mean([len(a.moments) for good, a in assessed if good == wanted and not a.unlike])
            for wanted in (True, False)
        ]
        started = time.process_time()
        model = learn_task(trials, best)
        learned = time.process_time()
        for trial in trials:
            assess(model, bare(trial))
        each = (time.process_time() - learned) / len(trials)
        print_row(
            task,
            f"{verdicts['within'] / verdicts.total():.1%}",
            f"{counts[0]:.1f}",
            f"{counts[1]:.1f}",
            f"{learned - started:.1f}",
            f"{each:.2f}",
        )


def main() -> None:
    report_faults()
    if not REAL_DATA.is_dir():
        print("\nThe real recordings are absent; point SURGEME_TEST_DATA at their folder.")
        return
    folds = {task: held_out(jigsaws_trials(task)) for task in TASKS}
    report_errors(folds["Suturing"])
    report_screening(folds)
    report_ranges(folds)


if __name__ == "__main__":
    main()
