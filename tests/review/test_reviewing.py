from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine.errors import Refusal
from engine.motion.recording import Hand
from engine.motion.simulator import simulate_cohort
from engine.motion.trial import Repetition
from engine.workflows import editing, replaying
from engine.workflows.feedback import Point, judge
from engine.workflows.reviewing import check_example, review_of
from pages.figures.viewpoint import viewpoint
from tests.review.helpers import add_bare_trials, as_trainee, with_most_moments


def label_at(review, time):
    return next((g.label for g in review.structure.gestures if g.start_s <= time < g.end_s), None)


def test_it_opens_on_three_moments_and_a_dismissed_one_makes_room(demo_workspace):
    review = with_most_moments(demo_workspace)
    first = review.to_work_on[0]
    assert [p.moment for p in review.to_work_on] == list(review.assessment.moments[:3])
    assert [p.moment for p in review.done_well] == list(review.assessment.strengths[:1])
    judge(demo_workspace, review.trial.id, first, "dismissed")
    after = review_of(demo_workspace, review.trial.id)
    assert [p.moment for p in after.to_work_on] == list(review.assessment.moments[1:4])
    assert [p.moment for p in after.dismissed] == [first.moment]

    five = [Point(replace(first.moment, key=f"moment/{i}")) for i in range(5)]
    five[4] = replace(five[4], verdict="kept")
    assert replace(review, moments=tuple(five)).to_work_on == (five[0], five[1], five[4])


@pytest.mark.parametrize("choice", ["reference", "earlier"])
def test_the_other_trial_is_kept_at_the_same_step(demo_workspace, choice):
    review = with_most_moments(demo_workspace)
    beside = replaying.companion(demo_workspace, review, choice)
    other = review_of(demo_workspace, beside.trial.id)
    assert other.trial.id != review.trial.id and (np.diff(beside.own_s) >= 0).all()
    assert other.in_reference or other.trial.attempt == review.trial.attempt - 1
    times = np.arange(0, review.trial.duration_s, 0.1)
    there = np.interp(times, beside.own_s, beside.other_s)
    same = [label_at(review, a) == label_at(other, b) for a, b in zip(times, there, strict=True)]
    assert np.mean(same) > 0.75


def test_a_trainee_sees_the_references_motion_but_not_whose_it_is(demo_workspace):
    review = with_most_moments(demo_workspace)
    trainee = as_trainee(demo_workspace, review.trial)
    own = review_of(trainee, review.trial.id)
    assert replaying.companion(trainee, own, "reference").trial is None
    assert replaying.companion(trainee, own, "earlier").trial.trainee_id == review.trial.trainee_id
    with pytest.raises(Refusal):
        review_of(trainee, replaying.companions(trainee, own)["reference"])


def test_an_example_cuts_every_trial_before_any_reference_is_learned(workspace):
    (first, second, _), made = add_bare_trials(workspace)
    review = review_of(workspace, second.id)
    assert review.structure.source == "whole" and review.unscored and not review.moments
    assert review.readings()[0].value == pytest.approx(second.duration_s)
    assert list(replaying.companions(workspace, review)) == ["earlier"]

    with pytest.raises(Refusal):
        check_example(review, Repetition(5.0, 5.2))
    ends = [g.end_s for g in made[0].gestures if g.label == "G15"]
    editing.mark_example(workspace, first.id, first.stamp, Repetition(ends[0], ends[1]))
    found = review_of(workspace, second.id).structure
    assert (found.source, len(found.repetitions)) == ("matched", 3)


def test_the_viewpoint_does_not_depend_on_the_devices_frame():
    recording = simulate_cohort(people=1, attempts=1)[0].recording
    turn = Rotation.from_euler("xyz", [70, -130, 20], degrees=True)
    hands = {
        side: Hand(
            turn.apply(hand.position), (turn * Rotation.from_quat(hand.orientation)).as_quat()
        )
        for side, hand in recording.hands.items()
    }
    axes = np.array(viewpoint(recording)["axes"])
    assert np.diag(axes).min() > 0.9  # the simulator's own right, away and up
    assert np.allclose(viewpoint(replace(recording, hands=hands))["axes"], turn.apply(axes))
