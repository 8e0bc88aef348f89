"""Divide a trial into gestures and repetitions, from whatever its task has."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.motion.repetitions import Cycle, cut_repetitions, fill_repetition, learn_cycle
from engine.motion.trial import Repetition, Structure, Trial
from engine.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class StructureModel:
    """What a task's labelled trials say about the rest."""

    cycle: Cycle | None = None


def learn_structure(trials: Sequence[Trial], progress: Progress = silent) -> StructureModel:
    """Learn from all of a task's trials, labelled or not."""
    progress(0.0, "Finding the task's cycle")
    return StructureModel(learn_cycle([trial.gestures for trial in trials if trial.gestures]))


def find_structure(model: StructureModel, trial: Trial) -> Structure:
    """Corrections win over labels, then recognition, then the example, then the whole trial."""
    gestures = trial.gestures
    if trial.repetitions:
        repetitions = tuple(fill_repetition(span, gestures) for span in trial.repetitions)
        return Structure(gestures, repetitions, "corrected")
    if gestures:
        repetitions = cut_repetitions(model.cycle, gestures)
        return Structure(gestures, repetitions, "corrected" if trial.corrected else "labelled")
    return Structure((), (Repetition(0.0, trial.recording.duration_s),), "whole")
