"""The compiled LogDet solver: a primal-dual interior-point method for one whitened sample.

    minimise  costᵀx + ½ xᵀ curvature x − log det M,   M = Σ xᵢBᵢ ⪯ I,   x ≥ 0

Two matrix blocks are treated alike. Block 0 is M, whose dual Y tends to M⁻¹. Block 1 is the slack
I − M, whose dual Z is the constraint's multiplier. Each iteration is one predictor and one
corrector (Mehrotra) along the HKM direction. Only Cholesky factors are used: unlike eigenvalues,
they stay accurate when rows differ in scale by many orders.
"""

import numpy as np

from engine.arrays import Floats, compiled

# Sums may be reordered, which lets them be vectorised; NaN and infinity keep their meaning.
kernel = compiled(fastmath={"reassoc", "contract"}, error_model="numpy")


@kernel
def _cholesky(matrix: Floats, factor: Floats, size: int) -> bool:
    """Fill the lower triangle of `factor`, which may be `matrix`. False if not definite."""
    for j in range(size):
        pivot = matrix[j, j]
        for k in range(j):
            pivot -= factor[j, k] * factor[j, k]
        if not pivot > 0:
            return False
        factor[j, j] = np.sqrt(pivot)
        scale = 1 / factor[j, j]
        for i in range(j + 1, size):
            total = matrix[i, j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total * scale
    return True


@kernel
def _substitute(factor: Floats, vector: Floats, size: int) -> None:
    """Overwrite `vector` with (L Lᵀ)⁻¹ vector."""
    for i in range(size):
        total = vector[i]
        for k in range(i):
            total -= factor[i, k] * vector[k]
        vector[i] = total / factor[i, i]
    for i in range(size - 1, -1, -1):
        value = vector[i] / factor[i, i]
        vector[i] = value
        for k in range(i):
            vector[k] -= factor[i, k] * value


@kernel
def _invert_lower(factor: Floats, inverse: Floats) -> None:
    for i in range(len(factor)):
        for j in range(i):
            inverse[i, j] = 0.0
        scale = 1 / factor[i, i]
        for k in range(i):
            weight = factor[i, k] * scale
            for j in range(k + 1):
                inverse[i, j] -= weight * inverse[k, j]
        inverse[i, i] = scale


@kernel
def _log_det(factor: Floats) -> float:
    total = 0.0
    for i in range(len(factor)):
        total += 2 * np.log(factor[i, i])
    return total


@kernel
def _mix(atoms: Floats, weights: Floats, mixture: Floats) -> None:
    """mixture = Σ weightᵢ Bᵢ, for atoms flattened to rows."""
    flat = mixture.reshape(-1)
    for k in range(len(flat)):
        flat[k] = 0.0
    for i in range(len(atoms)):
        weight = weights[i]
        if weight != 0:
            for k in range(len(flat)):
                flat[k] += weight * atoms[i, k]


@kernel
def _project(atoms: Floats, matrix: Floats, products: Floats) -> None:
    """productsᵢ = ⟨Bᵢ, matrix⟩."""
    flat = matrix.reshape(-1)
    for i in range(len(atoms)):
        total = 0.0
        for k in range(len(flat)):
            total += atoms[i, k] * flat[k]
        products[i] = total


@kernel
def _reach(matrix: Floats, change: Floats, limit: float, scratch: Floats) -> float:
    """Nearly the longest step, up to `limit`, that leaves the matrix positive definite."""
    size = len(matrix)
    low, high, step = 0.0, limit, limit
    for _ in range(60):
        for i in range(size):
            for j in range(i + 1):
                scratch[i, j] = matrix[i, j] + step * change[i, j]
        if _cholesky(scratch, scratch, size):
            low = step
        else:
            high = step
        # What counts is the share of the way that is left, so look closer near a full step.
        if high - low <= 0.2 * min(low, max(1 - low, 0.02)):
            break
        step = (low + high) / 2 if low > 0 or high < 0.85 * limit else 0.9 * high
    return low


@kernel
def solve(
    atoms: Floats,
    cost: Floats,
    curvature: Floats,
    x: Floats,
    dual: Floats,
    tol: float,
    max_iter: int,
) -> tuple[float, float, int]:
    """Improve the strictly feasible `x` in place, and leave Y and Z in `dual`.

    `atoms` is (m, d²). Returns the objective, a proven bound on its distance from the optimum,
    and the number of iterations.
    """
    m, d = len(x), dual.shape[1]
    primal, inverse = np.zeros((2, d, d)), np.zeros((2, d, d))
    primal_root, dual_root = np.zeros((2, d, d)), np.zeros((2, d, d))
    primal_step, dual_step = np.zeros((2, d, d)), np.zeros((2, d, d))
    aim, whitener = np.zeros((2, d, d)), np.zeros((2, d, d))
    scratch, product = np.zeros((d, d)), np.zeros((d, d))
    s, dx, ds, gradient = np.zeros(m), np.zeros(m), np.zeros(m), np.zeros(m)
    gain, price, s_aim = np.zeros(m), np.zeros(m), np.zeros(m)
    sparse, best = np.zeros(m), np.zeros(m)
    half, scaled = np.empty((m * d, d)), np.empty((m, 2 * d * d))
    hessian = np.zeros((m, m))
    best_value, bound = np.inf, -np.inf
    iteration = 0

    for iteration in range(max_iter + 1):
        _mix(atoms, x, primal[0])
        for i in range(d):
            for j in range(d):
                primal[1, i, j] = (i == j) - primal[0, i, j]
        definite = True
        for b in range(2):
            definite &= _cholesky(primal[b], primal_root[b], d)
            _invert_lower(primal_root[b], whitener[b])
            np.dot(whitener[b].T, whitener[b], inverse[b])
            if iteration == 0:
                for i in range(d):
                    for j in range(d):
                        dual[b, i, j] = inverse[b, i, j]
            definite &= _cholesky(dual[b], dual_root[b], d)
        if not definite:
            break
        if iteration == 0:
            for i in range(m):
                s[i] = 1 / x[i]

        # Y, scaled until no atom gains more than it costs, proves a lower bound.
        _project(curvature, x.reshape((1, m)), gradient)
        _project(atoms, dual[0], gain)
        _project(atoms, dual[1], price)
        ratio, lower, mu = np.inf, d + _log_det(dual_root[0]), 0.0
        for i in range(m):
            lower -= x[i] * gradient[i] / 2
            gradient[i] += cost[i]
            ratio = min(ratio, (gradient[i] + price[i]) / gain[i])
            mu += x[i] * s[i]
        for i in range(d):
            lower -= dual[1, i, i]
            for j in range(d):
                mu += primal[1, i, j] * dual[1, i, j]
        mu /= m + d
        if ratio > 0:
            bound = max(bound, lower + d * np.log(ratio))

        # The candidate answer drops the atoms that are fading, which keeps it feasible.
        for i in range(m):
            fading = x[i] * gain[i] * gain[i] < s[i] and mu < 1e-3
            sparse[i] = 0.0 if fading else x[i]
        _mix(atoms, sparse, scratch)
        if _cholesky(scratch, scratch, d):
            value = -_log_det(scratch)
            _project(curvature, sparse.reshape((1, m)), dx)
            for i in range(m):
                value += sparse[i] * (cost[i] + dx[i] / 2)
            if value < best_value or value - bound <= tol:
                best_value = value
                for i in range(m):
                    best[i] = sparse[i]
        if best_value - bound <= tol or iteration == max_iter:
            break

        # Hᵢⱼ = Σ over blocks of tr(X⁻¹ Bᵢ Y Bⱼ), as a Gram matrix so that it stays definite.
        for b in range(2):
            np.dot(atoms.reshape((m * d, d)), dual_root[b], half)
            for i in range(m):
                np.dot(whitener[b], half[i * d : (i + 1) * d], scaled[i].reshape((2, d, d))[b])
        np.dot(scaled, scaled.T, hessian)
        for i in range(m):
            for j in range(i + 1):
                hessian[i, j] += curvature[i, j]
            # Duplicate atoms make the matrix singular to rounding.
            hessian[i, i] = hessian[i, i] * (1 + 1e-14) + s[i] / x[i]
        if not _cholesky(hessian, hessian, m):
            break

        step, target = 0.0, 0.0
        for stage in range(2):
            for b in range(2):
                if stage:
                    np.dot(primal_step[b], dual_step[b], scratch)
                    np.dot(inverse[b], scratch, product)
                for i in range(d):
                    for j in range(d):
                        aim[b, i, j] = (target if b else 1.0) * inverse[b, i, j]
                        if stage:
                            aim[b, i, j] -= step * (product[i, j] + product[j, i]) / 2
            for i in range(d):
                for j in range(d):
                    scratch[i, j] = aim[0, i, j] - aim[1, i, j]
            _project(atoms, scratch, price)
            for i in range(m):
                s_aim[i] = (target - step * dx[i] * ds[i]) / x[i]
                dx[i] = price[i] + s_aim[i] - gradient[i]
            _substitute(hessian, dx, m)
            _mix(atoms, dx, primal_step[0])
            for i in range(d):
                for j in range(d):
                    primal_step[1, i, j] = -primal_step[0, i, j]
            step = 1.1 if stage else 1.0
            for i in range(m):
                ds[i] = s_aim[i] - s[i] - s[i] / x[i] * dx[i]
                step = 1 / max(1 / step, -dx[i] / x[i], -ds[i] / s[i])
            for b in range(1, -1, -1):
                np.dot(primal_step[b], dual[b], scratch)
                np.dot(inverse[b], scratch, product)
                for i in range(d):
                    for j in range(d):
                        change = (product[i, j] + product[j, i]) / 2
                        dual_step[b, i, j] = aim[b, i, j] - dual[b, i, j] - change
                step = _reach(primal[b], primal_step[b], step, scratch)
                step = _reach(dual[b], dual_step[b], step, scratch)
            if not stage:
                predicted = 0.0
                for i in range(m):
                    predicted += (x[i] + step * dx[i]) * (s[i] + step * ds[i])
                for i in range(d):
                    for j in range(d):
                        slack = primal[1, i, j] + step * primal_step[1, i, j]
                        predicted += slack * (dual[1, i, j] + step * dual_step[1, i, j])
                target = mu * min(1.0, predicted / (m + d) / mu) ** 2

        step = min(1.0, step * (0.9 + 0.08 * min(step, 1.0)))
        for i in range(m):
            x[i] += step * dx[i]
            s[i] += step * ds[i]
        for b in range(2):
            for i in range(d):
                for j in range(d):
                    dual[b, i, j] += step * dual_step[b, i, j]

    for i in range(m):
        x[i] = best[i]
    return best_value, best_value - bound, iteration
