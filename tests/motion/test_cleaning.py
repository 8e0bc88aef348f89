import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import Refusal
from engine.motion.cleaning import clean
from engine.motion.glitches import sentinels
from engine.motion.recording import RATE_HZ, Hand, Recording
from tests.readers.files import assert_is_motion, motion


def record(times):
    position, rotation, gripper = motion("left", times)
    return Recording(times.copy(), {"left": Hand(position, rotation.as_quat(), gripper)})


@pytest.fixture
def raw():
    return record(np.arange(401) / 100)


def assert_mended(raw, *phrases):
    cleaned = clean(raw)
    assert_is_motion(cleaned, ["left"])
    assert len(cleaned.repairs) >= len(phrases)
    for phrase in phrases:
        assert phrase in " ".join(cleaned.repairs)


def test_a_clean_recording_at_the_analysis_rate_is_untouched():
    raw = record(np.arange(90) / RATE_HZ)
    cleaned = clean(raw)
    assert cleaned.repairs == ()
    np.testing.assert_array_equal(cleaned.hands["left"].position, raw.hands["left"].position)


@pytest.mark.parametrize("rate", [20, 29.97, 50, 250, 1000])
@pytest.mark.parametrize("jitter", [0, 0.3])
def test_any_rate_gives_the_same_motion(rate, jitter):
    times = np.arange(int(4 * rate)) / rate
    times[1:] += np.random.default_rng(0).uniform(-jitter, jitter, len(times) - 1) / rate
    cleaned = clean(record(times))
    assert_is_motion(cleaned, ["left"])
    np.testing.assert_array_equal(cleaned.times, np.arange(len(cleaned.times)) / RATE_HZ)
    assert cleaned.repairs == ()


def test_a_fast_devices_buzz_does_not_fold_down():
    raw = record(np.arange(1000) / 250)
    raw.hands["left"].position[:, 0] += 0.5 * np.sin(2 * np.pi * 61 * raw.times)
    cleaned = clean(raw)
    error = cleaned.hands["left"].position - motion("left", cleaned.times)[0]
    assert np.abs(error[1:-1]).max() < 0.05


def test_a_short_gap_is_bridged(raw):
    raw.hands["left"].position[100:104] = np.nan
    assert_mended(raw, "bridged 1 short gap")


@pytest.mark.parametrize("rows_are_absent", [False, True])
def test_a_long_gap_is_nan_in_every_signal(raw, rows_are_absent):
    raw.hands["left"].position[101:200] = np.nan
    if rows_are_absent:
        raw = record(np.delete(raw.times, slice(101, 200)))
    cleaned = clean(raw)
    for values in vars(cleaned.hands["left"]).values():
        assert np.flatnonzero(np.isnan(values.reshape(121, -1)[:, 0])).tolist() == [*range(31, 60)]
    error = cleaned.hands["left"].position - motion("left", cleaned.times)[0]
    assert np.nanmax(np.abs(error)) < 0.05
    assert "1.0–2.0 s" in cleaned.repairs[-1]


def test_a_lost_start_keeps_the_clock(raw):
    raw.hands["left"].position[:100] = np.nan
    position = clean(raw).hands["left"].position
    assert len(position) == 121
    assert np.isnan(position[:, 0]).sum() == 30


@pytest.mark.parametrize("stamp", [1.0, 0.2, 3.5, 1e9, np.nan])
def test_a_wrong_stamp_costs_only_its_row(raw, stamp):
    raw.times[101] = stamp
    assert_mended(raw, "Dropped 1 row")


def test_a_clock_that_restarts_is_refused(raw):
    raw.times[200:] -= 2
    with pytest.raises(Refusal, match="backward at sample 201"):
        clean(raw)


def test_a_coarse_clock_is_spread(raw):
    raw.times[:] = np.arange(401) // 10 / 10
    assert_mended(raw, "spread evenly")


def test_rows_from_newest_to_oldest(raw):
    assert_mended(record(raw.times[::-1]), "turned round")


def test_stale_first_rows_do_not_start_the_clock():
    raw = record(np.arange(-2, 400) / 100)
    raw.times[:2] -= 3600
    assert_mended(raw, "2 stale rows")


def test_a_stale_first_position_is_dropped(raw):
    raw.hands["left"].position[:50] = (400, 0, 0)
    cleaned = clean(raw)
    assert "50 stale samples" in cleaned.repairs[0]
    assert np.nanmax(cleaned.hands["left"].position[:, 0]) < 81


def test_sign_flips_are_undone(raw):
    raw.hands["left"].orientation[50:150] *= -1
    assert_mended(raw, "2 quaternion sign flips")


@pytest.mark.parametrize("rows", [[150], [150, 152]])
def test_spikes_are_removed(raw, rows):
    raw.hands["left"].position[rows, 1] += 15
    assert_mended(raw, f"removed {len(rows)} spike", "1.5 s")


def test_values_a_thousand_times_too_large_are_removed(raw):
    hand = raw.hands["left"]
    hand.position[[30, 31], 0] *= 1000
    hand.orientation[90, 3] *= 1000
    hand.gripper[200] *= 1000
    assert_mended(raw, "2 spikes", "orientation value", "gripper value")


def test_a_tracker_that_freezes_leaves_a_gap_and_a_tool_that_rests_does_not(raw):
    position = raw.hands["left"].position
    resting = np.concatenate([position[:101], position[[100] * 80], position[101:-80]])
    assert clean(Recording(raw.times, {"left": Hand(resting)})).repairs == ()
    position[101:181] = position[100]
    cleaned = clean(raw)
    assert "80 frozen samples" in cleaned.repairs[0]
    lost = cleaned.times[np.isnan(cleaned.hands["left"].position[:, 0])]
    assert lost[[0, -1]] == pytest.approx([1.03, 1.8], abs=0.01)


def test_a_real_jump_is_kept(raw):
    raw.hands["left"].position[200:] += 27
    assert clean(raw).repairs == ()


def test_a_signal_that_is_mostly_missing_does_not_cost_the_positions(raw):
    raw.hands["left"].orientation[100:] = 0
    cleaned = clean(raw)
    assert cleaned.hands["left"].orientation is None
    assert_is_motion(cleaned, ["left"], orientation=False)


def test_a_hand_that_is_never_tracked_is_left_out(raw):
    raw.hands["right"] = Hand(np.full((401, 3), np.nan))
    assert_mended(raw, "Right hand: never tracked")


@pytest.mark.parametrize("value", [0, -1, 9999, -999, -3.697314e28, np.inf])
def test_sentinels(raw, value):
    position = raw.hands["left"].position
    position[[0, 70, 71]] = value
    assert np.flatnonzero(sentinels(position)).tolist() == [0, 70, 71]


def test_a_path_that_starts_at_the_origin_is_no_sentinel(raw):
    position = raw.hands["left"].position
    assert not sentinels(position - position[0]).any()


@given(st.integers(0, 2**32), st.integers(1, 80))
def test_any_damage_gives_an_even_recording_or_a_refusal(seed, count):
    rng, raw = np.random.default_rng(seed), record(np.arange(count) / 40)
    for values in (raw.times, *vars(raw.hands["left"]).values()):
        hit = rng.random(values.shape) < rng.choice([0, 0.05, 0.5])
        values[hit] = rng.choice([np.nan, 0, 7, -1e4], hit.sum())
    try:
        hand = clean(raw).hands["left"]
    except Refusal:
        return
    lost = np.isnan(hand.position[:, 0])
    for values in filter(lambda v: v is not None, vars(hand).values()):
        assert np.isfinite(values[~lost]).all()
        assert np.isnan(values[lost]).all()
