import numpy as np
import pytest

from engine.assessment import method
from engine.assessment.method_alignment import compare_alignments
from engine.assessment.reference import ChannelSettings, ReferenceSettings
from engine.errors import Refusal
from tests.assessment.cycles import cycles, learn, standard

AUTOMATIC = ChannelSettings()


def test_saving_a_refit_gives_the_atoms_that_were_shown():
    pairs, reference = standard()
    settings = ChannelSettings(alpha=0.5, beta=0.4, gamma=0.5, n_atoms=4)
    shown = method.refit(reference, "right.x", settings)
    saved = learn(pairs, reference.settings.changed("right.x", settings))
    assert np.array_equal(saved.channel("right.x").atoms, shown.atoms)
    assert (shown.alpha, shown.beta, shown.gamma) == (0.5, 0.4, 0.5)
    assert np.array_equal(saved.channel("right.y").atoms, reference.channel("right.y").atoms)
    assert saved.settings.changed("right.x", AUTOMATIC) == ReferenceSettings()


def test_only_the_product_shapes_the_atoms():
    _, reference = standard()
    model = reference.channel("right.x")
    same = method.refit(reference, "right.x", ChannelSettings(alpha=2.0, beta=model.beta / 2))
    assert same.atoms == pytest.approx(model.atoms)


@pytest.mark.parametrize(
    "bad", [{"alpha": 0}, {"beta": float("nan")}, {"gamma": -1}, {"n_atoms": 0}, {"beta": 1e9}]
)
def test_impossible_settings_are_refused(bad):
    with pytest.raises(Refusal):
        method.refit(standard()[1], "right.x", ChannelSettings(**bad))


def test_the_path_holds_the_chosen_point_and_the_descent_ends_at_it():
    model = standard()[1].channel("right.roll")
    paths = method.trade_off(model, AUTOMATIC)
    at = paths.searched.products.tolist().index(model.beta)
    assert paths.searched.errors[at] == method.in_use(model).errors[0] == model.error
    assert paths.searched.atom_counts[-1] < paths.searched.atom_counts[0]
    assert method.convergence(model, AUTOMATIC).overlaps[-1] == pytest.approx(
        model.overlap, abs=0.02
    )
    descent = method.convergence(model, AUTOMATIC, from_ten_boxes=True)
    assert np.all(np.diff(descent.objective) <= 1e-9)
    assert descent.atom_counts[0] > descent.atom_counts[-1]


def test_comparisons_and_stability():
    _, reference = standard()
    model = reference.channel("right.roll")
    standard_one, orthogonal = method.rival_dictionaries(model)
    assert method.own_dictionary(model).overlap < min(standard_one.overlap, orthogonal.overlap)
    assert method.compare_shift_rules(model)[0].worse == 0
    found = method.stability(reference, model, AUTOMATIC)
    assert (found.seeds.shape, found.left_out.shape) == ((10, 3), (6, 3))
    assert min(found.seeds.min(), found.left_out.min()) > 0.98


def test_alignment_pays_when_trainees_keep_another_pace():
    pairs = [*standard()[0][:2], cycles(70, seconds=(6, 3, 2))]
    gains = compare_alignments(*zip(*pairs, strict=True), ["trial 0", "trial 1"])
    cuts = {gain.alignment: gain.cut for gain in gains}
    assert cuts["both"] > 0.5 > cuts["none"] >= 0
