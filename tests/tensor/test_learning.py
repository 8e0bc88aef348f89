from itertools import islice, permutations

import numpy as np
import pytest

from benchmarks.tensor_speed_peer import objective, random_covariances
from engine.tensor.learning import Problem, descend, incoherence, ridge_weights
from engine.tensor.matrices import symmetric

ATOM_CLASSES = np.array([0, 0, 1, 1, 2])


@pytest.fixture
def matrices():
    return np.split(random_covariances(np.random.default_rng(0), 17, 4), [5])


def make_problem(samples, eta, gamma):
    targets = np.eye(3)[np.arange(len(samples)) % 3]
    return Problem(samples, targets, ATOM_CLASSES, lam=0.05, eta=eta, gamma=gamma, ridge=0.1)


def assert_gradient(function, gradient, atoms, step, **tolerance):
    for seed in range(4):
        direction = symmetric(np.random.default_rng(seed).normal(size=atoms.shape))
        slope = (function(atoms + step * direction) - function(atoms - step * direction)) / 2 / step
        assert (gradient * direction).sum() == pytest.approx(slope, **tolerance)


def test_incoherence_sums_over_pairs_from_different_classes(matrices):
    atoms, _ = matrices
    units = [atom / np.linalg.norm(atom) for atom in atoms]
    pairs = [(s, t) for s, t in permutations(range(5), 2) if ATOM_CLASSES[s] != ATOM_CLASSES[t]]
    value, gradient = incoherence(atoms, ATOM_CLASSES)
    assert value == pytest.approx(sum(((units[s] @ units[t]) ** 2).sum() for s, t in pairs))
    assert_gradient(lambda a: incoherence(a, ATOM_CLASSES)[0], gradient, atoms, 1e-6, rel=1e-6)


@pytest.mark.parametrize(("eta", "gamma"), [(0, 0), (2, 0), (2, 3)])
def test_the_gradient_is_the_slope_of_the_objective_with_codes_made_anew(matrices, eta, gamma):
    atoms, samples = matrices
    problem = make_problem(samples, eta, gamma)
    weights = np.random.default_rng(1).normal(size=(3, 5))
    gradient = problem.gradient(atoms, weights, problem.code(atoms, weights))

    def value(moved):
        return problem.objective(moved, weights, problem.code(moved, weights))

    assert_gradient(value, gradient, atoms, 3e-4, rel=0.01, abs=0.02)


def test_the_objective_is_equation_7(matrices):
    atoms, samples = matrices
    problem = make_problem(samples, eta=2, gamma=3)
    weights = np.random.default_rng(1).normal(size=(3, 5))
    solution = problem.code(atoms, weights)
    shares = solution.codes * np.einsum("nij,mji->nm", np.linalg.inv(samples), atoms) / 4
    expected = (
        sum(objective(S, atoms, x, 0.05) for S, x in zip(samples, solution.codes, strict=True))
        + 2 * incoherence(atoms, ATOM_CLASSES)[0]
        + 3 * (((problem.targets - shares @ weights.T) ** 2).sum() + 0.1 * (weights**2).sum())
    )
    assert problem.objective(atoms, weights, solution) == pytest.approx(expected)


def test_the_classifier_weights_are_scikit_learns_ridge():
    from sklearn.linear_model import Ridge

    shares, targets = np.random.default_rng(2).random((9, 5)), np.eye(3)[np.arange(9) % 3]
    expected = Ridge(0.1, fit_intercept=False).fit(shares, targets).coef_
    assert ridge_weights(shares, targets, 0.1) == pytest.approx(expected)


@pytest.mark.parametrize(("eta", "gamma"), [(0, 0), (2, 0), (2, 3)])
def test_every_step_descends_and_keeps_atoms_definite_and_of_one_size(matrices, eta, gamma):
    start, samples = matrices
    atoms, objectives = zip(
        *islice(descend(make_problem(samples, eta, gamma), start), 12), strict=True
    )
    assert (np.diff(objectives) < 0).all()
    assert objectives[-1] < 0.8 * objectives[0]
    assert np.linalg.eigvalsh(atoms[-1]).min() > 0
    assert np.linalg.det(atoms[-1]) == pytest.approx(np.linalg.det(start))
