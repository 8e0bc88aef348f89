"""One trial's estimates. They are raw: show one as a verdict only where its `trust` allows."""

from dataclasses import dataclass
from typing import Any

from engine.arrays import Floats
from engine.assessment.skill.evidence import Trust
from engine.motion.trial import Level


@dataclass(frozen=True, eq=False)
class LevelEstimate:
    """SDL2's answer, and the codes that pushed it there."""

    level: Level
    support: dict[str, float]  # by level; the largest wins. These are not probabilities
    shares: dict[str, float]  # by level, how much of the motion that level's atoms explain
    codes: Floats  # each atom's share, grouped by level; what is missing to 1 is unexplained
    atom_levels: tuple[Level, ...]


@dataclass(frozen=True)
class Push:
    """How far one feature moved an estimate from the mean score."""

    feature: str  # a key of `features.FEATURES`
    points: float
    value: float | None  # in the feature's unit; None for style, which has none
    usual: float | None  # among the rated trials


@dataclass(frozen=True)
class ScoreEstimate:
    """`mean` plus the pushes gives `value`, unless that lies beyond the rubric's ends."""

    value: float
    interval: tuple[float, float] | None  # 80%; None with too few trainees to calibrate it
    mean: float
    pushes: tuple[Push, ...]  # the strongest first


@dataclass(frozen=True)
class Likeness:
    trainee: str
    level: Level | None
    distance: float  # between covariance descriptors; 1 is usual between two trainees


@dataclass(frozen=True, eq=False)
class SkillEstimate:
    level: LevelEstimate | None
    score: ScoreEstimate | None
    items: dict[str, ScoreEstimate]
    level_trust: Trust
    score_trust: Trust
    trusted_items: tuple[str, ...]
    closest: tuple[Likeness, ...]  # other trainees, nearest first; it stands without a verdict

    @property
    def level_verdict(self) -> Level | None:
        return self.level.level if self.level and self.level_trust.trusted else None

    @property
    def score_verdict(self) -> ScoreEstimate | None:
        return self.score if self.score_trust.trusted else None

    @property
    def item_verdicts(self) -> dict[str, ScoreEstimate]:
        return {item: self.items[item] for item in self.trusted_items}

    def summary(self) -> dict[str, Any]:
        """The raw estimates as `surgeme assess` prints them."""
        score = self.score
        return {
            "level": self.level.level if self.level else None,
            "score": score.value if score else None,
            "score_interval": list(score.interval) if score and score.interval else None,
            "items": {item: estimate.value for item, estimate in self.items.items()},
            "trusted": {"level": self.level_trust.trusted, "score": self.score_trust.trusted},
            "reasons": {"level": self.level_trust.reason, "score": self.score_trust.reason},
        }
