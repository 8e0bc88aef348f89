"""The statistics behind the estimates, on numbers whose answer is known."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import spearmanr

from engine.assessment.skill.descriptors import SIGNALS, raw_covariance
from engine.assessment.skill.evidence import HeldOut
from engine.assessment.skill.features import MEASURED, TIME
from engine.assessment.skill.maps import find_couplings
from engine.assessment.skill.model import Scaling, ScoreLimits, Styles
from engine.assessment.skill.regression import Rated, fit_regression, pushes
from engine.assessment.skill.sampling import MOST_TRIALS, bounded, deal
from engine.assessment.skill.scores import estimate_scores, fit_score
from engine.assessment.skill.trust import level_trust, score_trust
from engine.assessment.skill.validation import level_figures, score_figures
from engine.motion.kinematics import kinematics
from engine.motion.recording import RATE_HZ, Hand, Recording
from engine.motion.trial import LEVELS, Score, Trial

SIGNS = np.array([feature.sign for feature in MEASURED.values()])


def cohort(random, people=8, attempts=5):
    """Features follow skill and the person's own quirks; ratings follow skill."""
    trainees = np.repeat(np.arange(people), attempts)
    skill = random.normal(size=people)[trainees] + random.normal(0, 0.3, len(trainees))
    quirks = random.normal(0, 0.7, (people, len(SIGNS)))[trainees]
    features = SIGNS * skill[:, None] + quirks + random.normal(0, 0.4, quirks.shape)
    totals = 18 + 4 * skill + random.normal(0, 2, len(skill))
    return Rated(features, totals[:, None], np.full((len(skill), 1, 1), np.nan), trainees)


def left_out(rated):
    rows = []
    for trainee in np.unique(rated.trainees):
        regression = fit_regression(rated.only(rated.trainees != trainee))
        mean = regression.means[0]
        for at in np.flatnonzero(rated.trainees == trainee):
            value = mean + pushes(regression, rated.features[at], None).sum()
            rows.append(scored(trainee, rated.marks[at, 0], value, mean))
    return rows


def scored(trainee, rated, predicted, mean):
    return HeldOut("", str(trainee), None, None, None, rated, predicted, None, mean, mean)


def levelled(trainee, stated, predicted):
    return HeldOut("", str(trainee), stated, predicted, "novice", None, None, None, None, None)


def trials_of(rows):
    return [
        Trial("", "", row.trainee, 1, None, row.level, row.score and Score("OSATS", row.score))
        for row in rows
    ]


def test_intervals_cover_four_in_five_ratings_of_new_trainees():
    random, covered = np.random.default_rng(0), []
    for _ in range(25):
        rated = cohort(random, people=12)
        model = fit_score(rated.only(rated.trainees < 8), (), None)
        for at in np.flatnonzero(rated.trainees >= 8):
            low, high = estimate_scores(model, rated.features[at], None)[0].interval
            covered.append(low <= rated.marks[at, 0] <= high)
    assert 0.72 <= np.mean(covered) <= 0.88


def test_estimates_and_intervals_stay_on_the_rubric():
    model = fit_score(cohort(np.random.default_rng(0)), (), ScoreLimits((6, 24), (1, 4)))
    best = estimate_scores(model, 9.0 * SIGNS, None)[0]
    assert best.value == best.interval[1] == 24


def test_an_item_that_only_some_trials_have_is_fitted_on_those():
    rated = cohort(np.random.default_rng(0))
    item = np.where(rated.trainees < 5, rated.marks[:, 0] / 6, np.nan)
    model = fit_score(replace(rated, marks=np.column_stack([rated.marks, item])), ["flow"], None)
    total, items = estimate_scores(model, rated.features[0], None)
    assert items["flow"].value == pytest.approx(total.value / 6, abs=0.3)


def test_no_ratings_can_make_slowness_count_for_a_trial():
    rated = cohort(np.random.default_rng(0))
    regression = fit_regression(replace(rated, marks=rated.features[:, [TIME]]))
    assert pushes(regression, regression.centres + np.eye(len(SIGNS))[TIME], None).sum() <= 0


def test_shuffled_scores_rarely_get_a_verdict_and_true_ones_usually_do():
    random = np.random.default_rng(0)

    def trusted(rated):
        rows = left_out(rated)
        return score_trust(trials_of(rows), score_figures(rows)).trusted

    def among_trainees(rated):
        return replace(rated, marks=random.permutation(rated.marks.reshape(8, -1)).reshape(-1, 1))

    assert sum(trusted(among_trainees(cohort(random))) for _ in range(20)) <= 1
    assert sum(trusted(cohort(random)) for _ in range(6)) >= 4


