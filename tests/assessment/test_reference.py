from dataclasses import replace

import numpy as np
import pytest

from engine.assessment import reference as learning
from engine.assessment.coding import Coding, code_trial, decompose, timing
from engine.assessment.reference import Reference, learn_reference
from engine.errors import Refusal
from engine.motion.structure import find_structure, learn_structure
from engine.store.packing import pack, unpack
from tests.assessment.cycles import cycles, learn, standard, with_hand


def test_moving_channels_get_an_atom_for_each_gesture_and_still_ones_none():
    _, reference = standard()
    assert reference.moving == ("right.x", "right.y", "right.roll")
    assert reference.channel("right.z").still
    roll = reference.channel("right.roll")
    assert roll.scale == pytest.approx(130, rel=0.1)
    peaks = reference.seconds[np.abs(roll.atoms).argmax(axis=1)]
    assert peaks == pytest.approx([5, 1.5, 8.5], abs=0.4)  # the trend is the largest movement
    assert [end for *_, end in reference.steps_s] == pytest.approx([3, 7, 10], abs=0.3)
    with pytest.raises(Refusal, match=r"no left\.x"):
        reference.channel("left.x")


def test_the_same_input_gives_the_same_model_and_it_survives_storage():
    pairs, reference = standard()
    again = unpack(pack(learn(pairs)), Reference)
    coding = unpack(pack(code_trial(again, *pairs[0])), Coding)
    assert coding.by_channel(1) == code_trial(reference, *pairs[0]).by_channel(1)


@pytest.mark.parametrize("labelled", [True, False])
def test_new_trials_of_the_same_standard_are_in_range_last_repetition_included(labelled):
    _, reference = standard(labelled)
    codings = [code_trial(reference, *cycles(seed, labelled=labelled)) for seed in range(50, 58)]
    for name in ("codes", "residual"):
        found = np.array([getattr(coding.deviations, name) for coding in codings])
        for part in (found[:, :-1], found[:, -1]):
            assert np.mean(np.abs(part[np.isfinite(part)]) > 1.96) < 0.15
    assert np.mean([coding.coverage[-1, 0] for coding in codings]) == pytest.approx(0.7, abs=0.07)


def test_a_small_movement_shows_in_its_own_atom_and_gesture():
    _, reference = standard()
    coding = code_trial(reference, *cycles(20, sizes=(1, 0.4, 1)))
    roll = coding.channels.index("right.roll")
    assert coding.deviations.codes[:, roll, 0].max() < -4
    assert np.abs(coding.deviations.codes[:2, roll, 1:]).max() < 3
    assert np.isnan(coding.deviations.codes[2, roll, 2])  # that gesture was not made
    assert coding.gesture_distance[:3, roll].argmax() == 1


def test_a_detour_is_not_warped_away():
    _, reference = standard()
    trial, structure = cycles(21)
    position = trial.recording.hands["right"].position.copy()
    position[100:130, 1] -= 30 * np.hanning(30)
    faulty = with_hand(trial, position=position)
    found = decompose(reference, faulty, structure, 0, "right.y")
    assert found.after.residual > found.residual_range.high
    assert found.after.remainder.min() < -24
    assert found.times_s[found.after.remainder.argmin()] == pytest.approx(115 / 30, abs=0.2)


def test_slowness_goes_to_the_timing_and_one_channels_lateness_to_a_shift():
    _, reference = standard()
    trial, structure = cycles(22, seconds=(3, 8, 3))
    coding = code_trial(reference, trial, structure)
    steps = timing(reference, trial.key, coding, 0)
    assert (steps.durations_s > steps.usual_s.high).tolist() == [False, True, False]
    assert np.nanmax(np.abs(coding.deviations.codes)) < 3
    assert np.isnan(timing(reference, trial.key, coding, 2).durations_s[2])

    found = decompose(reference, *cycles(23, late=0.2), 0, "right.x")
    assert found.shifts_s.max() == pytest.approx(0.8, abs=0.3)
    assert found.after.residual < 0.8 * found.before.residual


