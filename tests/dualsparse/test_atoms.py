from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.dualsparse import floating
from engine.dualsparse.atoms import coherence, equal_boxes, matched_cosines, normalise, overlap
from engine.dualsparse.coclustering import block_shares, cocluster
from engine.dualsparse.comparators import orthogonal_atoms, standard_atoms
from engine.dualsparse.floating import float_atoms, shift_limits, shifted
from engine.dualsparse.lasso import sparse_code
from engine.dualsparse.selection import Search, relative_error

TIME = np.arange(300)


def bump(at, width=12):
    return np.exp(-(((TIME - at) / width) ** 2))


ATOMS = normalise(np.array([1 + TIME / 300, bump(100), bump(160)]))


def test_orthogonal_atoms_can_still_overlap():
    atoms = np.array([[1.0, 1.0], [2.0, -2.0]])
    assert (coherence(atoms), overlap(atoms)) == pytest.approx((0, 1))
    assert overlap(equal_boxes(3, 10)) == overlap(atoms[:1]) == 0


@pytest.mark.parametrize("gamma", [None, 0.5])
def test_planted_shifts_are_found(gamma):
    curve = 5 * ATOMS[0] + 2 * bump(80) + bump(171)
    _, shifts, fitted = float_atoms(curve[None], ATOMS, shift_limits(ATOMS), 0.1, gamma)
    assert shifts.tolist() == [[0, -20, 11]]
    assert np.abs(fitted - curve).max() < 0.05


def test_islands_neither_merge_nor_leave_and_a_backdrop_stays():
    atoms = np.vstack([ATOMS, normalise(bump(280)[None])])
    limits = shift_limits(atoms)
    assert limits[0].tolist() == [0, 0]
    assert limits[1, 0] == -45
    assert 0 < limits[3, 1] < 20
    for shifts in product(*limits[1:]):
        moved = np.vstack(
            [shifted(a, np.array([s])) for a, s in zip(atoms[1:], shifts, strict=True)]
        )
        assert overlap(moved) <= overlap(atoms[1:]) + floating.MAX_ADDED_OVERLAP


@given(st.integers(0, 999))
def test_shifting_never_worsens_the_objective(seed):
    curves = np.random.default_rng(seed).normal(size=(3, 300)).cumsum(axis=1) / 10

    def objective(codes, fitted):
        return np.sum((curves - fitted) ** 2, axis=1) / 2 + np.abs(codes).sum(axis=1)

    plain = sparse_code(curves, ATOMS, 1.0)
    codes, _, fitted = float_atoms(curves, ATOMS, shift_limits(ATOMS), 1.0)
    assert np.all(objective(codes, fitted) <= objective(plain, plain @ ATOMS) + 1e-9)


def test_consistent_curves_get_an_atom_for_each_part_whatever_the_seed():
    parts = np.array([1.5 * bump(150, 25), bump(50, 20), -bump(250, 20)])
    curves = parts.sum(axis=0) + np.random.default_rng(0).normal(0, 0.02, (12, 300))
    chosen = Search(curves).choose()
    assert np.sum(chosen.atoms * normalise(parts), axis=1).min() > 0.95
    assert chosen.overlap <= 0.35
    assert matched_cosines(chosen.atoms, Search(curves, seed=1).choose().atoms).min() > 0.98
    assert np.array_equal(Search(curves).choose(chosen.product).atoms, chosen.atoms)


def test_the_comparators_fit_and_one_is_orthogonal():
    curves = np.random.default_rng(0).uniform(0, 8, (20, 3)) @ ATOMS
    start = equal_boxes(4, 300)
    standard, orthogonal = standard_atoms(curves, start, 0.2), orthogonal_atoms(curves, start, 0.2)
    assert coherence(orthogonal) < 1e-9 < coherence(standard)
    for atoms in (standard, orthogonal):
        assert relative_error(curves, atoms, 0.2) < relative_error(curves, start, 0.2) / 3


def test_coclustering_finds_shuffled_blocks_and_sets_empty_ones_aside():
    random = np.random.default_rng(0)
    atom_blocks, curve_blocks = np.array([0, 1, 0, 2, 1, 2, 2]), random.integers(3, size=40)
    codes = (curve_blocks[:, None] == atom_blocks) * random.uniform(1, 3, (40, 7))
    codes[0] = codes[:, 6] = 0
    curve_groups, atom_groups = cocluster(codes, 3)
    assert atom_groups.tolist() == [0, 1, 0, 2, 1, 2, 3]
    assert curve_groups.tolist() == [3, *curve_blocks[1:]]
    assert block_shares(np.array([[3.0, -1.0], [0, 0]]), np.arange(2)).tolist() == [
        [0.75, 0.25],
        [0, 0],
    ]
