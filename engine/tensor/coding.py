"""Tensor sparse coding: a positive definite matrix as a sparse, non-negative sum of atoms."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that _BLAS finds it)
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from engine.arrays import Bools, Floats
from engine.tensor.interior_point import solve_batch
from engine.tensor.matrices import InvalidInput, checked_matrices, whiteners

TOLERANCE = 1e-6
MAX_ITER = 100
_BLAS = ThreadpoolController().select(user_api="blas")


class Solution(NamedTuple):
    """The coding of N samples, with what dictionary learning needs for its gradient."""

    codes: Floats  # (N, m)
    shares: Floats  # (N, m), xᵢ tr(S⁻¹Aᵢ) / d
    objectives: Floats  # (N,)
    gaps: Floats  # (N,), proven bounds on how far each objective is above its optimum
    precisions: Floats  # (N, d, d), S⁻¹
    duals: Floats  # (N, 2, d, d), Ŝ⁻¹ and the multiplier of Ŝ ⪯ S


def tensor_sparse_code(
    S: ArrayLike,
    atoms: ArrayLike,
    lam: float = 1e-3,
    *,
    tol: float = TOLERANCE,
    max_iter: int = MAX_ITER,
    n_jobs: int | None = -1,
) -> Floats:
    """Code (N, d, d) positive definite matrices against (m, d, d) atoms, giving (N, m) codes.

    Each code x ≥ 0 minimises tr(ŜS⁻¹) − log det(ŜS⁻¹) − d + lam Σ xᵢ, where Ŝ = Σ xᵢAᵢ, subject
    to Ŝ ⪯ S: Equation 5 of Zhang, Jiang and Davis, BMVC 2013. Unused atoms get exactly zero.

    The solver stops once it has proved the objective within `tol` of the optimum. If `max_iter`
    iterations do not get it there, it returns feasible codes with a `ConvergenceWarning`.
    `n_jobs` threads share the samples, -1 meaning one for each core.
    """
    dictionary = checked_matrices(atoms, "atoms")
    samples = checked_matrices(S, "S", size=dictionary.shape[1])
    if not (isinstance(lam, Real) and 0 <= lam < np.inf):
        raise InvalidInput(f"lam must be a finite number, 0 or more, not {lam!r}.")
    if not (isinstance(tol, Real) and 0 < tol < np.inf):
        raise InvalidInput(f"tol must be a finite number above 0, not {tol!r}.")
    if not (isinstance(max_iter, Integral) and max_iter >= 1):
        raise InvalidInput(f"max_iter must be a whole number, 1 or more, not {max_iter!r}.")
    return solve_codes(
        samples, dictionary, lam, tol=float(tol), max_iter=int(max_iter), n_jobs=n_jobs
    ).codes


def solve_codes(
    samples: Floats,
    atoms: Floats,
    lam: float,
    linear: Floats | None = None,
    curvature: Floats | None = None,
    *,
    tol: float = TOLERANCE,
    max_iter: int = MAX_ITER,
    n_jobs: int | None = None,
) -> Solution:
    """`tensor_sparse_code` for checked input, with an optional convex quadratic in the shares u.

    Sample n's objective gains linear[n] · u + ½ uᵀ curvature u.
    """
    count, (m, d, _) = len(samples), atoms.shape
    # Any other memory layout would compile the solver again.
    samples, atoms = np.ascontiguousarray(samples), np.ascontiguousarray(atoms)
    slopes = np.zeros((count, m)) if linear is None else np.ascontiguousarray(linear)
    bend = np.zeros((m, m)) if curvature is None else np.ascontiguousarray(curvature)
    # About 10 ms of work a batch. It does not depend on the threads, so neither do the codes.
    size = 1 + 3_000_000 // (15_000 + m * d**3)

    def solve_from(first: int) -> Solution:
        rows = slice(first, first + size)
        return _solve_in_rounds(samples[rows], atoms, lam, slopes[rows], bend, tol, max_iter)

    firsts = range(0, count, size)
    threads = min(len(firsts), effective_n_jobs(n_jobs))
    # The products are too small for BLAS's own threads, which would only compete with these.
    with _BLAS.limit(limits=1), ThreadPoolExecutor(threads) as pool:
        batches = list((pool.map if threads > 1 else map)(solve_from, firsts))
    solution = Solution(*map(np.concatenate, zip(*batches, strict=True)))

    unproved = ~(solution.gaps <= tol)
    if unproved.any():
        from sklearn.exceptions import ConvergenceWarning

        warnings.warn(
            f"Tensor sparse coding did not converge for {unproved.sum()} of {count} matrices: "
            f"their codes are feasible but may be up to {solution.gaps.max():.1e} above the best "
            "objective. Raise max_iter or tol, or add a ridge to nearly singular matrices.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return solution


def _solve_in_rounds(
    samples: Floats,
    atoms: Floats,
    lam: float,
    linear: Floats,
    curvature: Floats,
    tol: float,
    max_iter: int,
) -> Solution:
    """Solve over a working set of atoms, and widen it until no other atom would help.

    An iteration costs the cube of the number of atoms, and few of a large dictionary are used.
    """
    count, (m, d, _) = len(samples), atoms.shape
    flat = atoms.reshape(m, -1)
    whitener = whiteners(samples)
    precisions = whitener.mT @ whitener
    traces = precisions.reshape(count, -1) @ flat.T
    # The solver's codes are scaled to cost 1 each, which takes every unit out of its problem.
    scales = 1 / (traces + lam)
    units = traces * scales / d

    working, first_set = np.ones((count, m), dtype=bool), 20 + d
    if m > 2 * first_set:
        best_alone = np.linalg.slogdet(atoms)[1] + d * np.log(scales)
        working = _largest(best_alone, first_set)

    x, duals, results = np.empty((count, m)), np.empty((count, 2, d, d)), np.empty((count, 2))
    rows = np.arange(count)
    while len(rows):
        # Turned so that the first mixture is diagonal, a direction that the sample or all atoms
        # lack is an axis, where its smallness does no harm to Cholesky factors.
        mixture = ((scales[rows] * working[rows]) @ flat).reshape(-1, d, d)
        spectrum, axes = np.linalg.eigh(whitener[rows] @ mixture @ whitener[rows].mT)
        frame = axes.mT @ whitener[rows]
        starts = np.minimum(0.95 / spectrum[:, -1], d / working[rows].sum(axis=1))
        x[rows], white_duals, results[rows] = solve_batch(
            frame, atoms, working[rows], scales[rows], units[rows], linear[rows], curvature,
            starts, tol, max_iter,
        )  # fmt: skip
        duals[rows] = frame.mT[:, None] @ white_duals @ frame[:, None]
        if working.all():
            break
        # The solver's bound extends to an atom outside the set if it costs more than it gains.
        gains, prices = duals[rows].reshape(len(rows), 2, -1).swapaxes(0, 1) @ flat.T * scales[rows]
        slopes = units[rows] * (linear[rows] + (x[rows] * units[rows]) @ curvature)
        profits = np.where(working[rows], 0, gains - prices - 1 - slopes)
        wanted = (profits > 0) & _largest(profits, first_set // 2)
        working[rows] |= wanted
        rows = rows[wanted.any(axis=1)]
    return Solution(x * scales, x * units, results[:, 0] - d, results[:, 1], precisions, duals)


def _largest(values: Floats, count: int) -> Bools:
    """Mark the `count` largest values of each row, and any that tie with them."""
    return values >= np.partition(values, -count, axis=1)[:, -count, None]
