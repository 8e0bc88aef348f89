"""The two dictionaries that the paper compares its own with (Figure 8a and 8b).

Both minimise ½‖X − CD‖² + α‖C‖₁, with no penalty on the atoms.
"""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.dualsparse.atoms import arrange
from engine.dualsparse.lasso import sparse_code

MAX_ITER = 200
TOLERANCE = 1e-6


def standard_atoms(curves: Floats, start: Floats, alpha: float) -> Floats:
    """Standard dictionary learning: atoms of unit norm, updated one at a time."""

    def update(codes: Floats, atoms: Floats) -> Floats:
        gram, corr = codes.T @ codes, codes.T @ curves
        for j in np.flatnonzero(gram.diagonal()):
            pull = corr[j] - gram[j] @ atoms + gram[j, j] * atoms[j]
            atoms[j] = pull / np.linalg.norm(pull)
        return atoms

    return _alternate(curves, start, alpha, update)


def orthogonal_atoms(curves: Floats, start: Floats, alpha: float) -> Floats:
    """Orthogonal dictionary learning: DDᵀ = I, kept by solving a Procrustes problem."""

    def update(codes: Floats, atoms: Floats) -> Floats:
        # The small pull towards the present atoms settles those that no curve uses.
        left, _, right = np.linalg.svd(codes.T @ curves + 1e-9 * atoms, full_matrices=False)
        return left @ right

    return _alternate(curves, start, alpha, update)


def _alternate(
    curves: Floats, start: Floats, alpha: float, update: Callable[[Floats, Floats], Floats]
) -> Floats:
    """The atoms that end up in use. One that no curve uses was never learned."""
    atoms, previous = start.copy(), np.inf
    for _ in range(MAX_ITER):
        codes = sparse_code(curves, atoms, alpha)
        loss = np.sum((curves - codes @ atoms) ** 2) / 2 + alpha * np.abs(codes).sum()
        if previous - loss <= TOLERANCE * loss:
            break
        atoms, previous = update(codes, atoms), loss
    return arrange(atoms[codes.any(axis=0)], curves)
