"""Every metric, on motion whose answer is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation, Slerp

from engine.motion.cleaning import clean
from engine.motion.kinematics import hand_kinematics
from engine.motion.metrics import METRICS, Meter, as_dict
from engine.motion.recording import RATE_HZ, Hand, Recording
from engine.motion.simulator import simulate_cohort
from engine.motion.trial import Span

TIMES = np.arange(300) / RATE_HZ
REST = np.zeros((len(TIMES), 3))


def ease(start_s, end_s):
    """A minimum-jerk rise from 0 to 1."""
    u = np.clip((TIMES - start_s) / (end_s - start_s), 0, 1)
    return 10 * u**3 - 15 * u**4 + 6 * u**5


def along(distance, direction=(0.6, 0.0, 0.8)):
    return np.outer(distance, direction)


def measured(right, left=None, span=(0, 10), steps=()):
    hands = {"right": right} if left is None else {"left": left, "right": right}
    return as_dict(Meter(Recording(TIMES, hands)).measure(Span(*span), steps))


def test_one_straight_reach():
    found = measured(Hand(along(80 * ease(2, 4))), span=(2, 4))
    assert found["time"] == 2
    assert found["right.path"] == pytest.approx(80, rel=0.01)
    assert found["right.reach"] == pytest.approx(80, rel=0.01)
    assert found["right.economy"] == pytest.approx(100, abs=1)
    assert found["right.top_speed"] == pytest.approx(1.875 * 80 / 2, rel=0.01)
    assert found["right.submovements"] == 1
    assert found["right.volume"] == pytest.approx(0, abs=1e-6)
    assert found["right.sparc"] == pytest.approx(-1.41, abs=0.03)
    # Exactly −ln(720 / 1.875²); smoothing rounds off the jerk at the two ends.
    assert found["right.jerk"] == pytest.approx(-5.32, abs=0.4)


def test_there_and_back():
    found = measured(Hand(along(50 * (ease(1, 3) - ease(5, 7)))))
    assert found["right.path"] == pytest.approx(100, rel=0.01)
    assert found["right.economy"] == pytest.approx(50, abs=1)
    assert found["right.submovements"] == 2


def test_excursion_is_from_the_middle_of_the_work():
    angle = 2 * np.pi * TIMES / 2
    circle = 20 * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle]) + [300, -70, 9]
    assert measured(Hand(circle))["right.excursion"] == pytest.approx(20, rel=0.02)


def test_smoothness_ignores_size_and_pace_but_not_stops():
    small = measured(Hand(along(20 * ease(0, 3))), span=(0, 3))
    large = measured(Hand(along(200 * ease(0, 6))), span=(0, 6))
    halting = measured(Hand(along(50 * (ease(0, 2) + ease(2, 4) + ease(4, 6)))), span=(0, 6))
    for key in ("right.sparc", "right.jerk"):
        assert small[key] == pytest.approx(large[key], rel=0.04)
        assert halting[key] < large[key] - 0.5


def test_smoothness_over_steps_does_not_grow_with_their_number():
    hand = Hand(along(50 * (ease(0, 2) + ease(2, 4) + ease(4, 6))))
    steps = [Span(0, 2), Span(2, 4), Span(4, 6)]
    assert measured(hand, span=(0, 6), steps=steps)["right.sparc"] == pytest.approx(-1.41, abs=0.03)


def test_working_volume_of_a_corner():
    corners = np.array([[30, 0, 0], [-30, 40, 0], [0, -40, 50]])
    position = sum(along(ease(3 * i, 3 * i + 3), step) for i, step in enumerate(corners))
    assert measured(Hand(position))["right.volume"] == pytest.approx(3 * 4 * 5 / 6, rel=0.01)


def test_a_turn_through_gimbal_lock_is_taken_from_the_rotations():
    degrees = 120 * ease(1, 4) - 40 * ease(5, 8)
    turned = Rotation.from_rotvec(along(degrees, (0, 1, 0)), degrees=True)
    quaternions = (turned * Rotation.from_euler("zy", [170, 30], degrees=True)).as_quat()
    quaternions[::3] *= -1  # the same orientations
    found = measured(Hand(REST, quaternions))
    assert found["right.turn"] == pytest.approx(120, abs=0.1)
    assert found["right.rotation"] == pytest.approx(160, rel=0.01)
    assert found["right.idle"] < 60  # a turning wrist is not idle
    velocity = hand_kinematics(Hand(REST, quaternions)).angular_velocity
    assert velocity[75] == pytest.approx([0, 1.875 * 120 / 3, 0], abs=0.5)


def test_idle_share_and_pause():
    right = Hand(along(20 * np.minimum(TIMES, 3)))
    left = Hand(along(20 * np.maximum(TIMES, 8)))
    found = measured(right, left)
    assert found["right.idle"] == pytest.approx(70, abs=1.5)
    assert found["left.idle"] == pytest.approx(80, abs=1.5)
    assert found["pause"] == pytest.approx(5, abs=0.15)


@pytest.mark.parametrize(("closed", "opened"), [(0, 1), (-0.9, 0.4), (3, 60)])
def test_grasps_in_any_unit(closed, opened):
    jaws = 1 - ease(1, 1.4) + ease(3, 3.4) - ease(5, 5.4) + 0.5 * (ease(7, 7.4) - ease(8, 8.4))
    assert measured(Hand(REST, gripper=closed + (opened - closed) * jaws))["right.grasps"] == 3


def test_noise_at_rest_is_no_movement():
    noise = np.random.default_rng(0).normal(0, 0.02, (len(TIMES), 4))
    found = measured(Hand(noise[:, :3], gripper=noise[:, 3]))
    assert (found["right.grasps"], found["right.submovements"], found["right.idle"]) == (0, 0, 100)
    assert not {"right.sparc", "right.jerk", "right.economy", "right.turn"} & found.keys()


def test_coordination():
    def strokes(delay_s):
        return along(sum(30 * ease(at + delay_s, at + delay_s + 1.5) for at in (1, 3.5, 7)))

    together = measured(Hand(3 * strokes(0)), Hand(strokes(0)))
    assert together["correlation"] == pytest.approx(1)
    assert together["lag"] == pytest.approx(0, abs=0.01)
    assert together["balance"] == pytest.approx(75)
    assert measured(Hand(strokes(0)), Hand(strokes(0.25)))["lag"] == pytest.approx(0.25, abs=0.02)
    assert measured(Hand(strokes(0.25)), Hand(strokes(0)))["lag"] == pytest.approx(-0.25, abs=0.02)
    in_turn = measured(Hand(along(90 * ease(0, 5))), Hand(along(90 * ease(5, 10))))
    assert in_turn["correlation"] == pytest.approx(-7 / 13, abs=0.005)


def test_a_gap_adds_nothing_but_time():
    position, jaws = along(40 * ease(0, 2) + 500 * ease(4, 5) + 40 * ease(8, 10)), 1 - ease(4, 5)
    position[90:210], jaws[90:210] = np.nan, np.nan
    found = measured(Hand(position, gripper=jaws))
    assert found["time"] == 10
    assert found["right.path"] == pytest.approx(80, rel=0.01)
    assert found["right.top_speed"] == pytest.approx(37.5, rel=0.01)
    assert (found["right.submovements"], found["right.grasps"]) == (2, 0)
    assert found["pause"] < 1.5
    assert measured(Hand(position), span=(4, 6)) == {"time": 2}


def _figures(recording, span, steps):
    return as_dict(Meter(clean(recording)).measure(span, steps))


def _assert_alike(recordings, gestures):
    span = Span(gestures[0].start_s, gestures[-1].end_s)
    first, *others = (_figures(recording, span, gestures) for recording in recordings)
    assert first.keys() == METRICS.keys()
    for other in others:
        for key, value in first.items():
            # These may be next to zero, where a share of them means nothing.
            slack = {"lag": 0.005, "correlation": 0.005, "pause": 0.02}.get(key, 0)
            assert other[key] == pytest.approx(value, rel=0.05, abs=slack), key


@pytest.mark.parametrize("trial", simulate_cohort(people=3, attempts=1), ids=lambda t: t.name)
def test_the_same_motion_at_30_50_and_100_hz(trial):
    _assert_alike([trial.record(rate) for rate in (30, 50, 100)], trial.gestures)


def test_real_motion_at_30_50_and_100_hz(suturing, knot_tying):
    def at_rate(recording, rate):
        times = np.arange(int(recording.duration_s * rate)) / rate
        hands = {
            side: Hand(
                CubicSpline(recording.times, hand.position)(times),
                Slerp(recording.times, Rotation.from_quat(hand.orientation))(times).as_quat(),
                CubicSpline(recording.times, hand.gripper)(times),
            )
            for side, hand in recording.hands.items()
        }
        return replace(recording, times=times, hands=hands)

    for trial in (*suturing[::13], *knot_tying[::13]):
        _assert_alike([at_rate(trial.recording, rate) for rate in (30, 50, 100)], trial.gestures)
