from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.structure import bare, edit_score, frame_counts, overlap_counts, ratio
from engine.errors import Refusal
from engine.motion.recording import RATE_HZ, Hand, Recording, samples
from engine.motion.repetitions import cut_repetitions, learn_cycle
from engine.motion.simulator import simulate_cohort
from engine.motion.structure import StructureModel, find_structure, learn_structure
from engine.motion.trial import Gesture, Repetition, Span


def with_recording(trial, recording):
    return replace(trial, load=lambda: recording)


@cache
def cohort():
    """Simulated trials: those of three people to learn from, and a fourth's."""
    made = simulate_cohort(people=4, attempts=3, tasks=["Simulated suturing"], faults=False)
    trials = [with_recording(each.as_trial(), each.recording) for each in made]
    unseen = trials[0].trainee
    return [t for t in trials if t.trainee != unseen], [t for t in trials if t.trainee == unseen]


def true_repetitions(trial):
    return cut_repetitions(learn_cycle([t.gestures for t in cohort()[0]]), trial.gestures)


def marked(trial, index=1):
    return replace(bare(trial), example=true_repetitions(trial)[index])


@cache
def model(source):
    first, *rest = cohort()[0]
    given = [first, *rest] if source == "recognised" else [marked(first), *map(bare, rest)]
    return learn_structure(given)


def spliced(trial, indices):
    """The trial made of the given samples of itself, without labels."""
    hands = {
        side: Hand(hand.position[indices], hand.orientation[indices], hand.gripper[indices])
        for side, hand in trial.recording.hands.items()
    }
    return with_recording(bare(trial), Recording(np.arange(len(indices)) / RATE_HZ, hands))


def f1(learned, trials):
    found = [find_structure(learned, bare(trial)).repetitions for trial in trials]
    return ratio(list(map(overlap_counts, map(true_repetitions, trials), found)))


def accuracy(learned, trials):
    return ratio(
        [frame_counts(t.gestures, find_structure(learned, bare(t)).gestures) for t in trials]
    )


either_source = pytest.mark.parametrize("source", ["recognised", "matched"])


def test_with_nothing_to_go_by_the_whole_trial_is_the_unit():
    trial = bare(cohort()[1][0])
    structure = find_structure(learn_structure([trial]), trial)
    assert (structure.source, structure.gestures) == ("whole", ())
    assert structure.repetitions == (Repetition(0, trial.recording.duration_s),)


@either_source
def test_labels_and_corrections_win(source):
    trial = cohort()[1][0]
    labelled = find_structure(model(source), trial)
    assert (labelled.source, labelled.gestures) == ("labelled", trial.gestures)
    assert find_structure(model(source), replace(trial, corrected=True)).source == "corrected"
    spans = (Span(5, 20), Span(22, 31))
    corrected = find_structure(model(source), replace(bare(trial), repetitions=spans))
    assert corrected.source == "corrected"
    assert tuple(Span(each.start_s, each.end_s) for each in corrected.repetitions) == spans
    assert all(each.gestures for each in corrected.repetitions)


@either_source
def test_a_new_person_is_divided(source):
    unseen = cohort()[1]
    assert find_structure(model(source), bare(unseen[0])).source == source
    assert f1(model(source), unseen) > 0.9
    assert accuracy(model(source), unseen) > {"recognised": 0.85, "matched": 0.65}[source]


def test_one_labelled_trial_is_enough():
    first, *rest = cohort()[0]
    assert f1(learn_structure([first, *map(bare, rest)]), cohort()[1]) > 0.9


@either_source
def test_long_idle_ends_are_trimmed(source):
    trial = cohort()[1][0]
    idle_s = 120
    idle = round(idle_s * RATE_HZ)
    padded = spliced(trial, np.pad(np.arange(len(trial.recording.times)), idle, "edge"))
    found = find_structure(model(source), padded)
    truth = [Span(r.start_s + idle_s, r.end_s + idle_s) for r in true_repetitions(trial)]
    assert ratio([overlap_counts(truth, found.repetitions)]) == 1
    assert found.gestures[0].start_s > idle_s - 3
    assert found.gestures[-1].end_s < idle_s + trial.recording.duration_s + 3


