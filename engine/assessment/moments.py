"""Choose the few stretches of a trial that are worth replaying, and what was done well."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.assessment import sentences
from engine.assessment.coding_result import Coding
from engine.assessment.deviation import Comparison
from engine.assessment.norms import EDGE
from engine.assessment.reference_model import Reference
from engine.assessment.result import Evidence, Moment
from engine.assessment.sentences import FINDINGS, STRENGTHS, Wording
from engine.assessment.survey import (
    FEATURE,
    FEATURES,
    LEAST_TRACKED,
    Row,
    Survey,
    channel_distances,
    feature_hand,
    feature_kind,
)
from engine.motion.channels import is_rotation
from engine.motion.kinematics import runs
from engine.motion.metrics import Meter
from engine.motion.recording import RATE_HZ, Side, samples
from engine.motion.trial import Span, Structure

MOST_MOMENTS, MOST_STRENGTHS, MOST_OF_A_KIND = 5, 3, 2
# A trial is checked some 400 ways, so chance alone passes this score once in five trials.
ALONE = 3.3
# A figure just outside its range is enough where the whole part is at the edge of all of them.
TOGETHER = 2.1
FEWEST_ROWS = 3  # a range from fewer reference rows is shown, but makes no moment
_NEARLY = 0.75  # a more telling figure leads if its score is this share of the largest
_RARELY, _FEWEST_REPETITIONS = 0.1, 6
_FOCUS_S = 5.0
_FULL_TURN_DEGREES = 45.0
_ABOUT_THE_WRIST = ("turn", "rotation", "posture")

_Figure = tuple[float, Wording, Evidence]


@dataclass(frozen=True, eq=False)
class Case:
    """All that is known of one trial when its moments are chosen."""

    structure: Structure
    meter: Meter
    coding: Coding
    comparison: Comparison
    reference: Reference
    others: Sequence[Survey]  # the reference trials that it is judged against
    nouns: tuple[str, str]  # "stitch", "stitches"

    @property
    def rows(self) -> tuple[Row, ...]:
        return self.comparison.survey.rows

    @cached_property
    def parts(self) -> list[int]:
        """The finest rows: the stretches where there are any, else the gestures."""
        scope = "stretch" if any(row.scope == "stretch" for row in self.rows) else "gesture"
        return [at for at, row in enumerate(self.rows) if row.scope == scope]

    @cached_property
    def distances(self) -> Floats:
        """(rows, channels), as shares of each channel's usual span."""
        scales = [self.reference.channels[name].scale for name in self.coding.channels]
        return channel_distances(self.rows, self.coding) / scales


def find_moments(case: Case) -> tuple[Moment, ...]:
    """A short ranked list. Nothing is listed twice, and a clean trial has none."""
    found = [moment for at in case.parts if (moment := _finding(case, at))]
    chosen: list[Moment] = []
    told: Counter[tuple[str | None, str]] = Counter()
    for moment in sorted([*found, *_miscounts(case)], key=lambda moment: -moment.deviation):
        habit = (moment.gesture, moment.topic)
        if not any(_meet(moment, other) for other in chosen) and (
            moment.gesture is None or told[habit] < MOST_OF_A_KIND
        ):
            chosen.append(moment)
            told[habit] += 1
    return tuple(chosen[:MOST_MOMENTS])


def find_strengths(case: Case, moments: Sequence[Moment]) -> tuple[Moment, ...]:
    """Parts with nothing amiss, and one figure at least as good as the reference's typical one."""
    deviations = case.comparison.deviations
    chosen: list[Moment] = []
    praised = set()
    for at in sorted(case.parts, key=lambda at: np.nan_to_num(deviations[at], nan=np.inf)):
        row = case.rows[at]
        if row.repetition is None or row.name in praised or _outliers(case, at):
            continue
        if any(_meet(row, other) for other in (*moments, *chosen)) or not _usual_step(case, row):
            continue
        for wording in STRENGTHS:
            evidence = _merit(case, at, wording)
            if evidence and all(wording.topic != other.topic for other in chosen):
                chosen.append(_moment(case, at, "strength", deviations[at], [(wording, evidence)]))
                praised.add(row.name)
                break
    return tuple(chosen[:MOST_STRENGTHS])


