"""Read a matrix of codes on joined dictionaries: whose atoms each curve uses, and what groups."""

import warnings

import numpy as np

from engine.arrays import Floats, Ints


def block_shares(codes: Floats, atom_blocks: Ints) -> Floats:
    """(n, blocks): the share of each curve's absolute code in each block; zeros if it has none."""
    totals = np.abs(codes) @ np.eye(atom_blocks.max() + 1)[atom_blocks]
    whole = totals.sum(axis=1, keepdims=True)
    return totals / np.where(whole > 0, whole, 1.0)


def cocluster(codes: Floats, count: int) -> tuple[Ints, Ints]:
    """Group curves and atoms together from the codes alone, by Dhillon's spectral method.

    Returns a group for each curve and for each atom, numbered in the order of their first atoms.
    A curve with no code, or an atom that nothing uses, goes into an extra last group.
    """
    from sklearn.cluster import SpectralCoclustering
    from sklearn.exceptions import ConvergenceWarning

    size = np.abs(codes)
    coded, used = size.any(axis=1), size.any(axis=0)
    count = min(count, int(coded.sum()), int(used.sum()))
    curve_groups, atom_groups = np.where(coded, 0, count), np.where(used, 0, count)
    if count < 2:
        return curve_groups, atom_groups
    size = size[np.ix_(coded, used)]
    search = SpectralCoclustering(count, n_init=10 if len(size) < 2000 else 1, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct curves than groups
        # A faint link between everything keeps the graph in one piece, which the method needs.
        search.fit(size + 0.02 * size.mean())
    order = list(dict.fromkeys([*search.column_labels_, *range(count)]))
    number = np.argsort(order)
    curve_groups[coded] = number[search.row_labels_]
    atom_groups[used] = number[search.column_labels_]
    return curve_groups, atom_groups
