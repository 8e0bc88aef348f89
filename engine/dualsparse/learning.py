"""Algorithm 1: minimise ½‖X − CD‖² + α‖C‖₁ + β‖D‖₁ by alternating two lassos."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, compiled
from engine.dualsparse.atoms import arrange, normalise

MAX_ITER = 2000
TOLERANCE = 1e-7
# Which atoms survive is settled early, so the first iterations follow the paper's closely.
PLAIN_ITERATIONS = 4
PLAIN_SWEEPS = 8
SWEEPS = 2
ADAPTING_ROUNDS = 3
# A kernel that is not inlined is optimised twice, for itself and within its caller. A fresh compile
# runs one copy and a cached one the other, and with fast math their last digits differ.
inlined = compiled(fastmath=True, forceinline=True)


@dataclass(frozen=True, eq=False)
class Fit:
    atoms: Floats  # (survivors, d): unit norm, the trend first, then by time
    objective: Floats  # the loss after each iteration
    converged: bool
    history: Floats  # (iterations, starting atoms, d) if asked for; a vanished atom is zero


def learn_atoms(
    curves: Floats,
    start: Floats,
    alpha: float,
    beta: float,
    max_iter: int = MAX_ITER,
    tol: float = TOLERANCE,
    keep_history: bool = False,
) -> Fit:
    """Descend from the atoms `start` until an iteration gains less than `tol` of the loss."""
    atoms = np.array(start, dtype=float, order="C")
    objective = np.empty(max_iter)
    history = np.zeros((max_iter if keep_history else 0, *atoms.shape))
    curves = np.require(curves, float, ["C", "W"])
    survivors, iterations, converged = _alternate(
        curves, atoms, float(alpha), float(beta), float(tol), objective, history
    )
    atoms = arrange(atoms[:survivors], curves)
    return Fit(atoms, objective[:iterations], converged, history[:iterations])


def adapt_atoms(curves: Floats, atoms: Floats, product: float) -> Floats:
    """Refit atoms to other curves, each keeping its place and sign, so that codes stay comparable.

    An atom that these curves have no use for stays as it is.
    """
    curves, adapted = np.require(curves, float, ["C", "W"]), atoms.copy()
    for _ in range(ADAPTING_ROUNDS):
        codes = np.ascontiguousarray(np.linalg.lstsq(adapted.T, curves.T)[0])
        # At the balanced scale, each atom's penalty is what the full loss would charge it.
        weight = np.abs(codes).sum(axis=1) / np.abs(adapted).sum(axis=1)
        scale = np.sqrt(np.maximum(weight, 1e-12) / product)[:, None]
        rows = adapted * scale
        codes /= scale
        _descend(rows @ rows.T, rows @ curves.T, 1.0, codes, PLAIN_SWEEPS)
        _descend(codes @ codes.T, codes @ curves, product, rows, PLAIN_SWEEPS)
        adapted = np.where(rows.any(axis=1, keepdims=True), normalise(rows), adapted)
    return adapted


@inlined
def _descend(gram: Floats, corr: Floats, penalty: float, rows: Floats, sweeps: int) -> None:
    """Coordinate descent on many lassos that share a Gram matrix, one to a column of `rows`.

    The inner loops run across the lassos, so that they compile to vector instructions.
    """
    k, width = rows.shape
    pull = np.empty(width)
    for _ in range(sweeps):
        for j in range(k):
            source = corr[j]
            for first in range(1, k, 3):  # three other rows a pass, to spare loads and stores
                a, b, c = (j + first) % k, (j + first + 1) % k, (j + first + 2) % k
                u, v, w = gram[j, a], gram[j, b] * (first + 1 < k), gram[j, c] * (first + 2 < k)
                row_a, row_b, row_c = rows[a], rows[b], rows[c]
                if first == 1:
                    for t in range(width):
                        pull[t] = source[t] - u * row_a[t] - v * row_b[t] - w * row_c[t]
                else:
                    for t in range(width):
                        pull[t] -= u * row_a[t] + v * row_b[t] + w * row_c[t]
            if k > 1:
                source = pull
            inverse, row = 1.0 / gram[j, j] if gram[j, j] > 0.0 else 0.0, rows[j]
            for t in range(width):
                row[t] = (source[t] - min(max(source[t], -penalty), penalty)) * inverse


@inlined
def _products(left: Floats, right: Floats) -> Floats:
    """left · rightᵀ. For a small result, calling BLAS costs more than the arithmetic."""
    if len(left) * len(right) > 64:
        return np.dot(left, right.T)
    result = np.empty((len(left), len(right)))
    for i in range(len(left)):
        for j in range(len(right)):
            total = 0.0
            for t in range(left.shape[1]):
                total += left[i, t] * right[j, t]
            result[i, j] = total
    return result


@inlined
def _blend(target: Floats, keep: float, source: Floats, take: float) -> None:
    for j in range(len(target)):
        for t in range(target.shape[1]):
            target[j, t] = keep * target[j, t] + take * source[j, t]


@inlined
def _advance(new: Floats, kept: Floats, row: int, place: int, leap: float) -> None:
    """Keep a new row, at `place`, and leave there in `new` a point further along its step."""
    if place != row:
        for t in range(new.shape[1]):
            new[place, t], kept[place, t] = new[row, t], kept[row, t]
    ahead, last = new[place], kept[place]
    for t in range(len(ahead)):
        value = ahead[t]
        ahead[t] = value + leap * (value - last[t])
        last[t] = value


@compiled(fastmath=True)
def _alternate(
    curves: Floats,
    atoms: Floats,
    alpha: float,
    beta: float,
    tol: float,
    objective: Floats,
    history: Floats,
) -> tuple[int, int, bool]:
    """Leave the survivors in the first rows of `atoms`; return their count, the iterations
    taken, and whether the loss settled.

    Three things shorten the paper's loop. Vanished atoms are dropped at once, since they cannot
    return. Each atom's scale is balanced against its codes'. And each iteration starts from a
    point ahead of the last, along the last step, unless that raises the loss.
    """
    n, d = curves.shape
    k = len(atoms)
    codes = np.zeros((k, n))  # transposed, so that both lassos work along rows
    new_codes, new_atoms = np.zeros((k, n)), np.zeros((k, d))
    _blend(new_atoms, 0.0, atoms, 1.0)
    energy = 0.0
    for i in range(n):
        for t in range(d):
            energy += curves[i, t] * curves[i, t] / 2
    # With many curves the products dominate, and exact lassos find better minima for little more.
    thoroughness = min(1 + n // 50, 4)
    done, streak, previous = 0, 0, 0.0
    while done < len(objective):
        plain = done < PLAIN_ITERATIONS
        sweeps = (PLAIN_SWEEPS if plain else SWEEPS) * thoroughness
        c, a = new_codes[:k], new_atoms[:k]
        _descend(_products(a, a), _products(a, curves), alpha, c, sweeps)
        code_gram, corr = _products(c, c), np.dot(c, curves)
        _descend(code_gram, corr, beta, a, sweeps)

        atom_gram = _products(a, a)
        loss, vanished = energy, False
        for j in range(k):
            code_cost, atom_cost = 0.0, 0.0
            for other in range(k):
                loss += code_gram[j, other] * atom_gram[j, other] / 2
            for i in range(n):
                code_cost += alpha * abs(c[j, i])
            for t in range(d):
                atom_cost += beta * abs(a[j, t])
                loss -= a[j, t] * corr[j, t]
            scale = 1.0
            if code_cost * atom_cost > 0.0 and not plain:
                scale = np.sqrt(code_cost / atom_cost)
                for i in range(n):
                    c[j, i] /= scale
                for t in range(d):
                    a[j, t] *= scale
            if atom_gram[j, j] > 0.0:
                loss += code_cost / scale + atom_cost * scale
            else:
                vanished = True

        if streak > 1 and loss > previous:  # the leap overshot: repeat without it
            _blend(c, 0.0, codes, 1.0)
            _blend(a, 0.0, atoms, 1.0)
            streak = 0
            continue
        settled = done > 0 and previous - loss <= tol * loss
        leapt = streak > 1
        streak = 0 if plain or vanished or settled else streak + 1
        leap = max(streak - 1, 0) / (streak + 2)
        survivors = 0
        for j in range(k):
            if atom_gram[j, j] > 0.0:
                _advance(c, codes, j, survivors, leap)
                _advance(a, atoms, j, survivors, leap)
                survivors += 1
        k = survivors
        if len(history):
            _blend(history[done][:k], 0.0, atoms, 1.0)
        objective[done] = previous = loss
        done += 1
        if k == 0 or (settled and not leapt):
            return k, done, True
    return k, done, False
