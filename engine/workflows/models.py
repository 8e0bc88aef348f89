"""A task's learned model: reading it, and knowing when it is out of date."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import select

from engine.assessment.reference_model import ReferenceSettings
from engine.assessment.task_model import EXPERTS, TaskModel, default_reference
from engine.errors import Refusal
from engine.readers.names import UNASSIGNED_TASK
from engine.store.packing import converter, unpack
from engine.store.tables import ModelRow
from engine.store.workspace import Workspace
from engine.workflows.catalogue import TrialInfo, list_tasks, list_trials

# Raise this when a model's or an assessment's fields or meaning change. Older ones are then
# learned again, from the same reference and settings, when the workspace is next opened.
MODEL_VERSION = 1

Rule = Literal["best-rated", "experts", "chosen"]
RULE_PHRASES: dict[Rule, str] = {
    "best-rated": "the best-rated quarter of the trials",
    "experts": "the trials marked expert",
    "chosen": "trials chosen by a mentor",
}


class NotLearned(Refusal):
    def __init__(self, task: str) -> None:
        super().__init__(
            "This trial has no task yet; set one on the Trials page, or import with `--task`."
            if task == UNASSIGNED_TASK
            else f"“{task}” has no reference yet; learn one on the Reference page, "
            "or with `surgeme learn`."
        )


@dataclass(frozen=True)
class ModelRecord:
    """What a model was made from. It holds no names."""

    id: int
    task: str
    version: int
    created_at: dt.datetime
    device: str
    rule: Rule
    by_default: bool  # none was asked for, so it follows the default as scores arrive
    reference_ids: tuple[int, ...]
    settings: ReferenceSettings
    inputs: dict[str, str]

    @property
    def usable(self) -> bool:
        return self.version == MODEL_VERSION

    @property
    def label(self) -> str:
        """Names the model in reports and exports."""
        return f"{self.task} #{self.id} of {self.created_at:%Y-%m-%d}"


@dataclass(frozen=True)
class Learned:
    record: ModelRecord
    model: TaskModel


def model_records(workspace: Workspace) -> dict[str, ModelRecord]:
    """By task, for the tasks that the viewer has trials of."""

    def read() -> dict[str, ModelRecord]:
        tasks = list_tasks(workspace)
        with workspace.unrestricted().read() as session:
            rows = session.scalars(select(ModelRow).where(ModelRow.task.in_(tasks)))
            return {row.task: _record(row) for row in rows}

    return workspace.current("model records", read)


def is_learned(workspace: Workspace, task: str) -> bool:
    record = model_records(workspace).get(task)
    return record is not None and record.usable


def load_model(workspace: Workspace, task: str) -> Learned:
    if not is_learned(workspace, task):
        raise NotLearned(task)
    record = model_records(workspace)[task]

    def read() -> Learned:
        with workspace.unrestricted().read() as session:
            packed = session.scalar(select(ModelRow.packed).filter_by(id=record.id))
        if not packed:
            raise Refusal(f"“{task}” has just been learned again; try once more.")
        return Learned(record, unpack(packed, TaskModel))

    return workspace.memory.recall(("model", task), record.id, read)


def out_of_date(workspace: Workspace, task: str) -> str | None:
    """Why learning again would give another model, or None if it would not."""
    record = model_records(workspace).get(task)
    if record is None:
        return None
    owner = workspace.unrestricted()
    return owner.current(("out of date", task), lambda: _change_since(owner, record))


def same_choice(workspace: Workspace, task: str) -> dict[str, Any]:
    """The arguments with which `learn` repeats the task's last choice of reference."""
    last = model_records(workspace).get(task)
    if last is None or last.by_default:
        return {}
    if last.rule != "chosen":
        return {"rule": last.rule}
    present = {trial.id for trial in list_trials(workspace, task)}
    return {"reference_ids": [i for i in last.reference_ids if i in present]}


def _change_since(owner: Workspace, record: ModelRecord) -> str | None:
    trials = recorded_with(list_trials(owner, record.task), record.device)
    now, then = model_inputs(trials, record.reference_ids), record.inputs
    if not record.usable:
        return "It has to be learned again before it can be used."
    if any(now.get(str(i)) != then[str(i)] for i in record.reference_ids):
        return "One of its reference trials has been changed or deleted."
    if any(now.get(key, "") != then.get(key, "") for key in now.keys() | then.keys()):
        return "Gesture labels or boundaries have been added or changed since."
    if record.rule != "chosen":
        try:
            picked, rule = pick_reference(trials, None if record.by_default else record.rule)
        except Refusal:
            picked, rule = [], record.rule
        if {trial.id for trial in picked} != set(record.reference_ids):
            return f"By now, {RULE_PHRASES[rule]} would be a different set."
    return None


def model_inputs(trials: Sequence[TrialInfo], reference_ids: Sequence[int]) -> dict[str, str]:
    """A stamp for each trial that shapes the model, and "" for those that it merely read."""
    reference = set(reference_ids)

    def shapes(trial: TrialInfo) -> bool:
        marked = trial.analysed.corrected or trial.analysed.example is not None
        return trial.id in reference or trial.labelled or marked

    return {str(trial.id): trial.stamp if shapes(trial) else "" for trial in trials}


def pick_reference(trials: Sequence[TrialInfo], rule: Rule | None) -> tuple[list[TrialInfo], Rule]:
    """The trials marked expert if that is the rule, and otherwise the default."""
    if rule == "experts":
        experts = [trial for trial in trials if trial.level == "expert"]
        if not experts:
            raise Refusal("No trial is marked expert; set levels on the Trials page first.")
        return experts, rule
    keys, found = default_reference([trial.analysed for trial in trials])
    chosen = set(keys)
    return [trial for trial in trials if trial.analysed.key in chosen], (
        "experts" if found == EXPERTS else "best-rated"
    )


def available_rules(trials: Sequence[TrialInfo]) -> dict[Rule, list[TrialInfo]]:
    """What each rule that applies would pick, the default first."""
    alike = recorded_with(trials, commonest_device(trials))
    picks: dict[Rule, list[TrialInfo]] = {}
    for asked in (None, "experts"):
        with suppress(Refusal):
            picked, rule = pick_reference(alike, asked)
            picks[rule] = picked
    return picks


def commonest_device(trials: Sequence[TrialInfo]) -> str:
    """Among the trials that have a score or level, if any do."""
    judged = [trial for trial in trials if trial.score or trial.level] or trials
    return Counter(trial.device for trial in judged).most_common(1)[0][0]


def recorded_with(trials: Sequence[TrialInfo], device: str) -> list[TrialInfo]:
    return [trial for trial in trials if trial.device == device]


def require_device(trial: TrialInfo, device: str) -> None:
    if trial.device != device:
        raise Refusal(
            f"{trial.name} was recorded with another device or frame ({trial.device}) than the "
            f"reference ({device}), so they are not compared; give it a task of its own."
        )


def _record(row: ModelRow) -> ModelRecord:
    return converter.structure(vars(row), ModelRecord)
