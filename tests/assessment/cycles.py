"""Synthetic trials whose shapes and times are known: three bumps, one to a gesture."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from engine.assessment.reference import learn_reference
from engine.motion.recording import RATE_HZ, Hand, Recording
from engine.motion.trial import Gesture, Repetition, Structure, Trial

# The height of each gesture's bump in x, y and roll. z stays still.
HEIGHTS = np.array([[30.0, -20.0, 15.0], [-10.0, 25.0, 20.0], [40.0, -90.0, 30.0]])


def cycles(seed, *, sizes=(1, 1, 1), seconds=(3, 4, 3), late=0.0, count=3, labelled=True, **facts):
    """A right-handed trial and its structure. The last of several repetitions lacks gesture c.

    `late` delays the second bump of x alone, by that share of its gesture.
    """
    random = np.random.default_rng(seed)
    pieces, repetitions, now = [], [], 0.0
    for index in range(count):
        gestures = []
        for step, label in enumerate("ab" if 0 < index == count - 1 else "abc"):
            length = round(seconds[step] * random.uniform(0.9, 1.1) * RATE_HZ)
            phase = np.linspace(0, 1, length)[:, None] - [late * (step == 1), 0, 0]
            height = HEIGHTS[:, step] * sizes[step] * random.normal(1, 0.06, 3)
            pieces.append(height * np.exp(-(((phase - 0.5) / 0.2) ** 2)))
            gestures.append(Gesture(now, now + length / RATE_HZ, label))
            now = gestures[-1].end_s
        repetitions.append(Repetition(gestures[0].start_s, now, tuple(gestures) * labelled))
    x, y, roll = np.concatenate(pieces).T
    position = np.column_stack([x, y, 0 * x]) + random.normal(0, 0.1, (len(x), 3))
    hand = Hand(
        position + random.normal(0, 50, 3),
        Rotation.from_euler("z", roll[:, None] + 170, degrees=True).as_quat(),
    )
    recording = Recording(np.arange(len(x)) / RATE_HZ, {"right": hand})
    trial = Trial(f"trial {seed}", "Bumps", f"person {seed}", 1, lambda: recording)
    gestures = tuple(gesture for repetition in repetitions for gesture in repetition.gestures)
    return replace(trial, **facts), Structure(gestures, tuple(repetitions), "labelled")


def with_hand(trial, **changes):
    hands = {"right": replace(trial.recording.hands["right"], **changes)}
    return replace(trial, load=lambda: replace(trial.recording, hands=hands))


def learn(pairs, *settings):
    return learn_reference(*zip(*pairs, strict=True), *settings)


@cache
def standard(labelled=True):
    """Six trials, and the reference that they make."""
    pairs = [cycles(seed, labelled=labelled) for seed in range(6)]
    return pairs, learn(pairs)
