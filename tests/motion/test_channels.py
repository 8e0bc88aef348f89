import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine.motion.channels import CHANNELS, angles, channel_signals, mean_orientation, resample
from engine.motion.recording import Hand, Recording

LOCKED = Rotation.from_euler("ZYX", [179, 90, 20], degrees=True)  # the paper's angles fail here


@pytest.mark.parametrize(("axis", "column", "most"), [("z", 0, 500), ("y", 1, 150), ("x", 2, 150)])
def test_a_turn_about_one_axis_moves_one_angle_past_wrap_and_gimbal_lock(axis, column, most):
    turn = np.linspace(-100, most, 200)
    quaternions = (LOCKED * Rotation.from_euler(axis, turn[:, None], degrees=True)).as_quat()
    quaternions[::3] *= -1
    quaternions[50:55] = turn[50:55] = np.nan
    expected = np.eye(3)[column] * turn[:, None]
    assert angles(quaternions, LOCKED.as_quat()) == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_roll_leaves_the_tilt_alone():
    turn = Rotation.from_euler("y", 40, degrees=True) * Rotation.from_euler("z", 120, degrees=True)
    assert angles((LOCKED * turn).as_quat()[None], LOCKED.as_quat())[0] == pytest.approx(
        [120, 40, 0]
    )


def test_the_mean_orientation_ignores_signs_and_gaps():
    around = (LOCKED * Rotation.from_euler("x", [[-30], [30]], degrees=True)).as_quat() * [
        [1],
        [-1],
    ]
    mean = mean_orientation(np.vstack([around, np.full(4, np.nan)]))
    assert abs(mean @ LOCKED.as_quat()) == pytest.approx(1)


def test_missing_signals_are_nan():
    recording = Recording(np.arange(5) / 30, {"right": Hand(np.ones((5, 3)))})
    present = np.isfinite(channel_signals(recording, {})).all(axis=1)
    assert np.array(CHANNELS)[present].tolist() == ["right.x", "right.y", "right.z"]


def test_resampling_interpolates_and_keeps_gaps():
    signal = np.arange(60.0)
    signal[30:40] = np.nan
    values = resample(signal[None], np.array([np.nan, *np.arange(0, 59, 0.25)]) / 30)[0]
    assert values[1:100] == pytest.approx(np.arange(99) / 4)
    assert np.isnan(values[[0, *range(121, 158)]]).all()


def test_resampling_a_long_repetition_does_not_alias():
    tremor = np.sin(2 * np.pi * np.arange(30_000) / 10 + 1)
    assert np.abs(resample(tremor[None], np.arange(1, 299) * 100 / 30)[0, 1:-1]).max() < 0.02
