"""Trials against their task's reference. Each is assessed once for each model, and stored."""

import time
from dataclasses import dataclass

from sqlalchemy import select

from engine.assessment.result import Assessment
from engine.assessment.task_model import assess
from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.store.packing import pack, unpack
from engine.store.tables import AssessmentRow, ModelRow, TrialRow
from engine.store.workspace import Workspace
from engine.workflows.catalogue import TrialInfo, list_trials, trial_info
from engine.workflows.models import Learned, load_model, recorded_with, require_device

# A page waits for a small cohort, or for a few trials that the background job has not reached.
# Otherwise it shows a part.
SMALL_COHORT, FEW_TRIALS = 50, 3
PATIENCE_S, PATIENCE_FOR_A_FIRST_S = 4.0, 0.1


@dataclass(frozen=True)
class Assessed:
    trial: TrialInfo
    assessment: Assessment


@dataclass(frozen=True)
class Cohort:
    """The viewer's trials of one task."""

    learned: Learned
    assessed: list[Assessed]  # comparable with the reference
    left_out: list[tuple[TrialInfo, str]]  # with the reason: another device, or unlike the task
    waiting: int  # not assessed yet


def assess_trial(workspace: Workspace, trial_id: int) -> Assessment:
    trial = trial_info(workspace, trial_id)
    learned = load_model(workspace, trial.task)
    require_device(trial, learned.record.device)
    return _assessment(workspace, learned, trial)


def load_cohort(
    workspace: Workspace, task: str, patience_s: float | None = None, trainee_id: int | None = None
) -> Cohort:
    learned = load_model(workspace, task)
    trials = [t for t in list_trials(workspace, task) if trainee_id in (None, t.trainee_id)]
    known = _recall_stored(workspace, learned, trials)
    assessed, left_out, waiting = [], [], 0
    if patience_s is None:
        missing = sum(_current(known, trial) is None for trial in trials)
        for_many = 0 if missing < len(trials) else PATIENCE_FOR_A_FIRST_S
        is_worth_waiting = len(trials) <= SMALL_COHORT or missing <= FEW_TRIALS
        patience_s = PATIENCE_S if is_worth_waiting else for_many
    deadline = time.monotonic() + patience_s
    for trial in trials:
        try:
            require_device(trial, learned.record.device)
            if _current(known, trial) is None and time.monotonic() >= deadline:
                waiting += 1
            elif (assessment := _assessment(workspace, learned, trial, known)).unlike:
                left_out.append((trial, assessment.unlike.text))
            else:
                assessed.append(Assessed(trial, assessment))
        except Refusal as refusal:
            left_out.append((trial, str(refusal)))
    return Cohort(learned, assessed, left_out, waiting)


def assessed_already(
    workspace: Workspace, learned: Learned, trials: list[TrialInfo]
) -> list[Assessment]:
    known = _recall_stored(workspace, learned, trials)
    return [found for trial in trials if (found := _current(known, trial))]


def assess_all(workspace: Workspace, task: str, progress: Progress = silent) -> None:
    """Assess the trials that the current model has not."""
    # Every trial is shown beside the reference's own, so those come first.
    used = set(load_model(workspace, task).model.reference.trial_keys)
    trials = sorted(unassessed(workspace, task), key=lambda trial: trial.analysed.key not in used)
    for done, trial in enumerate(trials):
        progress(done / len(trials), f"Trial {done + 1} of {len(trials)}")
        try:
            assess_trial(workspace, trial.id)
        except Refusal:
            continue  # its review gives the reason


def unassessed(workspace: Workspace, task: str) -> list[TrialInfo]:
    record = load_model(workspace, task).record
    with workspace.read() as session:
        columns = select(AssessmentRow.trial_id, AssessmentRow.stamp).filter_by(model_id=record.id)
        stamps = {row.trial_id: row.stamp for row in session.execute(columns)}
    trials = recorded_with(list_trials(workspace, task), record.device)
    return [trial for trial in trials if stamps.get(trial.id) != trial.stamp]


Known = dict[int, tuple[str, Assessment]]  # by trial, with the trial's stamp


def _current(known: Known, trial: TrialInfo) -> Assessment | None:
    stamp, assessment = known.get(trial.id, (None, None))
    return assessment if stamp == trial.stamp else None


def _known(workspace: Workspace, learned: Learned) -> Known:
    return workspace.memory.recall(("assessments", learned.record.task), learned.record.id, dict)


def _recall_stored(workspace: Workspace, learned: Learned, trials: list[TrialInfo]) -> Known:
    known = _known(workspace, learned)
    wanted = [trial.id for trial in trials if _current(known, trial) is None]
    if wanted:
        columns = select(AssessmentRow.trial_id, AssessmentRow.stamp, AssessmentRow.packed)
        stored = columns.filter_by(model_id=learned.record.id).where(
            AssessmentRow.trial_id.in_(wanted)
        )
        with workspace.unrestricted().read() as session:
            for trial_id, stamp, packed in session.execute(stored):
                known[trial_id] = stamp, unpack(packed, Assessment)
    return known


def _assessment(
    workspace: Workspace, learned: Learned, trial: TrialInfo, known: Known | None = None
) -> Assessment:
    known = _recall_stored(workspace, learned, [trial]) if known is None else known
    # One at a time, so that pages and the job share the work and do not each repeat it.
    return _current(known, trial) or workspace.memory.recall(
        ("assessing", learned.record.task),
        (learned.record.id, trial.id, trial.stamp),
        lambda: _current(known, trial) or _assess_and_store(workspace, learned, trial, known),
    )


def _assess_and_store(
    workspace: Workspace, learned: Learned, trial: TrialInfo, known: Known
) -> Assessment:
    assessment = assess(learned.model, trial.analysed)
    known[trial.id] = trial.stamp, assessment
    model_id, packed = learned.record.id, pack(assessment)
    with workspace.unrestricted().write(quietly=True) as session:
        model = session.get(ModelRow, model_id)
        if model and model.version == learned.record.version and session.get(TrialRow, trial.id):
            session.merge(
                AssessmentRow(
                    trial_id=trial.id, model_id=model_id, stamp=trial.stamp, packed=packed
                )
            )
    return assessment