def _finding(case: Case, at: int) -> Moment | None:
    outliers, deviation = _outliers(case, at), case.comparison.deviations[at]
    strongest = max((score for score, _, _ in outliers), default=0.0)
    if not outliers or (strongest < ALONE and deviation < TOGETHER):
        return None
    lead = next(figure for figure in outliers if figure[0] >= _NEARLY * strongest)
    # The time is what a mentor asks next; after the time, what filled it.
    seconds = [f for f in outliers if (f[1].kind == "time") != (lead[1].kind == "time")]
    seconds = [f for f in seconds if f[1].kind not in ("route", "posture")]
    figures = [lead, *sorted(seconds, key=lambda figure: -figure[0])[:1]]
    moment = _moment(case, at, "moment", (strongest + deviation) / 2, [f[1:] for f in figures])
    focus = _focus(case, case.rows[at], lead[2])
    return replace(moment, start_s=focus.start_s, end_s=focus.end_s)


def _outliers(case: Case, at: int) -> list[_Figure]:
    """The figures of a row that lie outside their range by enough to matter, most telling first."""
    scores, support = case.comparison.scores[at], case.comparison.support[at]
    figures = []
    for wording in FINDINGS:
        columns = [c for c in _COLUMNS[wording.kind] if wording.sign * scores[c] > EDGE]
        for column in sorted(columns, key=lambda column: -abs(scores[column])):
            evidence = _evidence(case, at, column)
            plain = abs(evidence.value - evidence.typical) >= wording.least
            if plain and support[column] >= FEWEST_ROWS:
                figures.append((abs(scores[column]), wording, evidence))
    return figures


def _merit(case: Case, at: int, wording: Wording) -> Evidence | None:
    """The figure that earns this praise, of the hand that does the step's work."""
    typical, scores = case.comparison.bounds[at, 1], case.comparison.scores[at]
    work = _COLUMNS["turn" if wording.kind == "turn" else "path"]
    working = int(np.nan_to_num(typical[work], nan=-1).argmax())
    column = _COLUMNS[wording.kind][0 if wording.kind == "time" else working]
    if case.comparison.support[at, column] < FEWEST_ROWS:
        return None
    # Less time or path is no merit if the step was left half done.
    extent = scores[[work[working], _COLUMNS["reach"][working]]]
    if wording.kind == "turn":
        earned = typical[column] >= _FULL_TURN_DEGREES and -0.25 <= scores[column] <= 1
    else:
        earned = scores[column] <= 0 and case.comparison.survey.values[at, column] > 0
    return _evidence(case, at, column) if earned and extent.min() > -EDGE else None


def _evidence(case: Case, at: int, column: int) -> Evidence:
    row, metric = case.rows[at], FEATURES[column]
    figures = np.r_[
        case.comparison.survey.values[at, column], case.comparison.bounds[at, :, column]
    ]
    if feature_kind(metric) == "posture":
        figures /= max(figures[2], 1.0)
    value, low, typical, high = figures.tolist()
    return Evidence(
        row.start_s, row.end_s, metric, value, low, typical, high, sentences.unit_of(metric)
    )


def _moment(
    case: Case, at: int, sort: str, deviation: float, figures: list[tuple[Wording, Evidence]]
) -> Moment:
    row, (wording, lead) = case.rows[at], figures[0]
    where = sentences.place(row, case.structure, case.nouns)
    hand = feature_hand(lead.metric)
    return Moment(
        row.start_s,
        row.end_s,
        key=_key(case, sort, at),
        text=sentences.sentence(where, figures, len(case.meter.hands)),
        topic=wording.topic,
        deviation=float(deviation),
        repetition=row.repetition,
        gesture=row.name if row.scope == "gesture" else None,
        hand=hand,
        channel=_channel(case, at, hand, wording.kind, furthest=sort == "moment"),
        evidence=tuple(evidence for _, evidence in figures),
    )


def _key(case: Case, sort: str, at: int) -> str:
    row = case.rows[at]
    earlier = sum((r.kind, r.repetition) == (row.kind, row.repetition) for r in case.rows[:at])
    return f"{sort}/{0 if row.repetition is None else row.repetition + 1}/{row.kind}/{earlier + 1}"


def _channel(case: Case, at: int, hand: Side | None, kind: str, furthest: bool) -> str | None:
    """Of the channels that the figure speaks of, the furthest from the reference, or the largest."""
    ranked = []
    for name, distance in zip(case.coding.channels, case.distances[at], strict=True):
        channel = case.reference.channels[name]
        fits = hand is None or (
            name.startswith(hand) and is_rotation(name) == (kind in _ABOUT_THE_WRIST)
        )
        if fits and np.isfinite(distance):
            size = distance * (channel.scale if hand else 1) if furthest else channel.scale
            ranked.append((not channel.still, size, name))
    return max(ranked)[2] if ranked else None


