"""Ranges, on figures drawn from a known distribution."""

import numpy as np
import pytest

from engine.assessment.norms import EDGE, learn_norms
from engine.assessment.survey import FEATURES, Row, Survey

TIME = FEATURES.index("time")


def survey(seconds):
    values = np.full((len(seconds), len(FEATURES)), np.nan)
    values[:, TIME] = seconds
    return Survey((Row(0, 1, "gesture", "G"),) * len(seconds), values, np.isfinite(values))


def norms_of(trials, trainees):
    return learn_norms([str(i) for i in range(len(trials))], trainees, [survey(t) for t in trials])


def test_a_range_holds_most_new_performances_by_new_people():
    random = np.random.default_rng(0)
    inside = []
    for _ in range(150):
        styles = random.normal(0, 0.2, (4, 1, 1))
        trials = np.exp(2 + styles + random.normal(0, 0.25, (4, 2, 4))).reshape(8, 4)
        low, _, high = norms_of(trials, list("aabbccdd")).ranges["gesture:G"].bounds()[:, TIME]
        new = np.exp(2 + random.normal(0, np.hypot(0.2, 0.25), 100))
        inside.append(np.mean((low < new) & (new < high)))
    assert np.mean(inside) == pytest.approx(0.95, abs=0.025)


def test_the_ends_of_a_range_score_as_its_edge():
    usual = norms_of([[4, 5, 6], [5, 7, 6]], ["a", "b"]).ranges["gesture:G"]
    assert usual.scores(usual.bounds())[:, TIME] == pytest.approx([-EDGE, 0, EDGE])


def test_a_reference_trial_has_no_say_in_its_own_range():
    others = [[4, 5, 6], [5, 7, 6], [6, 6, 5]]
    with_it = norms_of([[30, 40, 50], *others], list("abcd")).ranges_for("0")
    without = norms_of(others, list("bcd")).ranges
    np.testing.assert_allclose(with_it["gesture:G"].bounds(), without["gesture:G"].bounds())


def test_one_slip_in_the_reference_does_not_excuse_the_same_slip():
    trials = np.random.default_rng(1).normal(5, 0.5, (4, 4))
    trials[0, 0] = 60
    assert norms_of(trials, list("abcd")).ranges["gesture:G"].bounds()[2, TIME] < 10


def test_identical_rows_still_leave_room():
    low, _, high = norms_of([[5, 5]] * 9, list("abcdefghi")).ranges["gesture:G"].bounds()[:, TIME]
    assert low < 4.5 < 5.5 < high
