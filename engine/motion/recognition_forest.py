"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), kept as plain arrays.

scikit-learn's take several times as long to grow, and can only be stored by pickling.
"""

import numpy as np

from engine.arrays import Floats, Ints, compiled
from engine.motion.features import Singles
from engine.motion.structure_model import Forest
from engine.progress import Progress

_ROWS_PER_TREE = 3000
_SPLITS_TRIED = 12
_LEAF_SIZE = 4
# A split of a large node is judged on about this many of its rows.
_ROWS_JUDGED = 64


def grow_forest(features: Singles, phases: Ints, count: int, progress: Progress) -> Forest:
    """Fit to (rows, features). The same input gives the same trees."""
    random = np.random.default_rng(0)
    columns = np.ascontiguousarray(features.T)
    varied = np.flatnonzero(np.ptp(columns, axis=1) > 0).astype(np.int64)
    counts = np.zeros((2, phases.max() + 1), dtype=np.int64)
    trees, roots = [], [0]
    for tree in range(count):
        progress(tree / count, "Learning to recognise gestures")
        rows = np.sort(random.permutation(len(phases))[:_ROWS_PER_TREE])
        asked, targets = np.full((2, 2 * len(rows)), -1, dtype=np.int64)
        thresholds = np.zeros(len(asked))
        bounds = np.zeros((len(asked), 2), dtype=np.int64)
        size = _grow(
            columns, varied, phases, rows, random, bounds, counts, asked, thresholds, targets
        )
        targets[asked >= 0] += roots[-1]
        trees.append((asked[:size], thresholds[:size], targets[:size]))
        roots.append(roots[-1] + size)
    return Forest(np.array(roots[:-1]), *map(np.concatenate, zip(*trees, strict=True)))


def vote(forest: Forest, features: Singles, phase_count: int) -> Floats:
    """The share of the trees that put each row in each phase."""
    votes = np.zeros((len(features), phase_count))
    _vote(forest.roots, forest.features, forest.thresholds, forest.targets, features, votes)
    return votes / len(forest.roots)


@compiled()
def _grow(
    columns: Singles,
    varied: Ints,
    phases: Ints,
    rows: Ints,
    random: np.random.Generator,
    bounds: Ints,
    counts: Ints,
    asked: Ints,
    thresholds: Floats,
    targets: Ints,
) -> int:
    """Fill one tree's nodes, breadth first, and return their number.

    A node's rows lie together in `rows`, between its `bounds`.
    """
    bounds[0, 1] = len(rows)
    node, size = 0, 1
    while node < size:
        start, end = bounds[node, 0], bounds[node, 1]
        stride = max(1, (end - start) // _ROWS_JUDGED)
        judged, commonest = 0, 0
        for phase in range(counts.shape[1]):
            counts[0, phase] = 0
        for at in range(start, end, stride):
            counts[0, phases[rows[at]]] += 1
            commonest = max(commonest, counts[0, phases[rows[at]]])
            judged += 1

        best = 0.0
        divisible = end - start > _LEAF_SIZE and commonest < judged and len(varied) > 0
        for _ in range(_SPLITS_TRIED if divisible else 0):
            feature = varied[int(random.random() * len(varied))]
            threshold = 0.0
            for _ in range(2):
                threshold += (
                    columns[feature, rows[start + int(random.random() * (end - start))]] / 2
                )
            for phase in range(counts.shape[1]):
                counts[1, phase] = 0
            below = 0
            for at in range(start, end, stride):
                is_below = columns[feature, rows[at]] < threshold
                counts[1, phases[rows[at]]] += is_below
                below += is_below
            if 0 < below < judged:
                lower, upper = 0, 0
                for phase in range(counts.shape[1]):
                    above = counts[0, phase] - counts[1, phase]
                    lower += counts[1, phase] * counts[1, phase]
                    upper += above * above
                purity = lower / below + upper / (judged - below)  # Gini's, up to a constant
                if purity > best:
                    best, asked[node], thresholds[node] = purity, feature, threshold

        if asked[node] < 0:
            targets[node] = phases[rows[start + int(random.random() * (end - start))]]
        else:
            middle = start
            for at in range(start, end):
                if columns[asked[node], rows[at]] < thresholds[node]:
                    rows[middle], rows[at] = rows[at], rows[middle]
                    middle += 1
            targets[node] = size
            bounds[size, 0], bounds[size, 1] = start, middle
            bounds[size + 1, 0], bounds[size + 1, 1] = middle, end
            size += 2
        node += 1
    return size


@compiled()
def _vote(
    roots: Ints, asked: Ints, thresholds: Floats, targets: Ints, features: Singles, votes: Floats
) -> None:
    for root in roots:
        for row in range(len(features)):
            node = root
            while asked[node] >= 0:
                node = targets[node] + (features[row, asked[node]] >= thresholds[node])
            votes[row, targets[node]] += 1
