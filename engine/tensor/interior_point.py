"""The compiled LogDet solver: a primal-dual interior-point method for one whitened sample.

    minimise  costᵀx + ½ xᵀ curvature x − log det M,   M = Σ xᵢBᵢ ⪯ I,   x ≥ 0

Three pairs of primal and dual variables are driven to M Y = I, (I − M) Z = µ I and x s = µ, as µ
falls to zero. The two matrix pairs are blocks 0 and 1 of `primal` and `dual`. An iteration is one
predictor and one corrector (Mehrotra) along the HKM direction. Only Cholesky factors are used:
unlike eigenvalues, they stay accurate when rows differ in scale by many orders.

A symmetric matrix is "packed" as its lower triangle, row by row.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from engine.arrays import Bools, Floats, compiled

# Sums may be reordered, which lets them be vectorised; NaN and infinity keep their meaning.
# Kernels are called only by other kernels, and leaving out their wrappers halves the compile time.
kernel = compiled(
    fastmath={"reassoc", "contract"},
    error_model="numpy",
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
)


@intrinsic
def _borrow(typing_context: Any, array: Any) -> Any:
    """An argument without its reference count: safe within the call, as the caller holds it.

    Counting the references of every view took a quarter of the time on small matrices.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), generate


@kernel
def _cholesky(matrix: Floats) -> bool:
    """Overwrite the lower triangle with its factor L, diagonal inverted. False if not definite."""
    for j in range(len(matrix)):
        pivot = matrix[j, j]
        for k in range(j):
            pivot -= matrix[j, k] * matrix[j, k]
        if not pivot > 0:
            return False
        # The root and the division do not wait for each other, as they would in 1 / √pivot.
        matrix[j, j] = scale = np.sqrt(pivot) * (1 / pivot)
        for i in range(j + 1, len(matrix)):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = total * scale
    return True


