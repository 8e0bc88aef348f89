"""Plain measures and arrangements of a dictionary."""

from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Ints


def boxes(edges: Ints) -> Floats:
    """Atoms of unit norm, each flat from one edge up to the next."""
    atoms = np.zeros((len(edges) - 1, edges[-1]))
    for atom, (start, end) in zip(atoms, pairwise(edges.tolist()), strict=True):
        atom[start:end] = max(end - start, 1) ** -0.5
    return atoms


def equal_boxes(count: int, length: int) -> Floats:
    """The paper's start. There cannot be more boxes than samples."""
    count = min(count, length)
    return boxes(np.arange(count + 1) * length // count)


def normalise(atoms: Floats) -> Floats:
    """Scale to unit norm; an atom that is all zero stays so."""
    norms = np.sqrt(np.einsum("ij,ij->i", atoms, atoms))
    return atoms / np.where(norms > 0, norms, 1.0)[:, None]


def centres(atoms: Floats) -> Floats:
    """The sample about which each unit atom's energy balances."""
    return atoms**2 @ np.arange(atoms.shape[1], dtype=float)


def arrange(atoms: Floats, curves: Floats) -> Floats:
    """Normalise, point each atom the way of the mean curve, and put the trend first.

    The trend is the atom that carries most of the mean curve. The rest follow by time.
    """
    if not len(atoms):
        return atoms
    atoms = normalise(atoms)
    carried = atoms @ curves.sum(axis=0)
    atoms[carried < 0] *= -1
    place = centres(atoms)
    place[np.abs(carried).argmax()] = -1
    return atoms[place.argsort(kind="stable")]


def coherence(atoms: Floats) -> float:
    """µ, Equation 2: the largest absolute cosine between two atoms; 0 for fewer than two."""
    unit = normalise(atoms)
    cosines = np.abs(unit @ unit.T)
    np.fill_diagonal(cosines, 0.0)
    return float(cosines.max(initial=0.0))


def overlap(atoms: Floats) -> float:
    """µ⁺, Equation 3: µ of the atoms' absolute values. It is 0 only if no two share a sample."""
    return coherence(np.abs(atoms))


def matched_cosines(atoms: Floats, others: Floats) -> Floats:
    """Each atom's cosine with its partner among `others`, paired one to one; 0 without one."""
    from scipy.optimize import linear_sum_assignment

    cosines = np.abs(normalise(atoms) @ normalise(others).T)
    rows, partners = linear_sum_assignment(cosines, maximize=True)
    matched = np.zeros(len(atoms))
    matched[rows] = cosines[rows, partners]
    return matched
