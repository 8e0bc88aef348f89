"""Choose the few stretches of a trial that are worth replaying, and what was done well."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.assessment.case import Case
from engine.assessment.miscounts import find_miscounts
from engine.assessment.norms import EDGE
from engine.assessment.result import Evidence, Moment
from engine.assessment.sentences import FINDINGS, STRENGTHS, Wording, sentence, with_peak
from engine.assessment.survey import Row, columns, feature_hand, feature_kind
from engine.motion.metrics import Meter
from engine.motion.recording import RATE_HZ, samples
from engine.motion.trial import Span

MOST_MOMENTS, MOST_STRENGTHS, MOST_OF_A_KIND = 5, 3, 2
# A trial is checked some 400 ways, so chance alone passes this score once in five trials.
ALONE = 3.3
# A figure just outside its range is enough where the whole part nears the edge of them all.
TOGETHER = 1.8
FEWEST_ROWS = 3  # a range from fewer reference rows is shown, but makes no moment

_UNLABELLED = 1.2  # stretches match less surely than gestures, so they must stand out more
_NEARLY = 0.75  # a more telling figure leads if its score is this share of the largest
_WORKING_SHARE = 0.4
_FOCUS_S = 5.0
_REAL_TURN_DEGREES = 30.0
_OF_SHAPE = ("route", "posture")


class _Outlier(NamedTuple):
    score: float
    wording: Wording
    evidence: Evidence


def find_moments(case: Case) -> tuple[Moment, ...]:
    """A short ranked list. No stretch is listed twice, and a clean trial has none."""
    found = [moment for at in case.parts if (moment := _finding(case, at))]
    chosen: list[Moment] = []
    told: Counter[tuple[str | None, str]] = Counter()
    for moment in sorted([*found, *find_miscounts(case)], key=lambda moment: -moment.deviation):
        habit = (moment.gesture, moment.topic)
        fresh = moment.gesture is None or told[habit] < MOST_OF_A_KIND
        if fresh and not any(_meet(moment, other) for other in chosen):
            chosen.append(moment)
            told[habit] += 1
    return tuple(chosen[:MOST_MOMENTS])


def find_strengths(case: Case, moments: Sequence[Moment]) -> tuple[Moment, ...]:
    """Parts with nothing amiss, and one figure as good as the reference's typical one."""
    deviations = np.nan_to_num(case.comparison.deviations, nan=np.inf)
    steps = {step.label for step in case.reference.steps}
    chosen: list[Moment] = []
    for at in sorted(case.parts, key=lambda at: deviations[at]):
        row = case.rows[at]
        unpraised = steps - {strength.gesture for strength in chosen}
        if row.repetition is None or (row.scope == "gesture" and row.name not in unpraised):
            continue
        if any(_meet(row, other) for other in (*moments, *chosen)) or _outliers(case, at):
            continue
        for wording in STRENGTHS:
            evidence = _merit(case, at, wording)
            if evidence and all(wording.topic != other.topic for other in chosen):
                words = sentence([(wording, evidence)], row, len(case.meter.hands))
                chosen.append(
                    case.moment(at, wording.topic, words, deviations[at], [evidence], strength=True)
                )
                break
    return tuple(chosen[:MOST_STRENGTHS])


def _finding(case: Case, at: int) -> Moment | None:
    row, outliers, deviation = case.rows[at], _outliers(case, at), case.comparison.deviations[at]
    caution = _UNLABELLED if row.scope == "stretch" else 1.0
    needed = EDGE if deviation >= caution * TOGETHER else caution * ALONE
    clear = [outlier for outlier in outliers if outlier.score >= needed]
    if not clear:
        return None
    strongest, lead = max(outlier.score for outlier in clear), _lead(clear)
    plain = [outlier for outlier in outliers if outlier.wording.kind not in _OF_SHAPE]
    # The time is what a mentor asks next; after the time, what filled it.
    seconds = [o for o in plain if (o.wording.kind == "time") != (lead.wording.kind == "time")]
    focus = _focus(case.meter, row, lead.evidence.metric)
    if pause := lead.wording.kind == "pause":
        seconds = []
    figures = [lead, *sorted(seconds, key=lambda outlier: -outlier.score)[:1]]
    words = sentence([(o.wording, o.evidence) for o in figures], row, len(case.meter.hands))
    moment = case.moment(
        at,
        lead.wording.topic,
        words if pause or focus == row else with_peak(words, focus),
        (strongest + deviation) / 2,
        [outlier.evidence for outlier in figures],
        told_as=focus if pause else row,
    )
    return replace(moment, start_s=focus.start_s, end_s=focus.end_s)


