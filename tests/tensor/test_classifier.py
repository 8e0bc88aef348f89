import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from benchmarks.tensor_speed_peer import rotated_spectra
from engine import StructuralDictionaryClassifier, tensor_sparse_code
from engine.resources import ROOT
from engine.tensor.descriptors import covariance
from engine.tensor.learning import incoherence

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
LABELS = np.tile(["slow", "even", "brisk"], 10)
METHODS = ["tsc", "tscwd", "sdl1", "sdl2"]


def signals(seed):
    """Four features; in each class the first is coupled to a different one of the others."""
    features = np.random.default_rng(seed).normal(size=(30, 60, 4))
    for index, sample in enumerate(features):
        sample[:, 1 + index % 3] += sample[:, 0]
    return features


def describe(features):
    return np.array([covariance(sample) for sample in features])


TRAINING, UNSEEN = describe(signals(0)), describe(signals(1))


def fit(method="sdl2", S=TRAINING, y=LABELS, **settings):
    return StructuralDictionaryClassifier(method, **{"atoms_per_class": 3} | settings).fit(S, y)


@pytest.mark.parametrize("decision", ["linear", "divergence"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_tells_couplings_apart(method, decision):
    model = fit(method, decision=decision)
    assert model.score(UNSEEN, LABELS) >= 0.95
    assert len(model.objective_) == model.n_iter_ + 1
    assert (np.diff(model.objective_) < 0).all()
    assert (model.n_iter_ == 0) == (method == "tsc")


def test_the_divergence_is_the_same_to_an_atom_and_back():
    """For two atoms, one a class, on which the one-sided objective is lopsided."""
    pair = np.array([np.eye(4), np.diag([50.0, 1, 1, 1])])
    found = fit("tsc", pair, ["round", "long"], lam=0).dictionary_.divergences(pair)
    ratio, dimensions = 50**0.25, 5  # with the corner
    too_small = np.log(ratio) + 1 / ratio - 1
    assert np.fliplr(found) == pytest.approx(dimensions * too_small * (1 - np.eye(2)), abs=1e-5)


def test_tsc_takes_its_atoms_from_their_own_class():
    model = fit("tsc")
    for atom, owner in zip(model.dictionary_.atoms, model.dictionary_.atom_classes, strict=True):
        assert min(np.abs(atom - S).max() for S in TRAINING[model.classes_[owner] == LABELS]) < 1e-9


def test_the_methods_are_settings_of_one_objective():
    assert np.array_equal(fit("sdl2", gamma=0).objective_, fit("sdl1").objective_)
    assert np.array_equal(fit("sdl1", eta=0).objective_, fit("tscwd").objective_)
    assert fit("tscwd").objective_[0] == fit("tsc").objective_[0]


def test_incoherence_pushes_the_classes_apart():
    plain, apart = (fit("sdl1", eta=eta).dictionary_ for eta in (0, 1))
    overlaps = [incoherence(d.atoms, d.atom_classes)[0] for d in (plain, apart)]
    assert overlaps[1] < 0.9 * overlaps[0]


def test_transform_gives_the_shares_of_the_plain_codes_even_for_training_samples():
    model = fit(keep_scale=False, gamma=10)
    atoms = model.dictionary_.atoms
    traces = np.einsum("nij,mji->nm", np.linalg.inv(TRAINING), atoms)
    shares = model.transform(TRAINING)
    assert shares == pytest.approx(tensor_sparse_code(TRAINING, atoms) * traces / 4)
    assert (shares == 0).any()
    assert model.dictionary_.class_shares(shares).sum(axis=1) == pytest.approx(shares.sum(axis=1))
    assert shares.sum(axis=1).max() <= 1


def test_classes_that_differ_only_in_size_need_keep_scale():
    sizes = np.tile([1, 4], 15)
    training, unseen = (S * sizes[:, None, None] for S in (TRAINING, UNSEEN))
    assert fit(S=training, y=sizes, atoms_per_class=8).score(unseen, sizes) >= 0.95
    assert fit(S=training, y=sizes, keep_scale=False).score(unseen, sizes) < 0.75


@pytest.mark.parametrize("units", [np.full(4, 1e-12), np.full(4, 1e9), np.logspace(-6, 6, 4)])
def test_the_defaults_hold_in_any_units(units):
    change = np.outer(units, units)
    scaled = fit(S=TRAINING * change).decision_function(UNSEEN * change)
    assert scaled == pytest.approx(fit().decision_function(UNSEEN), abs=0.01)


def test_nearly_singular_samples_and_a_class_of_one_are_learned():
    samples = rotated_spectra(np.random.default_rng(0), 9, np.array([1, 1, 1e-5, 1e-9]))
    labels = [0] * 4 + [1] * 4 + [2]
    assert fit(S=samples, y=labels, atoms_per_class=8).predict(samples).tolist() == labels


def test_the_same_input_gives_the_same_model():
    first, again, other = (fit(random_state=seed).dictionary_ for seed in (0, 0, 1))
    assert np.array_equal(first.atoms, again.atoms)
    assert np.array_equal(first.weights, again.weights)
    assert not np.allclose(first.atoms, other.atoms)


def test_staged_fit_runs_from_tsc_to_the_fitted_model():
    model = StructuralDictionaryClassifier(atoms_per_class=3)
    stages = [stage.decision_function(UNSEEN) for stage in model.staged_fit(TRAINING, LABELS)]
    assert len(stages) == model.n_iter_ + 1
    assert np.array_equal(stages[0], fit("tsc").decision_function(UNSEEN))
    assert np.array_equal(stages[-1], fit().decision_function(UNSEEN))


def test_running_out_of_iterations_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        assert fit(max_iter=1).n_iter_ == 1


def test_it_works_in_a_pipeline_under_a_grid_search():
    pipeline = make_pipeline(FunctionTransformer(describe), StructuralDictionaryClassifier())
    grid = {"structuraldictionaryclassifier__method": ["tsc", "sdl2"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(signals(0), LABELS)
    assert search.score(signals(1), LABELS) >= 0.95


def test_it_feeds_its_codes_to_another_classifier():
    pipeline = make_pipeline(clone(fit()), LogisticRegression())
    assert pipeline.fit(TRAINING, LABELS).score(UNSEEN, LABELS) >= 0.95


def test_two_classes_have_one_score():
    model = fit(y=LABELS == "even")
    assert np.array_equal(model.decision_function(UNSEEN) > 0, model.predict(UNSEEN))


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_mixin_order,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_scikit_learns_checks_that_need_no_table(check):
    check("StructuralDictionaryClassifier", StructuralDictionaryClassifier())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "sdl3"}, "'method' parameter"),
        ({"gamma": -1}, "'gamma' parameter"),
        ({"y": LABELS[:5]}, "inconsistent numbers"),
        ({"y": np.linspace(0, 1, 30)}, "continuous"),
        ({"S": -TRAINING}, "not positive definite"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(**arguments)


def test_predicting_needs_a_fit_to_matrices_of_that_size():
    with pytest.raises(NotFittedError):
        StructuralDictionaryClassifier().predict(UNSEEN)
    with pytest.raises(ValueError, match="size 3 but the atoms have size 4"):
        fit("tsc").predict(UNSEEN[:, :3, :3])


def test_a_stored_dictionary_loads_no_heavy_library():
    script = "import sys, engine.tensor.dictionary; print({'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).strip() == b"set()"
