"""Align a trial's repetitions and code each channel, holding a reference trial out of its model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.assessment.reference_curves import (
    BY_MOTION,
    channel_matrix,
    complete,
    find_warp,
    known_mean,
    may_stop_early,
    narrowed,
    warped_curves,
)
from engine.assessment.reference_model import (
    SAMPLE_PHASES,
    SAMPLES,
    ChannelModel,
    Measures,
    Reference,
)
from engine.dualsparse.atoms import centres
from engine.dualsparse.emphasis import emphasise
from engine.dualsparse.floating import float_atoms
from engine.dualsparse.lasso import sparse_code
from engine.dualsparse.learning import adapt_atoms
from engine.motion.alignment import warp_seconds
from engine.motion.trial import Structure

MIN_ATOM_SEEN = 0.75  # the share of an atom's energy that a repetition must show to be judged on it


@dataclass(frozen=True, eq=False)
class CodedChannel:
    """One channel of some repetitions. Curves are in its unit, measured from the resting level."""

    model: ChannelModel
    resting_levels: Floats  # (R,)
    curves: Floats  # (R, SAMPLES), NaN where there was no motion
    completed: Floats  # the same, with the typical shape there
    codes: Floats  # (R, k)
    shifts: Ints  # (R, k), in samples
    shifts_s: Floats
    remainder: Floats  # (R, SAMPLES)
    judged: Bools  # (R, k)
    pace: Floats  # (R, SAMPLES), the trial's seconds that each sample stands for

    @property
    def residual(self) -> Floats:
        return root_mean_square(self.remainder, self.pace)


def models_without(reference: Reference, trial_key: str) -> list[ChannelModel]:
    """The channels as the other reference trials would make them.

    The atoms are refitted from where they are, so that each keeps its identity.
    """
    rows = reference.others(trial_key)
    if len(rows) == len(reference.owners):
        return list(reference.channels.values())
    return [_refitted(channel, rows) for channel in reference.channels.values()]


def align_trial(
    reference: Reference,
    models: Sequence[ChannelModel],
    signals: Floats,
    structure: Structure,
    indices: Sequence[int],
) -> tuple[Floats, Floats]:
    """The warps (R, KNOTS) and curves (R, C, SAMPLES) of the repetitions at `indices`.

    A larger or smaller movement than the typical one would pass for a change of pace. So each
    repetition is aligned afresh, within the same limits, to what the atoms rebuild of it.
    """
    moving = [c for c, model in enumerate(models) if not model.still]
    scales = np.array([[models[c].scale] for c in moving])
    scaled, alignment = signals[moving] / scales, reference.settings.alignment

    def align(targets: Sequence[Floats]) -> tuple[Floats, Floats]:
        warps = [
            find_warp(
                structure.repetitions[index],
                may_stop_early(structure, index),
                reference.steps,
                alignment,
                scaled,
                target / scales,
            )
            for index, target in zip(indices, targets, strict=True)
        ]
        return np.array(warps), np.array([warped_curves(signals, warp) for warp in warps])

    warps, curves = align([np.array([models[c].typical for c in moving])] * len(indices))
    # A few atoms rebuild too little of a whole trial to align it to.
    if alignment not in BY_MOTION or structure.source == "whole":
        return warps, curves
    return align(list(np.stack([_rebuilt(models[c], curves[:, c]) for c in moving], axis=1)))


def code_channel(model: ChannelModel, curves: Floats, warps: Floats) -> CodedChannel:
    """Code aligned curves, (R, SAMPLES), with the model's floating atoms."""
    completed = complete(curves, model.typical)
    levels = completed @ model.resting
    curves, completed = curves - levels[:, None], completed - levels[:, None]
    codes, shifts, fitted = float_atoms(
        np.nan_to_num(completed / model.code_unit),
        model.atoms,
        model.shift_limits,
        model.alpha,
        model.gamma,
    )
    home = centres(model.atoms)
    shifts_s = np.array(
        [
            warp_seconds(warp, (home + moved) / (SAMPLES - 1))
            - warp_seconds(warp, home / (SAMPLES - 1))
            for warp, moved in zip(warps, shifts, strict=True)
        ]
    )
    codes[np.isnan(levels)] = shifts_s[np.isnan(levels)] = np.nan
    judged = np.isfinite(curves) @ (model.atoms**2).T >= MIN_ATOM_SEEN
    remainder = curves - fitted * model.code_unit
    pace = np.gradient([warp_seconds(warp, SAMPLE_PHASES) for warp in warps], axis=1)
    return CodedChannel(
        model, levels, curves, completed, codes, shifts, shifts_s, remainder, judged, pace
    )


def gather(coded: Sequence[CodedChannel], judged_only: bool = False) -> Measures:
    """The channels side by side; with `judged_only`, without atoms in steps that were not made."""
    shape = len(coded[0].codes), len(coded), max(channel.codes.shape[1] for channel in coded)
    codes, shifts_s = np.full((2, *shape), np.nan)
    for c, channel in enumerate(coded):
        kept = np.where(channel.judged, 1.0, np.nan) if judged_only else 1.0
        codes[:, c, : len(channel.model.atoms)] = channel.codes * kept
        shifts_s[:, c, : len(channel.model.atoms)] = channel.shifts_s * kept
    return Measures(
        codes,
        shifts_s,
        np.column_stack([channel.residual for channel in coded]),
        np.column_stack([np.ptp(channel.completed, axis=1) for channel in coded]),
    )


def root_mean_square(curves: Floats, pace: Floats) -> Floats:
    """Over the trial's own time, so that squeezing a fault does not shrink it."""
    seconds = np.where(np.isnan(curves), np.nan, pace + 1e-12)
    return np.sqrt(known_mean(curves**2 * seconds, -1) / known_mean(seconds, -1))


def _rebuilt(model: ChannelModel, curves: Floats) -> Floats:
    completed = complete(curves, model.typical)
    levelled = np.nan_to_num(completed - (completed @ model.resting)[:, None]) / model.code_unit
    return sparse_code(levelled, model.atoms, model.alpha) @ model.atoms * model.code_unit


def _refitted(channel: ChannelModel, rows: Ints) -> ChannelModel:
    rest = narrowed(channel, rows)
    if not len(channel.atoms):
        return rest
    product = channel.alpha * channel.beta * len(rest.curves) / len(channel.curves)
    training = emphasise(channel_matrix(rest), len(channel.atoms))
    return replace(rest, atoms=adapt_atoms(training, channel.atoms, product))
