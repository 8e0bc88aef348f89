"""Covariance descriptors: one positive definite matrix for a set of feature vectors."""

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.tensor.matrices import InvalidInput


def covariance(features: ArrayLike, ridge: float = 0.0) -> Floats:
    """The covariance of (observations, d) features, plus `ridge` on the diagonal.

    Rows with a missing value are left out. The ridge, in the features' squared units, keeps the
    matrix positive definite when a feature stands still.
    """
    rows = np.asarray(features, dtype=np.float64)
    if rows.ndim != 2:
        raise InvalidInput(f"Features must have shape (observations, d), not {rows.shape}.")
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < 2:
        raise InvalidInput(f"A covariance needs two or more complete rows, but got {len(rows)}.")
    centred = rows - rows.mean(axis=0)
    return centred.T @ centred / (len(rows) - 1) + ridge * np.eye(rows.shape[1])
