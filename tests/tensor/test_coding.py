import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

from benchmarks.tensor_speed_peer import (
    CvxpyCoder,
    clarabel_optimum,
    excess,
    hard_problems,
    objective,
    random_covariances,
    rotated_spectra,
)
from engine import tensor_sparse_code
from engine.errors import Refusal
from engine.tensor.coding import solve_codes

pytestmark = pytest.mark.filterwarnings(
    "error::sklearn.exceptions.ConvergenceWarning", "ignore:Solution may be inaccurate"
)
LAM = 1e-3


@pytest.fixture
def problem():
    matrices = random_covariances(np.random.default_rng(0), 31, 5)
    return matrices[:6], matrices[6:]


def assert_optimal(sample, atoms, lam):
    (code,) = tensor_sparse_code([sample], atoms, lam)
    assert code.min() >= 0
    assert excess(sample, atoms, code) <= 1e-6
    best = clarabel_optimum(sample, atoms, lam)
    assert objective(sample, atoms, code, lam) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("kind", hard_problems(2, 2))
@pytest.mark.parametrize(("d", "m"), [(2, 6), (3, 1), (5, 25), (9, 12), (14, 30), (4, 150)])
def test_codes_are_feasible_and_as_good_as_clarabels(d, m, kind):
    assert_optimal(*hard_problems(d, m)[kind], LAM)


def test_the_largest_size_agrees_with_scs():
    # Clarabel takes several seconds at this size, so that comparison is a benchmark.
    sample, atoms = hard_problems(43, 70)["duplicate atoms"]
    (code,) = tensor_sparse_code([sample], atoms, LAM)
    theirs = CvxpyCoder(atoms, LAM).code(sample, solver="SCS", eps=1e-7)
    assert excess(sample, atoms, code) <= 0
    best = objective(sample, atoms, theirs, LAM)
    assert objective(sample, atoms, code, LAM) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("lam", [0, 0.5, 1000])
def test_any_penalty_agrees_with_clarabel(lam):
    assert_optimal(*hard_problems(5, 25)["plain"], lam)


@given(
    seed=st.integers(0, 10_000),
    d=st.integers(1, 12),
    m=st.integers(1, 90),
    decades=st.tuples(st.integers(0, 9), st.integers(0, 9)),
    lam=st.sampled_from([0, 1e-3, 10]),
)
def test_any_conditioning_converges_to_a_feasible_code(seed, d, m, decades, lam):
    random = np.random.default_rng(seed)
    samples = rotated_spectra(random, 5, 10 ** random.uniform(-decades[0], 0, d))
    atoms = rotated_spectra(random, m, 10 ** random.uniform(-decades[1], 0, d))
    for sample, code in zip(samples, tensor_sparse_code(samples, atoms, lam), strict=True):
        assert code.min() >= 0
        assert excess(sample, atoms, code) <= 1e-6


def test_the_constraint_binds():
    # Without it the best code would be 2 / (1 + 1/4) = 1.6.
    code = tensor_sparse_code([np.diag([1.0, 4.0])], [np.eye(2)], lam=0)
    assert code[0, 0] == pytest.approx(1, abs=1e-5)


def test_a_planted_mixture_is_found_with_exact_zeros_elsewhere():
    atoms = random_covariances(np.random.default_rng(1), 20, 10)
    planted = np.zeros(20)
    planted[[2, 7, 11]] = 0.5, 1.5, 0.05
    (code,) = tensor_sparse_code([np.tensordot(planted, atoms, axes=1)], atoms, lam=0)
    assert np.flatnonzero(code).tolist() == [2, 7, 11]
    assert code == pytest.approx(planted, abs=1e-3)


def test_every_zero_is_needless_and_every_other_code_is_needed(problem):
    samples, atoms = problem
    for sample, code in zip(samples, tensor_sparse_code(samples, atoms), strict=True):
        support = np.flatnonzero(code)
        best = clarabel_optimum(sample, atoms, LAM)
        assert clarabel_optimum(sample, atoms[support], LAM) == pytest.approx(best, abs=1e-6)
        weakest = support[code[support].argmin()]
        assert clarabel_optimum(sample, atoms[support[support != weakest]], LAM) > best + 1e-6


