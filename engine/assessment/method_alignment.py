"""What alignment and floating atoms gain, measured on trials that the reference has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from engine.assessment.coding_curves import align_trial, code_channel, models_without
from engine.assessment.coding_curves import root_mean_square as rms
from engine.assessment.reference import AUTOMATIC, learn_reference
from engine.assessment.reference_model import Alignment, Reference, ReferenceSettings
from engine.errors import Refusal
from engine.motion.channels import channel_signals
from engine.motion.trial import Structure, Trial
from engine.progress import Progress, portion, silent

MAX_TRIALS = 40


@dataclass(frozen=True)
class AlignmentGain:
    """Mean residuals over repetitions and moving channels, each as a share of its span."""

    alignment: Alignment
    unshifted: float
    shifted: float
    cut: float  # the share by which `shifted` is below the residual with neither


def compare_alignments(
    trials: Sequence[Trial],
    structures: Sequence[Structure],
    reference_keys: Sequence[str],
    settings: ReferenceSettings = AUTOMATIC,
    progress: Progress = silent,
) -> list[AlignmentGain]:
    """Learn the reference under each alignment, and code the other trainees' trials with it.

    If there are no other trainees, every trial is coded, the reference's own held out in turn.
    """
    pairs = list(zip(trials, structures, strict=True))
    chosen = [pair for pair in pairs if pair[0].key in reference_keys]
    seen = {trial.trainee for trial, _ in chosen}
    others = [pair for pair in pairs if pair[0].trainee not in seen] or pairs
    if len(pairs) < 2:
        raise Refusal("Alignment cannot be judged on a single trial; import another.")
    others = others[:: -(-len(others) // MAX_TRIALS)]
    alignments = get_args(Alignment)
    gains: list[AlignmentGain] = []
    for done, alignment in enumerate(alignments):
        stage = portion(progress, done / len(alignments), (done + 1) / len(alignments))
        reference = learn_reference(
            [trial for trial, _ in chosen],
            [structure for _, structure in chosen],
            replace(settings, alignment=alignment),
            portion(stage, 0.0, 0.6),
        )
        residuals = []
        for count, (trial, structure) in enumerate(others):
            stage(0.6 + 0.4 * count / len(others), "Coding the other trials")
            residuals += _residuals(reference, trial, structure)
        unshifted, shifted = np.nanmean(residuals, axis=0).tolist()
        neither = gains[0].unshifted if gains else unshifted
        gains.append(AlignmentGain(alignment, unshifted, shifted, 1 - shifted / neither))
    return gains


def _residuals(reference: Reference, trial: Trial, structure: Structure) -> list[tuple[float, ...]]:
    """Before and after shifts, for each repetition of each moving channel."""
    models = models_without(reference, trial.key)
    signals = channel_signals(trial.recording, reference.neutral, list(reference.channels))
    indices = range(len(structure.repetitions))
    warps, curves = align_trial(reference, models, signals, structure, indices)
    residuals: list[tuple[float, ...]] = []
    for c, model in enumerate(models):
        if not model.still:
            fixed = replace(model, shift_limits=np.zeros_like(model.shift_limits))
            both = (rms(code_channel(m, curves[:, c], warps).remainder) for m in (fixed, model))
            residuals += zip(*(values / model.scale for values in both), strict=True)
    return residuals
