"""Results as the plain values that `--json` prints."""

from dataclasses import asdict
from typing import Any

from engine.assessment.skill.evidence import HoldOut
from engine.assessment.task_model import without_moments
from engine.errors import Refusal
from engine.store.workspace import Workspace
from engine.workflows import models, skill
from engine.workflows.assessing import assess_trial
from engine.workflows.catalogue import TrialInfo, list_trials


def model_summary(workspace: Workspace, task: str) -> dict[str, Any]:
    learned = models.load_model(workspace, task)
    trials = {trial.analysed.key: trial for trial in list_trials(workspace, task)}
    reference = learned.model.reference
    return {
        "task": task,
        "model": learned.record.label,
        "simulated": any(trial.simulated for trial in trials.values()),
        "rule": learned.record.rule,
        "reference": [trials[key].name for key in reference.trial_keys],
        "left_out": [
            {"name": trials[key].name, "reason": why.text}
            for key, why in learned.model.left_out.items()
        ],
        "repetitions": len(reference.owners),
        "channels": {
            name: {
                "atoms": len(channel.atoms),
                "alpha": channel.alpha,
                "beta": channel.beta,
                "error": channel.error,
                "overlap": channel.overlap,
                "still": channel.still,
            }
            for name, channel in reference.channels.items()
        },
    }


def assessment_summary(workspace: Workspace, trial: TrialInfo) -> dict[str, Any]:
    """The task must have been validated."""
    assessment = assess_trial(workspace, trial.id)
    estimate = skill.estimate(workspace, trial.id)
    learned = models.load_model(workspace, trial.task)
    explained = assessment.moments or assessment.unlike
    return {
        "name": trial.name,
        "simulated": trial.simulated,
        "model": learned.record.label,
        "out_of_date": models.out_of_date(workspace, trial.task),
        **assessment.to_json(),
        "no_moments": None
        if explained
        else without_moments(learned.model, trial.analysed.key, assessment),
        "skill": estimate.summary() if estimate else None,
    }


def validation_summary(workspace: Workspace, task: str, hold_out: HoldOut) -> dict[str, Any]:
    """One protocol's raw predictions and figures, with the other's figures beside them."""
    checked = skill.load_skill(workspace, task)
    if checked is None:
        raise Refusal(f"“{task}” has not been validated; run `surgeme validate`.")
    model = checked.model
    trials = {trial.analysed.key: trial for trial in list_trials(workspace, task)}
    protocols = {"trainee": asdict(model.by_trainee), "attempt": asdict(model.by_attempt)}
    predictions = {name: figures.pop("trials") for name, figures in protocols.items()}
    return {
        "task": task,
        "rubric": model.rubric,
        "simulated": any(trial.simulated for trial in trials.values()),
        "trials": [
            {"name": trial.name, **row, "trainee": trial.trainee}
            for row in predictions[hold_out]
            if (trial := trials.get(row.pop("key")))
        ],
        **protocols[hold_out],
        "trusted": {"level": model.level_trust.trusted, "score": model.score_trust.trusted},
        "reasons": {"level": asdict(model.level_trust), "score": asdict(model.score_trust)},
        "protocols": protocols,
    }