def test_score_figures_match_their_definitions():
    rated, predicted = [10, 14, 18, 22, 26, 30], [12, 13, 21, 20, 27, 27]
    rows = [
        scored(at // 2, r, p, 20) for at, (r, p) in enumerate(zip(rated, predicted, strict=True))
    ]
    figures = score_figures(rows)
    assert figures.rho.value == pytest.approx(spearmanr(rated, predicted).statistic)
    assert (figures.error.value, figures.mean_error.value) == (2, 6)
    assert figures.gain.value == pytest.approx(2 / 3)
    assert figures.duration_rho is None


def test_intervals_resample_trainees_so_more_attempts_do_not_narrow_them():
    rows = [levelled(at, LEVELS[at % 3], LEVELS[at % 2]) for at in range(8)]
    assert level_figures(rows).accuracy == level_figures(rows * 10).accuracy


def test_level_figures_match_their_definitions():
    stated = ["novice"] * 3 + ["intermediate", "expert"]
    predicted = ["novice", "intermediate", "expert", "novice", "expert"]
    figures = level_figures(list(map(levelled, range(5), stated, predicted)))
    assert figures.confusion.tolist() == [[1, 1, 1], [1, 0, 0], [0, 0, 1]]
    assert (figures.accuracy.value, figures.largest_class) == (0.4, 0.6)
    assert (figures.expert_accuracy.value, figures.expert_largest_class) == (0.8, 0.8)


@pytest.mark.parametrize(
    ("stated", "predicted", "trusted", "reason"),
    [
        ("NNNIIIEEE", "NNNIIIEEI", True, "right in 89%"),
        ("NNEE", "NNEE", False, "could be luck"),
        ("NNNNNNNNEE", "NNNNNNNNNN", False, "not clearly better"),
        ("NIE" * 20, "NIE" * 11 + "IEN" * 9, False, "wrong too often"),
    ],
)
def test_a_level_verdict_needs_a_clear_lead_over_enough_trainees(
    stated, predicted, trusted, reason
):
    rows = [
        levelled(at, *(LEVELS["NIE".index(letter)] for letter in pair))
        for at, pair in enumerate(zip(stated, predicted, strict=True))
    ] * 5
    trust = level_trust(trials_of(rows), level_figures(rows))
    assert trust.trusted == trusted
    assert reason in trust.reason


def test_a_planted_coupling_comes_first_and_chance_ones_are_not_called_clear():
    random, levels = np.random.default_rng(0), LEVELS * 5
    left, right = SIGNALS.index("left travel in x"), SIGNALS.index("right roll rate")
    signals = random.normal(size=(15, 14, 200))
    signals[2::3, right] += signals[2::3, left]
    scaling = Scaling(np.arange(14), np.ones(14))
    first, *rest = find_couplings(Styles(scaling, (), levels, signals @ signals.mT, 1.0))
    assert (first.left, first.right, first.clear) == (SIGNALS[left], SIGNALS[right], True)
    assert first.by_level["expert"] == pytest.approx(0.71, abs=0.05)
    assert all(not each.clear and "luck" in each.text for each in rest)


def test_a_twist_about_the_shaft_is_roll_however_the_tool_points():
    times = np.arange(300) / RATE_HZ
    twist = Rotation.from_rotvec(np.outer(np.sin(times), [0, 0, 1]))
    orientation = (Rotation.from_rotvec([1.0, 0.4, -0.7]) * twist).as_quat()
    hands = kinematics(Recording(times, {"left": Hand(np.zeros((300, 3)), orientation)}))
    variances = dict(zip(SIGNALS, np.diag(raw_covariance(hands, slice(None))), strict=True))
    assert variances["left roll rate"] == pytest.approx(np.degrees(np.cos(times)).var(), rel=0.02)
    assert variances["left pitch rate"] + variances["left yaw rate"] < 1e-6


def test_a_large_cohort_is_dealt_into_ten_folds_and_sampled_with_its_rare_level():
    trials = [
        Trial(f"{who} {n}", "", str(who), n, None, "expert" if who in (7, 391) else "novice")
        for who in range(400)
        for n in range(1, 6)
    ]
    assert Counter(deal(trial.trainee for trial in trials).values()) == dict.fromkeys(range(10), 40)
    chosen = bounded(trials)
    assert len(chosen) == MOST_TRIALS
    assert {"7", "391"} <= {trial.trainee for trial in chosen}
    assert {trial.attempt for trial in chosen} == {1, 2, 3, 4, 5}
