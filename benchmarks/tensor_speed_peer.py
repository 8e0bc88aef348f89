"""The LogDet coding problem as CVXPY states it: the independent solver for tests and benchmarks."""

from typing import Any

import cvxpy as cp
import numpy as np

from engine.arrays import Floats


def random_covariances(random: np.random.Generator, count: int, d: int) -> Floats:
    """Sample covariances of 3 d standard normal observations."""
    observations = random.normal(size=(count, d, 3 * d))
    return observations @ observations.mT / (3 * d)


def rotated_spectra(random: np.random.Generator, count: int, spectrum: Floats) -> Floats:
    """Matrices with these eigenvalues, each turned at random."""
    axes, _ = np.linalg.qr(random.normal(size=(count, len(spectrum), len(spectrum))))
    matrices = (axes * spectrum) @ axes.mT
    return (matrices + matrices.mT) / 2


def hard_problems(d: int, m: int) -> dict[str, tuple[Floats, Floats]]:
    """One sample and m atoms, for each way in which coding can be difficult."""
    random = np.random.default_rng([d, m])
    sample, *others = random_covariances(random, 1 + m, d)
    atoms = np.array(others)
    graded, deficient = np.logspace(0, -6, d), np.append(np.ones(d - 1), 1e-9)
    return {
        "plain": (sample, atoms),
        "badly conditioned": (
            rotated_spectra(random, 1, graded)[0],
            rotated_spectra(random, m, graded),
        ),
        "near-singular sample": (rotated_spectra(random, 1, deficient)[0], atoms),
        "near-singular atoms": (sample, rotated_spectra(random, m, deficient)),
        "duplicate atoms": (sample, atoms[np.arange(m) // 2]),
        "the sample is an atom": (atoms[0], atoms),
    }


def whitened(sample: Floats, atoms: Floats) -> Floats:
    """The atoms in the sample's eigenbasis, scaled so that the sample is I."""
    values, vectors = np.linalg.eigh(sample)
    whitener = vectors / np.sqrt(values)
    # A tiny eigenvalue is off by enough to shift the objective, so correct it in long doubles.
    exact = whitener.astype(np.longdouble)
    whitener /= np.sqrt(((sample @ exact) * exact).sum(axis=0)).astype(np.float64)
    white = whitener.T @ atoms @ whitener
    return (white + white.mT) / 2


def objective(sample: Floats, atoms: Floats, code: Floats, lam: float) -> float:
    mixture = np.tensordot(code, whitened(sample, atoms), axes=1)
    return np.trace(mixture) - np.linalg.slogdet(mixture)[1] - len(sample) + lam * code.sum()


def excess(sample: Floats, atoms: Floats, code: Floats) -> float:
    """How far the largest eigenvalue of ŜS⁻¹ is above 1; a feasible code gives 0 or less."""
    return np.linalg.eigvalsh(np.tensordot(code, whitened(sample, atoms), axes=1))[-1] - 1


def clarabel_optimum(sample: Floats, atoms: Floats, lam: float) -> float:
    """The optimum by Clarabel, given a problem rescaled enough for it to be accurate."""
    white = whitened(sample, atoms)
    costs = np.trace(white, axis1=1, axis2=2) + lam
    white /= costs[:, None, None]
    mean = white.mean(axis=0)
    x = cp.Variable(len(atoms), nonneg=True)
    log_det = cp.log_det(_mixture(whitened(mean, white), x)) + np.linalg.slogdet(mean)[1]
    constraint = _mixture(white, x) << np.eye(len(sample))
    problem = cp.Problem(cp.Minimize(cp.sum(x) - log_det - len(sample)), [constraint])
    return problem.solve(solver=cp.CLARABEL, max_threads=1)


class CvxpyCoder:
    """One problem with the sample as a parameter, so that CVXPY compiles it only once."""

    def __init__(self, atoms: Floats, lam: float) -> None:
        self.atoms, self.lam = atoms, lam
        self.x, self.costs = cp.Variable(len(atoms), nonneg=True), cp.Parameter(len(atoms))
        self.sample = cp.Parameter(atoms.shape[1:], symmetric=True)
        mixture = _mixture(atoms, self.x)
        self.problem = cp.Problem(
            cp.Minimize(self.costs @ self.x - cp.log_det(mixture)), [mixture << self.sample]
        )

    def code(self, sample: Floats, **options: Any) -> Floats:
        self.sample.value = sample
        self.costs.value = np.tensordot(self.atoms, np.linalg.inv(sample)) + self.lam
        self.problem.solve(**options)
        return self.x.value


def _mixture(atoms: Floats, x: cp.Variable) -> cp.Expression:
    return cp.reshape(atoms.reshape(len(atoms), -1).T @ x, atoms.shape[1:], order="C")
