"""The ranges of codes, shifts, residuals and spans, from the reference's held-out repetitions."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.assessment.coding_result import OUTSIDE, Range
from engine.assessment.reference_curves import known_mean
from engine.assessment.reference_model import Measures, Reference

MIN_REPETITIONS = 3
# The least spreads: a reference that happens to agree with itself must not make a trifle count.
CODE_SPREAD = 0.4
SHIFT_SPREAD_S = 0.1
RATIO_SPREAD = 0.1
TINY = 0.05  # in millimetres, degrees or seconds; keeps the logarithm of nothing finite


@dataclass(frozen=True, eq=False)
class Spread:
    """A 95% prediction interval for each column of some values."""

    centre: Floats
    half_width: Floats
    by_ratio: bool  # the values are sizes, and the interval is on their logarithms

    @classmethod
    def of(cls, values: Floats, least: float = RATIO_SPREAD, by_ratio: bool = False) -> "Spread":
        from scipy.special import stdtrit

        values = np.log(np.maximum(values, TINY)) if by_ratio else values
        count = np.isfinite(values).sum(axis=0)
        count = np.where(count >= MIN_REPETITIONS, count, np.nan)
        centre = known_mean(values, 0)
        spread = np.sqrt(known_mean((values - centre) ** 2, 0) * count / (count - 1))
        width = stdtrit(count - 1, 0.975) * np.maximum(spread, least) * np.sqrt(1 + 1 / count)
        return cls(centre, width, by_ratio)

    def deviation(self, values: Floats) -> Floats:
        values = np.log(np.maximum(values, TINY)) if self.by_ratio else values
        return OUTSIDE * (values - self.centre) / self.half_width

    def range(self, index: int | slice | tuple[int, slice] = slice(None)) -> Range:
        centre, width = self.centre[index], self.half_width[index]
        bounds = np.array([centre - width, centre, centre + width])
        return Range(*(np.exp(bounds) if self.by_ratio else bounds))


@dataclass(frozen=True, eq=False)
class Ranges:
    codes: Spread
    shifts_s: Spread
    residual: Spread
    span: Spread

    @classmethod
    def without(cls, reference: Reference, trial_key: str) -> "Ranges":
        """From every reference trial but that one. One trial alone cannot be held out."""
        rows = reference.others(trial_key)[: None if len(reference.trial_keys) > 1 else 0]
        held_out = reference.held_out
        return cls(
            Spread.of(held_out.codes[rows], CODE_SPREAD),
            Spread.of(held_out.shifts_s[rows], SHIFT_SPREAD_S),
            Spread.of(held_out.residual[rows], by_ratio=True),
            Spread.of(held_out.span[rows], by_ratio=True),
        )

    def deviations(self, measures: Measures) -> Measures:
        return Measures(
            self.codes.deviation(measures.codes),
            self.shifts_s.deviation(measures.shifts_s),
            self.residual.deviation(measures.residual),
            self.span.deviation(measures.span),
        )
