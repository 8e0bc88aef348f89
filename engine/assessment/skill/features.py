"""The few things that a score is estimated from, each with its direction fixed in advance."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.assessment.skill.estimate import Push
from engine.wording import number, signed, with_unit


@dataclass(frozen=True)
class Feature:
    name: str
    unit: str
    decimals: int
    sign: int  # +1 if more of it can only raise a score, −1 if it can only lower one
    explanation: str
    main: bool = False  # expected to matter in any task; the others must earn their weight
    by_ratio: bool = False  # doubling it counts the same at any size


# fmt: off
MEASURED = {
    "time": Feature(
        "Time", "s", 0, -1, "How long the task took, without the idle start and end.",
        main=True, by_ratio=True),
    "grasps": Feature(
        "Grasps per hand", "", 1, -1, "How often the jaws closed; a sure grip is taken once.",
        main=True, by_ratio=True),
    "coordination": Feature(
        "Hands together", "", 2, +1,
        "How closely the tools speed up and slow down together within each gesture, from −1 to 1.",
        main=True),
    "smoothness": Feature(
        "Smoothness", "", 1, +1, "Log dimensionless jerk within each gesture; higher is smoother."),
    "economy": Feature(
        "Economy of motion", "%", 0, +1,
        "How direct the tools' paths are within each gesture; 100% is a straight line.",
        by_ratio=True),
    "gestures": Feature(
        "Gestures", "", 0, -1, "How many gestures the task took, with retries and adjustments.",
        by_ratio=True),
    "top_speed": Feature(
        "Top speed", "mm/s", 0, +1, "Sure hands make their long moves briskly.", by_ratio=True),
    "residual": Feature(
        "Motion that the reference cannot rebuild", "%", 0, -1,
        "What the reference's atoms leave over, as a share of each channel's span.", by_ratio=True),
    "codes": Feature(
        "Distance from the reference's codes", "", 2, -1,
        "How many of the reference's standard deviations the codes lie from its own, on average."),
}
FEATURES = MEASURED | {
    "style": Feature(
        "Style", "", 0, +1,
        "Whether the trainees whose styles make up this one were rated above their figures."),
}
# fmt: on

TIME = list(MEASURED).index("time")
_BY_RATIO = np.array([feature.by_ratio for feature in MEASURED.values()])


def feature_row(values: dict[str, float]) -> Floats:
    """The values in the order of MEASURED, on the scale that is fitted; NaN for those missing."""
    row = np.array([values.get(key, np.nan) for key in MEASURED])
    row[_BY_RATIO] = np.log1p(row[_BY_RATIO])
    return row


def in_units(row: Floats) -> Floats:
    """The reverse of `feature_row`."""
    values = row.copy()
    values[_BY_RATIO] = np.expm1(row[_BY_RATIO])
    return values


def push_phrase(push: Push) -> str:
    """A push in words, such as "Time: 96 s, where 80 s is usual (−1.2 points)"."""
    feature = FEATURES[push.feature]
    points = f"({signed(push.points)} points)"
    if push.value is None or push.usual is None:
        side = "above" if push.points > 0 else "below"
        text = f"like that of trainees who were rated {side} their figures {points}"
    else:
        value, usual = (
            with_unit(number(each, feature.decimals), feature.unit)
            for each in (push.value, push.usual)
        )
        text = f"{value}, where {usual} is usual {points}"
    return f"{feature.name}: {text}"
