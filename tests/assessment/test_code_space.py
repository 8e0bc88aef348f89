from dataclasses import replace

import numpy as np
import pytest

from engine.assessment.biclustering import Block, bicluster
from engine.assessment.code_space import code_space, discover_clusters
from engine.assessment.code_space_separation import (
    Separation,
    channel_separation,
    rotation_and_translation,
)
from engine.assessment.coding import code_trial
from engine.assessment.reference import ChannelSettings, ReferenceSettings
from engine.errors import Refusal
from engine.motion.trial import Score
from tests.assessment.cycles import cycles, learn, standard, with_hand


@pytest.fixture(scope="module")
def cohort():
    """Six experts, then six novices who differ only in how far the wrist rolls."""
    _, reference = standard()
    trials, codings = [], []
    for seed in range(12):
        level, total = ("expert", 25.0) if seed < 6 else ("novice", 10.0)
        trial, structure = cycles(30 + seed, level=level, score=Score("OSATS", total))
        if level == "novice":
            weak = cycles(30 + seed, sizes=(1, 0.4, 1))[0].recording.hands["right"]
            trial = with_hand(trial, orientation=weak.orientation)
        trials.append(trial)
        codings.append(code_trial(reference, trial, structure))
    return reference, trials, codings


@pytest.mark.parametrize("channel", ["right.roll", None])
def test_the_region_holds_the_experts_and_clusters_find_the_levels(cohort, channel):
    reference, trials, codings = cohort
    space = code_space(reference, codings, channel, per="trial")
    inside = space.region([0, 1, 2]).contains(space.points[:, :3])
    assert inside.tolist() == [trial.level == "expert" for trial in trials]
    assert discover_clusters(space.points).agreement([trial.level for trial in trials]) == 1


@pytest.mark.parametrize("axes", [[1], [2, 0], [0, 1, 2]])
def test_the_boundary_encloses_the_region(cohort, axes):
    region = code_space(cohort[0], cohort[2], "right.x").region(axes)
    outward = region.boundary().reshape(-1, len(axes)) - region.centre
    assert region.contains(region.centre + 0.99 * outward).all()
    assert not region.contains(region.centre + 1.01 * outward).any()


def test_points_name_their_repetition_and_few_atoms_are_joined_by_the_residual():
    pairs, _ = standard()
    reference = learn(pairs[:1], ReferenceSettings({"right.x": ChannelSettings(n_atoms=1)}))
    space = code_space(reference, [code_trial(reference, *pair) for pair in pairs[:2]], "right.x")
    assert space.axis_names == ("Trend", "Residual (mm)")
    assert space.repetitions.tolist() == [0, 1, 2] * 2
    assert space.partial.tolist() == [False, False, True] * 2
    assert space.region([0, 1]) is None
    assert discover_clusters(space.points[:2]).labels.tolist() == [0, 0]


def test_the_channel_that_differs_comes_first(cohort):
    found = channel_separation(*cohort)
    roll = found["right.roll"]
    assert next(iter(found)) == "right.roll"
    assert (roll.level_accuracy, roll.largest_class) == (1, 0.5)
    assert roll.score_error < roll.mean_score_error / 2
    kinds = rotation_and_translation(found)
    assert kinds["rotation"].level_share > 0.8 > 0.5 > kinds["translation"].level_share


def test_no_labels_give_no_figures_and_reference_trainees_are_not_predicted(cohort):
    reference, trials, codings = cohort
    bare = [replace(trial, level=None, score=None) for trial in trials]
    assert set(channel_separation(reference, bare, codings).values()) == {Separation()}
    everyone = replace(reference, trial_keys=tuple(trial.key for trial in trials))
    assert channel_separation(everyone, trials, codings)["right.roll"].level_accuracy is None


def test_biclustering_finds_the_blocks_and_the_trial_that_strays(cohort):
    reference, trials, codings = cohort
    trial, structure = cycles(60)
    position = trial.recording.hands["right"].position[:, [1, 1, 2]]  # x moves as y should
    stray = with_hand(trial, position=position)
    trials, codings = [*trials, stray], [*codings, code_trial(reference, stray, structure)]
    found = bicluster([Block(reference, name, trials, codings) for name in ("right.x", "right.y")])
    assert found.codes.shape == (6, 26)
    assert found.column_levels[:13] == ("novice",) * 6 + ("expert",) * 6 + (None,)
    worst = found.trial_shares()[0]
    assert (worst.key, worst.strays_in) == (stray.key, (0,))
    assert found.strays.sum() == 1
    assert min(found.level_shares().values()) > 0.6
    assert found.agreement > 0.8
    assert np.all(np.diff(found.column_groups[found.found_column_order]) >= 0)


def test_a_still_channel_is_refused(cohort):
    reference, trials, codings = cohort
    with pytest.raises(Refusal, match="barely moves"):
        code_space(reference, codings, "right.z")
    with pytest.raises(Refusal, match="barely moves"):
        bicluster([Block(reference, name, trials, codings) for name in ("right.x", "right.z")])
