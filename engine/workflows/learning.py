"""Learning a task's reference."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import delete

from engine.assessment.reference_model import ReferenceSettings
from engine.assessment.task_model import learn_task
from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.store.packing import converter, pack
from engine.store.tables import ModelRow
from engine.store.trials import require_trials, spelling
from engine.store.workspace import Workspace
from engine.wording import counted
from engine.workflows import models
from engine.workflows.catalogue import TrialInfo, find_task, list_trials
from engine.workflows.compiling import announcing_compilation


def learn(
    workspace: Workspace,
    task: str,
    progress: Progress = silent,
    *,
    rule: models.Rule | None = None,
    reference_ids: Sequence[int] = (),
    settings: dict[str, Any] | None = None,
) -> None:
    """Learn from the given trials, else by `rule`, else from the default reference.

    `settings` is a ReferenceSettings as a dictionary; without it, the last model's stay.
    """
    workspace.require_editor()
    task = find_task(workspace, task)
    trials = list_trials(workspace, task)
    by_default = not (rule or reference_ids)
    if reference_ids:
        reference, rule = _chosen(trials, reference_ids), "chosen"
    else:
        alike = models.recorded_with(trials, models.commonest_device(trials))
        reference, rule = models.pick_reference(alike, rule)
    trials = models.recorded_with(trials, reference[0].device)
    if settings is None:
        last = models.model_records(workspace).get(task)
        settings = asdict(last.settings if last else ReferenceSettings())
    with announcing_compilation(progress) as progress:
        model = learn_task(
            [trial.analysed for trial in trials],
            [trial.analysed.key for trial in reference],
            converter.structure(settings, ReferenceSettings),
            progress,
        )
    ids = [trial.id for trial in reference]
    row = ModelRow(
        task=task,
        version=models.MODEL_VERSION,
        device=reference[0].device,
        inputs=models.model_inputs(trials, ids),
        reference_ids=ids,
        rule=rule,
        by_default=by_default,
        settings=settings,
        packed=pack(model),
    )
    with workspace.write() as session:
        require_trials(session, [trial.id for trial in trials])
        session.execute(delete(ModelRow).filter_by(task=task))
        session.add(row)
        workspace.log(session, "learned", task, counted(len(ids), "reference trial"))


def trials_by(workspace: Workspace, task: str, trainees: Sequence[str]) -> list[int]:
    """The ids of these trainees' trials of a task."""
    trials = list_trials(workspace, task)
    known = {spelling(trial.trainee): trial.trainee for trial in trials}
    for name in trainees:
        if spelling(name) not in known:
            raise Refusal(
                f"“{name}” has no trials of {task}; choose from {', '.join(known.values())}."
            )
    wanted = set(map(spelling, trainees))
    return [trial.id for trial in trials if spelling(trial.trainee) in wanted]


def _chosen(trials: Sequence[TrialInfo], ids: Sequence[int]) -> list[TrialInfo]:
    wanted = set(ids)
    reference = [trial for trial in trials if trial.id in wanted]
    if len(reference) < len(wanted):
        raise Refusal("A chosen trial is no longer in this task; choose the reference again.")
    for trial in reference:
        models.require_device(trial, reference[0].device)
    return reference
