"""Tensor sparse coding: a positive definite matrix as a sparse, non-negative sum of atoms."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.tensor.interior_point import solve
from engine.tensor.matrices import InvalidInput, checked_matrices, whiteners


@dataclass(frozen=True)
class Solution:
    codes: Floats
    shares: Floats
    objectives: Floats
    gaps: Floats
    precisions: Floats
    gains: Floats
    prices: Floats
    iterations: Floats


def tensor_sparse_code(
    S: ArrayLike, atoms: ArrayLike, lam: float = 1e-3, *, tol: float = 1e-7, max_iter: int = 100
) -> Floats:
    """Code (N, d, d) matrices against (m, d, d) atoms; returns (N, m)."""
    dictionary = checked_matrices(atoms, "atoms")
    samples = checked_matrices(S, "S", size=dictionary.shape[1])
    return solve_codes(samples, dictionary, lam, tol=tol, max_iter=max_iter).codes


def solve_codes(
    samples, atoms, lam, linear=None, curvature=None, tol=1e-7, max_iter=100, n_jobs=None
):
    n, d, m = len(samples), samples.shape[1], len(atoms)
    linear = np.zeros((n, m)) if linear is None else linear
    curvature = np.zeros((m, m)) if curvature is None else curvature
    T = whiteners(samples)
    precision = T.mT @ T
    traces = precision.reshape(n, -1) @ atoms.reshape(m, -1).T
    scales = 1 / (traces + lam)
    unit = traces * scales / d
    mean = (scales @ atoms.reshape(m, -1)).reshape(n, d, d)
    values, vectors = np.linalg.eigh(T @ mean @ T.mT)
    T = vectors.mT @ T
    x = np.repeat(np.minimum(0.7 / values[:, -1:], d / m), m, axis=1)
    duals = np.empty((n, 2, d, d))
    out = np.empty((n, 3))
    for i in range(n):
        B = T[i] @ atoms @ T[i].T
        B = (B + B.mT).reshape(m, -1) * (scales[i, :, None] / 2)
        out[i] = solve(
            B,
            1 + linear[i] * unit[i],
            curvature * np.outer(unit[i], unit[i]),
            x[i],
            duals[i],
            tol,
            max_iter,
        )
    if not (out[:, 1] <= 100 * tol).all():
        warnings.warn("Tensor sparse coding did not converge.", stacklevel=2)
    duals = T.mT[:, None] @ duals @ T[:, None]
    return Solution(
        x * scales,
        x * unit,
        out[:, 0] - d,
        out[:, 1],
        precision,
        duals[:, 0],
        duals[:, 1],
        out[:, 2],
    )
