"""Plant faults in real trials, to see whether alignment and shifts hide them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.assessment.coding import code_trial
from engine.assessment.coding_result import OUTSIDE
from engine.assessment.reference import Reference
from engine.motion.recording import samples
from engine.motion.trial import Span, Structure, Trial

FAULTS = ("a 25 mm detour", "a tool that stalls")
PLACES = (0.15, 0.35, 0.55)  # where in the repetition a fault starts
LENGTH = 0.15  # of the repetition


def with_fault(trial: Trial, fault: str, span: Span) -> Trial:
    """The trial with a fault of its right tool. It keeps its key, so that it is still held out."""
    recording, frames = trial.recording, samples(span.start_s, span.end_s)
    position = recording.hands["right"].position.copy()
    if fault == FAULTS[0]:
        position[frames] += 25 / np.sqrt(3) * np.hanning(len(position[frames]))[:, None]
    else:
        position[frames] = position[frames.start]
    hands = {**recording.hands, "right": replace(recording.hands["right"], position=position)}
    return replace(trial, load=lambda: replace(recording, hands=hands))


def fault_traces(
    reference: Reference, trials: Sequence[Trial], structures: Sequence[Structure], fault: str
) -> tuple[float, float]:
    """The mean rise in the right tool's squared residual, in mm², and the share of faults that
    put one of its residuals or codes outside the range where it was inside before."""
    channels = [list(reference.channels).index(f"right.{axis}") for axis in "xyz"]
    rises, flagged = [], []
    for trial, structure in zip(trials, structures, strict=True):
        clean, first = code_trial(reference, trial, structure), structure.repetitions[0]
        for place in PLACES:
            times = np.interp([place, place + LENGTH], [0, 1], [first.start_s, first.end_s])
            faulty = code_trial(reference, with_fault(trial, fault, Span(*times)), structure)
            rises.append(np.sum((faulty.residual**2 - clean.residual**2)[0, channels]))
            before, after = (
                np.column_stack([found.residual[0, channels], np.abs(found.codes[0, channels])])
                > OUTSIDE
                for found in (clean.deviations, faulty.deviations)
            )
            flagged.append((after & ~before).any())
    return float(np.mean(rises)), float(np.mean(flagged))
