"""One trainee's attempts in order: marks met, a CUSUM, and a trend only where they support one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from engine.errors import Refusal
from engine.motion.metrics import Better

# Under five attempts, not even a perfect order has a two-sided chance below 5%.
FEWEST_FOR_A_TREND = 5
TREND_CHANCE = 0.05
MOST_RUNNING = 20
# The CUSUM weighs missing the mark this often, when proficient, against this often, when not yet.
PROFICIENT_MISSES, LEARNING_MISSES = 0.15, 0.5
CUSUM_LIMIT = math.log(10)  # ten times likelier to be proficient: five attempts in a row

Trend = Literal["improving", "worsening", "unclear", "too few"]


@dataclass(frozen=True)
class Mark:
    """Proficiency: a value from `low` to `high`, on `running` attempts in a row."""

    low: float | None
    high: float | None
    running: int = 2

    def __post_init__(self) -> None:
        limits = [limit for limit in (self.low, self.high) if limit is not None]
        if not limits or not all(map(math.isfinite, limits)) or limits != sorted(limits):
            raise Refusal("A mark needs a lower or an upper limit, and the lower must be the less.")
        if self.running not in range(1, MOST_RUNNING + 1):
            raise Refusal(f"A mark can be asked for 1 to {MOST_RUNNING} times running.")

    def is_met(self, value: float) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


@dataclass(frozen=True)
class Band:
    low: float
    typical: float
    high: float


def default_mark(band: Band, better: Better) -> Mark:
    """The reference's range. Doing better than it meets the mark too."""
    return Mark(None if better == "lower" else band.low, None if better == "higher" else band.high)


def streaks(met: Sequence[bool]) -> list[int]:
    """After each attempt, how many in a row have met the mark."""
    return list(accumulate(met, lambda run, hit: run + 1 if hit else 0, initial=0))[1:]


def cusum(met: Sequence[bool]) -> list[float]:
    """The learning-curve CUSUM. It is held at zero, so early misses need not be paid off."""
    hit = math.log((1 - PROFICIENT_MISSES) / (1 - LEARNING_MISSES))
    miss = math.log(PROFICIENT_MISSES / LEARNING_MISSES)
    steps = (hit if each else miss for each in met)
    return list(accumulate(steps, lambda total, step: max(0.0, total + step), initial=0.0))[1:]


def trend(values: Sequence[float], better: Better, band: Band | None) -> Trend:
    """By Kendall's test on the order of the attempts. With no better side, nearer is better."""
    if len(values) < FEWEST_FOR_A_TREND:
        return "too few"
    if better == "neither":
        if band is None:
            return "unclear"
        values, better = [abs(value - band.typical) for value in values], "lower"
    from scipy.stats import kendalltau

    # Ties rule out the exact test, and the approximate one flatters a handful of attempts.
    # So ties are broken against the trend, and the test stays exact.
    sign = 1 if better == "higher" else -1
    for found, direction in (("improving", sign), ("worsening", -sign)):
        order = sorted(range(len(values)), key=lambda at: (direction * values[at], -at))
        if kendalltau(range(len(values)), order, alternative="greater").pvalue < TREND_CHANCE / 2:
            return found  # type: ignore[return-value]
    return "unclear"
