"""A task's skill models: fitted and validated once, then read for every estimate."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from sqlalchemy import delete, select

from engine.assessment.skill.estimate import SkillEstimate
from engine.assessment.skill.model import ScoreLimits, SkillModel
from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.store.packing import pack, unpack
from engine.store.tables import SkillModelRow
from engine.store.trials import require_trials
from engine.store.workspace import Workspace
from engine.workflows import models
from engine.workflows.assessing import assess_trial
from engine.workflows.catalogue import TrialInfo, digest_of, find_task, list_trials, trial_info
from engine.workflows.rubrics import rubrics

# Raise this when a skill model's fields or meaning change; older ones are then fitted again.
SKILL_VERSION = 1


@dataclass(frozen=True)
class Checked:
    id: int
    device: str
    model: SkillModel


def validate(workspace: Workspace, task: str, progress: Progress = silent) -> None:
    """Fit and store the task's folds, unless the stored ones are current."""
    from engine.assessment.skill.fitting import fit_skill
    from engine.workflows.compiling import announcing_compilation

    workspace.require_editor()
    task = find_task(workspace, task)
    if is_current(workspace, task):
        return
    device, trials = _cohort(workspace, task)
    with announcing_compilation(progress) as progress:
        model = fit_skill([t.analysed for t in trials], progress, _limits(workspace, trials))
    row = SkillModelRow(
        task=task, version=SKILL_VERSION, device=device, inputs=_inputs(trials), packed=pack(model)
    )
    with workspace.write() as session:
        require_trials(session, [trial.id for trial in trials])
        session.execute(delete(SkillModelRow).filter_by(task=task))
        session.add(row)


def is_current(workspace: Workspace, task: str) -> bool:
    """Whether the stored folds saw the levels, scores and labels as they are now."""
    owner = workspace.unrestricted()

    def compare() -> bool:
        with owner.read() as session:
            row = session.scalar(select(SkillModelRow).filter_by(task=task, version=SKILL_VERSION))
        device, trials = _cohort(owner, task)
        if row is None or row.device != device:
            return False
        now, then = _inputs(trials), row.inputs
        return all(now.get(key, "") == then.get(key, "") for key in now.keys() | then.keys())

    return owner.current(("skill is current", task), compare)


def load_skill(workspace: Workspace, task: str) -> Checked | None:
    """The stored model, which holds every trainee's levels and scores; None until there is one."""
    workspace.require_mentor()
    owner = workspace.unrestricted()
    stored = select(SkillModelRow).filter_by(task=task, version=SKILL_VERSION)
    with owner.read() as session:
        row = session.scalar(stored)
        if row is None:
            return None
        return owner.memory.recall(
            ("skill", task),
            row.id,
            lambda: Checked(row.id, row.device, unpack(row.packed, SkillModel)),
        )


def estimate(workspace: Workspace, trial_id: int) -> SkillEstimate | None:
    """By a fold that never saw the trial's trainee. None until the task has been validated."""
    trial = trial_info(workspace, trial_id)
    checked = load_skill(workspace.unrestricted(), trial.task)
    if checked is None:
        return None
    models.require_device(trial, checked.device)
    record = models.model_records(workspace).get(trial.task)

    def compute() -> SkillEstimate:
        from engine.assessment.skill.estimating import estimate_skill

        unlike = assess_trial(workspace, trial_id).unlike if record and record.usable else None
        return estimate_skill(checked.model, trial.analysed, unlike.text if unlike else None)

    known: dict = workspace.memory.recall(("estimates", trial.task), (checked.id, record), dict)
    if known.get(trial_id, ("",))[0] != trial.stamp:
        known[trial_id] = trial.stamp, compute()
    found = known[trial_id][1]
    return found if workspace.viewer.is_mentor else replace(found, closest=())


def _cohort(workspace: Workspace, task: str) -> tuple[str, list[TrialInfo]]:
    trials = list_trials(workspace, task)
    if not trials:
        raise Refusal(f"“{task}” has no trials; import some first.")
    record = models.model_records(workspace).get(task)
    device = record.device if record else models.commonest_device(trials)
    return device, models.recorded_with(trials, device)


def _inputs(trials: Sequence[TrialInfo]) -> dict[str, str]:
    """A stamp for each trial that teaches something, and "" for the rest."""

    def stamp(trial: TrialInfo) -> str:
        if not (trial.level or trial.score or trial.labelled or trial.analysed.example):
            return ""
        return digest_of(
            trial.stamp, trial.attempt, trial.level, trial.score and asdict(trial.score)
        )

    return {str(trial.id): stamp(trial) for trial in trials}


def _limits(workspace: Workspace, trials: Sequence[TrialInfo]) -> ScoreLimits | None:
    name = next((trial.score.rubric for trial in trials if trial.score), "")
    rubric = rubrics(workspace).get(name)
    return ScoreLimits(rubric.total_range, (rubric.lowest, rubric.highest)) if rubric else None
