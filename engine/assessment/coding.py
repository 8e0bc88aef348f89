"""Code a trial against the reference, and take one of its curves apart."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.assessment.coding_curves import (
    CodedChannel,
    align_trial,
    code_channel,
    gather,
    models_without,
    root_mean_square,
)
from engine.assessment.coding_ranges import Ranges, Spread
from engine.assessment.coding_result import (
    OUTLINE_SAMPLES,
    STRETCHES,
    Coding,
    Decomposition,
    Range,
    Reconstruction,
    Timing,
)
from engine.assessment.reference_curves import known_mean
from engine.assessment.reference_model import SAMPLE_PHASES, SAMPLES, Reference
from engine.dualsparse.floating import shifted
from engine.dualsparse.lasso import sparse_code
from engine.errors import Refusal
from engine.motion.alignment import PHASES, warp_seconds, warp_times
from engine.motion.channels import channel_name, channel_signals
from engine.motion.trial import Structure, Trial

__all__ = ["Coding", "Decomposition", "Timing", "code_trial", "decompose", "timing"]

CURVE_SPREAD = 0.02  # the least spread of the reference's curves, as a share of their span


def code_trial(reference: Reference, trial: Trial, structure: Structure) -> Coding:
    """Every repetition and channel of a trial. A reference trial is held out of its own model."""
    models = models_without(reference, trial.key)
    signals = channel_signals(trial.recording, reference.neutral, list(reference.channels))
    indices = range(len(structure.repetitions))
    warps, curves = align_trial(reference, models, signals, structure, indices)
    coded = [code_channel(model, curves[:, c], warps) for c, model in enumerate(models)]
    measures = gather(coded)

    times = np.array([warp_seconds(warp, SAMPLE_PHASES) for warp in warps])
    pace = coded[0].pace
    distance = np.stack([_departure(channel) for channel in coded], axis=-1)
    remainder = np.stack([channel.remainder for channel in coded], axis=-1)
    stretches = np.arange(len(warps) * SAMPLES).reshape(times.shape) * STRETCHES // SAMPLES
    gestures = _gesture_of(times, structure)
    outline = [_outline(channel) for channel in coded]
    return Coding(
        measures.codes,
        measures.shifts_s,
        measures.residual,
        measures.span,
        channels=tuple(reference.channels),
        coverage=np.isfinite(curves).mean(axis=2),
        warps=warps,
        deviations=Ranges.without(reference, trial.key).deviations(gather(coded, judged_only=True)),
        gesture_distance=_pooled(distance, pace, gestures, len(structure.gestures)),
        gesture_residual=_pooled(remainder, pace, gestures, len(structure.gestures)),
        stretch_distance=_pooled(distance, pace, stretches, len(warps) * STRETCHES).reshape(
            len(warps), STRETCHES, -1
        ),
        outline=np.reshape(outline, (len(coded), OUTLINE_SAMPLES, -1)).mean(axis=2),
    )


def decompose(
    reference: Reference, trial: Trial, structure: Structure, repetition: int, channel: str
) -> Decomposition:
    """The curves behind one entry of `code_trial`. Repetitions count from 0."""
    _check_repetition(repetition, len(structure.repetitions))
    c = list(reference.channels).index(reference.channel(channel).name)
    models = models_without(reference, trial.key)
    signals = channel_signals(trial.recording, reference.neutral, list(reference.channels))
    warps, curves = align_trial(reference, models, signals, structure, [repetition])
    model, trajectory = models[c], curves[0, c]
    if np.isnan(trajectory).all():
        raise Refusal(
            f"{channel_name(channel)} was not recorded for enough of this repetition; "
            "choose another channel or repetition."
        )
    coded = code_channel(model, curves[:, c], warps)
    level = float(coded.resting_levels[0])
    seen = np.where(np.isnan(trajectory), np.nan, 1.0)

    def reconstruct(codes: Floats, atoms: Floats) -> Reconstruction:
        shares = codes[:, None] * atoms * model.code_unit * seen
        curve = level * seen + shares.sum(axis=0)
        residual = float(root_mean_square(trajectory - curve, coded.pace[0]))
        return Reconstruction(codes, shares, curve, trajectory - curve, residual)

    moved = [shifted(atom, coded.shifts[0, j : j + 1]) for j, atom in enumerate(model.atoms)]
    unshifted = sparse_code(coded.completed / model.code_unit, model.atoms, model.alpha)[0]
    band = Spread.of(model.curves + level, CURVE_SPREAD * model.scale).range()
    ranges = Ranges.without(reference, trial.key)
    return Decomposition(
        channel,
        model.unit,
        model.still,
        model.atom_names,
        times_s=warp_times(warps[0], SAMPLE_PHASES),
        trajectory=trajectory,
        resting_level=level,
        reference=Range(band.low, model.typical + level, band.high),
        before=reconstruct(unshifted, model.atoms),
        after=reconstruct(coded.codes[0], np.reshape(moved, model.atoms.shape)),
        shifts_s=coded.shifts_s[0],
        judged=coded.judged[0],
        heights=model.heights,
        code_range=ranges.codes.range((c, slice(len(model.atoms)))),
        residual_range=ranges.residual.range(c),
        span=float(np.ptp(coded.completed)),
        span_range=ranges.span.range(c),
    )


def timing(reference: Reference, trial_key: str, coding: Coding, repetition: int) -> Timing:
    """What a repetition's warp says: how long each step took, against the reference's range."""
    _check_repetition(repetition, len(coding.warps))
    labels = tuple(step.label for step in reference.steps) or ("",) * (STRETCHES // 2)
    edges = [step.start for step in reference.steps] or np.arange(len(labels)) / len(labels)
    phases = np.array([*edges, 1.0])

    def durations(warp: Floats) -> Floats:
        made = np.isfinite(warp_times(warp, (phases[:-1] + phases[1:]) / 2))
        return np.where(made, np.diff(warp_seconds(warp, phases)), np.nan)

    warp = coding.warps[repetition]
    usual = [durations(other) for other in reference.warps[reference.others(trial_key)]]
    return Timing(
        reference_s=np.interp(PHASES, SAMPLE_PHASES, reference.seconds),
        trial_s=warp,
        labels=labels,
        starts_s=np.where(np.isnan(durations(warp)), np.nan, warp_seconds(warp, phases[:-1])),
        durations_s=durations(warp),
        usual_s=Spread.of(np.reshape(usual, (-1, len(labels))), by_ratio=True).range(),
    )


def _check_repetition(repetition: int, count: int) -> None:
    if not 0 <= repetition < count:
        raise Refusal(f"This trial has no repetition {repetition + 1}; choose 1 to {count}.")


def _outline(channel: CodedChannel) -> Floats:
    """The mean repetition as it is coded, with each shifted atom put back in its place."""
    remainder = np.nan_to_num(known_mean(channel.remainder, 0)) / channel.model.code_unit
    return known_mean(channel.codes, 0) @ channel.model.atoms + remainder


def _departure(channel: CodedChannel) -> Floats:
    """Curves less the typical one, levelled by their median so that a fault stays where it is."""
    difference = channel.curves - channel.model.typical
    ordered = np.sort(difference, axis=1)  # NaN sorts last
    middle = np.isfinite(difference).sum(axis=1, keepdims=True) // 2
    return difference - np.take_along_axis(ordered, middle, axis=1)


def _gesture_of(times: Floats, structure: Structure) -> Ints:
    """The index of the gesture that holds each time; one past the last where none does."""
    starts, ends = np.reshape([(g.start_s, g.end_s) for g in structure.gestures], (-1, 2)).T
    inward = np.nextafter(times, times[:, SAMPLES // 2, None])  # an end belongs to its repetition
    index = np.searchsorted(starts, inward, side="right") - 1
    return np.where(inward < np.append(ends, -np.inf)[index], index, len(starts))


def _pooled(values: Floats, pace: Floats, groups: Ints, count: int) -> Floats:
    """(count, C): the root mean square of (R, SAMPLES, C) values over each group's seconds."""
    weights = np.isfinite(values) * pace[..., None]
    squares = np.nan_to_num(values) ** 2 * weights
    bins = (groups[..., None] * values.shape[-1] + np.arange(values.shape[-1])).ravel()
    size = (count + 1) * values.shape[-1]
    with np.errstate(invalid="ignore"):
        means = np.bincount(bins, squares.ravel(), size) / np.bincount(bins, weights.ravel(), size)
    return np.sqrt(means).reshape(count + 1, -1)[:count]
