"""What tensor dictionary learning leaves behind: plain arrays, enough to store and to predict."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints
from engine.tensor.matrices import bordered, checked_matrices

if TYPE_CHECKING:
    from engine.tensor.coding import Solution


@dataclass(frozen=True)
class TensorDictionary:
    """Atoms for each class, and the linear classifier that reads their codes."""

    atoms: Floats  # (m, d, d), in the samples' own units
    atom_classes: Ints  # (m,), each atom's row of `weights`
    weights: Floats  # (classes, m), the paper's W
    lam: float
    keep_scale: bool

    def shares(self, S: ArrayLike, n_jobs: int | None = None) -> Floats:
        """The (N, m) codes of (N, d, d) matrices, made without labels (γ = 0), as shares.

        Atom i's share of S is xᵢ tr(S⁻¹Aᵢ) / d. A row sums to at most 1, the rest being what the
        atoms leave unexplained.
        """
        return self._solve(S, self.atoms, n_jobs).shares

    def divergences(self, S: ArrayLike, n_jobs: int | None = None) -> Floats:
        """(N, classes): the coding objective when only one class's atoms may be used."""
        own = (self.atoms[self.atom_classes == c] for c in range(len(self.weights)))
        return np.column_stack([self._solve(S, atoms, n_jobs).objectives for atoms in own])

    def scores(self, shares: Floats) -> Floats:
        """(N, classes): the largest score in a row names the predicted class."""
        return shares @ self.weights.T

    def class_shares(self, shares: Floats) -> Floats:
        """(N, classes): the shares of each class's atoms, summed."""
        return shares @ np.eye(len(self.weights))[self.atom_classes]

    def _solve(self, S: ArrayLike, atoms: Floats, n_jobs: int | None) -> "Solution":
        # Imported here, so that reading a stored dictionary does not load numba.
        from engine.tensor.coding import solve_codes

        samples = checked_matrices(S, "S", size=atoms.shape[1])
        if self.keep_scale:
            samples, atoms = bordered(samples), bordered(atoms)
        return solve_codes(samples, atoms, self.lam, n_jobs=n_jobs)
