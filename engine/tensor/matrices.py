"""Stacks of symmetric positive definite matrices: checks at the door, and functions of them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.errors import Refusal

# Lets through the rounding of a matrix that was computed in single precision.
ASYMMETRY = 1e-5


class InvalidInput(Refusal, ValueError):
    """A refusal that scikit-learn's tools and their users also know as a ValueError."""


def checked_matrices(matrices: ArrayLike, name: str, size: int | None = None) -> Floats:
    """Return an exactly symmetric (n, d, d) stack, or say which matrix is unfit and why."""
    try:
        stack = np.asarray(matrices).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"{name} must hold real numbers, in matrices of one size.") from error
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or not stack.size:
        raise InvalidInput(
            f"{name} must be a stack of one or more square matrices, of shape (n, d, d), "
            f"but has shape {stack.shape}."
        )
    if size not in (None, stack.shape[1]):
        raise InvalidInput(
            f"{name} holds matrices of size {stack.shape[1]} but the atoms have size {size}; "
            "build both from the same features."
        )
    unfit = ~np.isfinite(stack).all(axis=(1, 2))
    if unfit.any():
        raise InvalidInput(
            f"{name}[{unfit.argmax()}] is not finite; leave out the rows with NaN or infinity "
            "before taking a covariance."
        )
    # Judged at unit diagonal, so that the features' units play no part.
    scaled = correlations(stack)
    unfit = np.abs(scaled - scaled.mT).max(axis=(1, 2)) > ASYMMETRY
    if unfit.any():
        raise InvalidInput(f"{name}[{unfit.argmax()}] is not symmetric; pass covariance matrices.")
    # A singular matrix can pass for definite by rounding, so ask for a little more than that.
    size = stack.shape[1]
    scaled = symmetric(scaled) - 4 * size * np.finfo(float).eps * np.eye(size)
    try:
        np.linalg.cholesky(scaled)
    except np.linalg.LinAlgError:
        raise InvalidInput(
            f"{name}[{np.linalg.eigvalsh(scaled)[:, 0].argmin()}] is not positive definite; "
            "if it is a covariance, add a small ridge to its diagonal."
        ) from None
    return symmetric(stack)


def correlations(matrices: Floats) -> Floats:
    """Scale covariance matrices to a unit diagonal. A zero variance stays zero."""
    spread = np.sqrt(np.abs(np.diagonal(matrices, axis1=-2, axis2=-1)))
    spread[spread == 0] = 1
    return matrices / spread[..., :, None] / spread[..., None, :]


def symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.mT) / 2


def cholesky(matrices: Floats) -> Floats:
    """For each S, the lower triangular L with L Lᵀ = S."""
    return np.linalg.cholesky(matrices).astype(np.float64, copy=False)


def map_eigenvalues(function: Callable[[Floats], Floats], matrices: Floats) -> Floats:
    """The matrix logarithm, exponential, root and so on, of symmetric matrices."""
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * function(values)[..., None, :]) @ vectors.mT


def whiteners(matrices: Floats) -> Floats:
    """For each S, a T with T S Tᵀ = I."""
    spread = np.sqrt(np.diagonal(matrices, axis1=-2, axis2=-1))
    return np.linalg.inv(np.linalg.cholesky(correlations(matrices))) / spread[..., None, :]


def bordered(matrices: Floats) -> Floats:
    """Add one row and column to each matrix, zero but for a 1 in the corner.

    Codes can rescale atoms for free, so they are blind to a matrix's overall size. The corners
    match only when the codes sum to 1, which makes size count.
    """
    result = np.pad(matrices, ((0, 0), (0, 1), (0, 1)))
    result[:, -1, -1] = 1
    return result


def relative_logarithms(matrices: Floats, root: Floats) -> Floats:
    """The logarithm of each matrix, in the frame where root rootᵀ is I."""
    factors = np.linalg.solve(root, np.linalg.cholesky(matrices))
    # Singular values of the factors stay positive where small eigenvalues would round below zero.
    vectors, values, _ = np.linalg.svd(factors)
    return (vectors * 2 * np.log(values)[:, None, :]) @ vectors.mT


def geometric_mean(matrices: Floats) -> Floats:
    """The log-Euclidean mean, taken where the arithmetic mean is I so that units play no part."""
    root = cholesky(matrices.mean(axis=0))
    mean = relative_logarithms(matrices, root).mean(axis=0)
    return symmetric(root @ map_eigenvalues(np.exp, mean) @ root.T)
