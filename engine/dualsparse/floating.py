"""Floating atoms (Algorithm 2): local atoms slide in time to meet each curve."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.dualsparse.atoms import normalise
from engine.dualsparse.lasso import code_with_choices

MAX_WIDTH = 0.5  # of the window; a wider atom is a backdrop, and stays
MAX_SHIFT = 0.15  # of the window
MAX_SPILL = 0.15  # the share of its energy that an atom may push out of the window
MAX_ADDED_OVERLAP = 0.25  # how much µ⁺ between two floating atoms may grow


def shifted(atom: Floats, shifts: Ints) -> Floats:
    """Unit-norm copies of an atom, one for each shift; positive is later.

    The end values are held, so an atom that touches an end of the window leaves no step there.
    """
    source = np.arange(len(atom)) - shifts[:, None]
    return normalise(atom.take(source, mode="clip"))


def shift_limits(atoms: Floats) -> Ints:
    """(k, 2): the earliest and the latest shift of each atom, in samples.

    An atom floats if it is an island: a box with its ‖d‖₁ and ‖d‖₂ fills at most half the window.
    The islands' limits widen in turn, a sample at a time, for as long as each stays in the window
    and keeps clear of every other wherever that may be. So no allowed shifts merge two atoms.
    """
    count, length = atoms.shape
    limits = np.zeros((count, 2), dtype=np.int64)
    reach = int(MAX_SHIFT * length)
    islands = np.flatnonzero(np.abs(atoms).sum(axis=1) ** 2 <= MAX_WIDTH * length)
    if not len(islands):
        return limits
    local = atoms[islands]
    shifts = np.arange(-reach, reach + 1)
    bank = np.abs(np.concatenate([shifted(atom, shifts) for atom in local]))
    overlaps = (bank @ bank.T).reshape(len(local), len(shifts), len(local), len(shifts))
    merges = overlaps > overlaps[:, reach, :, reach][:, None, :, None] + MAX_ADDED_OVERLAP
    spill = np.cumsum(local**2, axis=1), np.cumsum(local[:, ::-1] ** 2, axis=1)
    allowed = np.tile(shifts == 0, (len(local), 1))
    for size in range(1, reach + 1):
        for j in range(len(local)):
            for side, direction in enumerate((-1, 1)):
                place = reach + direction * size
                if (
                    allowed[j, place - direction]
                    and spill[side][j, size - 1] <= MAX_SPILL
                    and not merges[j, place][allowed].any()
                ):
                    allowed[j, place] = True
                    limits[islands[j], side] = direction * size
    return limits


def float_atoms(
    curves: Floats, atoms: Floats, limits: Ints, alpha: float, gamma: float | None = None
) -> tuple[Floats, Ints, Floats]:
    """Code each curve with the atoms shifted to suit it: codes, shifts and reconstructions.

    By default a shift is taken only if it lowers the lasso's objective, which therefore never
    gets worse. Given `gamma`, the paper's Equation 12 chooses instead. An atom that ends up
    unused has no shift.
    """
    if not len(atoms):
        nothing = np.zeros((len(curves), 0))
        return nothing, nothing.astype(np.int64), np.zeros_like(curves)
    places = [np.arange(earliest, latest + 1) for earliest, latest in limits]
    bank = np.concatenate([shifted(*pair) for pair in zip(atoms, places, strict=True)])
    first = np.cumsum([0, *map(len, places)])
    home = first[:-1] - limits[:, 0]
    rows, codes = code_with_choices(curves, bank, first, home, alpha, gamma)
    return codes, np.where(codes != 0, rows - home, 0), np.einsum("nk,nkd->nd", codes, bank[rows])
