"""Learn all that a task's trials teach, and assess any trial against it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.assessment.case import Case
from engine.assessment.coding import code_trial
from engine.assessment.deviation import Comparison, compare
from engine.assessment.moments import FEWEST_ROWS, find_moments, find_strengths
from engine.assessment.norms import Norms, learn_norms
from engine.assessment.reference import AUTOMATIC, MAX_TRIALS, learn_reference
from engine.assessment.reference_model import Reference, ReferenceSettings
from engine.assessment.result import Assessment, Table
from engine.assessment.screening import Screen, Unlike, learn_screen, screen_trial
from engine.assessment.survey import Scope, Survey, survey_trial
from engine.errors import Refusal
from engine.motion.gestures import repetition_noun
from engine.motion.kinematics import kinematics
from engine.motion.metrics import COLUMN, METRICS, Meter
from engine.motion.structure import StructureModel, find_structure, learn_structure
from engine.motion.trial import Repetition, Structure, Trial
from engine.motion.turns import fair_share
from engine.progress import Progress, portion, silent

BEST_RATED, EXPERTS = "the best-rated quarter", "the experts"


@dataclass(frozen=True, eq=False)
class TaskModel:
    """What a task's trials say about its structure, and its reference about its standard."""

    structure: StructureModel
    reference: Reference
    norms: Norms
    screen: Screen
    reference_keys: tuple[str, ...]  # as chosen
    left_out: dict[str, Unlike]  # those of them that are unlike the task, and so were not used


def default_reference(trials: Sequence[Trial]) -> tuple[tuple[str, ...], str]:
    """The keys of the default reference, and the rule that chose it: BEST_RATED or EXPERTS.

    Scores come first, because stated experts can perform poorly.
    """
    rated = sorted(
        (trial for trial in trials if trial.score), key=lambda t: -t.score.merit if t.score else 0
    )
    totals = {trial.score.total for trial in rated if trial.score}
    if len({trial.trainee for trial in rated}) >= 2 and len(totals) >= 2:
        best = rated[: math.ceil(len(rated) / 4)]
        if len({trial.trainee for trial in best}) == 1:
            best.append(next(trial for trial in rated if trial.trainee != best[0].trainee))
        return tuple(trial.key for trial in trials if trial in best), BEST_RATED
    if experts := tuple(trial.key for trial in trials if trial.level == "expert"):
        return experts, EXPERTS
    raise Refusal(
        "This task has no expert's trial, and no differing scores from two trainees, to take a "
        "reference from; mark a trainee as expert, rate some trials, or choose the reference "
        "yourself."
    )


def learn_task(
    trials: Sequence[Trial],
    reference_keys: Sequence[str],
    settings: ReferenceSettings = AUTOMATIC,
    progress: Progress = silent,
) -> TaskModel:
    """Learn the structure from all of a task's trials, and the standard from its reference."""
    wanted = set(reference_keys)
    chosen = [trial for trial in trials if trial.key in wanted]
    if not chosen:
        raise Refusal("The reference has none of this task's trials; choose at least one.")
    read = fair_share(chosen, MAX_TRIALS)
    screen, unlike = _screen(trials, read, portion(progress, 0, 0.15))
    used = [trial for trial in read if trial.key not in unlike]
    if not used:
        text = unlike[chosen[0].key].text
        raise Refusal(f"No trial of the reference can be used: {text[0].lower()}{text[1:]}")

    # The mentor's own marks are kept, whatever the screen makes of their trial.
    teaching = [t for t in trials if t.key not in unlike or t.example or t.corrected]
    structure = learn_structure(teaching, portion(progress, 0.15, 0.5))
    structures = [find_structure(structure, trial) for trial in used]
    reference = learn_reference(used, structures, settings, portion(progress, 0.5, 0.85))
    surveys = []
    for done, (trial, found) in enumerate(zip(used, structures, strict=True)):
        progress(0.85 + 0.15 * done / len(used), "Measuring the reference's ranges")
        coding = code_trial(reference, trial, found)
        meter = Meter(trial.recording)
        surveys.append(survey_trial(meter, found, reference, coding, every_stretch=True))
    norms = learn_norms([t.key for t in used], [t.trainee for t in used], surveys)
    left_out = {key: why for key, why in unlike.items() if key in wanted}
    return TaskModel(structure, reference, norms, screen, tuple(t.key for t in chosen), left_out)


