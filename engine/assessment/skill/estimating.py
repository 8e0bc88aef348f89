"""Estimate a trial's level and score with a stored fold that never saw its trainee."""

from engine.assessment.skill.estimate import SkillEstimate
from engine.assessment.skill.evidence import Trust
from engine.assessment.skill.features import MEASURED
from engine.assessment.skill.folds import Prediction, predict
from engine.assessment.skill.model import Fold, SkillModel
from engine.assessment.skill.observing import Observer
from engine.assessment.skill.styles import closest_styles
from engine.motion.trial import Trial

# Standard deviations from the rated trials beyond which validation says nothing about a trial.
_FARTHEST = 5.0


def estimate_skill(model: SkillModel, trial: Trial, unlike: str | None = None) -> SkillEstimate:
    """Nothing is refitted. `unlike` is the assessment's reason for not scoring the trial."""
    fold = model.folds[model.fold_of.get(trial.trainee, 0)]
    if trial.key in fold.seen_trials:
        moved = Trust(
            False,
            "This trial belonged to another trainee when skill was learned.",
            "Learn the task again.",
        )
        return SkillEstimate(None, None, {}, moved, moved, (), ())
    prediction = predict(fold, Observer().observe(trial, fold.structure, fold.reference))
    doubt = Trust(False, unlike) if unlike else _doubt(fold, prediction)

    def trust(of_cohort: Trust, estimated: bool) -> Trust:
        if not of_cohort.trusted:
            return of_cohort
        unmatched = Trust(
            False, "No other trainee's trials can be compared with this one.", "Add more trainees."
        )
        return doubt or (of_cohort if estimated else unmatched)

    score_trust = trust(model.score_trust, prediction.score is not None)
    return SkillEstimate(
        level=prediction.level,
        score=prediction.score,
        items=prediction.items,
        level_trust=trust(model.level_trust, prediction.level is not None),
        score_trust=score_trust,
        trusted_items=tuple(
            item for item in model.trusted_items if score_trust.trusted and item in prediction.items
        ),
        closest=closest_styles(model.styles, trial.trainee, prediction.observation.covariance),
    )


def _doubt(fold: Fold, prediction: Prediction) -> Trust | None:
    """Why the cohort's validation does not speak for this trial. A fragment would look expert."""
    seen = prediction.observation
    if not prediction.described:
        return Trust(
            False,
            "This recording lacks a hand or a signal that the other trials have.",
            "Check the tracking, or record the trial again with the same set-up.",
        )
    if seen.repetitions < fold.fewest_repetitions:
        return Trust(
            False,
            f"This trial has {seen.repetitions} of the {fold.fewest_repetitions} repetitions that "
            "the others have, and doing less would pass for doing it quickly.",
            "Record the whole task, or correct the repetitions on the timeline.",
        )
    if not fold.score:
        return None
    regression = fold.score.regression
    distances = abs(seen.features - regression.centres) / regression.spreads
    for feature, distance in zip(MEASURED.values(), distances, strict=True):
        if feature.main and distance > _FARTHEST:
            return Trust(
                False,
                f"On “{feature.name}”, this trial lies far outside all the rated ones.",
                "Check that the recording is whole and of this task, or rate some trials like it.",
            )
    return None
