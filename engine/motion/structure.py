"""Divide a trial into gestures and repetitions, from whatever its task has.

Recognition and matching are imported where they are used, since they bring the compiler along.
"""

from collections.abc import Sequence
from itertools import chain, zip_longest

from engine.motion.features import Frames, describe
from engine.motion.repetitions import cut_repetitions, fill_repetition, learn_cycle
from engine.motion.structure_model import StructureModel
from engine.motion.trial import Gesture, Repetition, Structure, StructureSource, Trial
from engine.progress import Progress, portion, silent

__all__ = ["StructureModel", "find_structure", "learn_structure"]

# A fit reads no more than 80 minutes of motion, or this many trials, however large the task is.
_MOST_FRAMES = 24_000
_MOST_TRIALS = 100


def learn_structure(trials: Sequence[Trial], progress: Progress = silent) -> StructureModel:
    """Learn from all of a task's trials, labelled or not."""
    labelled = [trial for trial in trials if trial.gestures]
    if not labelled:
        return StructureModel()
    from engine.motion.recognition import learn_recogniser

    cycle = learn_cycle([trial.gestures for trial in labelled])
    read, frames = _read(labelled, portion(progress, 0.0, 0.3))
    labels = [trial.gestures for trial in read]
    return StructureModel(cycle, learn_recogniser(frames, labels, portion(progress, 0.3, 1.0)))


def find_structure(model: StructureModel, trial: Trial) -> Structure:
    """Corrections win over labels, then recognition, then the example, then the whole trial."""
    gestures, repetitions, source = _uncorrected(model, trial)
    if trial.repetitions:
        repetitions = tuple(fill_repetition(span, gestures) for span in trial.repetitions)
        source = "corrected"
    return Structure(gestures, repetitions, source)


def _uncorrected(
    model: StructureModel, trial: Trial
) -> tuple[tuple[Gesture, ...], tuple[Repetition, ...], StructureSource]:
    if trial.gestures:
        repetitions = cut_repetitions(model.cycle, trial.gestures)
        return trial.gestures, repetitions, "corrected" if trial.corrected else "labelled"
    recording = trial.recording
    if model.recogniser:
        from engine.motion.recognition import recognise

        if gestures := recognise(model.recogniser, describe(recording)):
            return gestures, cut_repetitions(model.cycle, gestures), "recognised"
    return (), (Repetition(0.0, recording.duration_s),), "whole"


def _read(trials: Sequence[Trial], progress: Progress) -> tuple[list[Trial], list[Frames]]:
    """As many trials as a fit may read: the mentor's own first, then each trainee's in turn."""
    own, by_trainee = [], dict[str, list[Trial]]()
    for trial in trials:
        if trial.corrected or trial.example:
            own.append(trial)
        else:
            by_trainee.setdefault(trial.trainee, []).append(trial)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_trainee.values())))
    chosen = [*own, *in_turn][:_MOST_TRIALS]
    frames: list[Frames] = []
    while len(frames) < len(chosen) and sum(map(len, frames)) < _MOST_FRAMES:
        progress(len(frames) / len(chosen), "Reading the motion")
        frames.append(describe(chosen[len(frames)].recording))
    return chosen[: len(frames)], frames