def assess(model: TaskModel, trial: Trial) -> Assessment:
    """Judge a trial against the reference; a reference trial, against the rest of it."""
    recording = trial.recording
    trial = replace(trial, load=lambda: recording)
    meter = Meter(recording)
    unlike = screen_trial(model.screen, trial.key, meter.hands)
    if unlike and not (trial.gestures or trial.repetitions):
        # Whatever recognition found in another task's motion would be invented.
        structure = Structure((), (Repetition(0.0, recording.duration_s),), "whole")
    else:
        structure = find_structure(model.structure, trial)
    coding = None if unlike else code_trial(model.reference, trial, structure)
    survey = survey_trial(meter, structure, model.reference, coding)
    comparable = not (unlike or _is_marked_since(model, structure))
    ranges = model.norms.ranges_for(trial.key) if comparable else {}
    others = model.norms.others(trial.key)
    comparison = compare(survey, ranges)
    if _is_cut_short(comparison, others):
        comparison = compare(survey.by_parts_only(), ranges)
    tables = (
        _table(comparison, "trial"),
        _table(comparison, "repetition"),
        _table(comparison, "gesture"),
    )
    if coding is None:
        return Assessment(structure, None, *tables, (), (), unlike)
    one, many = (repetition_noun(model.structure, trial.task, plural) for plural in (False, True))
    case = Case(
        structure, meter, coding, comparison, model.reference, others, trial.task, (one, many)
    )
    moments = find_moments(case)
    return Assessment(structure, coding, *tables, moments, find_strengths(case, moments), None)


def without_moments(model: TaskModel, key: str, assessment: Assessment) -> str:
    """What to say of a scored trial that has no moments. That is praise only if it was judged."""
    if _is_marked_since(model, assessment.structure):
        return (
            "The reference was learned from whole trials, so it has to be learned again before "
            "this trial's repetitions can be compared."
        )
    if sum(survey.repetitions for survey in model.norms.others(key)) < FEWEST_ROWS:
        return (
            "The reference is too small to tell what stands out in this trial; it needs "
            f"{FEWEST_ROWS} or more repetitions from other trials."
        )
    if assessment.trial.deviation() is None:
        return (
            "Nothing stands out in the parts that could be compared, but the trial is unfinished "
            "or has long gaps in its tracking."
        )
    return "Nothing in this trial stands out from the reference."


def _is_marked_since(model: TaskModel, structure: Structure) -> bool:
    """Whether the mentor has divided the trial, while the reference still knows only whole ones."""
    return structure.source in ("matched", "corrected") and not any(vars(model.structure).values())


def _is_cut_short(comparison: Comparison, others: Sequence[Survey]) -> bool:
    """Whether doing less of the task would pass for doing it quickly and economically."""
    fewest = min((survey.repetitions for survey in others), default=0)
    return comparison.survey.repetitions < fewest and comparison.scores[0, COLUMN["time"]] < 0


def _screen(
    trials: Sequence[Trial], chosen: Sequence[Trial], progress: Progress
) -> tuple[Screen, dict[str, Unlike]]:
    """Learn what the task looks like, and find the strays among the trials that were read."""
    majority = fair_share(trials, MAX_TRIALS)
    read = list(dict.fromkeys([*chosen, *majority]))
    for sample in (majority, chosen):
        progress(0.0, "Checking that the trials belong together")
        screen, unlike = learn_screen(sample), {}
        for done, trial in enumerate(read):
            progress(done / len(read), "Checking that the trials belong together")
            if why := screen_trial(screen, trial.key, kinematics(trial.recording)):
                unlike[trial.key] = why
        # Where the reference and the majority disagree, the reference says what the task is.
        if 2 * sum(trial.key in unlike for trial in chosen) <= len(chosen):
            break
    return screen, unlike


def _table(comparison: Comparison, scope: Scope) -> Table:
    rows = comparison.survey.rows
    parts = [at for at, row in enumerate(rows) if row.scope == scope]
    return Table(
        values=comparison.survey.values[parts, : len(METRICS)],
        compared=np.isfinite(comparison.scores[parts, : len(METRICS)]),
        deviations=comparison.deviations[parts],
        kinds=tuple(rows[at].kind for at in parts),
        ranges={rows[at].kind: comparison.bounds[at, :, : len(METRICS)].copy() for at in parts},
    )
