"""Learn a task's reference: its clock, each channel's atoms, and what held-out trials give."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.assessment.coding_curves import align_trial, code_channel, gather, models_without
from engine.assessment.reference_curves import (
    channel_matrix,
    complete,
    find_warp,
    known_mean,
    may_stop_early,
    resting_weights,
    typical_curve,
    warped_curves,
)
from engine.assessment.reference_model import (
    SAMPLES,
    Alignment,
    ChannelModel,
    ChannelSettings,
    Measures,
    Reference,
    ReferenceSettings,
)
from engine.dualsparse.floating import shift_limits
from engine.dualsparse.selection import PREFERRED_ATOMS, Search
from engine.errors import Refusal
from engine.motion.alignment import Step, usual_steps
from engine.motion.channels import (
    CHANNELS,
    STILL_BELOW,
    channel_name,
    channel_signals,
    channel_unit,
    mean_orientation,
)
from engine.motion.recording import SIDES, samples
from engine.motion.trial import Structure, Trial
from engine.motion.turns import fair_share
from engine.progress import Progress, portion, silent

__all__ = ["ChannelModel", "ChannelSettings", "Reference", "ReferenceSettings", "learn_reference"]

AUTOMATIC = ReferenceSettings()
MAX_TRIALS = 40
MAX_REPETITIONS = 80
ALIGNMENT_ROUNDS = 2
STILL_FLOORS = np.array([STILL_BELOW[channel_unit(name)] for name in CHANNELS])


@dataclass(frozen=True, eq=False)
class _Source:
    """A reference trial, and which of its repetitions are read."""

    trial: Trial
    structure: Structure
    indices: list[int]


def learn_reference(
    trials: Sequence[Trial],
    structures: Sequence[Structure],
    settings: ReferenceSettings = AUTOMATIC,
    progress: Progress = silent,
) -> Reference:
    """The reference that these trials make. The same input gives the same model."""
    if not trials:
        raise Refusal("The reference has no trials; choose at least one.")
    progress(0.0, "Aligning the reference's repetitions")
    sources = _choose_sources(trials, structures)
    neutral = _neutral_orientations(sources)
    signals = [channel_signals(source.trial.recording, neutral) for source in sources]
    steps = _steps(sources)
    warps, curves = _align(sources, signals, steps, settings.alignment, portion(progress, 0, 0.1))

    present = [c for c in range(len(CHANNELS)) if np.isfinite(curves[:, c]).any()]
    channels = {}
    for done, c in enumerate(present):
        name = CHANNELS[c]
        progress(0.1 + 0.7 * done / len(present), f"Learning atoms: {channel_name(name).lower()}")
        channels[name] = fit_channel(_describe(name, curves[:, c]), settings.of(name))

    owners = np.repeat(np.arange(len(sources)), [len(source.indices) for source in sources])
    keys = tuple(source.trial.key for source in sources)
    typical_trial = keys[_most_typical(list(channels.values()), owners, warps)]
    unranged = Measures(*np.empty((4, 0)))
    reference = Reference(
        settings, channels, steps, neutral, keys, owners, warps, unranged, typical_trial
    )
    held_out = []
    for done, (source, signal) in enumerate(zip(sources, signals, strict=True)):
        progress(0.8 + 0.2 * done / len(sources), "Holding out each reference trial")
        held_out.append(_hold_out(reference, source, signal[present]))
    columns = (np.concatenate([getattr(m, f.name) for m in held_out]) for f in fields(Measures))
    return replace(reference, held_out=Measures(*columns))


def fit_channel(channel: ChannelModel, settings: ChannelSettings) -> ChannelModel:
    """The channel with atoms learned from its curves under `settings`."""
    if channel.still:
        return channel
    chosen = search_for(channel, settings).choose(settings.product)
    if not len(chosen.atoms):
        raise Refusal(
            f"No atom of {channel.name} survives at αβ = {chosen.product:.3g}; lower α or β."
        )
    return replace(
        channel,
        atoms=chosen.atoms,
        shift_limits=shift_limits(chosen.atoms),
        alpha=settings.alpha,
        beta=chosen.product / settings.alpha,
        gamma=settings.gamma,
        error=chosen.error,
        overlap=chosen.overlap,
    )


def search_for(channel: ChannelModel, settings: ChannelSettings, seed: int | None = None) -> Search:
    return Search(channel_matrix(channel), settings.n_atoms or PREFERRED_ATOMS, seed)


def _choose_sources(trials: Sequence[Trial], structures: Sequence[Structure]) -> list[_Source]:
    """Of a large reference, read trials from each trainee in turn, and some repetitions of each."""
    structure_of = dict(zip(trials, structures, strict=True))
    kept, sources = fair_share(trials, MAX_TRIALS), []
    for turn, trial in enumerate(kept):
        count = len(structure_of[trial].repetitions)
        share = min(count, MAX_REPETITIONS // len(kept))
        indices = sorted((np.arange(share) * count // share + turn) % count)
        sources.append(_Source(trial, structure_of[trial], [int(index) for index in indices]))
    return sources


def _neutral_orientations(sources: Sequence[_Source]) -> dict[str, Floats]:
    means: dict[str, list[Floats]] = {side: [] for side in SIDES}
    for source in sources:
        repetitions = source.structure.repetitions
        task = samples(repetitions[0].start_s, repetitions[-1].end_s)
        for side, hand in source.trial.recording.hands.items():
            if hand.orientation is not None:
                means[side].append(mean_orientation(hand.orientation[task]))
    overall = {side: mean_orientation(np.reshape(means[side], (-1, 4))) for side in means}
    return {side: mean for side, mean in overall.items() if np.isfinite(mean).all()}


def _steps(sources: Sequence[_Source]) -> tuple[Step, ...]:
    return usual_steps(
        [
            repetition
            for source in sources
            for index, repetition in enumerate(source.structure.repetitions)
            if not may_stop_early(source.structure, index)
        ]
    )


def _align(
    sources: Sequence[_Source],
    signals: Sequence[Floats],
    steps: Sequence[Step],
    alignment: Alignment,
    progress: Progress,
) -> tuple[Floats, Floats]:
    """Warp by gestures, average, and warp again towards that average: warps and curves."""
    early = np.array([may_stop_early(s.structure, index) for s in sources for index in s.indices])
    moving, scales, typical = np.arange(len(CHANNELS)), np.ones((len(CHANNELS), 1)), None
    for done in range(ALIGNMENT_ROUNDS + 1):
        warps, aligned = [], []
        for source, signal in zip(sources, signals, strict=True):
            progress(done / (ALIGNMENT_ROUNDS + 1), "Aligning the reference's repetitions")
            scaled = signal[moving] / scales
            for index in source.indices:
                repetition = source.structure.repetitions[index]
                stops_early = may_stop_early(source.structure, index)
                warps.append(find_warp(repetition, stops_early, steps, alignment, scaled, typical))
                aligned.append(warped_curves(signal, warps[-1]))
        curves = np.array(aligned)
        spans = np.array([_median_span(curves[:, c]) for c in range(len(CHANNELS))])
        moving = np.flatnonzero(spans >= STILL_FLOORS)
        if not len(moving):
            raise Refusal("No tool moves in the reference's trials; choose other trials.")
        scales = spans[moving, None]
        whole = curves if steps or early.all() else curves[~early]
        typical = np.array([typical_curve(whole[:, c]) for c in moving]) / scales
    return np.array(warps), curves


def _median_span(curves: Floats) -> float:
    seen = curves[np.isfinite(curves).any(axis=1)]
    return float(np.median(np.nanmax(seen, axis=1) - np.nanmin(seen, axis=1))) if len(seen) else 0


def _describe(name: str, curves: Floats) -> ChannelModel:
    """A channel with its curves levelled, and no atoms yet."""
    span, floor = _median_span(curves), STILL_BELOW[channel_unit(name)]
    typical = typical_curve(curves)
    resting = resting_weights(typical)
    return ChannelModel(
        name,
        still=span < floor,
        scale=max(span, floor),
        resting=resting,
        curves=curves - (complete(curves, typical) @ resting)[:, None],
        typical=typical - typical @ resting,
        atoms=np.empty((0, SAMPLES)),
        shift_limits=np.empty((0, 2), dtype=np.int64),
        alpha=1.0,
        beta=0.0,
        gamma=None,
        error=1.0,
        overlap=0.0,
    )


def _most_typical(channels: Sequence[ChannelModel], owners: Ints, warps: Floats) -> int:
    """The trial nearest to the typical curves and pace. A missing signal counts against it."""
    shape = [
        np.nan_to_num(known_mean(((c.curves - c.typical) / c.scale) ** 2, 1), nan=1.0)
        for c in channels
        if not c.still
    ]
    pace = np.log(np.maximum(known_mean(np.diff(warps), 1), 1e-9))
    distance = np.sqrt(np.mean(shape, axis=0)) + np.abs(pace - np.median(pace)) / 4
    return int((np.bincount(owners, distance) / np.bincount(owners)).argmin())


def _hold_out(reference: Reference, source: _Source, signals: Floats) -> Measures:
    models = models_without(reference, source.trial.key)
    warps, curves = align_trial(reference, models, signals, source.structure, source.indices)
    coded = [code_channel(model, curves[:, c], warps) for c, model in enumerate(models)]
    return gather(coded, judged_only=True)
