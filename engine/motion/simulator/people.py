"""Simulated people: a lasting style, and the form that they are in on one day."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.motion.trial import Level


@dataclass(frozen=True)
class Form:
    """Four sides of skill, each from 0 to 1. They go together, but not exactly."""

    pace: float
    precision: float
    steadiness: float
    coordination: float


@dataclass(frozen=True, eq=False)
class Person:
    name: str
    level: Level
    aptitude: Floats  # the sides of Form at the first attempt
    gain: float  # what practice adds in the end
    posture: Floats  # (hands, 6): where the hands and wrists like to be
    sway: Floats  # (12, 12): how this person's small involuntary motions hang together
    tremor_hz: float
    style_seed: int  # their own way through each gesture, the same at every attempt

    def form(self, attempt: int, random: np.random.Generator) -> Form:
        practised = self.aptitude + self.gain * (1 - np.exp(-(attempt - 1) / 2.2))
        day = random.normal(0, 0.03) + random.normal(0, 0.03, 4)
        return Form(*np.clip(practised + day, 0, 1).tolist())


def make_person(number: int, recipes: list[dict[str, Any]], seed: int) -> Person:
    """The recipe's people in turn; beyond the last, variations on them."""
    recipe = recipes[number % len(recipes)]
    random = np.random.default_rng([seed, number])
    skill = recipe["skill"] + random.normal(0, 0.06) * (number >= len(recipes))
    return Person(
        name=f"Sim {_letters(number)}",
        level=recipe["level"],
        aptitude=skill + random.normal(0, 0.07, 4),
        gain=recipe["gain"],
        posture=random.normal(0, [1.5, 1.5, 1.5, 5, 4, 4], (2, 6)),
        sway=np.eye(12) + random.normal(0, 0.2, (12, 12)),
        tremor_hz=random.uniform(6, 9),
        style_seed=int(random.integers(2**32)),
    )


def _letters(number: int) -> str:
    """A to Z, then AA, as spreadsheets name their columns."""
    rounds, letter = divmod(number, len(ascii_uppercase))
    return (_letters(rounds - 1) if rounds else "") + ascii_uppercase[letter]
