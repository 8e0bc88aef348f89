"""Fit and validate a task's skill models, once, for every later estimate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import Event, Lock

from joblib import Parallel, cpu_count, delayed

from engine.assessment.skill.evidence import HoldOut, Validation
from engine.assessment.skill.folds import fit_fold, is_labelled, predict
from engine.assessment.skill.maps import level_maps
from engine.assessment.skill.model import Fold, ScoreLimits, SkillModel
from engine.assessment.skill.observing import Observer
from engine.assessment.skill.sampling import MOST_TRIALS, bounded, deal
from engine.assessment.skill.styles import learn_styles
from engine.assessment.skill.trust import beats_the_mean, level_trust, score_trust
from engine.assessment.skill.validation import Outcome, outcome, validate
from engine.errors import Refusal
from engine.motion.repetitions import learn_cycle
from engine.motion.structure import StructureModel, learn_structure
from engine.motion.trial import Trial
from engine.progress import Progress, portion, silent

ATTEMPT_FOLDS = 5
RECOGNISER_TREES = 12  # the features need only rough gestures, and every fold stores its own
# A laptop with two cores keeps one for the pages. Much of a fold holds the GIL, so more than two
# threads would cost memory and gain nothing.
THREADS = 2 if cpu_count() > 2 else 1


@dataclass(frozen=True)
class _Split:
    hold_out: HoldOut | None  # None for the model that new trainees get
    training: list[Trial]
    held_out: list[Trial]


def fit_skill(
    trials: Sequence[Trial], progress: Progress = silent, limits: ScoreLimits | None = None
) -> SkillModel:
    """Fit to all of a task's trials, labelled or not. The same input gives the same model.

    A cohort that cannot support an estimate still gets a model, whose `Trust`s say why.
    """
    rubrics = {trial.score.rubric for trial in trials if trial.score}
    if len(rubrics) > 1:
        raise Refusal(
            f"These trials are rated on {' and '.join(sorted(rubrics))}, which cannot share a "
            "model; choose one rubric."
        )
    labelled = [trial for trial in trials if is_labelled(trial)]
    folds_of = deal(trial.trainee for trial in labelled)
    # Trainees without a level or score stay out altogether, so the first fold can serve them.
    known = [trial for trial in trials if trial.trainee in folds_of]
    splits = [
        _Split(None, known, []),
        *_splits("trainee", known, [folds_of[trial.trainee] for trial in known]),
        *_attempt_splits(known),
    ]
    observer = Observer()
    results = _run(splits, limits, observer, portion(progress, 0, 0.9))
    folds = [
        fold
        for split, (fold, _) in zip(splits, results, strict=True)
        if split.hold_out != "attempt"
    ]

    def validation(hold_out: HoldOut) -> Validation:
        made = [r[1] for s, r in zip(splits, results, strict=True) if s.hold_out == hold_out]
        found = {each[0].key: each for outcomes in made for each in outcomes}
        return validate(hold_out, len(made), [found[t.key] for t in trials if t.key in found])

    shown, covariances = bounded(trials, 3 * MOST_TRIALS), []
    for done, trial in enumerate(shown):
        progress(0.9 + 0.05 * done / len(shown), "Comparing the trainees' styles")
        covariances.append(observer.observe(trial, folds[0].structure, None).covariance)
    styles = learn_styles(shown, covariances)
    progress(0.95, "Weighing the evidence")
    by_trainee = validation("trainee")
    trust_in_score = score_trust(trials, by_trainee.score)
    return SkillModel(
        rubric=next(iter(rubrics), None),
        folds=tuple(folds),
        fold_of={trainee: fold + 1 for trainee, fold in folds_of.items()},
        by_trainee=by_trainee,
        by_attempt=validation("attempt"),
        level_trust=level_trust(trials, by_trainee.level),
        score_trust=trust_in_score,
        trusted_items=tuple(
            item
            for item, figures in by_trainee.items.items()
            if trust_in_score.trusted and beats_the_mean(figures)
        ),
        styles=styles,
        maps=level_maps(folds[0], styles),
    )


def _splits(hold_out: HoldOut, trials: Sequence[Trial], folds: Sequence[int]) -> list[_Split]:
    dealt = list(zip(trials, folds, strict=True))
    return [
        _Split(
            hold_out,
            [trial for trial, own in dealt if own != fold],
            [trial for trial, own in dealt if own == fold and is_labelled(trial)],
        )
        for fold in sorted({own for trial, own in dealt if is_labelled(trial)})
    ]


def _attempt_splits(known: Sequence[Trial]) -> list[_Split]:
    """On no more trials than a fold reads, so that it knows the trainees it is tried on."""
    chosen = set(bounded([trial for trial in known if is_labelled(trial)]))
    trials = [trial for trial in known if trial in chosen or not is_labelled(trial)]
    folds_of = deal(sorted(trial.attempt for trial in trials), ATTEMPT_FOLDS)
    return _splits("attempt", trials, [folds_of[trial.attempt] for trial in trials])


def _structure(split: _Split, progress: Progress) -> StructureModel:
    labels = [trial.gestures for trial in split.training if trial.gestures]
    unlabelled = (not t.gestures for t in (*split.training, *split.held_out) if is_labelled(t))
    # A fold that is not kept needs a recogniser only for trials that it has in hand.
    if not split.training or (split.hold_out == "attempt" and not any(unlabelled)):
        return StructureModel(learn_cycle(labels))
    return learn_structure(split.training, progress, RECOGNISER_TREES)


def _run(
    splits: Sequence[_Split], limits: ScoreLimits | None, observer: Observer, progress: Progress
) -> list[tuple[Fold, list[Outcome]]]:
    shares, lock, ended = [0.0] * len(splits), Lock(), Event()

    def work(at: int, split: _Split) -> tuple[Fold, list[Outcome]]:
        def report(share: float, _: str) -> None:
            if ended.is_set():  # joblib leaves the other thread running when one raises
                raise InterruptedError
            with lock:
                shares[at] = max(share, shares[at])
                done = f"{shares.count(1)} of {len(splits)}"
                progress(sum(shares) / len(splits), f"Validating skill estimates: {done} models")

        structure = _structure(split, portion(report, 0, 0.2))
        fold = fit_fold(split.training, structure, limits, observer, portion(report, 0.2, 0.9))
        outcomes = []
        for done, trial in enumerate(split.held_out):
            report(0.9 + 0.1 * done / len(split.held_out), "")
            seen = observer.observe(trial, fold.structure, fold.reference)
            outcomes.append(outcome(fold, trial, predict(fold, seen)))
        report(1, "")
        return replace(
            fold, reference=fold.reference and fold.reference.for_other_trials()
        ), outcomes

    try:
        # Threads, since forked workers hang once numba or OpenMP has run.
        return Parallel(THREADS, backend="threading")(
            delayed(work)(at, split) for at, split in enumerate(splits)
        )
    finally:
        ended.set()
