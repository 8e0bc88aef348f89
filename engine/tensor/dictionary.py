"""What tensor dictionary learning leaves behind: plain arrays, enough to store and to predict."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints
from engine.tensor.matrices import bordered, checked_matrices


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
        from engine.tensor.coding import solve_codes

        samples, atoms = checked_matrices(S, "S", size=self.atoms.shape[1]), self.atoms
        if self.keep_scale:
            samples, atoms = bordered(samples), bordered(atoms)
        return solve_codes(samples, atoms, self.lam, n_jobs=n_jobs).shares

    def scores(self, shares: Floats) -> Floats:
        """(N, classes): the largest score in a row names the predicted class."""
        return shares @ self.weights.T

    def class_shares(self, shares: Floats) -> Floats:
        """(N, classes): the shares of each class's atoms, summed."""
        return shares @ np.eye(len(self.weights))[self.atom_classes]
