import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from engine import DualSparseCoding
from engine.dualsparse.atoms import centres, equal_boxes, matched_cosines, normalise
from engine.dualsparse.lasso import sparse_code


def planted(count=20, seed=0):
    random = np.random.default_rng(seed)
    time = np.arange(120)
    atoms = normalise(np.array([np.exp(-(((time - at) / 8) ** 2)) for at in (60, 20, 100)]))
    codes = random.uniform(2, 6, (count, 3)) * (random.random((count, 3)) < 0.7) * [2, 1, 1]
    return codes @ atoms + random.normal(0, 0.01, (count, 120)), atoms


def peer_lasso(targets, basis, penalty):
    peer = Lasso(penalty / basis.shape[1], fit_intercept=False, tol=1e-12, max_iter=100_000)
    return peer.fit(basis.T, targets.T).coef_.reshape(len(targets), -1)


def test_codes_match_scikit_learn():
    random = np.random.default_rng(0)
    curves, atoms = random.normal(size=(8, 40)), normalise(random.normal(size=(12, 40)) + 0.5)
    assert sparse_code(curves, atoms, 0.4) == pytest.approx(
        peer_lasso(curves, atoms, 0.4), abs=1e-7
    )


@given(st.integers(0, 999), st.integers(1, 25), st.integers(2, 12), st.floats(0.01, 2))
def test_codes_are_optimal_even_for_duplicate_and_dependent_atoms(seed, count, length, alpha):
    random = np.random.default_rng(seed)
    atoms = normalise(random.normal(size=(count, length)))
    atoms = np.vstack([atoms, atoms[:1], np.zeros(length)])
    curves = 3 * random.normal(size=(4, length))
    codes = sparse_code(curves, atoms, alpha)
    slope = (curves - codes @ atoms) @ atoms.T
    assert np.abs(slope).max() <= alpha + 1e-6
    assert slope[codes != 0] == pytest.approx(alpha * np.sign(codes[codes != 0]), abs=1e-6)


def test_fit_matches_the_same_loop_on_scikit_learn():
    curves = 2 * planted(10)[0][:, ::4]
    atoms = equal_boxes(5, 30)
    for _ in range(200):
        codes = peer_lasso(curves, atoms, 1.0)
        atoms = peer_lasso(curves.T, codes.T, 1.5).T
    loss = (
        np.sum((curves - codes @ atoms) ** 2) / 2 + np.abs(codes).sum() + 1.5 * np.abs(atoms).sum()
    )
    model = DualSparseCoding(n_atoms=5).fit(curves)
    assert model.objective_[-1] == pytest.approx(loss, rel=1e-6)
    assert matched_cosines(model.components_, atoms).min() > 0.9999


@pytest.mark.parametrize(
    ("alpha", "beta", "objective", "count", "error", "overlap"),
    [
        (0.8, 1.4, 184.353, 4, 10.37, 0.59),
        (0.85, 1.4, 188.299, 4, 10.51, 0.58),
        (0.9, 1.4, 192.108, 4, 10.66, 0.57),
        (1.0, 1.5, 202.087, 3, 11.90, 0.55),
        (1.7, 1.5, 237.380, 2, 14.89, 0.25),
    ],
)
def test_table_one_on_real_stitches(real_data, alpha, beta, objective, count, error, overlap):
    curves = np.loadtxt(real_data / "expected" / "suturing_D_right_roll.csv", delimiter=",")
    model = DualSparseCoding(alpha, beta).fit(curves)
    remainder = curves - model.inverse_transform(model.transform(curves))
    assert model.objective_[-1] == pytest.approx(objective, abs=1e-3)
    assert len(model.components_) == count
    assert (np.linalg.norm(remainder), model.overlap_) == pytest.approx((error, overlap), abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_planted_atoms_come_back_trend_first_and_the_way_the_curves_go(sign):
    curves, atoms = planted(60)
    model = DualSparseCoding(beta=3.0).fit(sign * curves)
    assert np.sum(model.components_ * atoms * sign, axis=1) == pytest.approx(1, abs=0.01)
    assert centres(model.components_) == pytest.approx([60, 20, 100], abs=1)
    assert model.coherence_ <= model.overlap_ < 0.05


@given(st.integers(0, 999), st.floats(0, 3), st.floats(0, 3), st.integers(1, 12))
def test_the_loss_never_rises(seed, alpha, beta, count):
    curves = np.random.default_rng(seed).normal(size=(7, 30)).cumsum(axis=1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = DualSparseCoding(alpha, beta, count, max_iter=200).fit(curves)
    assert np.all(np.diff(model.objective_) <= 1e-9 * model.objective_[0] + 1e-9)
    assert np.linalg.norm(model.components_, axis=1) == pytest.approx(1)


def test_it_says_when_it_stops_short_or_loses_every_atom():
    curves, _ = planted()
    with pytest.warns(ConvergenceWarning):
        DualSparseCoding(max_iter=2).fit(curves)
    with pytest.warns(UserWarning, match="Every atom vanished"):
        model = DualSparseCoding(beta=1e6).fit(curves)
    assert model.transform(curves).shape == (20, 0)
    assert model.objective_[-1] == pytest.approx(np.sum(curves**2) / 2)


@pytest.mark.filterwarnings("ignore")
def test_it_follows_scikit_learns_conventions():
    check_estimator(DualSparseCoding(alpha=0.1, beta=0.1))
    curves, atoms = planted(30)
    pipeline = make_pipeline(DualSparseCoding(), Ridge())
    search = GridSearchCV(pipeline, {"dualsparsecoding__beta": [1.0, 2.0]}, cv=2)
    assert search.fit(curves, curves @ atoms[1]).best_score_ > 0.9
