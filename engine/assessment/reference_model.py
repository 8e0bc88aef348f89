"""A learned reference, as it is stored and drawn. Cheap to import."""

from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Literal

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import Refusal
from engine.motion.alignment import PHASES, Step
from engine.motion.channels import CHANNELS, channel_unit, is_rotation

SAMPLES = 300
SAMPLE_PHASES = np.linspace(0.0, 1.0, SAMPLES)
MAX_ATOMS = 10

Alignment = Literal["none", "gestures", "motion", "both"]


@dataclass(frozen=True)
class ChannelSettings:
    """The method's parameters for one channel. None leaves one to be chosen from the data."""

    alpha: float = 1.0
    beta: float | None = None
    gamma: float | None = None  # given, Equation 12 picks the shifts, not the lasso's objective
    n_atoms: int | None = None  # how many to start from; a large αβ leaves fewer

    def __post_init__(self) -> None:
        for name, value in (("α", self.alpha), ("β", self.beta)):
            if value is not None and not (isfinite(value) and value > 0):
                raise Refusal(f"{name} cannot be {value}; give a number above zero.")
        if self.gamma is not None and not (isfinite(self.gamma) and self.gamma >= 0):
            raise Refusal(f"γ cannot be {self.gamma}; give zero or more.")
        if self.n_atoms is not None and self.n_atoms not in range(1, MAX_ATOMS + 1):
            raise Refusal(f"A channel cannot have {self.n_atoms} atoms; give 1 to {MAX_ATOMS}.")

    @property
    def product(self) -> float | None:
        return None if self.beta is None else self.alpha * self.beta


@dataclass(frozen=True)
class ReferenceSettings:
    channels: dict[str, ChannelSettings] = field(default_factory=dict)
    alignment: Alignment = "both"

    def of(self, channel: str) -> ChannelSettings:
        return self.channels.get(channel, ChannelSettings())

    def changed(self, channel: str, settings: ChannelSettings) -> "ReferenceSettings":
        """These settings with one channel's replaced. `ChannelSettings()` makes it automatic."""
        merged = {**self.channels, channel: settings}
        kept = {name: merged[name] for name in CHANNELS if name in merged}
        return ReferenceSettings(
            {name: chosen for name, chosen in kept.items() if chosen != ChannelSettings()},
            self.alignment,
        )


@dataclass(frozen=True, eq=False)
class ChannelModel:
    """One channel's atoms, and the curves that they were learned from.

    Curves are measured from the channel's resting level, and coded in units of `code_unit`.
    """

    name: str
    still: bool  # the reference barely moves it, so it has no atoms
    scale: float  # the reference's median span, in `unit`
    resting: Floats  # (SAMPLES,) weights whose sum with a curve is its resting level
    curves: Floats  # (repetitions, SAMPLES), aligned, in `unit`; NaN where there was no motion
    typical: Floats  # (SAMPLES,), their mean
    atoms: Floats  # (k, SAMPLES), unit norm; the first is the trend, the rest local patterns
    shift_limits: Ints  # (k, 2), the earliest and latest shift in samples
    alpha: float
    beta: float
    gamma: float | None
    error: float  # ‖X − CD‖ / ‖X‖
    overlap: float  # µ⁺

    @property
    def unit(self) -> str:
        return channel_unit(self.name)

    @property
    def code_unit(self) -> float:
        """Half the span. That gives a levelled curve about the norm of the paper's curves, which
        run from 0 to 1, so that α = 1 shrinks codes about as much as it does there."""
        return self.scale / 2

    @property
    def atom_names(self) -> tuple[str, ...]:
        return tuple(f"Pattern {j}" if j else "Trend" for j in range(len(self.atoms)))

    @property
    def heights(self) -> Floats:
        """(k,): how far a code of 1 moves the curve at each atom's peak, in `unit`."""
        return self.code_unit * np.abs(self.atoms).max(axis=1)


@dataclass(frozen=True, eq=False)
class Measures:
    """What coding finds in some repetitions. NaN stands for what a repetition does not show.

    The axes are repetition, channel and atom; a channel with fewer atoms is padded with NaN.
    """

    codes: Floats  # (R, C, K), after shifting
    shifts_s: Floats  # (R, C, K); positive is late
    residual: Floats  # (R, C), root mean square over the trial's time, in the channel's unit
    span: Floats  # (R, C), from the curve's lowest to its highest, in the channel's unit


@dataclass(frozen=True, eq=False)
class Reference:
    """The model of a task's reference trials."""

    settings: ReferenceSettings
    channels: dict[str, ChannelModel]  # those that the recordings have, in CHANNELS order
    steps: tuple[Step, ...]  # where the gestures lie; none if the trials have no gestures
    neutral: dict[str, Floats]  # each hand's mean orientation, from which its angles are taken
    trial_keys: tuple[str, ...]  # the trials that it was learned from
    owners: Ints  # (repetitions,), each one's place in `trial_keys`
    warps: Floats  # (repetitions, KNOTS), in seconds of their own trials
    held_out: Measures  # each repetition, coded by atoms refitted without its trial
    typical_trial: str  # the key of the trial that is most like the others

    @property
    def moving(self) -> tuple[str, ...]:
        """The channels that have atoms."""
        return tuple(name for name, channel in self.channels.items() if len(channel.atoms))

    @property
    def widest(self) -> str | None:
        """The largest turn, since turns say more of technique; failing that, the largest move."""
        sizes = {name: (is_rotation(name), self.channels[name].scale) for name in self.moving}
        return max(sizes, key=sizes.__getitem__, default=None)

    @property
    def seconds(self) -> Floats:
        """(SAMPLES,): the time axis of atoms and curves, at the reference's mean pace."""
        paces = np.ma.masked_invalid(np.diff(self.warps)).mean(axis=0)
        elapsed = np.cumsum([0.0, *paces.filled(paces.mean())])
        return np.interp(SAMPLE_PHASES, PHASES, elapsed)

    @property
    def steps_s(self) -> tuple[tuple[str, float, float], ...]:
        """Each gesture's label, start and end on the axis `seconds`."""
        edges = np.interp([(s.start, s.end) for s in self.steps], SAMPLE_PHASES, self.seconds)
        return tuple(
            (s.label, start, end)
            for s, (start, end) in zip(self.steps, edges.tolist(), strict=True)
        )

    def channel(self, name: str) -> ChannelModel:
        if name not in self.channels:
            raise Refusal(
                f"The reference's recordings have no {name}; choose one of "
                f"{', '.join(self.channels)}."
            )
        return self.channels[name]

    def for_other_trials(self) -> "Reference":
        """Without its own curves, which are most of its size. It can code only other trials."""
        bare = {
            name: replace(c, curves=np.empty((0, SAMPLES))) for name, c in self.channels.items()
        }
        return replace(self, channels=bare)

    def others(self, trial_key: str) -> Ints:
        """The repetitions that are not that trial's own."""
        own = self.trial_keys.index(trial_key) if trial_key in self.trial_keys else -1
        return np.flatnonzero(self.owners != own)
