"""Set a trial's figures against the ranges, and sum each part up in one deviation."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.assessment.norms import ANY_GESTURE, EDGE, Range
from engine.assessment.survey import FEATURES, SHAPES, Row, Survey, columns

# Five kinds of effort, which count equally: no weight is fitted. −1 marks where less is worse.
EFFORT: dict[str, dict[str, int]] = {
    "timing": {"time": +1},
    "travel": {"path": +1, "rotation": +1},
    "straying": {"excursion": +1},
    "fluency": {"submovements": +1, "pause": +1, "sparc": -1, "jerk": -1},
    "grasping": {"grasps": +1},
}
SIZES = ("turn", "reach", "top_speed")


@dataclass(frozen=True, eq=False)
class Comparison:
    """A survey against the reference. Every array has the survey's rows first."""

    survey: Survey
    bounds: Floats  # (rows, 3, FEATURES): low, typical and high; NaN where there is no range
    scores: Floats  # (rows, FEATURES), in spreads above the centre; NaN where not compared
    support: Ints  # (rows, FEATURES), the number of reference rows behind each range
    shares: Floats  # (rows, 2), how much of the reference's work each hand does there
    deviations: Floats  # (rows,); NaN where nothing could be compared


def compare(survey: Survey, ranges: dict[str, Range]) -> Comparison:
    """Score every figure of a survey."""
    values = survey.judged_values()
    scores, rough = np.full((2, *values.shape), np.nan)
    bounds = np.full((len(values), 3, len(FEATURES)), np.nan)
    support = np.zeros(values.shape, dtype=np.int64)
    for at, row in enumerate(survey.rows):
        if own := _range_of(row, ranges):
            scores[at], bounds[at], support[at] = own.scores(values[at]), own.bounds(), own.rows
            rough[at] = scores[at]
        elif row.scope == "gesture" and ANY_GESTURE in ranges:
            rough[at] = ranges[ANY_GESTURE].scores(values[at])
    shares = _shares(bounds[:, 1])
    return Comparison(survey, bounds, scores, support, shares, _deviations(rough, shares))


def _deviations(scores: Floats, shares: Floats) -> Floats:
    """About 0.7 at the reference's centre, and 2 at the wrong end of every range of effort.

    Size and shape differ harmlessly from person to person, so they count only beyond their
    range, and ever less the further out.
    """

    def of_working_hand(kind: str) -> Floats:
        own = scores[:, columns(kind)]
        return _mean(own, shares if own.shape[1] == 2 else 1.0)

    def beyond(kinds: tuple[str, ...], either_way: bool) -> Floats:
        own = np.column_stack([of_working_hand(kind) for kind in kinds])
        return np.log1p(np.fmax.reduce(np.abs(own) if either_way else own, 1, initial=EDGE) - EDGE)

    efforts = [
        # Far less effort than the reference brings a part no closer to it.
        _mean(np.column_stack([sign * of_working_hand(k) for k, sign in kinds.items()]).clip(-EDGE))
        for kinds in EFFORT.values()
    ]
    form = (beyond(SIZES, either_way=True) + beyond(SHAPES, either_way=False)) / 2
    return np.log1p(np.exp(np.minimum(_mean(np.column_stack(efforts)) + form, 500)))


def _shares(typical: Floats) -> Floats:
    """By squared path and rotation, so that a hand that only waits has next to no say."""
    squares = np.nan_to_num([typical[:, columns(kind)] ** 2 for kind in ("path", "rotation")])
    shares = (squares / np.maximum(squares.sum(axis=2, keepdims=True), 1e-9)).sum(axis=0) + 1e-6
    return shares / shares.sum(axis=1, keepdims=True)


def _mean(values: Floats, weights: Floats | float = 1.0) -> Floats:
    """Of what is known in each row."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values * weights, axis=1) / (np.isfinite(values) * weights).sum(axis=1)


def _range_of(row: Row, ranges: dict[str, Range]) -> Range | None:
    if row.scope == "repetition":  # a reference of single repetitions has only last ones
        return ranges.get(row.kind) or ranges.get("repetition:last")
    return ranges.get(row.kind)