@either_source
@pytest.mark.parametrize("mishap", ["restart", "skip"])
def test_a_mishap_does_not_derail_the_rest(source, mishap):
    trial = cohort()[1][0]
    everything = np.arange(len(trial.recording.times))
    _, second, *later = true_repetitions(trial)
    if mishap == "restart":
        halfway = samples(0, (second.gestures[1].start_s + second.gestures[1].end_s) / 2)
        indices = np.r_[halfway, everything[samples(0, second.start_s).stop :]]
    else:
        indices = np.delete(everything, samples(second.gestures[-1].start_s, second.end_s))
    shift = (len(indices) - len(everything)) / RATE_HZ
    found = find_structure(model(source), spliced(trial, indices)).repetitions
    assert len(found) == 4
    expected = [each.start_s + shift for each in later]
    assert [each.start_s for each in found[2:]] == pytest.approx(expected, abs=2)


@either_source
def test_a_gap_in_tracking_is_bridged(source):
    trial = cohort()[1][0]
    gapped = spliced(trial, np.arange(len(trial.recording.times)))
    start = true_repetitions(trial)[1].start_s
    for hand in gapped.recording.hands.values():
        for signal in (hand.position, hand.orientation, hand.gripper):
            signal[samples(start + 4, start + 7)] = np.nan
    assert f1(model(source), [replace(gapped, gestures=trial.gestures)]) == 1


@either_source
def test_one_hand_with_positions_alone(source):
    def reduced(trial):
        whole = trial.recording
        hands = {"right": Hand(whole.hands["right"].position)}
        return with_recording(trial, Recording(whole.times, hands))

    (first, *rest), unseen = ([reduced(trial) for trial in part] for part in cohort())
    given = [first, *rest] if source == "recognised" else [marked(first), *map(bare, rest)]
    assert f1(learn_structure(given), unseen) > 0.8


@either_source
@pytest.mark.parametrize("indices", [range(2), range(7), range(60), [0] * 300], ids=len)
def test_a_scrap_of_a_recording_is_one_repetition(source, indices):
    scrap = spliced(cohort()[1][0], np.array(indices))
    (only,) = find_structure(model(source), scrap).repetitions
    assert 0 <= only.start_s < only.end_s <= scrap.recording.duration_s


def test_labels_that_miss_the_recording_teach_nothing():
    first, second = cohort()[0][:2]
    astray = replace(first, gestures=(Gesture(900, 905, "G1"), Gesture(905, 910, "G2")))
    assert find_structure(learn_structure([astray]), bare(second)).source == "whole"


def test_a_task_without_cycles_is_recognised_as_one_repetition():
    def first_stitch(trial):
        end = true_repetitions(trial)[0].end_s
        kept = tuple(gesture for gesture in trial.gestures if gesture.end_s <= end)
        return replace(spliced(trial, np.r_[samples(0, end)]), gestures=kept)

    known, unseen = ([first_stitch(trial) for trial in part] for part in cohort())
    learned = learn_structure(known)
    assert learned.cycle is None
    assert len(find_structure(learned, bare(unseen[0])).repetitions) == 1
    assert accuracy(learned, unseen) > 0.75


def test_the_example_stays_as_marked_and_finds_the_rest_of_its_own_trial():
    trial = cohort()[0][0]
    found = find_structure(learn_structure([marked(trial)]), marked(trial)).repetitions
    assert found[1] == marked(trial).example
    assert ratio([overlap_counts(true_repetitions(trial), found)]) == 1


def test_too_short_an_example_is_refused():
    trial = replace(bare(cohort()[0][0]), example=Repetition(10, 10.2))
    with pytest.raises(Refusal, match="drag over one whole repetition"):
        learn_structure([trial])