def test_codes_do_not_depend_on_the_features_units(problem):
    samples, atoms = problem
    change = np.logspace(-9, 9, 5)[:, None] * np.random.default_rng(2).normal(size=(5, 5))
    changed = tensor_sparse_code(change @ samples @ change.T, change @ atoms @ change.T)
    assert changed == pytest.approx(tensor_sparse_code(samples, atoms), abs=1e-4)


def test_threads_do_not_change_the_codes():
    matrices = random_covariances(np.random.default_rng(3), 150, 14)
    alone, shared = (tensor_sparse_code(matrices[30:], matrices[:30], n_jobs=n) for n in (1, 2))
    assert np.array_equal(alone, shared)


@pytest.mark.parametrize("m", [10, 120])
def test_no_nearby_feasible_code_beats_one_with_a_quadratic_term(m):
    random = np.random.default_rng(4)
    sample, atoms = hard_problems(4, m)["plain"]
    weights, linear = random.normal(size=(3, m)), 5 * random.normal(size=(1, m))
    traces = np.tensordot(atoms, np.linalg.inv(sample)) / 4

    def value(code):
        shares = code * traces
        extra = linear[0] @ shares + ((weights @ shares) ** 2).sum() / 2
        return objective(sample, atoms, code, LAM) + extra

    solution = solve_codes(sample[None], atoms, LAM, linear, weights.T @ weights)
    code = solution.codes[0]
    assert solution.objectives[0] == pytest.approx(value(code))
    for atom in np.eye(m):
        rival = code + 0.01 * atom
        assert value(rival / max(1, 1 + excess(sample, atoms, rival))) >= value(code) - 1e-6


def test_stopping_early_warns_and_stays_feasible(problem):
    samples, atoms = problem
    with pytest.warns(ConvergenceWarning, match="did not converge for 6 of 6"):
        codes = tensor_sparse_code(samples, atoms, max_iter=2)
    for sample, code in zip(samples, codes, strict=True):
        assert excess(sample, atoms, code) <= 0
        assert np.isfinite(objective(sample, atoms, code, LAM))


def test_input_may_be_single_precision_strided_or_read_only(problem):
    samples, atoms = problem
    awkward = np.asfortranarray(atoms, dtype=np.float32)
    awkward.flags.writeable = False
    expected = tensor_sparse_code(samples, atoms)[::2]
    assert tensor_sparse_code(samples[::2], awkward) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[1, 0.5], [0, 1]], "symmetric"),
        ([[1e-20, 5e-21], [0, 1e-20]], "symmetric"),
        ([[1, 0], [0, np.nan]], "finite"),
        ([[np.inf, 0], [0, 1]], "finite"),
        ([[1, 2], [2, 1]], "positive definite"),
        ([[-1, 0], [0, -1]], "positive definite"),
        ([[1, 0], [0, 0]], "positive definite"),
        (np.outer([0.1, 0.3], [0.1, 0.3]), "positive definite"),
    ],
)
def test_an_unfit_matrix_is_named_with_its_cause(matrix, cause):
    good, bad = [np.eye(2)], [np.eye(2), matrix]
    with pytest.raises(ValueError, match=rf"S\[1\] is not {cause}"):
        tensor_sparse_code(bad, good)
    with pytest.raises(Refusal, match=rf"atoms\[1\] is not {cause}"):
        tensor_sparse_code(good, bad)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"S": np.eye(2)}, r"shape \(2, 2\)"),
        ({"S": np.ones((1, 2, 3))}, "square"),
        ({"S": [np.eye(3)]}, "size 3 but the atoms have size 2"),
        ({"S": [np.eye(2), np.eye(3)]}, "one size"),
        ({"S": [np.eye(2) * 1j]}, "real numbers"),
        ({"atoms": np.empty((0, 2, 2))}, "one or more"),
        ({"lam": -1}, "lam"),
        ({"lam": np.nan}, "lam"),
        ({"tol": 0}, "tol"),
        ({"max_iter": 0}, "max_iter"),
    ],
)
def test_other_bad_input_is_explained(change, message):
    with pytest.raises(ValueError, match=message):
        tensor_sparse_code(**{"S": [np.eye(2)], "atoms": [np.eye(2)], **change})
