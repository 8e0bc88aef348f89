"""Fitting and estimating, end to end, on simulated motion."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from engine.assessment.skill.estimating import estimate_skill
from engine.assessment.skill.features import push_phrase
from engine.assessment.skill.fitting import fit_skill
from engine.assessment.skill.model import ScoreLimits, SkillModel
from engine.errors import Refusal
from engine.motion.recording import Hand, samples
from engine.motion.simulator import simulate_cohort
from engine.motion.trial import LEVELS, Score
from engine.store.packing import pack, unpack

OSATS = ScoreLimits(total=(6, 30), item=(1, 5))


@pytest.fixture(scope="module")
def everyone():
    cohort = simulate_cohort(people=8, attempts=2, tasks=["Simulated knot tying"], faults=False)
    return [simulated.as_trial() for simulated in cohort]


@pytest.fixture(scope="module")
def trials(everyone):
    return everyone[:12]


@pytest.fixture(scope="module")
def newcomer(everyone):
    return everyone[-1]


@pytest.fixture(scope="module")
def reports():
    return []


@pytest.fixture(scope="module")
def model(trials, reports):
    fitted = fit_skill(trials, lambda share, _: reports.append(share), OSATS)
    return unpack(pack(fitted), SkillModel)


def rerecorded(trial, change):
    recording = change(trial.recording)
    return replace(trial, load=lambda: recording)


def changed_hands(trial, change):
    return rerecorded(trial, lambda r: replace(r, hands=change(r.hands)))


def raw(estimate):
    scores = (estimate.score, *estimate.items.values())
    return [*estimate.level.support.values(), *(x for s in scores for x in (s.value, *s.interval))]


def test_a_trainees_labels_change_none_of_their_own_predictions(trials, model):
    """The worst-rated novice becomes the best-rated expert, and so enters the reference."""
    own = [trial for trial in trials if trial.trainee == "Sim A"]
    best = Score("OSATS", 30.0, dict.fromkeys(own[0].score.items, 5.0))
    relabelled = [replace(t, level="expert", score=best) if t in own else t for t in trials]
    refitted = fit_skill(relabelled, limits=OSATS)
    assert own[0].key in refitted.folds[0].reference.trial_keys
    assert own[0].key not in model.folds[0].reference.trial_keys

    for before, after in zip(model.by_trainee.trials, refitted.by_trainee.trials, strict=True):
        unchanged = replace(after, level=before.level, score=before.score) == before
        assert unchanged == (before.trainee == "Sim A")
    # Without its gestures, the trial passes through the fold's recogniser as well.
    for trial in (own[0], replace(own[1], gestures=())):
        assert raw(estimate_skill(model, trial)) == pytest.approx(
            raw(estimate_skill(refitted, trial)), abs=1e-9
        )


def test_a_stored_fold_gives_what_validation_reported(trials, model):
    for trial, row in zip(trials[::3], model.by_trainee.trials[::3], strict=True):
        estimate = estimate_skill(model, trial)
        assert estimate.level.level == row.predicted_level
        assert estimate.score.value == pytest.approx(row.predicted_score)
        assert trial.key not in model.folds[model.fold_of[trial.trainee]].seen_trials


def test_both_protocols_predict_every_trial_and_make_valid_json(trials, model):
    assert (model.by_trainee.folds, model.by_attempt.folds) == (6, 2)
    for hold_out in ("trainee", "attempt"):
        validation = model.validation(hold_out)
        assert [row.key for row in validation.trials] == [trial.key for trial in trials]
        assert validation.level.confusion.sum(axis=1).tolist() == [4, 4, 4]
        assert validation.score.rho.value > 0.7
        json.dumps(asdict(validation), default=np.ndarray.tolist, allow_nan=False)
    assert model.by_attempt.level.accuracy.value > model.by_trainee.level.accuracy.value


def test_progress_only_rises(model, reports):
    assert len(reports) > 100
    assert reports == sorted(reports)
    assert 0 <= reports[0] < 0.9 < reports[-1] <= 1


def test_progress_can_cancel(trials):
    def cancel(share, message):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        fit_skill(trials, cancel)


def test_the_pushes_add_up_to_the_score_and_follow_their_signs(model, trials):
    estimate = estimate_skill(model, trials[0])
    for each in (estimate.score, *estimate.items.values()):
        assert each.mean + sum(push.points for push in each.pushes) == pytest.approx(each.value)
        assert each.interval[0] <= each.value <= each.interval[1]
    time = next(push for push in estimate.score.pushes if push.feature == "time")
    assert time.value == pytest.approx(trials[0].gestures[-1].end_s - trials[0].gestures[0].start_s)
    assert time.value > time.usual
    assert time.points < 0
    assert push_phrase(time).startswith(f"Time: {time.value:.0f} s, where {time.usual:.0f} s is")


def test_a_newcomer_without_labels_gets_a_score_verdict_and_no_level_verdict(model, newcomer):
    estimate = estimate_skill(model, replace(newcomer, level=None, score=None, gestures=()))
    assert estimate.score_verdict.value == pytest.approx(newcomer.score.total, abs=4)
    assert estimate.level.level in LEVELS
    assert estimate.level_verdict is None
    assert estimate.summary()["trusted"] == {"level": False, "score": True}
    assert list(estimate.level.atom_levels) == sorted(estimate.level.atom_levels, key=LEVELS.index)
    assert sum(estimate.level.shares.values()) == pytest.approx(estimate.level.codes.sum())


def test_the_closest_style_is_the_same_person_under_another_name(model, trials):
    own = estimate_skill(model, trials[4]).closest
    disguised = estimate_skill(model, replace(trials[4], key="new", trainee="new")).closest
    assert trials[4].trainee not in [likeness.trainee for likeness in own]
    assert disguised[0].trainee == trials[4].trainee
    assert disguised[0].distance < 0.6 * own[0].distance


def test_the_maps_are_labelled_correlations(model):
    maps = model.maps
    assert len(maps.signals) == 14
    assert tuple(maps.atoms) == LEVELS
    for atoms in maps.atoms.values():
        assert np.diagonal(atoms, axis1=1, axis2=2) == pytest.approx(1)
    assert all(c.left.startswith("left") and c.right.startswith("right") for c in maps.couplings)


def test_half_a_trial_gets_no_verdict_though_it_looks_quick(model, newcomer):
    gestures = newcomer.gestures[:9]
    part = samples(0, gestures[-1].end_s)

    def cut(recording):
        hands = {
            side: Hand(hand.position[part], hand.orientation[part], hand.gripper[part])
            for side, hand in recording.hands.items()
        }
        return replace(recording, times=recording.times[part], hands=hands)

    estimate = estimate_skill(model, replace(rerecorded(newcomer, cut), gestures=gestures))
    assert estimate.score.value > estimate_skill(model, newcomer).score.value
    assert "2 of the 3 repetitions" in estimate.score_trust.reason
    assert estimate.score_verdict is None
    assert not estimate.item_verdicts


def test_a_trial_that_validation_cannot_speak_for_gets_no_verdict(model, trials, newcomer):
    one_handed = estimate_skill(model, changed_hands(newcomer, lambda h: {"left": h["left"]}))
    assert "lacks a hand" in one_handed.score_trust.reason
    assert one_handed.level is None
    unlike = estimate_skill(model, newcomer, unlike="The hands are swapped.")
    assert unlike.score_trust.reason == "The hands are swapped."
    reassigned = estimate_skill(model, replace(trials[0], trainee="Sim B"))
    assert "another trainee" in reassigned.score_trust.reason
    assert not any(each.score_verdict for each in (one_handed, unlike, reassigned))


def test_a_gap_in_tracking_hardly_moves_the_score(model, newcomer):
    def lose(hands):
        arrays = {name: values.copy() for name, values in vars(hands["left"]).items()}
        for values in arrays.values():
            values[400:440] = np.nan
        return {**hands, "left": Hand(**arrays)}

    whole, gapped = (estimate_skill(model, t) for t in (newcomer, changed_hands(newcomer, lose)))
    assert gapped.score_verdict.value == pytest.approx(whole.score.value, abs=1)


@pytest.mark.parametrize(
    ("rows", "changes", "about_level", "about_score"),
    [
        ([0], {}, "Only one trainee", "Only one trainee"),
        ([0, 1], {"gestures": ()}, "Only one trainee", "Only one trainee"),
        ([0, 6], {"score": None}, "is a novice", "No trial of this task has a score"),
        ([0, 4, 6], {"score": None}, "only one expert", "No trial of this task has a score"),
        ([0, 4], {"level": None}, "No trial of this task has a stated level", "Only 2 trainees"),
        ([0, 4], {"level": None, "score": None}, "stated level", "has a score"),
    ],
)
def test_a_thin_cohort_gets_an_explanation(
    trials, newcomer, rows, changes, about_level, about_score
):
    cohort = [replace(trials[row], **changes) for row in rows]
    thin = unpack(pack(fit_skill(cohort)), SkillModel)
    for trial in (cohort[0], newcomer):
        estimate = estimate_skill(thin, trial)
        assert about_level in estimate.level_trust.reason
        assert about_score in estimate.score_trust.reason
        assert estimate.level_trust.remedy and estimate.score_trust.remedy
        assert estimate.level_verdict is None and estimate.score_verdict is None
        json.dumps(estimate.summary(), allow_nan=False)
    assert estimate.closest


def test_one_hand_with_positions_only_and_no_gestures_is_enough(trials, newcomer):
    def bare(trial):
        one = changed_hands(trial, lambda hands: {"right": Hand(hands["right"].position)})
        return replace(one, gestures=())

    sparse = fit_skill([bare(trial) for trial in trials[:8:2]])
    assert len(sparse.maps.signals) == 3
    assert sparse.maps.couplings == ()
    slow, quick = (estimate_skill(sparse, bare(t)).score for t in (trials[1], newcomer))
    assert slow.value < quick.value
    assert not {"grasps", "coordination"} & {push.feature for push in quick.pushes}


def test_a_scale_of_penalties_is_estimated_as_the_mirror_image(trials, model):
    fitted = fit_skill([replace(t, score=Score("ROSMA", 100 - t.score.total)) for t in trials])
    mirrored = [np.clip(100 - row.predicted_score, 6, 30) for row in fitted.by_trainee.trials]
    assert mirrored == pytest.approx([row.predicted_score for row in model.by_trainee.trials])


def test_rubrics_are_never_mixed(trials):
    with pytest.raises(Refusal, match="GEARS and OSATS"):
        fit_skill([trials[0], replace(trials[2], score=Score("GEARS", 20))])
