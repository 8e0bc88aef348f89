"""One person's way through a task's script on one day: the strokes, gestures and faults."""

from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np

from engine.arrays import Floats
from engine.motion.recording import SIDES, Side
from engine.motion.simulator.faults import (
    INTERRUPTIONS_S,
    SHORT_TURN_SHARE,
    Fault,
    FaultKind,
    fault_strokes,
)
from engine.motion.simulator.people import Form, Person
from engine.motion.simulator.strokes import (
    JAW,
    PLACE,
    POSE_SIZE,
    WRIST,
    Stroke,
    pose_change,
    there_and_back,
)
from engine.motion.trial import Gesture

Recipe = dict[str, Any]

# How a miss of one millimetre compares with one of the wrist, in degrees. The jaw never misses.
SPREAD = pose_change(place=1.0, wrist=2.5)


@dataclass(frozen=True)
class Step:
    label: str
    repetition: int | None = None  # None while setting up and leaving
    retry: bool = False


def habits(task: Recipe, person: Person) -> dict[str, tuple[float, Floats]]:
    """For each gesture, the person's own tempo and their offset from each move's target."""
    random = np.random.default_rng([person.style_seed, crc32(task["name"].encode())])
    return {
        label: (
            random.lognormal(0, 0.1),
            random.normal(0, 1.1, (len(gesture["moves"]), POSE_SIZE)) * SPREAD,
        )
        for label, gesture in task["gestures"].items()
    }


