"""Assessing whole trials: moments, strengths, screening and the cohort's summaries."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.moments import bare, covers, swapped
from engine.assessment.cohort import common_deviations, needs_table
from engine.assessment.result import Assessment, find_again
from engine.assessment.task_model import (
    BEST_RATED,
    EXPERTS,
    TaskModel,
    assess,
    default_reference,
    learn_task,
    without_moments,
)
from engine.errors import Refusal
from engine.motion.recording import RATE_HZ, Hand, samples
from engine.motion.simulator import simulate_cohort
from engine.motion.trial import Gesture, Repetition, Score, Span, Trial
from engine.store.packing import pack, unpack

SUTURING, KNOT_TYING = "Simulated suturing", "Simulated knot tying"
TOPICS = {
    "pause": {"Long pause"},
    "short_turn": {"Short wrist turn"},
    "yank": {"Sudden fast movement", "Long path"},
    "shake": {"Many small movements"},
    "fumble": {"Extra grasps", "Many small movements"},
    "detour": {"Wide movement", "Long path", "Sudden fast movement", "Far from the working area"},
}


@pytest.fixture(scope="module")
def cohort():
    return simulate_cohort(people=18, tasks=[SUTURING])


@pytest.fixture(scope="module")
def training(cohort):
    return [trial.as_trial() for trial in cohort[:45] if trial.attempt >= 4]


@pytest.fixture(scope="module")
def model(training):
    return learn_task(training, default_reference(training)[0])


@pytest.fixture(scope="module")
def assessed(model, cohort):
    """The trials of nine people whom the model never saw."""
    return [(trial, assess(model, trial.as_trial())) for trial in cohort[45:]]


@pytest.fixture(scope="module")
def clean_trial(assessed):
    return next(trial.as_trial() for trial, assessment in assessed if not assessment.moments)


def changed(trial, change):
    """The trial with `change(side, hand)` in place of each hand; None drops the hand."""
    hands = {side: change(side, hand) for side, hand in trial.recording.hands.items()}
    recording = replace(trial.recording, hands={s: hand for s, hand in hands.items() if hand})
    return replace(trial, load=lambda: recording)


def resampled(trial, indices, gestures=()):
    trial = changed(trial, lambda _, hand: Hand(*(x[indices] for x in vars(hand).values())))
    recording = replace(trial.recording, times=np.arange(len(indices)) / RATE_HZ)
    return replace(trial, load=lambda: recording, gestures=gestures)


def frozen(trial, at_s, seconds):
    """The trial with both tools held still for a while."""
    indices = np.arange(len(trial.recording.times))
    at = round(at_s * RATE_HZ)
    gestures = tuple(
        Gesture(*(t + seconds * (t > at_s) for t in (g.start_s, g.end_s)), g.label)
        for g in trial.gestures
    )
    return resampled(trial, np.insert(indices, at, [at] * round(seconds * RATE_HZ)), gestures)


def nth(trial, label, number):
    return [gesture for gesture in trial.gestures if gesture.label == label][number]


def test_planted_faults_are_found_and_named(assessed):
    faults = [(fault, assessment) for trial, assessment in assessed for fault in trial.faults]
    assert len({fault.kind for fault, _ in faults}) >= 5
    for fault, assessment in faults:
        (moment,) = (m for m in assessment.moments[:3] if covers(m, fault))
        assert (moment.gesture, moment.repetition) == (fault.gesture, fault.repetition)
        assert moment.topic in TOPICS[fault.kind], moment.text
        assert moment.hand == (None if fault.kind == "pause" else fault.hand)


def test_clean_expert_trials_have_few_moments_and_some_strengths(assessed):
    clean = [a for t, a in assessed if t.level == "expert" and not t.faults and not t.retries]
    assert np.mean([len(assessment.moments) for assessment in clean]) < 1
    assert all(assessment.strengths for assessment in clean)


def test_every_number_in_a_sentence_is_a_figure_of_the_assessment(assessed):
    checked = 0
    for _, assessment in assessed:
        deviations = [moment.deviation for moment in assessment.moments]
        assert deviations == sorted(deviations, reverse=True)
        moments = (*assessment.moments, *assessment.strengths)
        assert len({moment.key for moment in moments}) == len(moments)
        for moment in moments:
            if moment.evidence[0].metric == "tries":
                continue
            figures = np.array([(e.value, e.low, e.high) for e in moment.evidence])
            for number in re.findall(r"\d+\.?\d*", moment.text.partition(": ")[2]):
                assert np.abs(figures - float(number)).min() < (0.051 if "." in number[:-1] else 1)
            lead = moment.evidence[0]
            at = [g.start_s for g in assessment.structure.gestures].index(lead.start_s)
            for reading in assessment.gestures.readings(at):
                if reading.key == lead.metric:
                    assert (reading.value, reading.high) == (lead.value, lead.high)
                    assert moment in assessment.strengths or reading.verdict != "within"
                    checked += 1
    assert checked > 100


def test_a_short_turn_is_spoken_from_the_rotations(model, clean_trial):
    push = nth(clean_trial, "G3", 1)
    part = samples(push.start_s, push.end_s)

    def turn_38_degrees(side, hand):
        orientation = hand.orientation.copy()
        if side == "right":
            turn = np.outer(np.linspace(0, 38, part.stop - part.start), [0.6, 0, 0.8])
            start = Rotation.from_quat(orientation[part.start])
            orientation[part] = (Rotation.from_rotvec(turn, degrees=True) * start).as_quat()
        return replace(hand, orientation=orientation)

    assessment = assess(model, changed(clean_trial, turn_38_degrees))
    (moment,) = (moment for moment in assessment.moments if moment.gesture == "G3")
    assert re.match(
        r"Stitch 2, pushing the needle through: the right wrist turned only 38°, "
        r"where the reference turns \d+–\d+°",
        moment.text,
    )
    assert moment.channel in ("right.roll", "right.pitch", "right.yaw")
    at = clean_trial.gestures.index(push)
    assert assessment.gestures.deviation(at) > assess(model, clean_trial).gestures.deviation(at) + 1


def test_deviation_grows_with_the_fault(model, clean_trial):
    pull = nth(clean_trial, "G6", 2)
    at = clean_trial.gestures.index(pull)
    trials = [frozen(clean_trial, pull.start_s + 1, seconds) for seconds in (0, 2, 5, 15)]
    assert np.all(np.diff([assess(model, trial).gestures.deviation(at) for trial in trials]) > 0.05)


def test_a_skipped_step_is_told_but_not_the_last_hand_over(model, clean_trial):
    positioning = nth(clean_trial, "G2", 1)
    without = tuple(gesture for gesture in clean_trial.gestures if gesture != positioning)
    moments = assess(model, replace(clean_trial, gestures=without)).moments
    assert [(m.repetition, m.gesture) for m in moments if m.topic == "Skipped step"] == [(1, "G2")]


def test_a_retry_is_counted(assessed):
    retries = [m for t, a in assessed for m in a.moments if m.topic == "Repeated step"]
    assert retries
    assert all(m.evidence[0].value >= 2 and "this step was done" in m.text for m in retries)


def test_a_long_gap_is_no_finding(model, clean_trial):
    push = nth(clean_trial, "G3", 1)

    def lose(_, hand):
        signals = [signal.copy() for signal in vars(hand).values()]
        for signal in signals:
            signal[samples(push.start_s + 0.5, push.end_s - 0.5)] = np.nan
        return Hand(*signals)

    assessment = assess(model, changed(clean_trial, lose))
    at = clean_trial.gestures.index(push)
    assert not assessment.moments
    assert assessment.gestures.deviation(at) is None
    assert {reading.verdict for reading in assessment.gestures.readings(at)} == {None}
    assert not any(covers(strength, push) for strength in assessment.strengths)
    json.dumps(assessment.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    "change",
    [lambda side, hand: hand if side == "right" else None, lambda _, hand: Hand(hand.position)],
    ids=["one hand", "positions alone"],
)
def test_missing_signals_are_no_finding(model, clean_trial, change):
    assessment = assess(model, changed(clean_trial, change))
    assert assessment.unlike is None
    assert not assessment.moments
    assert assessment.gestures.deviation(4) < 1.8


def test_without_gestures_moments_are_still_placed_in_time(training, clean_trial):
    trials = [bare(trial) for trial in training]
    model = learn_task(trials, default_reference(trials)[0])
    assessment = assess(model, frozen(bare(clean_trial), 30, 6))
    top = assessment.moments[0]
    assert (top.start_s, top.end_s) == pytest.approx((30, 36), abs=0.6)
    assert re.match(r"From 0:(29|30) to 0:3[67]: both tools stood still for", top.text)
    assert assessment.repetitions.deviation(0) > assess(model, bare(clean_trial)).trial.deviation()
    assert needs_table([(clean_trial, assessment)]).gestures == (None,)


def test_repetitions_labelled_in_other_words_are_judged(model, clean_trial):
    marks = assess(model, clean_trial).structure.repetitions
    spans = tuple(Span(repetition.start_s, repetition.end_s) for repetition in marks)
    labels = tuple(replace(gesture, label="own word") for gesture in clean_trial.gestures)
    trial = replace(clean_trial, gestures=labels, repetitions=spans, corrected=True)
    assert not assess(model, trial).moments
    top = assess(model, frozen(trial, spans[-1].start_s + 4, 5)).moments[0]
    assert (top.topic, top.repetition) == ("Long pause", 3)
    assert top.evidence[0].value == pytest.approx(5, abs=0.5)


def test_trials_unlike_the_task_are_called_so_and_not_scored(model, clean_trial):
    def left_still(side, hand):
        return replace(hand, position=hand.position * 0) if side == "left" else hand

    strays = {
        "other task": bare(simulate_cohort(people=1, attempts=1, tasks=[KNOT_TYING])[0].as_trial()),
        "swapped": swapped(clean_trial),
        "still": changed(clean_trial, left_still),
        "too large": changed(clean_trial, lambda _, h: replace(h, position=h.position * 1000)),
        "short": resampled(clean_trial, np.arange(60)),
        "untracked": changed(bare(clean_trial), lambda _, hand: Hand(hand.position * np.nan)),
    }
    for cause, trial in strays.items():
        assessment = assess(model, trial)
        assert assessment.unlike.cause == cause
        assert not assessment.moments + assessment.strengths
        assert assessment.trial.deviation() is None
        assert "not scored" in json.dumps(assessment.to_json(), allow_nan=False)


def test_a_poor_or_slow_trial_is_still_the_task(model, assessed, clean_trial):
    assert not any(assessment.unlike for _, assessment in assessed)
    slow = resampled(clean_trial, np.arange(3 * len(clean_trial.recording.times)) // 3)
    assert assess(model, slow).unlike is None


def test_a_stray_is_left_out_of_the_reference(training):
    keys = default_reference(training)[0]
    trials = [swapped(trial) if trial.key == keys[0] else trial for trial in training]
    model = learn_task(trials, keys)
    assert {key: why.cause for key, why in model.left_out.items()} == {keys[0]: "swapped"}
    assert model.reference.trial_keys == model.norms.keys == keys[1:]


def test_a_lone_trial_is_a_reference_but_not_its_own_judge(training, clean_trial):
    model = learn_task(training[:1], [training[0].key])
    own = assess(model, training[0])
    assert own.trial.deviation() is None
    assert not own.moments + own.strengths
    assert "too small" in without_moments(model, training[0].key, own)
    assert assess(model, clean_trial).trial.deviation() > 0
    with pytest.raises(Refusal, match="choose at least one"):
        learn_task(training, ["unknown"])


def test_an_unfinished_trial_is_judged_by_its_parts_and_not_as_a_quick_one(model, clean_trial):
    whole = assess(model, clean_trial)
    assert without_moments(model, clean_trial.key, whole).startswith("Nothing in this trial")
    end_s = whole.structure.repetitions[1].end_s
    done = tuple(gesture for gesture in clean_trial.gestures if gesture.end_s <= end_s)
    half = assess(model, resampled(clean_trial, np.arange(round(end_s * RATE_HZ)), done))
    assert half.trial.deviation() is None
    assert not any(reading.verdict for reading in half.trial.readings())
    assert np.isfinite(half.repetitions.deviations).tolist() == [True, True]
    assert "unfinished" in without_moments(model, clean_trial.key, half)


def test_a_marked_repetition_is_not_compared_with_whole_trials(training, clean_trial):
    unlabelled = [bare(trial) for trial in training[:4]]
    model = learn_task(unlabelled, [trial.key for trial in unlabelled])
    example = Repetition(nth(clean_trial, "G2", 0).start_s, nth(clean_trial, "G4", 0).end_s)
    marked = assess(model, replace(bare(clean_trial), example=example))
    assert marked.structure.repetitions == (example,)
    assert not marked.moments + marked.strengths
    assert "learned again" in without_moments(model, clean_trial.key, marked)


def test_a_mentors_word_finds_its_moment_after_relearning(training, assessed):
    relearned = learn_task(training, [trial.key for trial in training if trial.level == "expert"])
    trial, before = next(pair for pair in assessed if pair[0].faults)
    moment, after = before.moments[0], assess(relearned, trial.as_trial()).moments
    assert find_again(after, moment.key, moment).key == moment.key
    assert find_again(after, "moment/renumbered", moment).key == moment.key
    assert find_again(after, moment.key, Span(moment.end_s + 500, moment.end_s + 505)) is None


def test_models_and_assessments_survive_the_store(model, assessed):
    trial, assessment = next(pair for pair in assessed if pair[0].faults)
    again = assess(unpack(pack(model), TaskModel), trial.as_trial())
    result = unpack(pack(again), Assessment).to_json()
    assert result == assessment.to_json()
    assert result["gestures"][0].keys() >= {"start_s", "end_s", "label", "deviation"}
    assert result["moments"][0].keys() >= {"start_s", "end_s", "deviation", "text"}
    assert result["repetitions"][0]["channels"]["right.roll"].keys() == {
        "codes",
        "shifts",
        "residual",
    }


def test_the_cohorts_common_fault_and_who_has_it(model, clean_trial):
    slip = assess(model, frozen(clean_trial, nth(clean_trial, "G6", 1).start_s + 1, 8))
    fine, stray = assess(model, clean_trial), assess(model, swapped(clean_trial))
    history = {"cured": [slip, fine, fine, fine], "needy": [slip], "misfiled": [stray]}
    pairs = [
        (replace(clean_trial, key=f"{trainee}{attempt}", trainee=trainee, attempt=attempt), one)
        for trainee, attempts in history.items()
        for attempt, one in enumerate(attempts)
    ]
    assert common_deviations(pairs)[0].text == (
        "Pulling the suture with the left hand: long pause, in 2 of 2 trainees and 2 of 5 trials."
    )
    table = needs_table(reversed(pairs))
    assert table.trainees == ("needy", "cured")
    assert table.gestures == tuple(dict.fromkeys(g.label for g in clean_trial.gestures))
    assert table.cells["needy", "G6"].topic == "Long pause"
    assert table.cells["needy", "G6"].example.trial == "needy0"
    assert table.cells["cured", "G6"].moments == 0


def facts(trainee, total=None, level=None):
    score = None if total is None else Score("OSATS", total)
    return Trial(f"{trainee}{total}", "Task", trainee, 1, lambda: None, level, score)


def test_the_default_reference():
    rated = [facts("a", 30), facts("a", 29), *(facts("b", total) for total in range(10, 16))]
    assert default_reference(rated) == (("a30", "a29", "b15"), BEST_RATED)
    assert default_reference([*rated[:2], facts("c", level="expert")]) == (("cNone",), EXPERTS)
    tied = [facts("a", 18, "novice"), facts("b", 18, "expert")]
    assert default_reference(tied) == (("b18",), EXPERTS)
    with pytest.raises(Refusal, match="choose the reference yourself"):
        default_reference([facts("a", 30), facts("b", level="novice")])


def test_a_real_trainee_unseen_by_the_model(suturing, knot_tying):
    others = [trial for trial in suturing if trial.trainee != "F" and trial.attempt in (1, 3, 4)]
    model = learn_task(others, default_reference(others)[0])
    best = [trial for trial in suturing if trial.trainee == "F"]
    assert np.mean([len(assess(model, trial).moments) for trial in best]) <= 1.5
    push = nth(best[2], "G3", 1)
    top = assess(model, bare(frozen(best[2], push.start_s + 2, 6))).moments[0]
    assert top.text.startswith("Stitch 2, pushing the needle through: both tools stood still")
    assert assess(model, swapped(best[2])).unlike.cause == "swapped"
    assert assess(model, bare(knot_tying[7])).unlike.cause == "other task"