def _lead(outliers: list[_Outlier]) -> _Outlier:
    """The most telling figure among those that are nearly the furthest out."""
    # A distance from the usual curves is the hardest figure to act on, so it speaks last.
    outliers = [o for o in outliers if o.wording.kind not in _OF_SHAPE] or outliers
    if any(o.wording.kind == "pause" and o.score >= ALONE for o in outliers):
        # Lost time and lack of motion only follow from the pause.
        outliers = [o for o in outliers if o.wording.kind != "time" and o.wording.sign > 0]
    bar = _NEARLY * max(outlier.score for outlier in outliers)
    return next(outlier for outlier in outliers if outlier.score >= bar)


def _outliers(case: Case, at: int) -> list[_Outlier]:
    """The figures of a row that lie outside their range by enough to matter, most telling first."""
    scores, support = case.comparison.scores[at], case.comparison.support[at]
    outliers = []
    for wording in FINDINGS:
        found = []
        for hand, column in enumerate(columns(wording.kind)):
            if not wording.sign * scores[column] > EDGE or support[column] < FEWEST_ROWS:
                continue
            # How little a waiting hand moves, and how it is held, is a matter of style.
            style = wording.sign < 0 or wording.kind == "posture"
            if style and case.comparison.shares[at, hand] < _WORKING_SHARE:
                continue
            evidence = case.evidence(at, column)
            if abs(evidence.value - evidence.typical) >= wording.least:
                found.append(_Outlier(abs(scores[column]), wording, evidence))
        outliers += sorted(found, key=lambda outlier: -outlier.score)
    return outliers


def _merit(case: Case, at: int, wording: Wording) -> Evidence | None:
    """The figure that earns this praise, of the hand that does the step's work."""
    scores, hand = case.comparison.scores[at], int(case.comparison.shares[at].argmax())
    column = columns(wording.kind)[0 if wording.kind == "time" else hand]
    # Less time or path is no merit if the step was left half done, or not seen.
    extent = scores[[columns("reach")[hand], columns("turn")[hand]]]
    if case.comparison.support[at, column] < FEWEST_ROWS or np.isnan(extent[0]):
        return None
    evidence = case.evidence(at, column)
    if wording.kind == "turn":
        earned = evidence.low >= _REAL_TURN_DEGREES and -0.25 <= scores[column] <= 1
    else:
        earned = scores[column] <= 0 and evidence.value > 0
    return evidence if earned and np.nanmin(extent) > -EDGE else None


def _focus(meter: Meter, row: Row, metric: str) -> Row:
    """The seconds to replay: a pause itself, or the busiest part of a long nameless stretch."""
    if metric == "pause":
        return replace(row, **vars(meter.longest_pause(row, clipped=row.scope == "gesture")[0]))
    long = row.scope == "stretch" and row.end_s - row.start_s > 2 * _FOCUS_S
    if not long or (density := _density(meter, metric)) is None:
        return row
    window = np.hanning(round(_FOCUS_S * RATE_HZ))
    weights = np.convolve(np.nan_to_num(density[samples(row.start_s, row.end_s)]), window, "valid")
    start_s = row.start_s + int(weights.argmax()) / RATE_HZ
    return replace(row, start_s=start_s, end_s=start_s + _FOCUS_S)


def _density(meter: Meter, metric: str) -> Floats | None:
    """What each sample adds to a metric, for the metrics that are made of samples."""
    kind, side = feature_kind(metric), feature_hand(metric)
    if side is None:
        return None
    hand = meter.hands[side]
    if kind in ("grasps", "submovements"):
        events = meter.grasps if kind == "grasps" else meter.peaks
        return np.bincount(events[side], minlength=len(hand.speed)).astype(float)
    # A high power leaves only the peak.
    if kind == "excursion":
        return np.linalg.norm(hand.position - meter.centres[side], axis=1) ** 8
    return {"path": hand.speed, "top_speed": hand.speed**8, "rotation": hand.angular_speed}.get(
        kind
    )


def _meet(first: Span, second: Span) -> bool:
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s) > 0.5 / RATE_HZ