class Performance:
    """Built gesture by gesture, keeping the clock and the pose that each hand is heading for."""

    def __init__(
        self,
        task: Recipe,
        rest: dict[Side, Floats],
        person: Person,
        form: Form,
        random: np.random.Generator,
        fault_count: int,
    ) -> None:
        self.strokes: list[Stroke] = []
        self.gestures: list[Gesture] = []
        self.retries: list[Gesture] = []
        self.faults: list[Fault] = []
        self._task, self._form, self._random = task, form, random
        self._habits = habits(task, person)
        self._aims = dict(rest)
        self._outset = dict(rest)  # the poses from which the present gesture began
        self._site = np.zeros(3)
        self._clock_s = random.uniform(1.5, 4.0)
        steps = self._choose_steps()
        planted = self._choose_faults(steps, fault_count)
        for at, step in enumerate(steps):
            self._perform(step, planted.get(at))
        self.duration_s = self._clock_s + random.uniform(1.5, 4.0)

    def _choose_steps(self) -> list[Step]:
        task, clumsiness = self._task, (1 - self._form.precision) ** 2
        steps = [Step(label) for label in task["opening"]]
        for repetition in range(task["repetitions"]):
            for label in task["cycle"]:
                if label == task["hand_over"] and repetition == task["repetitions"] - 1:
                    continue
                steps.append(Step(label, repetition))
                if label == task["retry"]["after"] and self._random.random() < 0.2 * clumsiness:
                    steps += [Step(again, repetition, True) for again in task["retry"]["steps"]]
                steps += [
                    Step(extra["step"], repetition)
                    for extra in task["occasional"]
                    if extra["after"] == label and self._random.random() < 0.04 + 0.25 * clumsiness
                ]
        return steps + [Step(label) for label in task["closing"]]

    def _choose_faults(self, steps: list[Step], count: int) -> dict[int, FaultKind]:
        """The step in which each fault falls. No two share a kind or a repetition."""
        kinds = self._random.permutation(list(self._task["faults"])).tolist()
        repetitions = self._random.permutation(self._task["repetitions"]).tolist()
        planted = {}
        for kind, repetition in zip(kinds[:count], repetitions, strict=False):
            fitting = [
                at
                for at, step in enumerate(steps)
                if step.repetition == repetition
                and step.label in self._task["faults"][kind]
                and not step.retry
            ]
            planted[int(self._random.choice(fitting))] = kind
        return planted

    def _perform(self, step: Step, kind: FaultKind | None) -> None:
        gesture, random, form = self._task["gestures"][step.label], self._random, self._form
        tempo, offsets = self._habits[step.label]
        self._site = np.multiply(self._task["advance"], step.repetition or 0)
        start_s, self._outset = self._clock_s, dict(self._aims)
        if random.random() < 0.35 * (1 - form.pace):
            self._clock_s += random.uniform(0.3, 1.0)  # a hesitation
        seconds = gesture["seconds"] * tempo * (1.65 - 0.8 * form.pace)
        seconds *= random.lognormal(0, 0.16 - 0.09 * form.precision)
        strokes = []
        for move, offset in zip(gesture["moves"], offsets, strict=True):
            leading = move["hand"] == gesture["lead"]
            turn = SHORT_TURN_SHARE if kind == "short_turn" and leading else 1.0
            strokes += self._move(move, offset, seconds, leading, turn)
        self._clock_s += seconds
        if kind:
            strokes = self._plant(kind, step, strokes, seconds)
        self.strokes += strokes
        self.gestures.append(Gesture(start_s, self._clock_s, step.label))
        if step.retry:
            self.retries.append(self.gestures[-1])

    def _move(
        self, move: Recipe, habit: Floats, seconds: float, leading: bool, turn: float
    ) -> list[Stroke]:
        """A main stroke along a slight arc, and the corrections that make up for its miss."""
        hand, random, form = move["hand"], self._random, self._form
        first, last = move["during"]
        if not leading and "to" in move:
            # A helping hand that is not yet practised waits, and then catches up.
            first += (last - first) * 0.55 * (1 - form.coordination)
        start_s, end_s = self._clock_s + first * seconds, self._clock_s + last * seconds
        scatter, miss, arc = random.normal(size=(3, POSE_SIZE)) * SPREAD
        own = habit + scatter * (1.7 - 1.2 * form.precision)
        aim = self._aims[hand].copy()
        if "to" in move:
            aim[PLACE] = self._site + move["to"] + own[PLACE]
        if "wrist" in move:
            # The unpractised spare the wrist: they turn it less than the needle's curve asks.
            wrist = np.multiply(move["wrist"], 0.68 + 0.36 * form.precision) + own[WRIST]
            aim[WRIST] = turn * wrist + (1 - turn) * self._outset[hand][WRIST]
        aim[JAW] = move.get("jaw", aim[JAW])
        change, self._aims[hand] = aim - self._aims[hand], aim
        if "to" not in move:
            return [Stroke(hand, start_s, end_s, change)]

        reach = float(np.linalg.norm(change[PLACE]))
        strokes = there_and_back(hand, start_s, end_s, arc * reach * (0.09 - 0.06 * form.precision))
        if leading:
            # Practised hands work as a pair: the other one goes along a little.
            along = pose_change(change[PLACE] * 0.25 * form.coordination)
            strokes += there_and_back(SIDES[hand == "left"], start_s, end_s, along)
        corrections = min(3, random.poisson(0.15 + 1.5 * (1 - form.precision)))
        miss *= (1.2 + 0.06 * reach) * (1.4 - form.precision)
        length_s = (end_s - start_s) / (1 + 0.3 * corrections)
        for correction in range(corrections + 1):
            left = miss * (-0.6) ** correction * (correction < corrections)
            stop_s = start_s + length_s * (1 + 0.3 * correction)
            begin_s = stop_s - 0.45 * length_s if correction else start_s
            strokes.append(Stroke(hand, begin_s, stop_s, change + left))
            change = -left
        return strokes

    def _plant(
        self, kind: FaultKind, step: Step, strokes: list[Stroke], seconds: float
    ) -> list[Stroke]:
        """Add a fault to the gesture just performed, and return the gesture's strokes with it."""
        start_s, end_s = self._clock_s - seconds, self._clock_s
        if kind in INTERRUPTIONS_S:
            delay_s = self._random.uniform(*INTERRUPTIONS_S[kind])
            break_s = start_s + 0.45 * seconds
            # Strokes under way are finished first; those not yet begun wait for the fault.
            start_s = max(stroke.end_s for stroke in strokes if stroke.start_s < break_s)
            end_s = start_s + delay_s
            wait_s = end_s - break_s
            strokes = [
                Stroke(each.hand, each.start_s + wait_s, each.end_s + wait_s, each.change)
                if each.start_s >= break_s
                else each
                for each in strokes
            ]
            self._clock_s += wait_s
        hand = self._task["gestures"][step.label]["lead"]
        self.faults.append(Fault(start_s, end_s, kind, hand, step.label, step.repetition or 0))
        return strokes + fault_strokes(self.faults[-1], self._random)
