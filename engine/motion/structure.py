"""Divide a trial into gestures and repetitions, from whatever its task has.

Recognition and matching are imported where they are used, since they bring the compiler along.
"""

from collections.abc import Sequence

from engine.motion.features import Frames, describe
from engine.motion.repetitions import cut_repetitions, fill_repetition, learn_cycle
from engine.motion.structure_model import StructureModel
from engine.motion.trial import Gesture, Repetition, Structure, StructureSource, Trial
from engine.motion.turns import by_trainee, in_turn
from engine.progress import Progress, portion, silent

__all__ = ["StructureModel", "find_structure", "learn_structure"]

# A fit reads no more than 80 minutes of motion, or this many trials, however large the task is.
_MOST_FRAMES = 24_000
_MOST_TRIALS = 100


def learn_structure(
    trials: Sequence[Trial], progress: Progress = silent, trees: int = 50
) -> StructureModel:
    """Learn from all of a task's trials, labelled or not.

    Fewer `trees`, with a network trained in proportion, make a small, quick and rough recogniser.
    """
    labelled = [trial for trial in trials if trial.gestures]
    cycle = learn_cycle([trial.gestures for trial in labelled])
    reading, fitting = portion(progress, 0.0, 0.3), portion(progress, 0.3, 1.0)
    # Steps that were matched and then corrected refine the example; they are too few to replace it.
    by_example = any(trial.example for trial in trials) and all(t.corrected for t in labelled)
    if labelled and not by_example:
        from engine.motion.recognition import learn_recogniser

        taught = [
            (frames, trial.gestures)
            for trial, frames in zip(*_read(labelled, reading), strict=True)
            if any(frames.tracked[frames.within(gesture)].any() for gesture in trial.gestures)
        ]
        if taught:
            motions, labels = zip(*taught, strict=True)
            return StructureModel(cycle, learn_recogniser(motions, labels, trees, fitting))
    if marked := _marked_example(trials):
        from engine.motion.example import learn_matcher

        holder, example = marked
        read, frames = _read([holder, *(trial for trial in trials if trial is not holder)], reading)
        return StructureModel(cycle, matcher=learn_matcher(read, frames, example, fitting))
    return StructureModel(cycle)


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
    found: tuple[Repetition, ...] = (trial.example,) if trial.example else ()
    if model.matcher:
        from engine.motion.example import match

        found = match(model.matcher, describe(recording), trial.example)
    if found:
        return tuple(step for each in found for step in each.gestures), found, "matched"
    return (), (Repetition(0.0, recording.duration_s),), "whole"


def _marked_example(trials: Sequence[Trial]) -> tuple[Trial, Repetition] | None:
    """The example with the most named steps or, failing any, a middling corrected repetition."""
    if examples := [(trial, trial.example) for trial in trials if trial.example]:
        return max(examples, key=lambda each: len(each[1].gestures))
    corrected = [(t, fill_repetition(span, ())) for t in trials for span in t.repetitions]
    corrected.sort(key=lambda each: each[1].end_s - each[1].start_s)
    return corrected[len(corrected) // 2] if corrected else None


def _read(trials: Sequence[Trial], progress: Progress) -> tuple[list[Trial], list[Frames]]:
    """As many trials as a fit may read: the mentor's own first, then each trainee's in turn."""
    own = [trial for trial in trials if trial.corrected or trial.example or trial.repetitions]
    others = by_trainee(trial for trial in trials if trial not in own)
    chosen = [*own, *in_turn(others.values())][:_MOST_TRIALS]
    frames: list[Frames] = []
    while len(frames) < len(chosen) and sum(map(len, frames)) < _MOST_FRAMES:
        progress(len(frames) / len(chosen), "Reading the motion")
        frames.append(describe(chosen[len(frames)].recording))
    return chosen[: len(frames)], frames
