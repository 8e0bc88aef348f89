"""A whole cohort among its codes: the code space, and bi-clustering."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.assessment.biclustering import Biclustering, Block, bicluster
from engine.assessment.code_space import CodeSpace, Unit, code_space
from engine.assessment.code_space_separation import Separation, channel_separation
from engine.assessment.coding_result import Coding
from engine.errors import Refusal
from engine.motion.trial import Trial
from engine.store.workspace import Workspace
from engine.workflows import models
from engine.workflows.assessing import Cohort, load_cohort
from engine.workflows.catalogue import TrialInfo, list_tasks, list_trials

Pair = tuple[str, str]  # a task and a channel


@dataclass(frozen=True)
class Points:
    space: CodeSpace
    trials: list[TrialInfo]  # each point's


@dataclass(frozen=True)
class Blocks:
    result: Biclustering
    pairs: list[Pair]
    trials: list[TrialInfo]  # each column's


def whole_cohort(workspace: Workspace, task: str) -> Cohort:
    """For pictures that set trainees side by side, which only mentors may see."""
    workspace.require_mentor()
    cohort = load_cohort(workspace, task)
    if not cohort.assessed:
        raise Refusal(f"No trial of {task} can be compared with its reference; learn it again.")
    return cohort


def separation(workspace: Workspace, cohort: Cohort) -> dict[str, Separation]:
    """Each moving channel, from the one that best tells the levels apart."""
    return workspace.current(
        ("separation", cohort.learned.record.task, cohort.waiting),
        lambda: channel_separation(cohort.learned.model.reference, *_coded(cohort)),
    )


def cohort_points(cohort: Cohort, channel: str | None, per: Unit) -> Points:
    space = code_space(cohort.learned.model.reference, _coded(cohort)[1], channel, per)
    return Points(space, [cohort.assessed[index].trial for index in space.trial_indices])


def joinable_pairs(workspace: Workspace, task: str) -> list[Pair]:
    """The moving channels of the learned tasks that may share a picture with this one."""
    simulated = {trial.task: trial.simulated for trial in list_trials(workspace)}
    return [
        (other, channel)
        for other in list_tasks(workspace)
        if simulated[other] == simulated.get(task) and models.is_learned(workspace, other)
        for channel in models.load_model(workspace, other).model.reference.moving
    ]


def cohort_blocks(workspace: Workspace, pairs: Sequence[Pair]) -> Blocks:
    cohorts = {task: whole_cohort(workspace, task) for task in dict(pairs)}
    trials = {one.trial.analysed.key: one.trial for c in cohorts.values() for one in c.assessed}
    if len({trial.simulated for trial in trials.values()}) > 1:
        raise Refusal("Simulated and real trials are never mixed; choose tasks of one kind.")
    result = bicluster(
        [
            Block(cohorts[task].learned.model.reference, channel, *_coded(cohorts[task]))
            for task, channel in pairs
        ]
    )
    return Blocks(result, list(pairs), [trials[key] for key in result.column_keys])


def _coded(cohort: Cohort) -> tuple[list[Trial], list[Coding]]:
    trials = [one.trial.analysed for one in cohort.assessed]
    return trials, [one.assessment.coding for one in cohort.assessed if one.assessment.coding]
