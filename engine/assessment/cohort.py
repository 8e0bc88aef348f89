"""What a cohort has in common, and who needs what. Trials unlike the task count nowhere."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, median

from engine.assessment.result import Assessment, Moment
from engine.motion.gestures import gesture_name
from engine.motion.trial import Trial
from engine.wording import counted

RECENT_ATTEMPTS = 3


@dataclass(frozen=True)
class Example:
    """A moment to replay."""

    trial: str  # its key
    moment: Moment


@dataclass(frozen=True)
class CommonDeviation:
    """One finding in one gesture, and who shows it."""

    gesture: str | None  # None where the task has no gestures
    topic: str
    trainees: tuple[str, ...]
    trials: tuple[str, ...]
    text: str
    example: Example  # the plainest case


@dataclass(frozen=True)
class Need:
    """One trainee at one gesture, over their latest attempts."""

    deviation: float  # the mean over every time that they made it
    performed: int
    moments: int
    topic: str | None  # their commonest finding there
    example: Example | None


@dataclass(frozen=True)
class NeedsTable:
    """A trainee who never made a gesture has no cell for it."""

    trainees: tuple[str, ...]  # the one with the largest mean deviation first
    gestures: tuple[str | None, ...]  # in the task's order; None is a repetition without gestures
    cells: dict[tuple[str, str | None], Need]


def common_deviations(assessed: Iterable[tuple[Trial, Assessment]]) -> list[CommonDeviation]:
    """Every finding among the trials' moments, the one that most trainees show first."""
    cases: dict[tuple[str | None, str], list[tuple[str, Example]]] = defaultdict(list)
    everyone, total, task = set(), 0, ""
    for trial, assessment in assessed:
        task = trial.task
        if not assessment.unlike:
            everyone.add(trial.trainee)
            total += 1
        for moment in assessment.moments:
            cases[moment.gesture, moment.topic].append((trial.trainee, Example(trial.key, moment)))
    common = []
    for (gesture, topic), found in cases.items():
        trainees = tuple(dict.fromkeys(trainee for trainee, _ in found))
        trials = tuple(dict.fromkeys(example.trial for _, example in found))
        finding = f"{gesture_name(gesture, task)}: {topic.lower()}" if gesture else topic
        people = _of(len(trainees), len(everyone), "trainee")
        text = f"{finding}, in {people} and {_of(len(trials), total, 'trial')}."
        example = _plainest([example for _, example in found])
        common.append(
            CommonDeviation(gesture, topic, trainees, trials, text[0].upper() + text[1:], example)
        )
    return sorted(
        common, key=lambda c: (-len(c.trainees), -len(c.trials), -c.example.moment.deviation)
    )


def needs_table(assessed: Iterable[tuple[Trial, Assessment]]) -> NeedsTable:
    """Trainees by gestures, from each one's RECENT_ATTEMPTS, since old faults may be cured."""
    attempts: dict[str, list[tuple[int, list[_Part], list[Example]]]] = defaultdict(list)
    for trial, assessment in assessed:
        if parts := _parts(assessment):
            examples = [Example(trial.key, moment) for moment in assessment.moments]
            attempts[trial.trainee].append((trial.attempt, parts, examples))
    cells, overall = {}, {}
    places: dict[str | None, list[float]] = defaultdict(list)
    for trainee, made in attempts.items():
        recent = sorted(made, key=lambda attempt: attempt[0])[-RECENT_ATTEMPTS:]
        deviations: dict[str | None, list[float]] = defaultdict(list)
        for _, parts, _ in recent:
            for label, place in _first_places(parts).items():
                places[label].append(place)
            for label, deviation in parts:
                deviations[label].append(deviation)
        for label, each in deviations.items():
            own = [e for _, _, found in recent for e in found if e.moment.gesture == label]
            cells[trainee, label] = _need(each, own)
        overall[trainee] = fmean(deviation for each in deviations.values() for deviation in each)
    return NeedsTable(
        tuple(sorted(overall, key=lambda trainee: -overall[trainee])),
        tuple(sorted(places, key=lambda label: median(places[label]))),
        cells,
    )


_Part = tuple[str | None, float]


def _parts(assessment: Assessment) -> list[_Part]:
    """The label and deviation of each judged gesture, or failing those of each repetition."""
    for table, labels in (
        (assessment.gestures, [gesture.label for gesture in assessment.structure.gestures]),
        (assessment.repetitions, [None] * len(assessment.structure.repetitions)),
    ):
        parts: list[_Part] = [
            (label, deviation)
            for at, label in enumerate(labels)
            if (deviation := table.deviation(at)) is not None
        ]
        if parts:
            return parts
    return []


def _first_places(parts: list[_Part]) -> dict[str | None, float]:
    return {label: at / len(parts) for at, (label, _) in reversed(list(enumerate(parts)))}


def _need(deviations: list[float], examples: list[Example]) -> Need:
    topic, example = None, None
    if examples:
        topic = Counter(example.moment.topic for example in examples).most_common(1)[0][0]
        example = _plainest([example for example in examples if example.moment.topic == topic])
    return Need(fmean(deviations), len(deviations), len(examples), topic, example)


def _plainest(examples: list[Example]) -> Example:
    return max(examples, key=lambda example: example.moment.deviation)


def _of(count: int, total: int, noun: str) -> str:
    return f"{count} of {counted(total, noun)}"
