"""Choose the product αβ and the start, by the paper's trade of error against overlap.

Rescaling an atom against its codes shows that only the product shapes the atoms, so the search
runs along one line, with α = 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.dualsparse.atoms import boxes, equal_boxes, overlap
from engine.dualsparse.emphasis import emphasise, part_edges
from engine.dualsparse.lasso import sparse_code
from engine.dualsparse.learning import learn_atoms

PREFERRED_ATOMS = 3  # what a 3D code space can show
PAPER_START = 10
# Per curve, since the squared error grows with their number. For curves that span about 2.
PRODUCTS = np.geomspace(0.003, 1.0, 13)
SEARCH_TOLERANCE = 1e-6
OVERLAP_WEIGHT = 0.5
COUNT_WEIGHT = 0.3  # the price of each atom more or fewer than preferred


@dataclass(frozen=True, eq=False)
class Candidate:
    """The atoms that one start reaches at one product."""

    product: float
    start: Floats
    atoms: Floats
    objective: float
    error: float
    overlap: float  # µ⁺


@dataclass(frozen=True, eq=False)
class Search:
    """The search for about `preferred` atoms of some curves.

    Its starts are fixed. A `seed` disturbs them, to test how much the result depends on them.
    """

    curves: Floats
    preferred: int = PREFERRED_ATOMS
    seed: int | None = None

    @cached_property
    def training(self) -> Floats:
        """What the atoms are fitted to. They are judged on the curves themselves."""
        return emphasise(self.curves, self.preferred)

    @cached_property
    def starts(self) -> list[Floats]:
        length = self.curves.shape[1]
        starts = [
            boxes(part_edges(self.curves, self.preferred)),
            equal_boxes(self.preferred, length),
            equal_boxes(PAPER_START, length),
        ]
        if self.seed is None:
            return starts
        random = np.random.default_rng(self.seed)
        return [start + random.normal(0, 0.5 / np.sqrt(length), start.shape) for start in starts]

    @property
    def products(self) -> list[float]:
        return (PRODUCTS * len(self.curves)).tolist()

    def choose(self, product: float | None = None) -> Candidate:
        """The best candidate at `product`, or along the whole path if none is given."""
        return min(self.path() if product is None else [self._best_at(product)], key=self._cost)

    def path(self) -> list[Candidate]:
        """The best candidate at each product, from the smallest up."""
        return [self._best_at(product) for product in self.products]

    def descend(self, start: Floats, product: float) -> Candidate:
        fit = learn_atoms(self.training, start, 1.0, product, tol=SEARCH_TOLERANCE)
        atoms = fit.atoms
        error = relative_error(self.curves, atoms)
        return Candidate(product, start, atoms, float(fit.objective[-1]), error, overlap(atoms))

    def _best_at(self, product: float) -> Candidate:
        """The lowest loss among the starts that end nearest to the preferred number of atoms."""
        ends = [self.descend(start, product) for start in self.starts]
        return min(ends, key=lambda end: (abs(len(end.atoms) - self.preferred), end.objective))

    def _cost(self, candidate: Candidate) -> float:
        miscount = abs(len(candidate.atoms) - self.preferred)
        return candidate.error + OVERLAP_WEIGHT * candidate.overlap + COUNT_WEIGHT * miscount


def relative_error(curves: Floats, atoms: Floats, alpha: float = 1.0) -> float:
    """‖X − CD‖ / ‖X‖ for the lasso's codes."""
    remainder = curves - sparse_code(curves, atoms, alpha) @ atoms
    return float(np.linalg.norm(remainder) / (np.linalg.norm(curves) or 1.0))
