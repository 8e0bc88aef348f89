"""Structural dictionary learning: descend Equation 7 in the codes, W and the atoms by turns."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.tensor.coding import Solution, solve_codes
from engine.tensor.matrices import cholesky, map_eigenvalues, symmetric

# Steps are taken in an atom's logarithm, so 1 stretches it by at most a factor e.
FIRST_STEP, LONGEST_STEP, SHORTEST_STEP = 0.5, 1.0, 1e-3


def incoherence(atoms: Floats, atom_classes: Ints) -> tuple[float, Floats]:
    """Σ ‖AₛAₜ‖² over ordered pairs of atoms of different classes, and its gradient.

    Atoms are taken at unit norm, or they could lower the sum just by shrinking.
    """
    norms = np.linalg.norm(atoms, axis=(1, 2), keepdims=True)
    units = atoms / norms
    squares = units @ units
    rivals = np.tensordot(atom_classes[:, None] != atom_classes, squares, axes=1)
    overlaps = (squares * rivals).sum(axis=(1, 2), keepdims=True)
    return float(overlaps.sum()), 4 * (symmetric(units @ rivals) - overlaps * units) / norms


def ridge_weights(shares: Floats, targets: Floats, ridge: float) -> Floats:
    """Equation 16: the W that minimises ‖H − WX‖² + ridge ‖W‖²."""
    gram = shares.T @ shares + ridge * np.eye(shares.shape[1])
    return np.linalg.solve(gram, shares.T @ targets).T.astype(np.float64, order="C")


@dataclass(frozen=True)
class Problem:
    """Equation 7 on one training set. With `gamma` = 0 it is Equation 6."""

    samples: Floats
    targets: Floats  # (N, classes), the paper's H transposed
    atom_classes: Ints
    lam: float
    eta: float
    gamma: float
    ridge: float
    n_jobs: int | None = None

    def code(self, atoms: Floats, weights: Floats) -> Solution:
        """Equation 14: the best codes for these atoms and this classifier."""
        linear = -2 * self.gamma * self.targets @ weights
        curvature = 2 * self.gamma * weights.T @ weights
        return solve_codes(self.samples, atoms, self.lam, linear, curvature, n_jobs=self.n_jobs)

    def objective(self, atoms: Floats, weights: Floats, solution: Solution) -> float:
        """The whole objective, where `solution` is `code(atoms, weights)`."""
        # The solver's objectives hold all of ‖H − WX‖² but its constant ‖H‖².
        classifier = self.targets.sum() + self.ridge * (weights**2).sum()
        overlap, _ = incoherence(atoms, self.atom_classes)
        return float(solution.objectives.sum() + self.gamma * classifier + self.eta * overlap)

    def gradient(self, atoms: Floats, weights: Floats, solution: Solution) -> Floats:
        """The objective's gradient in each atom, with the codes kept at their best.

        That is Σ x (S⁻¹ − Ŝ⁻¹ + Z), where Z is the multiplier of Ŝ ⪯ S. Without Z, as in
        Equation 10, atoms could only grow.
        """
        residuals = solution.shares @ weights.T - self.targets
        through_shares = 2 * self.gamma * residuals @ weights / atoms.shape[1]
        codes = solution.codes
        return (
            np.tensordot((codes * (1 + through_shares)).T, solution.precisions, axes=1)
            + np.tensordot(codes.T, solution.duals[:, 1] - solution.duals[:, 0], axes=1)
            + self.eta * incoherence(atoms, self.atom_classes)[1]
        )


def descend(problem: Problem, atoms: Floats) -> Iterator[tuple[Floats, float]]:
    """Yield the atoms and the objective: at the start, then after each step that lowers it."""
    weights = np.zeros((problem.targets.shape[1], len(atoms)))
    solution = problem.code(atoms, weights)
    if problem.gamma:
        weights = ridge_weights(solution.shares, problem.targets, problem.ridge)
        solution = problem.code(atoms, weights)
    objective = problem.objective(atoms, weights, solution)
    step = FIRST_STEP
    while True:
        yield atoms, objective
        roots = cholesky(atoms)
        direction = _direction(roots, problem.gradient(atoms, weights, solution), solution.shares)
        if problem.gamma:
            weights = ridge_weights(solution.shares, problem.targets, problem.ridge)
        while True:
            # Along a geodesic an atom stays positive definite, however long the step.
            atoms = symmetric(roots @ map_eigenvalues(np.exp, step * direction) @ roots.mT)
            solution = problem.code(atoms, weights)
            reached = problem.objective(atoms, weights, solution)
            if reached < objective:
                break
            step /= 3
            if step < SHORTEST_STEP:
                return
        objective, step = reached, min(1.25 * step, LONGEST_STEP)


def has_settled(objectives: list[float], tol: float) -> bool:
    """Whether the last three steps gained, on average, less than `tol` of the first objective."""
    return len(objectives) > 3 and objectives[-4] - objectives[-1] <= 3 * tol * objectives[0]


def _direction(roots: Floats, gradient: Floats, shares: Floats) -> Floats:
    """Steepest descent as each atom sees it, in the frame where that atom is I."""
    size = roots.shape[1]
    direction = -roots.mT @ gradient @ roots
    # Rescaling an atom is undone by its codes, and would only cheat the penalty λ Σ x.
    direction -= np.trace(direction, axis1=1, axis2=2)[:, None, None] / size * np.eye(size)
    # The curvature grows with an atom's use; the constant steadies atoms that are hardly used.
    direction /= shares.sum(axis=0)[:, None, None] + 0.1
    return direction / np.maximum(1, np.linalg.norm(direction, 2, axis=(1, 2), keepdims=True))