@kernel
def _substitute(factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with (L Lᵀ)⁻¹ vector."""
    for i in range(len(factor)):
        total = vector[i]
        for k in range(i):
            total -= factor[i, k] * vector[k]
        vector[i] = total * factor[i, i]
    for i in range(len(factor) - 1, -1, -1):
        value = vector[i] * factor[i, i]
        vector[i] = value
        for k in range(i):
            vector[k] -= factor[i, k] * value


@kernel
def _invert(matrix: Floats, inverse: Floats, scratch: Floats) -> bool:
    """Fill `inverse`. False if the matrix is not definite."""
    size = len(matrix)
    for i in range(size):
        for j in range(size):
            inverse[i, j], scratch[i, j] = matrix[i, j], 0.0
    definite = _cholesky(inverse)
    for i in range(size):
        scratch[i, i] = inverse[i, i]
        for k in range(i):
            weight = inverse[i, k] * scratch[i, i]
            for j in range(k + 1):
                scratch[i, j] -= weight * scratch[k, j]
    np.dot(scratch.T, scratch, inverse)
    return definite


@kernel
def _log_det(matrix: Floats, scratch: Floats) -> float:
    for i in range(len(matrix)):
        for j in range(i + 1):
            scratch[i, j] = matrix[i, j]
    if not _cholesky(scratch):
        return -np.inf
    total = 0.0
    for i in range(len(matrix)):
        total -= 2 * np.log(scratch[i, i])
    return total


@kernel
def _mix(packed: Floats, weights: Floats, mixture: Floats, row: Floats) -> None:
    """mixture = Σ weightᵢ Bᵢ."""
    np.dot(weights, packed, row)
    k = 0
    for i in range(len(mixture)):
        for j in range(i + 1):
            mixture[i, j] = mixture[j, i] = row[k]
            k += 1


@kernel
def _project(packed: Floats, matrix: Floats, products: Floats, row: Floats) -> None:
    """productsᵢ = ⟨Bᵢ, matrix⟩."""
    k = 0
    for i in range(len(matrix)):
        for j in range(i + 1):
            row[k] = matrix[i, j] + (matrix[j, i] if j < i else 0.0)
            k += 1
    np.dot(packed, row, products)


@kernel
def _reach(
    vector: Floats, step: Floats, blocks: Floats, block_steps: Floats, final: bool, scratch: Floats
) -> float:
    """Nearly the longest step that leaves the vector positive and both blocks definite."""
    # A final step is cut short by a margin, so it looks a little beyond 1, and more closely.
    rate, slop = (0.98, 0.15) if final else (1.0, 0.5)
    for n in range(len(vector)):
        if -step[n] > rate * vector[n]:
            rate = -step[n] / vector[n]
    limit = 1 / rate
    for b in range(1, -1, -1):
        low, high, length = 0.0, limit, limit
        for _ in range(60):
            for i in range(len(scratch)):
                for j in range(i + 1):
                    scratch[i, j] = blocks[b, i, j] + length * block_steps[b, i, j]
            if _cholesky(scratch):
                low = length
            else:
                high = length
            # What counts is the share of the way that is left, so look closer near a full step.
            if high - low <= slop * min(low, max(1 - low, 0.02)):
                break
            length = (low + high) / 2 if low > 0 or high < 0.85 * limit else 0.9 * high
        limit = low
    return limit


@kernel
def _advance(
    vector: Floats, step: Floats, blocks: Floats, block_steps: Floats, length: float
) -> None:
    for n in range(len(vector)):
        vector[n] += length * step[n]
    for b in range(2):
        for i in range(blocks.shape[1]):
            for j in range(blocks.shape[1]):
                blocks[b, i, j] += length * block_steps[b, i, j]


@kernel
def _sandwich(
    inverse: Floats, step: Floats, other: Floats, result: Floats, scratch: Floats
) -> None:
    """result = the symmetric part of inverse · step · other."""
    np.dot(step, other, scratch)
    np.dot(inverse, scratch, result)
    for i in range(len(result)):
        for j in range(i):
            result[i, j] = result[j, i] = (result[i, j] + result[j, i]) / 2


@kernel
def _certify(
    packed: Floats,
    cost: Floats,
    curvature: Floats,
    x: Floats,
    candidate: Floats,
    dual: Floats,
    scratch: tuple[Floats, Floats, Floats],
) -> tuple[float, float]:
    """The candidate's objective, and what the duals of `x` prove about the optimum."""
    square, row, vectors = scratch
    bend, gain, price = vectors[0], vectors[1], vectors[2]
    _mix(packed, candidate, square, row)
    np.dot(curvature, candidate, bend)
    value = -_log_det(square, square)
    for n in range(len(x)):
        value += candidate[n] * (cost[n] + bend[n] / 2)

    # Weak duality holds once Y is scaled so that no atom gains more than it costs.
    np.dot(curvature, x, bend)
    _project(packed, dual[0], gain, row)
    _project(packed, dual[1], price, row)
    bound, ratio = _log_det(dual[0], square), np.inf
    for n in range(len(x)):
        bound -= x[n] * bend[n] / 2
        ratio = min(ratio, (cost[n] + bend[n] + price[n]) / gain[n])
    for i in range(len(square)):
        bound += 1 + np.log(ratio) - dual[1, i, i]
    return value, bound if ratio > 0 else -np.inf


@kernel
def _hessian(
    atoms: Floats,
    packed: Floats,
    inverse: Floats,
    dual: Floats,
    hessian: Floats,
    scratch: tuple[Floats, Floats, Floats],
) -> None:
    """Hᵢⱼ = ⟨Bᵢ, M⁻¹ Bⱼ Y + (I − M)⁻¹ Bⱼ Z⟩."""
    d, m, _ = atoms.shape
    halves, images, packed_images = scratch
    for b in range(2):
        np.dot(atoms.reshape((d * m, d)), dual[b], halves[b])
    np.dot(
        inverse.reshape((2 * d, d)).T, halves.reshape((2 * d, m * d)), images.reshape((d, m * d))
    )
    for n in range(m):
        k = 0
        for i in range(d):
            for j in range(i):
                packed_images[n, k + j] = images[i, n, j] + images[j, n, i]
            packed_images[n, k + i] = images[i, n, i]
            k += i + 1
    np.dot(packed_images, packed.T, hessian)


@kernel
def _drop_fading(x: Floats, s: Floats, dx: Floats, ds: Floats, late: bool, sparse: Floats) -> bool:
    """Copy x, with zero for each code that is bound for it. False while some are hard to tell.

    Of a code and its dual, one goes to zero: the smaller, or the one that last shrank faster.
    If they are still close when it is `late`, both do, as when the atoms rebuild a sample exactly.
    """
    clear = True
    for n in range(len(x)):
        close = x[n] < 1e3 * s[n]
        fading = x[n] < s[n] or dx[n] / x[n] < min(ds[n] / s[n], -1.0) or (close and late)
        sparse[n] = 0.0 if fading else x[n]
        clear &= fading or not close
    return clear


@kernel
def _solve(
    atoms: Floats,
    cost: Floats,
    curvature: Floats,
    start: float,
    answer: Floats,
    dual: Floats,
    tol: float,
    max_iter: int,
    room: tuple[Floats, Floats, Floats, Floats, Floats, Floats, Floats, Floats],
) -> tuple[float, float]:
    """Fill `answer` and `dual`; return the objective and a proven bound on its excess.

    `atoms` is (d, m, d), so that one matrix product multiplies all of them from either side.
    Every code begins at `start`, which must be strictly feasible.
    """
    d, m, _ = atoms.shape
    atoms, dual, vectors, blocks = _borrow(atoms), _borrow(dual), _borrow(room[0]), _borrow(room[1])
    row, packed, hessian = _borrow(room[2]), _borrow(room[3]), _borrow(room[4])
    hessian_scratch = _borrow(room[5]), _borrow(room[6]), _borrow(room[7])
    x, s, dx, ds = vectors[0], vectors[1], vectors[2], vectors[3]
    gradient, s_aim, sparse = vectors[4], vectors[5], vectors[6]
    primal, inverse, aim = blocks[0], blocks[1], blocks[2]
    primal_step, dual_step, scratch, product = blocks[3], blocks[4], blocks[5, 0], blocks[5, 1]

    # The constants of the start, here and below, took the fewest iterations on varied problems.
    for n in range(m):
        x[n], s[n], answer[n], k = start, 0.03 / start, start, 0
        for i in range(d):
            for j in range(i + 1):
                packed[n, k] = atoms[j, n, i] = atoms[i, n, j]
                k += 1
    _mix(packed, x, primal[0], row)
    for i in range(d):
        for j in range(d):
            primal[1, i, j] = (i == j) - primal[0, i, j]
    best, bound, progress, stuck = np.inf, -np.inf, 1.0, False

    for iteration in range(max_iter + 1):
        for b in range(2):
            stuck |= not _invert(primal[b], inverse[b], scratch)
        if iteration == 0:
            for i in range(d):
                for j in range(d):
                    dual[0, i, j], dual[1, i, j] = 2 * inverse[0, i, j], 0.3 * inverse[1, i, j]
        np.dot(curvature, x, gradient)
        gap = 0.0
        for n in range(m):
            gradient[n] += cost[n]
            gap += x[n] * s[n]
        for i in range(d):
            for j in range(d):
                gap += primal[1, i, j] * dual[1, i, j]

        stuck |= iteration == max_iter
        if gap < min(3 * tol, 1e-3) or stuck:
            # Dropping an atom keeps the constraint, and the bound tells whether it was right.
            clear = _drop_fading(x, s, dx, ds, gap < 1e-5 * tol, sparse)
            candidate = sparse if gap < 1e-3 else x
            spare = scratch, row, vectors[7:]
            value, proved = _certify(packed, cost, curvature, x, candidate, dual, spare)
            bound = max(bound, proved)
            if value < best or value - bound <= tol:
                best = value
                for n in range(m):
                    answer[n] = candidate[n]
            if stuck or (best - bound <= tol and clear):
                break

        _hessian(atoms, packed, inverse, dual, hessian, hessian_scratch)
        for i in range(m):
            for j in range(i + 1):
                hessian[i, j] += curvature[i, j]
            # Duplicate atoms make the matrix singular to rounding.
            hessian[i, i] = hessian[i, i] * (1 + 1e-14) + s[i] / x[i]
        if not _cholesky(hessian):
            stuck = True
            continue

        # The predictor aims at µ = 0. The corrector aims at `mu`, and makes up for the share
        # `trust` of the second-order error that the predictor's step would leave.
        mu = trust = primal_length = dual_length = 0.0
        for corrector in range(2):
            for b in range(2):
                if corrector:
                    _sandwich(inverse[b], primal_step[b], dual_step[b], product, scratch)
                for i in range(d):
                    for j in range(d):
                        aim[b, i, j] = (mu if b else 1.0) * inverse[b, i, j] - trust * product[i, j]
            for i in range(d):
                for j in range(d):
                    scratch[i, j] = aim[0, i, j] - aim[1, i, j]
            for n in range(m):
                s_aim[n] = (mu - trust * dx[n] * ds[n]) / x[n]
            _project(packed, scratch, dx, row)
            for n in range(m):
                dx[n] += s_aim[n] - gradient[n]
            _substitute(hessian, dx)

            _mix(packed, dx, primal_step[0], row)
            for i in range(d):
                for j in range(d):
                    primal_step[1, i, j] = -primal_step[0, i, j]
            for b in range(2):
                _sandwich(inverse[b], primal_step[b], dual[b], product, scratch)
                for i in range(d):
                    for j in range(d):
                        dual_step[b, i, j] = aim[b, i, j] - dual[b, i, j] - product[i, j]
            for n in range(m):
                ds[n] = s_aim[n] - s[n] - s[n] / x[n] * dx[n]
            primal_length = _reach(x, dx, primal, primal_step, corrector > 0, scratch)
            dual_length = _reach(s, ds, dual, dual_step, corrector > 0, scratch)

            if not corrector:
                left = 0.0
                for n in range(m):
                    left += (x[n] + primal_length * dx[n]) * (s[n] + dual_length * ds[n])
                for i in range(d):
                    for j in range(d):
                        slack = primal[1, i, j] + primal_length * primal_step[1, i, j]
                        left += slack * (dual[1, i, j] + dual_length * dual_step[1, i, j])
                mu = gap / (m + d) * min(1.0, left / gap) ** 3
                # After short steps the estimate is poor, and following it jams the iteration.
                trust = min(1.0, 3 * min(primal_length, dual_length, progress))

        progress = min(primal_length, dual_length, 1.0)
        margin = 0.9 + 0.09 * progress
        _advance(x, dx, primal, primal_step, min(1.0, margin * primal_length))
        _advance(s, ds, dual, dual_step, min(1.0, margin * dual_length))
    return best, best - bound


@compiled(error_model="numpy")
def solve_batch(
    whiteners: Floats,
    atoms: Floats,
    working: Bools,
    scales: Floats,
    units: Floats,
    linear: Floats,
    curvature: Floats,
    starts: Floats,
    tol: float,
    max_iter: int,
) -> tuple[Floats, Floats, Floats]:
    """Solve for each sample n over its working atoms, with Bᵢ = scalesₙᵢ Tₙ Aᵢ Tₙᵀ.

    Each x costs 1; `linear` and `curvature` add a quadratic in unitsₙᵢ xᵢ. Returns the codes,
    the duals Y and Z, and a row of objective and gap for each sample.
    """
    count, d, _ = whiteners.shape
    p = d * (d + 1) // 2
    codes, duals = np.zeros((count, len(atoms))), np.zeros((count, 2, d, d))
    values, chosen = np.empty((count, 2)), np.empty(len(atoms), np.int64)
    for n in range(count):
        m = 0
        for i in range(len(atoms)):
            chosen[m] = i
            m += working[n, i]
        white, half = np.empty((d, m, d)), np.empty((d * m, d))
        cost, bend, x = np.empty(m), np.empty((m, m)), np.empty(m)
        for k in range(m):
            atom = chosen[k]
            cost[k] = 1 + linear[n, atom] * units[n, atom]
            for j in range(m):
                bend[k, j] = curvature[atom, chosen[j]] * units[n, atom] * units[n, chosen[j]]
            for i in range(d):
                for j in range(d):
                    white[i, k, j] = scales[n, atom] * atoms[atom, i, j]
        np.dot(white.reshape((d * m, d)), whiteners[n].T, half)
        np.dot(whiteners[n], half.reshape((d, m * d)), white.reshape((d, m * d)))
        room = (
            np.zeros((10, m)),
            np.zeros((6, 2, d, d)),
            np.empty(p),
            np.empty((m, p)),
            np.empty((m, m)),
            np.empty((2, d * m, d)),
            np.empty((d, m, d)),
            np.empty((m, p)),
        )
        values[n, 0], values[n, 1] = _solve(
            white, cost, bend, starts[n], x, duals[n], tol, max_iter, room
        )
        for k in range(m):
            codes[n, chosen[k]] = x[k]
    return codes, duals, values
