"""A trial as analysis sees it, and its division into gestures and repetitions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from engine.motion.recording import Recording

Level = Literal["novice", "intermediate", "expert"]
LEVELS: tuple[Level, Level, Level] = ("novice", "intermediate", "expert")

PENALTY_SCALES = ("ROSMA",)  # its score is the time taken plus penalties

StructureSource = Literal["labelled", "corrected", "recognised", "matched", "whole"]


@dataclass(frozen=True)
class Span:
    """Seconds from the trial's first sample; the end is excluded."""

    start_s: float
    end_s: float


@dataclass(frozen=True)
class Gesture(Span):
    label: str


@dataclass(frozen=True)
class Repetition(Span):
    gestures: tuple[Gesture, ...] = ()


@dataclass(frozen=True)
class Structure:
    """Where a trial's gestures and repetitions are, and how that is known."""

    gestures: tuple[Gesture, ...]
    repetitions: tuple[Repetition, ...]  # at least one
    source: StructureSource


@dataclass(frozen=True)
class Score:
    """A trial's rating on one rubric, averaged over its raters."""

    rubric: str
    total: float
    items: dict[str, float] = field(default_factory=dict)

    @property
    def direction(self) -> int:
        """+1 if a higher total is better, −1 if a lower one is."""
        return -1 if self.rubric in PENALTY_SCALES else 1

    @property
    def merit(self) -> float:
        """Grows with the quality of the trial, whichever way the scale runs."""
        return self.direction * self.total


@dataclass(frozen=True, eq=False)
class Trial:
    """`key` and `trainee` are opaque, so that no model or sentence can hold a person's name."""

    key: str
    task: str
    trainee: str
    attempt: int
    load: Callable[[], Recording]  # a cohort's recordings do not all fit in memory at once
    level: Level | None = None
    score: Score | None = None  # trials that are analysed together share one rubric
    gestures: tuple[Gesture, ...] = ()  # from a label file, or as the mentor set them
    repetitions: tuple[Span, ...] = ()  # as the mentor set them; otherwise they are cut
    corrected: bool = False  # the mentor set `gestures` or `repetitions`
    example: Repetition | None = None  # one repetition marked so that the rest can be found

    @property
    def recording(self) -> Recording:
        """The cleaned recording."""
        return self.load()
