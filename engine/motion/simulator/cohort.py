"""The simulated cohort: who did which task when, how it went, and how it was rated."""

import datetime
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from engine.arrays import Floats
from engine.motion.recording import RATE_HZ, Recording, Side
from engine.motion.simulator.faults import Fault
from engine.motion.simulator.people import Form, Person, make_person
from engine.motion.simulator.performance import Performance, Recipe
from engine.motion.simulator.rating import rate
from engine.motion.simulator.rendering import render_hands
from engine.motion.simulator.strokes import pose_change
from engine.motion.trial import Gesture, Level, Score, Trial
from engine.resources import DATA

DEVICE = "Simulator"


@dataclass(frozen=True, eq=False)
class SimulatedTrial:
    """A trial's facts. Its motion is made on demand, so a cohort of thousands stays small."""

    name: str
    task: str
    trainee: str
    attempt: int
    level: Level
    date: datetime.date
    score: Score
    gestures: tuple[Gesture, ...]
    faults: tuple[Fault, ...]
    retries: tuple[Gesture, ...]  # gestures done again for want of skill; not planted
    record: Callable[[float], Recording]  # the same motion at any rate, in Hz

    @property
    def recording(self) -> Recording:
        """The motion at the rate of analysis. It needs no cleaning."""
        return _recording(self)

    def as_trial(self) -> Trial:
        """The trial as analysis would see it after import, keyed by its name."""
        return Trial(
            self.name,
            self.task,
            self.trainee,
            self.attempt,
            partial(_recording, self),
            self.level,
            self.score,
            self.gestures,
        )


@lru_cache(maxsize=64)
def _recording(trial: SimulatedTrial) -> Recording:
    return trial.record(RATE_HZ)


def simulate_cohort(
    seed: int | None = None,
    *,
    people: int | None = None,
    attempts: int | None = None,
    tasks: Sequence[str] | None = None,
    faults: bool = True,
) -> list[SimulatedTrial]:
    """The demo cohort, by task, person and attempt; what is not given comes from its recipe.

    A trial depends only on the seed, its task, its person and its attempt, so a smaller cohort
    is part of a larger one. Any three people in a row hold the three levels.
    """
    recipe = json.loads((DATA / "demo.json").read_text(encoding="utf-8"))
    seed = recipe["seed"] if seed is None else seed
    persons = [
        make_person(number, recipe["people"], seed)
        for number in range(people or len(recipe["people"]))
    ]
    return [
        _simulate(recipe, task, person, attempt, (seed, place, number, attempt), faults)
        for place, task in enumerate(recipe["tasks"])
        if tasks is None or task["name"] in tasks
        for number, person in enumerate(persons)
        for attempt in range(1, (attempts or recipe["attempts"]) + 1)
    ]


def _simulate(
    recipe: Recipe, task: Recipe, person: Person, attempt: int, seed: Sequence[int], faults: bool
) -> SimulatedTrial:
    rest: dict[Side, Floats] = {
        side: pose_change(np.array(place), jaw=0.2) for side, place in recipe["rest"].items()
    }

    def perform() -> tuple[Performance, Form, np.random.Generator]:
        random = np.random.default_rng(seed)
        form = person.form(attempt, random)
        count = random.binomial(2, 0.55 * (1 - form.precision)) * faults
        return Performance(task, rest, person, form, random, count), form, random

    def record(rate_hz: float) -> Recording:
        performance, form, random = perform()
        times = np.arange(int(performance.duration_s * rate_hz) + 1) / rate_hz
        return Recording(
            times, render_hands(performance, rest, person, form, times, random), DEVICE
        )

    performance, form, random = perform()
    days = 7 * (attempt - 1) + person.style_seed % 5  # weekly, each on their own weekday
    return SimulatedTrial(
        name=f"{task['name']} {person.name} {attempt}",
        task=task["name"],
        trainee=person.name,
        attempt=attempt,
        level=person.level,
        date=datetime.date.fromisoformat(recipe["first_date"]) + datetime.timedelta(days),
        score=rate(performance, form, random),
        gestures=tuple(performance.gestures),
        faults=tuple(performance.faults),
        retries=tuple(performance.retries),
        record=record,
    )
