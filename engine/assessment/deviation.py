"""Set a trial's figures against the ranges, and sum each part up in one deviation."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.assessment.norms import ANY_GESTURE, Range
from engine.assessment.survey import FEATURES, Row, Survey, feature_kind

# The ways in which a part can differ. They count equally, and so do the features within each:
# no weight is fitted. +1 counts an excess, −1 a shortfall, and 0 a difference either way.
ASPECTS: dict[str, dict[str, int]] = {
    "timing": {"time": +1},
    "travel": {"path": +1, "rotation": +1},
    "fluency": {"submovements": +1, "pause": +1, "sparc": -1, "jerk": -1},
    "grasping": {"grasps": +1},
    "size": {"turn": 0, "reach": 0, "top_speed": 0},
    "shape": {"route": +1, "posture": +1, "residual": +1, "codes": +1, "shifts": +1},
}
_KINDS = [feature_kind(key) for key in FEATURES]
_MEMBERS = np.array([[kind in aspect for aspect in ASPECTS.values()] for kind in _KINDS], float)
_SIGNS = np.array([sum(aspect.get(kind, 0) for aspect in ASPECTS.values()) for kind in _KINDS])


@dataclass(frozen=True, eq=False)
class Comparison:
    """A survey against the reference. Every array has the survey's rows first."""

    survey: Survey
    bounds: Floats  # (rows, 3, FEATURES): low, typical and high; NaN where there is no range
    scores: Floats  # (rows, FEATURES), in spreads above the centre; NaN where not compared
    support: Ints  # (rows, FEATURES), the number of reference rows behind each range
    deviations: Floats  # (rows,); NaN where nothing could be compared


def compare(survey: Survey, ranges: dict[str, Range]) -> Comparison:
    """Score every figure of a survey."""
    values = survey.judged_values()
    scores, loose = np.full((2, *values.shape), np.nan)
    bounds = np.full((len(values), 3, len(FEATURES)), np.nan)
    support = np.zeros(values.shape, dtype=np.int64)
    for at, row in enumerate(survey.rows):
        if own := _range_of(row, ranges):
            scores[at], bounds[at], support[at] = own.scores(values[at]), own.bounds(), own.rows
            loose[at] = scores[at]
        elif row.scope == "gesture" and ANY_GESTURE in ranges:
            loose[at] = ranges[ANY_GESTURE].scores(values[at])
    return Comparison(survey, bounds, scores, support, deviation(loose))


def deviation(scores: Floats) -> Floats:
    """The root mean square, over the aspects, of how far each row errs on their wrong side.

    A part at the reference's centre has about 0.7, and one at the edge of every range about 2.
    """
    known = np.isfinite(scores)
    signed = np.nan_to_num(np.where(_SIGNS == 0, np.abs(scores), _SIGNS * scores))
    # A soft hinge: being quicker than the reference is no deviation, yet keeps its order.
    squares = np.logaddexp(0, signed) ** 2 * known
    counts = known @ _MEMBERS
    with np.errstate(invalid="ignore"):
        return np.sqrt((squares @ _MEMBERS / np.maximum(counts, 1)).sum(1) / (counts > 0).sum(1))


def _range_of(row: Row, ranges: dict[str, Range]) -> Range | None:
    if row.scope == "repetition":  # a reference of single repetitions has only last ones
        return ranges.get(row.kind) or ranges.get("repetition:last")
    return ranges.get(row.kind)