def test_a_decomposition_adds_up_in_real_units_and_agrees_with_the_coding():
    pairs, reference = standard()
    trial, structure = pairs[1]
    found = decompose(reference, trial, structure, 1, "right.x")
    x = np.interp(
        found.times_s, trial.recording.times, trial.recording.hands["right"].position[:, 0]
    )
    assert found.trajectory == pytest.approx(x, abs=0.5)
    total = found.resting_level + found.after.shares.sum(axis=0) + found.after.remainder
    assert total == pytest.approx(found.trajectory)
    entry = code_trial(reference, trial, structure).by_channel(1)["right.x"]
    assert found.after.codes == pytest.approx(entry["codes"])
    assert found.after.residual == pytest.approx(entry["residual"])
    with pytest.raises(Refusal, match="no repetition 4"):
        decompose(reference, trial, structure, 3, "right.x")


def test_an_odd_reference_trial_is_judged_without_itself():
    odd, structure = cycles(24, sizes=(1, 2, 1))
    reference = learn([*standard()[0][:3], (odd, structure)])
    held_out = code_trial(reference, odd, structure).deviations.codes[0, 3, 0]
    as_stranger = code_trial(reference, replace(odd, key="other"), structure).deviations.codes
    assert held_out > 5 > 2 > as_stranger[0, 3, 0]
    assert reference.typical_trial != odd.key


def test_gaps_and_missing_signals_stay_out_of_the_figures():
    _, reference = standard()
    trial, structure = cycles(25)
    position = trial.recording.hands["right"].position.copy()
    position[110:190] = np.nan
    damaged = with_hand(trial, position=position, orientation=None)
    coding = code_trial(reference, damaged, structure)
    assert list(coding.by_channel(0)) == ["right.x", "right.y", "right.z"]
    assert np.nanmax(np.abs(coding.deviations.codes)) < 3
    assert 0.6 < coding.coverage[0, 0] < 0.85
    with pytest.raises(Refusal, match="not recorded"):
        decompose(reference, damaged, structure, 0, "right.roll")
    assert "right.roll" in learn([(damaged, structure), cycles(1)]).moving


@pytest.mark.parametrize("seconds", [(0.1, 0.1, 0.1), (1200, 1200, 1200)])
def test_one_trial_of_any_length_gives_atoms_but_no_range(seconds):
    reference = learn([cycles(0, count=1, seconds=seconds, labelled=False)])
    coding = code_trial(reference, *cycles(1))
    assert np.isfinite(coding.codes[:, 0, 0]).all()
    assert np.isnan(coding.deviations.codes).all()


def test_a_reference_needs_trials_that_move():
    trial, structure = cycles(0)
    frozen = with_hand(trial, position=np.zeros((len(trial.recording.times), 3)), orientation=None)
    with pytest.raises(Refusal, match="No tool moves"):
        learn([(frozen, structure)])
    with pytest.raises(Refusal, match="no trials"):
        learn_reference([], [])


def test_a_large_reference_is_read_evenly_over_trainees(monkeypatch):
    monkeypatch.setattr(learning, "MAX_TRIALS", 3)
    pairs = [cycles(seed, trainee="one" if seed < 4 else "other") for seed in range(5)]
    assert learn(pairs).trial_keys == ("trial 0", "trial 1", "trial 4")


@pytest.mark.parametrize("trainee", "DE")
def test_real_experts_give_atoms_that_barely_overlap(suturing, trainee):
    trials = [trial for trial in suturing if trial.trainee == trainee]
    model = learn_structure(trials)
    channels = learn([(t, find_structure(model, t)) for t in trials]).channels.values()
    counts = [len(channel.atoms) for channel in channels]
    assert (len(counts), np.median(counts)) == (12, 3)
    assert min(counts) >= 2
    assert np.median([channel.overlap for channel in channels]) <= 0.35
