"""What validation found, and whether that is enough for a verdict."""

from dataclasses import dataclass
from typing import Literal

from engine.arrays import Ints
from engine.motion.trial import Level

HoldOut = Literal["trainee", "attempt"]


@dataclass(frozen=True)
class Trust:
    """Whether an estimate may be shown as a verdict; the reason is given either way."""

    trusted: bool
    reason: str
    remedy: str = ""  # what data would help


@dataclass(frozen=True)
class Figure:
    """A figure with its 95% interval from resampling trainees; one trainee gives no interval."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class HeldOut:
    """One trial's raw predictions by a fold that did not see it, beside its labels."""

    key: str
    trainee: str
    level: Level | None
    predicted_level: Level | None
    level_from_duration: Level | None
    score: float | None
    predicted_score: float | None
    score_interval: tuple[float, float] | None
    score_from_duration: float | None
    mean_score: float | None  # of the fold's training trials: the trivial answer


@dataclass(frozen=True, eq=False)
class LevelFigures:
    trials: int
    trainees: int
    levels: tuple[Level, ...]
    confusion: Ints  # rows are stated levels and columns estimated ones, in the order of `levels`
    accuracy: Figure
    largest_class: float  # the accuracy of always naming the most common level
    duration_accuracy: Figure
    expert_accuracy: Figure | None  # expert or not; None if nobody is an expert
    expert_largest_class: float | None
    chance: float  # of doing as well with the levels shuffled among the trainees


@dataclass(frozen=True)
class ScoreFigures:
    """Errors are mean absolute errors, in points. ρ is None where either side never varies."""

    trials: int
    trainees: int
    rho: Figure | None
    error: Figure
    mean_error: Figure  # of always giving the mean score
    gain: Figure  # the share by which `error` is below `mean_error`
    duration_rho: Figure | None
    duration_error: Figure
    coverage: float | None  # the share of ratings within their 80% interval
    chance: float  # of the trainees' mean estimates following their mean ratings so well by luck


@dataclass(frozen=True, eq=False)
class Validation:
    """One protocol. Figures are None where the cohort cannot give them."""

    hold_out: HoldOut
    folds: int
    trials: tuple[HeldOut, ...]
    level: LevelFigures | None
    score: ScoreFigures | None
    items: dict[str, ScoreFigures]
