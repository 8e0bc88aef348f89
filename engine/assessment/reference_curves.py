"""From a repetition's signals to the curves that are coded: aligned, levelled and scaled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.assessment.reference_model import SAMPLE_PHASES, Alignment, ChannelModel
from engine.motion.alignment import Step, even_warp, gesture_warp, warp_times
from engine.motion.alignment_search import open_ended_warp, refine_warp
from engine.motion.channels import resample
from engine.motion.trial import Repetition, Structure

BY_MOTION = ("motion", "both")
MIN_COVERAGE = 0.2  # a channel that shows less of a repetition than this is not coded
RESTING_BAND = 0.1  # values within about this share of the span count as one level
FAULT_SPREADS = 3.0  # robust standard deviations from the median


def known_mean(values: Floats, axis: int) -> Floats:
    """The mean of what is not NaN; NaN, without a warning, where nothing is."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(known, values, 0.0).sum(axis=axis) / known.sum(axis=axis)


def may_stop_early(structure: Structure, index: int) -> bool:
    """The last of several repetitions has no hand-over to a next one."""
    return 0 < index == len(structure.repetitions) - 1


def find_warp(
    repetition: Repetition,
    stops_early: bool,
    steps: Sequence[Step],
    alignment: Alignment,
    signals: Floats,
    typical: Floats | None,
) -> Floats:
    """A repetition's warp. `signals` and `typical` are the moving channels, in units of their span.

    Even with no alignment, a repetition is laid over those steps only that it has.
    """
    warp = gesture_warp(steps, repetition)
    by_motion = alignment in BY_MOTION
    if warp is None:
        if by_motion and stops_early and typical is not None:
            return open_ended_warp(repetition, signals, typical)
        warp = even_warp(repetition)
    elif alignment in ("none", "motion"):
        warp = even_warp(repetition, *np.flatnonzero(np.isfinite(warp))[[0, -1]])
    return refine_warp(warp, signals, typical)[0] if by_motion and typical is not None else warp


def warped_curves(signals: Floats, warp: Floats) -> Floats:
    """(channels, SAMPLES); all NaN for a channel that shows too little."""
    curves = resample(signals, warp_times(warp, SAMPLE_PHASES))
    curves[np.isfinite(curves).mean(axis=1) < MIN_COVERAGE] = np.nan
    return curves


def typical_curve(curves: Floats) -> Floats:
    """The mean shape of curves that sit at different levels and may each lack a stretch."""
    typical = np.zeros(curves.shape[1])
    for _ in range(3):
        typical = known_mean(curves - known_mean(curves - typical, 1)[:, None], 0)
    known = np.isfinite(typical)
    if not known.any():
        return np.zeros_like(typical)
    return np.interp(SAMPLE_PHASES, SAMPLE_PHASES[known], typical[known])


def resting_weights(typical: Floats) -> Floats:
    """Weights on the samples at which the typical curve is at the level that it keeps longest.

    Measured from there, a curve is near zero for much of the time, which suits sparse atoms, and
    neither the set-up's origin nor one excursion moves the whole of it.
    """
    band = RESTING_BAND * np.ptp(typical) or 1.0
    nearness = np.exp(-0.5 * ((typical[:, None] - typical) / band) ** 2)
    weights = nearness[nearness.sum(axis=1).argmax()]
    return weights / weights.sum()


def complete(curves: Floats, typical: Floats) -> Floats:
    """Fill what a curve lacks with the typical shape, so that a lack is no deviation."""
    return np.where(np.isnan(curves), typical + known_mean(curves - typical, 1)[:, None], curves)


def narrowed(channel: ChannelModel, rows: Ints) -> ChannelModel:
    """The channel with only some repetitions' curves, unless none of them has it."""
    curves = channel.curves[rows]
    if np.isnan(curves).all():
        return channel
    typical = typical_curve(curves)
    return replace(channel, curves=curves, typical=typical - typical @ channel.resting)


def channel_matrix(channel: ChannelModel) -> Floats:
    """The curves as atoms are learned from them: complete, and in the units of codes.

    Reference trials have slips too. Far-out values are drawn in, so that no slip becomes an atom.
    """
    curves = channel.curves[np.isfinite(channel.curves).any(axis=1)]
    rows = complete(curves, channel.typical) / channel.code_unit
    middle = np.median(rows, axis=0)
    spread = 1.4826 * np.median(np.abs(rows - middle), axis=0)
    reach = FAULT_SPREADS * np.maximum(spread, spread.mean())
    return np.clip(rows, middle - reach, middle + reach)
