from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import spearmanr

from benchmarks.real_data import ITEMS
from engine.motion.gestures import gesture_name
from engine.motion.recording import RATE_HZ, samples
from engine.motion.simulator import simulate_cohort
from engine.motion.simulator.strokes import Stroke, pose_change, trace
from engine.motion.trial import LEVELS


@pytest.fixture(scope="module")
def cohort():
    return simulate_cohort()


def hand_during(trial, side, span):
    hand, within = trial.recording.hands[side], samples(span.start_s, span.end_s)
    return hand.position[within], Rotation.from_quat(hand.orientation[within]), hand.gripper[within]


def speeds(position):
    return np.linalg.norm(np.diff(position, axis=0), axis=1) * RATE_HZ


def planted(cohort, kind):
    found = [(trial, fault) for trial in cohort for fault in trial.faults if fault.kind == kind]
    assert len(found) >= 3
    return found


def test_the_cohort_has_two_tasks_three_levels_and_dated_attempts(cohort):
    assert Counter(t.task for t in cohort) == {"Simulated suturing": 45, "Simulated knot tying": 45}
    assert len({t.name for t in cohort}) == 90
    assert Counter(t.level for t in cohort) == dict.fromkeys(LEVELS, 30)
    assert all(a.date < b.date for a, b in pairwise(cohort) if b.attempt > 1)
    for trial in cohort:
        assert set(trial.score.items) == set(ITEMS)
        assert trial.score.total == sum(trial.score.items.values())


def test_gestures_are_named_and_contiguous_between_an_idle_start_and_end(cohort):
    for trial in cohort[::7]:
        assert all(gesture_name(g.label, trial.task) != g.label for g in trial.gestures)
        assert all(a.end_s == b.start_s for a, b in pairwise(trial.gestures))
        assert trial.recording.duration_s > trial.gestures[-1].end_s + 1
        for hand in trial.recording.hands.values():
            assert speeds(hand.position[samples(0, trial.gestures[0].start_s)]).mean() < 4
            assert np.linalg.norm(hand.orientation, axis=1) == pytest.approx(1)


def test_a_seed_fixes_a_trial_whatever_the_size_of_its_cohort(cohort):
    again = simulate_cohort(people=2, attempts=2, tasks=["Simulated knot tying"])[-1]
    same = next(trial for trial in cohort if trial.name == again.name)
    assert (again.score, again.gestures, again.faults) == (same.score, same.gestures, same.faults)
    assert np.array_equal(
        again.recording.hands["left"].position, same.recording.hands["left"].position
    )
    assert simulate_cohort(seed=7, people=1, attempts=1)[0].gestures != cohort[0].gestures


def test_a_large_cohort_has_distinct_names():
    large = simulate_cohort(people=30, attempts=1, tasks=["Simulated knot tying"], faults=False)
    assert len({trial.trainee for trial in large}) == 30
    assert not any(trial.faults for trial in large)


def test_another_rate_samples_the_same_motion(cohort):
    slow, fast = cohort[0].recording.hands["right"], cohort[0].record(90).hands["right"]
    assert np.abs(fast.position[::3] - slow.position).max() < 1e-9


def test_scores_rise_with_level_and_practice_but_levels_overlap(cohort):
    totals = {level: [t.score.total for t in cohort if t.level == level] for level in LEVELS}
    for lower, higher in pairwise(totals.values()):
        assert np.mean(lower) < np.mean(higher)
        assert max(lower) > min(higher)
    first, last = ([t.score.total for t in cohort if t.attempt == n] for n in (1, 5))
    assert np.mean(last) > np.mean(first) + 1.5


def test_scores_follow_the_motion(cohort):
    stitching = cohort[:45]
    seconds = [trial.gestures[-1].end_s for trial in stitching]
    assert spearmanr(seconds, [trial.score.total for trial in stitching]).statistic < -0.6


def test_faults_lie_within_their_gesture_and_most_trials_have_none(cohort):
    assert set(Counter(len(trial.faults) for trial in cohort)) == {0, 1, 2}
    assert sum(not trial.faults for trial in cohort) > 45
    assert any(trial.retries for trial in cohort)
    for trial in cohort:
        for fault in trial.faults:
            assert any(
                g.label == fault.gesture and g.start_s <= fault.start_s < fault.end_s <= g.end_s
                for g in trial.gestures
            )


def test_both_hands_are_still_in_a_pause(cohort):
    for trial, fault in planted(cohort, "pause"):
        for side in ("left", "right"):
            assert speeds(hand_during(trial, side, fault)[0]).mean() < 3


@pytest.mark.parametrize("kind", ["detour", "yank"])
def test_the_hand_leaves_its_way_and_returns(cohort, kind):
    for trial, fault in planted(cohort, kind):
        position = hand_during(trial, fault.hand, fault)[0]
        away = np.linalg.norm(position - position[0], axis=1)
        assert away.max() > 35 > 5 > away[-1]


def test_the_jaw_opens_again_and_again_in_a_fumble(cohort):
    for trial, fault in planted(cohort, "fumble"):
        gripper = hand_during(trial, fault.hand, fault)[2]
        assert np.sum(np.diff((gripper > 25).astype(int)) == 1) >= 3


def test_a_shake_and_a_short_turn_differ_from_the_trials_other_repetitions(cohort):
    def path(trial, side, span):
        return speeds(hand_during(trial, side, span)[0]).sum()

    def turn(trial, side, span):
        wrist = hand_during(trial, side, span)[1]
        return (wrist[0].inv() * wrist).magnitude().max()

    for kind, measure, low, high in (("shake", path, 1.3, np.inf), ("short_turn", turn, 0, 0.6)):
        for trial, fault in planted(cohort, kind):
            usual = [
                measure(trial, fault.hand, g)
                for g in trial.gestures
                if g.label == fault.gesture and g not in trial.retries
            ]
            assert low < measure(trial, fault.hand, fault) / np.median(usual) < high


def test_overlapping_strokes_add_up():
    strokes = [Stroke("left", 0, 2, pose_change(8.0)), Stroke("left", 1, 3, pose_change(-2.0))]
    assert trace(strokes, np.arange(5.0))[:, 0] == pytest.approx([0, 4, 7, 6, 6])
