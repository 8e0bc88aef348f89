"""Steps that a repetition has more or fewer of than nearly every repetition of the reference."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.assessment import sentences
from engine.assessment.case import Case
from engine.assessment.result import Evidence, Moment
from engine.assessment.survey import LEAST_TRACKED, Row, Survey

_RARELY, _FEWEST_REPETITIONS = 0.1, 6
# An odd step ranks with a figure that only just makes a moment, and higher with each further try.
_DEVIATION, _EACH_TRY = 2.2, 0.3


def find_miscounts(case: Case) -> Iterator[Moment]:
    """Repeated, extra and skipped steps."""
    usual = _tallies(case.others)
    for repetition in case.rows:
        if repetition.scope != "repetition" or not _seen_throughout(case, repetition):
            continue
        places = _gestures_of(repetition, case.rows)
        if not any(tally[case.rows[at].name] for at in places for tally in usual):
            continue  # labelled in other words than the reference
        yield from _surplus(case, repetition, places, usual)
        # A step that recognition did not find may well have been made.
        if case.structure.source in ("labelled", "corrected"):
            yield from _skipped(case, repetition, places)


def _surplus(
    case: Case, repetition: Row, places: list[int], usual: list[Counter[str]]
) -> Iterator[Moment]:
    """Each extra step, and the step most often repeated: a restart repeats several at once."""
    last = {case.rows[at].name: at for at in places}
    retried = False
    for label, tries in Counter(case.rows[at].name for at in places).most_common():
        rare = sum(tally[label] >= tries for tally in usual) <= _RARELY * len(usual)
        if rare and len(usual) >= _FEWEST_REPETITIONS and not (retried and tries > 1):
            retried |= tries > 1
            yield _miscount(case, last[label], repetition, label, tries, usual)


def _skipped(case: Case, repetition: Row, places: list[int]) -> Iterator[Moment]:
    """Each missing step, at the gesture that it should have followed."""
    order = [step.label for step in case.reference.steps]
    made = {case.rows[at].name: at for at in places if case.rows[at].name in order}
    like = _tallies(case.others, repetition.kind)
    if not made or len(like) < _FEWEST_REPETITIONS:
        return
    before = min(made.values())
    for label in order:
        if label in made:
            before = made[label]
        elif all(tally[label] for tally in like):
            yield _miscount(case, before, repetition, label, 0, like)


def _miscount(
    case: Case, at: int, repetition: Row, label: str, tries: int, usual: list[Counter[str]]
) -> Moment:
    counts = np.array([tally[label] for tally in usual])
    low, typical, high = np.percentile(counts, [2.5, 50, 97.5], method="nearest").tolist()
    span = repetition.start_s, repetition.end_s
    return case.moment(
        at,
        {0: sentences.SKIPPED_STEP, 1: sentences.EXTRA_STEP}.get(tries, sentences.RETRY),
        sentences.count_sentence(tries, int((counts >= tries).sum()), len(usual), case.nouns[1]),
        _DEVIATION + _EACH_TRY * max(tries - 1, 0),
        [Evidence(*span, "tries", tries, low, typical, high, "count")],
        told_as=replace(case.rows[at], name=label),
    )


def _tallies(surveys: Sequence[Survey], kind: str | None = None) -> list[Counter[str]]:
    """How often each gesture comes in each repetition that has any, or in those of one kind."""
    return [
        Counter(survey.rows[at].name for at in places)
        for survey in surveys
        for row in survey.rows
        if row.scope == "repetition" and kind in (None, row.kind)
        if (places := _gestures_of(row, survey.rows))
    ]


def _gestures_of(repetition: Row, rows: Sequence[Row]) -> list[int]:
    wanted = ("gesture", repetition.repetition)
    return [at for at, row in enumerate(rows) if (row.scope, row.repetition) == wanted]


def _seen_throughout(case: Case, row: Row) -> bool:
    return all(case.meter.tracked_share(row, side) >= LEAST_TRACKED for side in case.meter.hands)
