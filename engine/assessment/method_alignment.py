"""What alignment and floating atoms gain, measured on trials that the reference has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from engine.assessment.coding_curves import (
    align_trial,
    code_channel,
    models_without,
    root_mean_square,
)
from engine.assessment.reference import AUTOMATIC, learn_reference
from engine.assessment.reference_model import Alignment, Reference, ReferenceSettings
from engine.errors import Refusal
from engine.motion.channels import channel_signals
from engine.motion.trial import Structure, Trial
from engine.progress import Progress, portion, silent

MAX_TRIALS = 40


@dataclass(frozen=True)
class AlignmentGain:
    """Mean residuals over repetitions and moving channels, each as a share of its span.

    They are taken over the 300 samples, as in the paper. Part of that gain comes from squeezing
    what fits badly, so `cut_in_time` gives the gain over the trials' own seconds as well.
    """

    alignment: Alignment
    unshifted: float
    shifted: float
    cut: float  # the share by which `shifted` is below the residual with neither
    cut_in_time: float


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
    gains, means = [], []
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
        means.append(np.nanmean(residuals, axis=0).tolist())
        (unshifted, _, shifted, in_time), neither = means[-1], means[0]
        cuts = 1 - shifted / neither[0], 1 - in_time / neither[1]
        gains.append(AlignmentGain(alignment, unshifted, shifted, *cuts))
    return gains


def _residuals(reference: Reference, trial: Trial, structure: Structure) -> list[tuple[float, ...]]:
    """For each repetition and moving channel: by sample and by time, before and after shifts."""
    models = models_without(reference, trial.key)
    signals = channel_signals(trial.recording, reference.neutral, list(reference.channels))
    indices = range(len(structure.repetitions))
    warps, curves = align_trial(reference, models, signals, structure, indices)
    residuals: list[tuple[float, ...]] = []
    for c, model in enumerate(models):
        if not model.still:
            fixed = replace(model, shift_limits=np.zeros_like(model.shift_limits))
            columns = [
                root_mean_square(coded.remainder, pace) / model.scale
                for coded in (code_channel(m, curves[:, c], warps) for m in (fixed, model))
                for pace in (np.ones_like(coded.pace), coded.pace)
            ]
            residuals += zip(*columns, strict=True)
    return residuals
