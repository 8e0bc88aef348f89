"""A coded trial, as it is stored and drawn. Cheap to import."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats
from engine.assessment.reference_model import Measures

STRETCHES = 10  # equal parts of the reference's repetition
OUTLINE_SAMPLES = 50
OUTSIDE = 1.96  # a deviation beyond this lies outside the 95% range


@dataclass(frozen=True, eq=False)
class Coding(Measures):
    """A trial against the reference; a reference trial against the other reference trials.

    The axes are R repetitions, G gestures of the structure, C `channels` and K atoms. A deviation
    is signed, like a z-score, and NaN where nothing can be said: the repetition lacks the signal
    or that atom's step, or the reference is too small for a range.
    """

    channels: tuple[str, ...]
    coverage: Floats  # (R, C), the share of the reference's repetition that there is motion for
    warps: Floats  # (R, KNOTS), the trial's seconds at even points of the reference's repetition
    deviations: Measures
    # Root mean squares over the trial's own time, in the channel's unit, so that no warp can
    # shrink them. A distance is from the typical curve, a residual from the reconstruction.
    gesture_distance: Floats  # (G, C); NaN for a gesture in no repetition
    gesture_residual: Floats  # (G, C)
    stretch_distance: Floats  # (R, STRETCHES, C)
    outline: Floats  # (C, OUTLINE_SAMPLES), the mean repetition as coded, its shifts undone

    def by_channel(self, repetition: int) -> dict[str, dict[str, list[float] | float]]:
        """One repetition's codes, shifts in seconds and residual, for each channel that it has."""
        return {
            name: {
                "codes": self.codes[repetition, c, present].tolist(),
                "shifts": self.shifts_s[repetition, c, present].tolist(),
                "residual": float(self.residual[repetition, c]),
            }
            for c, name in enumerate(self.channels)
            if np.isfinite(self.residual[repetition, c])
            for present in [np.isfinite(self.codes[repetition, c])]
        }


@dataclass(frozen=True, eq=False)
class Range:
    """Where 95% of new repetitions of the reference's standard should fall; NaN if unknown."""

    low: Floats
    centre: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """A curve as a sum of atoms. Curves are in the channel's unit, and NaN where it has none."""

    codes: Floats  # (k,)
    shares: Floats  # (k, SAMPLES), what each atom adds to the resting level
    curve: Floats  # (SAMPLES,), the resting level plus the shares
    remainder: Floats  # (SAMPLES,), the trajectory less that curve
    residual: float  # the remainder's root mean square


@dataclass(frozen=True, eq=False)
class Decomposition:
    """One channel of one repetition, taken apart."""

    channel: str
    unit: str
    still: bool  # the reference barely moves this channel, so there are no atoms
    atom_names: tuple[str, ...]
    times_s: Floats  # (SAMPLES,), the trial's seconds; NaN over steps that the repetition lacks
    trajectory: Floats  # (SAMPLES,)
    resting_level: float
    reference: Range  # (SAMPLES,) each: the reference's curves, at this repetition's level and pace
    before: Reconstruction  # with every atom in its place
    after: Reconstruction  # with the atoms shifted; these are the codes that all pages use
    shifts_s: Floats  # (k,); positive is late
    judged: Bools  # (k,); False for an atom in a step that the repetition lacks
    heights: Floats  # (k,); a code or its range times this is the atom's peak, in `unit`
    code_range: Range  # (k,) each
    residual_range: Range  # scalars, as are those below
    span: float
    span_range: Range


@dataclass(frozen=True, eq=False)
class Timing:
    """Where a repetition was slower or quicker than the reference."""

    reference_s: Floats  # (KNOTS,), seconds into the reference's repetition
    trial_s: Floats  # (KNOTS,), the trial's seconds at the same points; NaN where it has none
    labels: tuple[str, ...]  # the reference's gestures, or "" for each equal stretch without them
    starts_s: Floats  # in the trial, for each of `labels`; NaN for a step that it lacks
    durations_s: Floats
    usual_s: Range


def shift_phrase(seconds: float) -> str:
    """A shift in words, such as "0.8 s late"."""
    if abs(seconds) < 0.05:
        return "on time"
    return f"{abs(seconds):.1f} s {'late' if seconds > 0 else 'early'}"