def test_corrected_repetitions_serve_as_the_example():
    first, *rest = cohort()[0]
    spans = tuple(Span(each.start_s, each.end_s) for each in true_repetitions(first))
    corrected = replace(bare(first), repetitions=spans, corrected=True)
    assert f1(learn_structure([*map(bare, rest), corrected]), cohort()[1]) > 0.9


def test_a_corrected_label_is_learned():
    def renamed(trial):
        gestures = [replace(g, label="snug") if g.label == "G6" else g for g in trial.gestures]
        return replace(trial, gestures=tuple(gestures), corrected=True)

    learned = learn_structure([renamed(trial) for trial in cohort()[0][:2]])
    found = find_structure(learned, bare(cohort()[1][0]))
    assert [gesture.label for gesture in found.gestures].count("snug") == 4


def test_corrections_pull_the_matching_their_way():
    """The mentor moves every boundary between two named steps a second and a half earlier."""

    def earlier(trial):
        repetitions = true_repetitions(trial)
        gestures = [
            Gesture(g.start_s - 1.5 * (g.label == "G3"), g.end_s - 1.5 * (g.label == "G2"), g.label)
            for each in repetitions
            for g in each.gestures
        ]
        return replace(trial, gestures=tuple(gestures), repetitions=repetitions, corrected=True)

    def aiming_s(learned):
        found = [find_structure(learned, bare(trial)).gestures for trial in cohort()[1]]
        return np.mean([g.end_s - g.start_s for each in found for g in each if g.label == "G2"])

    first, *rest = cohort()[0]
    learned = learn_structure([marked(first), *map(earlier, rest[:5]), *map(bare, rest[5:])])
    assert learned.matcher
    assert aiming_s(learned) < aiming_s(model("matched")) - 0.75


def test_the_same_trials_give_the_same_model_whatever_they_are_called():
    renamed = [replace(t, key=t.key[::-1], trainee=t.trainee.swapcase()) for t in cohort()[0]]
    again, before = learn_structure(renamed).recogniser, model("recognised").recogniser
    assert np.array_equal(again.forest.thresholds, before.forest.thresholds)


def test_a_large_task_is_read_only_in_part_and_its_corrections_first():
    read = []

    def counted(trial, key):
        return replace(trial, load=lambda: read.append(key) or trial.recording)

    trials = [counted(trial, at) for at, trial in enumerate(cohort()[0] * 50)]
    learn_structure([*trials, replace(counted(cohort()[1][0], "own"), corrected=True)], trees=1)
    assert read[0] == "own"
    assert len(read) <= 100


def test_an_example_alone_is_a_structure():
    trial = marked(cohort()[0][0])
    assert find_structure(StructureModel(), trial).repetitions == (trial.example,)


def test_the_scores():
    truth = [Gesture(0, 2, "a"), Gesture(2, 6, "b"), Gesture(6, 10, "c")]
    found = [Gesture(0, 4, "a"), Gesture(4, 12, "c")]
    assert ratio([frame_counts(truth, found)]) == pytest.approx(0.6)
    assert edit_score(truth, found) == pytest.approx(2 / 3)
    assert ratio([overlap_counts(truth, found)]) == pytest.approx(4 / 5)


@pytest.mark.parametrize("task", ["suturing", "knot_tying"])
def test_a_real_trainee_left_out(request, task):
    trials = [trial for trial in request.getfixturevalue(task) if trial.gestures]
    first, *rest = others = [trial for trial in trials if trial.trainee != "C"]
    own = [trial for trial in trials if trial.trainee == "C"]
    learned = learn_structure(others)
    assert accuracy(learned, own) > 0.86

    example = cut_repetitions(learned.cycle, rest[0].gestures)[0]
    matcher = learn_structure(
        [replace(bare(rest[0]), example=example), *map(bare, [first, *rest[1:]])]
    )
    truth = [cut_repetitions(learned.cycle, trial.gestures) for trial in own]
    found = [find_structure(matcher, bare(trial)).repetitions for trial in own]
    assert ratio(list(map(overlap_counts, truth, found))) >= 0.9
