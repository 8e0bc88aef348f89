"""Trying the method's settings on one channel of a task's reference."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from engine.assessment.reference_model import ChannelModel, ChannelSettings, Reference
from engine.progress import Progress, silent
from engine.store.workspace import Workspace
from engine.workflows import models
from engine.workflows.exploring import whole_cohort

if TYPE_CHECKING:
    from engine.assessment.method import Dictionary, TradeOff


@dataclass(frozen=True)
class Tried:
    reference: Reference
    settings: ChannelSettings
    model: ChannelModel
    is_saved: bool


def try_settings(
    workspace: Workspace, task: str, channel: str, settings: ChannelSettings | None
) -> Tried:
    """The channel under these settings, or under the saved ones. Nothing is stored."""
    from engine.assessment.method import refit

    workspace.require_mentor()
    learned = models.load_model(workspace, task)
    reference = learned.model.reference
    saved = reference.settings.of(channel)
    if settings is None or settings == saved:
        return Tried(reference, saved, reference.channel(channel), True)
    stamp = learned.record.id, channel, settings
    model = workspace.memory.recall("tried", stamp, lambda: refit(reference, channel, settings))
    return Tried(reference, settings, model, False)


def backdrop(workspace: Workspace, tried: Tried) -> tuple["TradeOff", list["Dictionary"]]:
    """The paths over αβ and the rival dictionaries, which take longest and do not depend on β."""
    from engine.assessment.method import rival_dictionaries, trade_off

    model = tried.model
    stamp = tried.reference, model.name, model.alpha, len(model.atoms), tried.settings.n_atoms
    return workspace.memory.recall(
        "backdrop", stamp, lambda: (trade_off(model, tried.settings), rival_dictionaries(model))
    )


def saving_arguments(
    workspace: Workspace, task: str, channel: str, settings: ChannelSettings
) -> dict[str, Any]:
    """The arguments with which `learn` makes these settings the reference's."""
    record = models.load_model(workspace, task).record
    changed = asdict(record.settings.changed(channel, settings))
    return {"task": task, "settings": changed, **models.same_choice(workspace, task)}


def measure_alignment(
    workspace: Workspace, task: str, progress: Progress = silent
) -> dict[str, Any]:
    from engine.assessment.method_alignment import compare_alignments

    cohort = whole_cohort(workspace, task)
    reference = cohort.learned.model.reference
    gains = compare_alignments(
        [one.trial.analysed for one in cohort.assessed],
        [one.assessment.structure for one in cohort.assessed],
        reference.trial_keys,
        reference.settings,
        progress,
    )
    return {"model": cohort.learned.record.id, "gains": [asdict(gain) for gain in gains]}