def _focus(case: Case, row: Row, evidence: Evidence) -> Span:
    """The seconds to replay: a pause itself, or the busiest part of a long nameless stretch."""
    part, kind, side = samples(row.start_s, row.end_s), *_kind_and_hand(evidence)
    width = round(_FOCUS_S * RATE_HZ)
    if kind == "pause":
        pauses = runs(case.meter.paused[part])
        first, end = pauses[np.diff(pauses).argmax()]
    elif row.scope == "stretch" and side and part.stop - part.start > 2 * width:
        density = _density(case.meter, kind, side)
        if density is None:
            return row
        first = np.convolve(np.nan_to_num(density[part]), np.hanning(width), "valid").argmax()
        end = first + width
    else:
        return row
    return Span(float((part.start + first) / RATE_HZ), float((part.start + end) / RATE_HZ))


def _kind_and_hand(evidence: Evidence) -> tuple[str, Side | None]:
    return feature_kind(evidence.metric), feature_hand(evidence.metric)


def _density(meter: Meter, kind: str, side: Side) -> Floats | None:
    """What each sample adds to a figure, for the figures that are made of samples."""
    hand = meter.hands[side]
    if kind in ("grasps", "submovements"):
        events = meter.grasps if kind == "grasps" else meter.peaks
        return np.bincount(events[side], minlength=len(hand.speed)).astype(float)
    return {"path": hand.speed, "top_speed": hand.speed**8, "rotation": hand.angular_speed}.get(
        kind
    )


def _meet(first: Span, second: Span) -> bool:
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s) > 0.5 / RATE_HZ


def _tallies(surveys: Sequence[Survey], last: bool | None = None) -> list[Counter[str]]:
    """How often each gesture comes in each repetition; in the last ones or the others, if asked."""
    return [
        Counter(
            r.name for r in survey.rows if (r.scope, r.repetition) == ("gesture", row.repetition)
        )
        for survey in surveys
        for row in survey.rows
        if row.scope == "repetition" and last in (None, row.name == "last")
    ]


def _usual_step(case: Case, row: Row) -> bool:
    return row.scope == "stretch" or row.name in {step.label for step in case.reference.steps}


def _seen_throughout(case: Case, row: Row) -> bool:
    return all(case.meter.tracked_share(row, side) >= LEAST_TRACKED for side in case.meter.hands)


def _miscounts(case: Case) -> Iterator[Moment]:
    """Steps that a repetition has more or fewer of than nearly every reference repetition."""
    usual = [tally for tally in _tallies(case.others) if tally]
    if len(usual) < _FEWEST_REPETITIONS:
        return
    for whole, repetition in enumerate(case.rows):
        if repetition.scope != "repetition" or not _seen_throughout(case, repetition):
            continue
        tries: dict[str, list[int]] = {}
        for at in case.parts:
            if (case.rows[at].scope, case.rows[at].repetition) == (
                "gesture",
                repetition.repetition,
            ):
                tries.setdefault(case.rows[at].name, []).append(at)
        for label, places in tries.items():
            if sum(tally[label] >= len(places) for tally in usual) <= _RARELY * len(usual):
                yield _miscount(case, places[-1], label, len(places), usual)
        # A step that recognition did not find may well have been made.
        if tries and case.structure.source in ("labelled", "corrected"):
            like = _tallies(case.others, last=repetition.name == "last")
            for step in case.reference.steps:
                if step.label not in tries and like and all(t[step.label] for t in like):
                    yield _miscount(case, whole, step.label, 0, like)


def _miscount(case: Case, at: int, label: str, tries: int, usual: list[Counter[str]]) -> Moment:
    row, counts = case.rows[at], np.array([tally[label] for tally in usual])
    matching = int((counts >= tries).sum() if tries else (counts == 0).sum())
    where = sentences.place(replace(row, scope="gesture", name=label), case.structure, case.nouns)
    whole = case.structure.repetitions[row.repetition or 0]
    low, typical, high = np.percentile(counts, [2.5, 50, 97.5], method="nearest").tolist()
    topics = {0: sentences.SKIPPED_STEP, 1: sentences.EXTRA_STEP}
    return Moment(
        row.start_s,
        row.end_s,
        key=_key(case, "moment", at) + ("" if tries else f"/without {label}"),
        text=sentences.count_sentence(where, tries, matching, len(usual), case.nouns[1]),
        topic=topics.get(tries, sentences.RETRY),
        # It ranks with a figure that only just makes a moment, and higher with each further try.
        deviation=(ALONE + 1) / 2 + 0.3 * max(tries - 1, 0),
        repetition=row.repetition,
        gesture=label,
        hand=None,
        channel=_channel(case, at, None, "tries", furthest=True),
        evidence=(
            Evidence(whole.start_s, whole.end_s, "tries", tries, low, typical, high, "count"),
        ),
    )


_COLUMNS = {
    kind: [FEATURE[key] for key in FEATURES if feature_kind(key) == kind]
    for kind in map(feature_kind, FEATURES)
}
