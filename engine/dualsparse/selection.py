"""Choose the product αβ, by the paper's trade of error against overlap.

Rescaling an atom against its codes shows that only the product shapes the atoms, so the search
runs along one line. Codes are then made with α = 1.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.arrays import Floats
from engine.dualsparse.atoms import boxes, normalise, overlap
from engine.dualsparse.emphasis import emphasise, part_edges
from engine.dualsparse.lasso import sparse_code
from engine.dualsparse.learning import Fit, learn_atoms

PREFERRED_ATOMS = 3  # what a 3D code space can show
# Per curve, since the squared error grows with their number. For curves that span about 2.
PRODUCTS = np.geomspace(0.008, 0.8, 15)
# Too small to choose; beginning there, the start hardly matters.
LEAD_IN = (0.0001, 0.0005, 0.002)
TOLERANCE = 1e-8  # the loss is flat at small products
DISTURBANCE = 0.5  # the norm of a seed's noise, added to a start of norm 1
OVERLAP_WEIGHT = 0.5
COUNT_WEIGHT = 0.3  # the price of each atom more or fewer than preferred


@dataclass(frozen=True, eq=False)
class Candidate:
    """The atoms that one start reaches at one product."""

    product: float
    atoms: Floats
    error: float
    overlap: float  # µ⁺


@dataclass(frozen=True, eq=False)
class Search:
    """The search for about `preferred` atoms of some curves.

    Its start is fixed. A `seed` disturbs it, to test how much the result depends on it.
    """

    curves: Floats
    preferred: int = PREFERRED_ATOMS
    seed: int | None = None

    @cached_property
    def training(self) -> Floats:
        """What the atoms are fitted to. They are judged on the curves themselves."""
        return emphasise(self.curves, self.preferred)

    @cached_property
    def start(self) -> Floats:
        """The mean curve, cut into its parts. Other starts may end in an atom of accidents."""
        parts = boxes(part_edges(self.curves, self.preferred))
        start = normalise(parts * self.curves.mean(axis=0))
        if self.seed is None:
            return start
        return start + DISTURBANCE * normalise(
            np.random.default_rng(self.seed).normal(size=start.shape)
        )

    @property
    def products(self) -> list[float]:
        return (PRODUCTS * len(self.curves)).tolist()

    def choose(self, product: float | None = None) -> Candidate:
        """The atoms at `product`, or the best along the whole path if none is given."""
        if product is not None:
            # A product that has been through a division by α is still the same rung.
            rungs = [rung for rung in self.products if rung < product * (1 - 1e-9)]
            return self.path([*rungs, product])[-1]
        path = self.path(self.products)
        # Just short of the product at which an atom vanishes, the atoms are fragile. So a product
        # is only as good as the worse of itself and the next.
        costs = [max(self._cost(here), self._cost(after)) for here, after in pairwise(path)]
        return path[int(np.argmin(costs))]

    def path(self, products: list[float]) -> list[Candidate]:
        """Each of the rising products, starting from the atoms of the one before.

        Fresh starts would hop between local minima, and the choice would go to a lucky one.
        """
        path: list[Candidate] = []
        for product in [*(small * len(self.curves) for small in LEAD_IN), *products]:
            start = path[-1].atoms if path and len(path[-1].atoms) else self.start
            path.append(self.descend(start, product))
        return path[len(LEAD_IN) :]

    def descend(self, start: Floats, product: float) -> Candidate:
        atoms = self.fit(start, product).atoms
        return Candidate(product, atoms, relative_error(self.curves, atoms), overlap(atoms))

    def fit(self, start: Floats, product: float, keep_history: bool = False) -> Fit:
        """Splitting the product evenly keeps the first coding from wiping out a faint part."""
        root = product**0.5
        return learn_atoms(
            self.training, start, root, root, tol=TOLERANCE, keep_history=keep_history
        )

    def _cost(self, candidate: Candidate) -> float:
        miscount = abs(len(candidate.atoms) - self.preferred)
        return candidate.error + OVERLAP_WEIGHT * candidate.overlap + COUNT_WEIGHT * miscount


def relative_error(curves: Floats, atoms: Floats, alpha: float = 1.0) -> float:
    """‖X − CD‖ / ‖X‖ for the lasso's codes."""
    remainder = curves - sparse_code(curves, atoms, alpha) @ atoms
    return float(np.linalg.norm(remainder) / (np.linalg.norm(curves) or 1.0))
