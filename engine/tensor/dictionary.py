"""What tensor dictionary learning leaves behind: plain arrays, enough to store and to predict."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints
from engine.tensor.matrices import (
    bordered,
    checked_matrices,
    cholesky,
    geometric_mean,
    map_eigenvalues,
    relative_logarithms,
    symmetric,
)

if TYPE_CHECKING:
    from engine.tensor.coding import Solution

# Classes are compared on this power of the matrices, so that no single direction decides.
FLATTENING = 0.25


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
        return self._solve(self._checked(S), self.atoms, n_jobs).shares

    def divergences(self, S: ArrayLike, n_jobs: int | None = None) -> Floats:
        """(N, classes): the coding objective when only one class's atoms may be used.

        Under Ŝ ⪯ S it favours small atoms, so it is added to that of the inverses, which favours
        large ones.
        """
        root = cholesky(geometric_mean(self.atoms))
        logarithms = [relative_logarithms(each, root) for each in (self._checked(S), self.atoms)]
        total = np.zeros((len(logarithms[0]), len(self.weights)))
        for power in (FLATTENING, -FLATTENING):
            samples, atoms = (symmetric(map_eigenvalues(np.exp, power * log)) for log in logarithms)
            for c, column in enumerate(total.T):
                column += self._solve(samples, atoms[self.atom_classes == c], n_jobs).objectives
        return total

    def scores(self, shares: Floats) -> Floats:
        """(N, classes): the largest score in a row names the predicted class."""
        return shares @ self.weights.T

    def class_shares(self, shares: Floats) -> Floats:
        """(N, classes): the shares of each class's atoms, summed."""
        return shares @ np.eye(len(self.weights))[self.atom_classes]

    def _checked(self, S: ArrayLike) -> Floats:
        return checked_matrices(S, "S", size=self.atoms.shape[1])

    def _solve(self, samples: Floats, atoms: Floats, n_jobs: int | None) -> "Solution":
        # Imported here, so that reading a stored dictionary does not load numba.
        from engine.tensor.coding import solve_codes

        if self.keep_scale:
            samples, atoms = bordered(samples), bordered(atoms)
        return solve_codes(samples, atoms, self.lam, n_jobs=n_jobs)
