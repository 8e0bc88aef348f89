from itertools import pairwise

import numpy as np
import pytest

from engine.motion.alignment import (
    PHASES,
    Step,
    even_warp,
    gesture_warp,
    time_map,
    usual_steps,
    warp_times,
)
from engine.motion.alignment_search import open_ended_warp, refine_warp
from engine.motion.trial import Gesture, Repetition

STEPS = (Step("a", 0.0, 0.2), Step("b", 0.2, 0.8), Step("c", 0.8, 1.0))
EDGES = np.array([0.0, 0.2, 0.8, 1.0])


def repetition(labels, *edges):
    spans = zip(pairwise(edges), labels, strict=True)
    return Repetition(edges[0], edges[-1], tuple(Gesture(*span, label) for span, label in spans))


def shape(phase):
    return np.array([np.sin(9 * phase), np.cos(14 * phase), np.sin(5 * phase + 1)]) / 2


TYPICAL = shape(np.linspace(0, 1, 300))


def test_the_usual_steps_ignore_an_odd_repetition():
    usual = [repetition("abc", 0, 2, 8, 10), repetition("abc", 10, 12, 18, 20)]
    assert usual_steps([repetition("axbc", 0, 1, 2, 3, 4), *usual]) == STEPS


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (repetition("abc", 0, 5, 6, 9), [0, 5, 6, 9]),
        (repetition("ab", 0, 5, 6), [0, 5, 6, np.nan]),
        (repetition("ababc", 0, 1, 2, 3, 8, 9), [0, 1, 8, 9]),
        (repetition("xabyc", 0, 1, 2, 3, 8, 9), [0, 2, 8, 9]),
        (repetition("bc", 1, 2, 3), [np.nan, 1, 2, 3]),
    ],
    ids=["whole", "no hand-over", "retry", "extra steps", "no lead-in"],
)
def test_gestures_pin_the_warp(made, expected):
    assert warp_times(gesture_warp(STEPS, made), EDGES) == pytest.approx(expected, nan_ok=True)


def test_unknown_gestures_give_no_warp():
    assert gesture_warp(STEPS, repetition("xy", 0, 1, 2)) is None
    assert gesture_warp((), repetition("a", 0, 1)) is None


def test_motion_recovers_a_known_pace_at_any_level():
    phase = np.interp(np.arange(301) / 30, [0, 6, 10], [0, 0.5, 1])
    warp, _ = refine_warp(even_warp(Repetition(0, 10)), shape(phase) + 7, TYPICAL)
    assert warp == pytest.approx(np.interp(PHASES, [0, 0.5, 1], [0, 6, 10]), abs=0.2)


def test_a_detour_is_never_squeezed_below_half():
    signals = shape(np.linspace(0, 1, 301))
    signals[:, 120:180] += 3
    warp, _ = refine_warp(even_warp(Repetition(0, 10)), signals, TYPICAL)
    assert np.diff(warp).max() <= 2 * 0.2 + 1e-9


def test_a_repetition_without_gestures_may_stop_early():
    warp = open_ended_warp(Repetition(0, 10), shape(np.linspace(0, 0.76, 301)), TYPICAL)
    assert PHASES[np.isfinite(warp)][-1] == pytest.approx(0.76, abs=0.05)


def test_the_time_map_meets_at_gestures_and_waits_for_a_missing_one():
    whole, short = repetition("abc", 0, 5, 6, 9), repetition("ab", 20, 21, 30)
    first, second = time_map(gesture_warp(STEPS, whole), gesture_warp(STEPS, short))
    assert np.interp([0, 5, 6, 9], first, second) == pytest.approx([20, 21, 30, 30])
