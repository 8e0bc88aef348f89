"""Choose the product αβ and the start, by the paper's trade of error against overlap.

Rescaling an atom against its codes shows that only the product shapes the atoms, so the search
runs along one line, with α = 1.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.dualsparse.atoms import equal_boxes, overlap
from engine.dualsparse.lasso import sparse_code
from engine.dualsparse.learning import learn_atoms

PREFERRED_ATOMS = 3  # what a 3D code space can show
PAPER_START = 10
# Per curve, since the squared error grows with their number. For curves that span about 1.
PRODUCTS = np.geomspace(0.003, 0.3, 15)
SEARCH_TOLERANCE = 1e-5
OVERLAP_WEIGHT = 1.0
COUNT_WEIGHT = 0.3  # the price of each atom more or fewer than preferred
RARITY_WEIGHT = 0.2


@dataclass(frozen=True, eq=False)
class Candidate:
    """The atoms that one start reaches at one product."""

    product: float
    start: Floats
    atoms: Floats
    error: float  # ‖X − CD‖ / ‖X‖, coded with α = 1
    overlap: float  # µ⁺
    cost: float  # what the choice minimises


def products_for(curves: Floats) -> Floats:
    return PRODUCTS * len(curves)


def try_start(curves: Floats, start: Floats, product: float, preferred: int) -> Candidate:
    atoms = learn_atoms(curves, start, 1.0, product, tol=SEARCH_TOLERANCE).atoms
    codes = sparse_code(curves, atoms, 1.0)
    error = float(np.linalg.norm(curves - codes @ atoms) / (np.linalg.norm(curves) or 1.0))
    mu_plus = overlap(atoms)
    rarity = float((codes == 0).mean(axis=0).max(initial=0.0))
    cost = error + OVERLAP_WEIGHT * mu_plus + RARITY_WEIGHT * rarity
    cost += COUNT_WEIGHT * abs(len(atoms) - preferred) + (len(atoms) < min(2, preferred)) * 2
    atoms[codes.sum(axis=0) < 0] *= -1  # so that each points the way that the curves go
    return Candidate(product, start, atoms, error, mu_plus, cost)


def best_at(
    curves: Floats, product: float, preferred: int = PREFERRED_ATOMS, seed: int | None = None
) -> Candidate:
    """The best of several starts at one product.

    The starts are fixed. A `seed` disturbs them, to test how much the result depends on them.
    """
    starts = _starts(preferred, curves.shape[1], seed)
    return _best([try_start(curves, start, product, preferred) for start in starts])


def product_path(
    curves: Floats, preferred: int = PREFERRED_ATOMS, seed: int | None = None
) -> list[Candidate]:
    """The best candidate at each product, from the smallest up."""
    return [best_at(curves, float(product), preferred, seed) for product in products_for(curves)]


def choose_atoms(
    curves: Floats,
    product: float | None = None,
    preferred: int = PREFERRED_ATOMS,
    seed: int | None = None,
) -> Candidate:
    """The best candidate at `product`, or along the whole path if none is given."""
    if product is not None:
        return best_at(curves, product, preferred, seed)
    return _best(product_path(curves, preferred, seed))


def _best(candidates: list[Candidate]) -> Candidate:
    return min(candidates, key=lambda candidate: candidate.cost)


def _starts(preferred: int, length: int, seed: int | None) -> list[Floats]:
    starts = [
        equal_boxes(n, length)
        for n in sorted({preferred, preferred + 1, preferred + 2, PAPER_START})
    ]
    if seed is None:
        return starts
    random = np.random.default_rng(seed)
    return [start + random.normal(0, 0.3 / np.sqrt(length), start.shape) for start in starts]
