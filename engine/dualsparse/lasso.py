"""Exact lasso codes, for fixed atoms and for atoms that may each take one of several places."""

import numpy as np

from engine.arrays import Floats, Ints, compiled

# Keeps the factorisation defined when the atoms in use are linearly dependent.
RIDGE = 1e-13
# A better place must win by more than rounding, so that a tie leaves an atom where it is.
MARGIN = 1e-9


def sparse_code(curves: Floats, atoms: Floats, alpha: float) -> Floats:
    """Minimise ½‖x − cD‖² + α‖c‖₁ for each row x of `curves`: (n, d), (k, d) -> (n, k)."""
    codes = np.zeros((len(curves), len(atoms)))
    _code_rows(atoms @ atoms.T, np.ascontiguousarray(curves @ atoms.T), float(alpha), codes)
    return codes


def code_with_choices(
    curves: Floats, bank: Floats, first: Ints, home: Ints, alpha: float, gamma: float | None
) -> tuple[Ints, Floats]:
    """Pick for each curve one row of `bank` for each atom; return the rows and their codes.

    Atom j may be any of the rows from `first[j]` up to `first[j + 1]`, and starts as `home[j]`.
    Without `gamma` a move must lower the lasso's objective. With it, it must raise
    |x·d| − γ‖x − cD‖; the absolute value is because an atom's sign is arbitrary.
    """
    rows = np.tile(home, (len(curves), 1))
    codes = np.zeros(rows.shape)
    _choose_rows(
        bank @ bank.T,
        np.ascontiguousarray(curves @ bank.T),
        np.einsum("ij,ij->i", curves, curves),
        first,
        float(alpha),
        -1.0 if gamma is None else float(gamma),
        rows,
        codes,
    )
    return rows, codes


@compiled()
def _solve(
    gram: Floats, corr: Floats, alpha: float, code: Floats, work: Floats, active: Ints
) -> None:
    """An active-set method: admit the atom that most violates optimality, solve on the set with
    signs fixed, and stop short to drop any atom whose code would change sign.

    Unlike coordinate descent, it is not slowed by atoms that are nearly alike. `work` is
    (k + 2, k) and `active` (k,); both are scratch space.
    """
    k = len(corr)
    sign, goal = work[k], work[k + 1]
    size = 0
    for j in range(k):
        code[j] = 0.0
    for _ in range(20 * k):
        entering, pull = -1, 0.0
        for j in range(k):
            if code[j] == 0.0:
                slope = corr[j]
                for a in range(size):
                    slope -= gram[j, active[a]] * code[active[a]]
                if abs(slope) > abs(pull) and abs(slope) > alpha + 1e-11 * abs(corr[j]):
                    entering, pull = j, slope
        if entering < 0:
            return
        active[size] = entering
        sign[size] = 1.0 if pull > 0 else -1.0
        factored = size
        size += 1
        while size:
            for a in range(factored, size):  # Cholesky, from the first row that changed
                for b in range(a + 1):
                    value = gram[active[a], active[b]]
                    for c in range(b):
                        value -= work[a, c] * work[b, c]
                    if b < a:
                        work[a, b] = value / work[b, b]
                    else:
                        work[a, a] = np.sqrt(max(value, RIDGE * gram[active[a], active[a]]))
            for a in range(size):
                value = corr[active[a]] - alpha * sign[a]
                for b in range(a):
                    value -= work[a, b] * goal[b]
                goal[a] = value / work[a, a]
            for a in range(size - 1, -1, -1):
                value = goal[a]
                for b in range(a + 1, size):
                    value -= work[b, a] * goal[b]
                goal[a] = value / work[a, a]
            step, leaving = 1.0, -1
            for a in range(size):
                if goal[a] * sign[a] < 0:
                    reach = code[active[a]] / (code[active[a]] - goal[a])
                    if reach < step:
                        step, leaving = reach, a
            for a in range(size):
                code[active[a]] += step * (goal[a] - code[active[a]])
            if leaving < 0:
                break
            code[active[leaving]] = 0.0
            size -= 1
            for a in range(leaving, size):
                active[a], sign[a] = active[a + 1], sign[a + 1]
            factored = leaving


@compiled()
def _code_rows(gram: Floats, corr: Floats, alpha: float, codes: Floats) -> None:
    k = len(gram)
    work, active = np.empty((k + 2, k)), np.empty(k, np.int64)
    for i in range(len(corr)):
        _solve(gram, corr[i], alpha, codes[i], work, active)


@compiled()
def _choose_rows(
    bank_gram: Floats,
    bank_corr: Floats,
    energy: Floats,
    first: Ints,
    alpha: float,
    gamma: float,
    rows: Ints,
    codes: Floats,
) -> None:
    """Try every place of one atom at a time. A negative `gamma` asks for the lasso's objective."""
    k = rows.shape[1]
    work, active = np.empty((k + 2, k)), np.empty(k, np.int64)
    gram, corr, code = np.empty((k, k)), np.empty(k), np.empty(k)
    for i in range(len(rows)):
        chosen = rows[i]
        for turn in range(2 * k if gamma < 0 else k):  # Equation 12 visits each atom once
            j = turn % k
            best, best_row = np.inf, chosen[j]
            for attempt in range(first[j] - 1, first[j + 1]):
                chosen[j] = best_row if attempt < first[j] else attempt  # its present place first
                for a in range(k):
                    corr[a] = bank_corr[i, chosen[a]]
                    for b in range(k):
                        gram[a, b] = bank_gram[chosen[a], chosen[b]]
                _solve(gram, corr, alpha, code, work, active)
                squared, size = energy[i], 0.0
                for a in range(k):
                    size += abs(code[a])
                    squared -= 2 * code[a] * corr[a]
                    for b in range(k):
                        squared += code[a] * gram[a, b] * code[b]
                if gamma < 0:
                    cost = squared / 2 + alpha * size
                else:
                    cost = gamma * np.sqrt(max(squared, 0.0)) - abs(corr[j])
                if cost < best - MARGIN:
                    best, best_row = cost, chosen[j]
                    for a in range(k):
                        codes[i, a] = code[a]
            chosen[j] = best_row
