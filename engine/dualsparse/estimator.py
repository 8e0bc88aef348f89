"""Dual-sparse coding as a scikit-learn transformer."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from engine.arrays import Floats
from engine.dualsparse.atoms import coherence, equal_boxes, overlap
from engine.dualsparse.lasso import sparse_code
from engine.dualsparse.learning import MAX_ITER, TOLERANCE, learn_atoms


class DualSparseCoding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learn a few atoms that barely overlap, by minimising ½‖X − CD‖² + α‖C‖₁ + β‖D‖₁.

    The method is Algorithm 1 of Soleymani, Li and Tavakoli, "Surgical Procedure Understanding,
    Evaluation, and Interpretation: A Dictionary Factorization Approach". There is one start, from
    equal boxes, so a fit involves no chance. The squared error is not divided by the number of
    samples.

    Parameters
    ----------
    alpha : the penalty on the codes.
    beta : the penalty on the atoms.
    n_atoms : how many atoms to start from. Those that the data do not need vanish.
    max_iter : the most iterations; reaching it gives a `ConvergenceWarning`.
    tol : stop when an iteration lowers the loss by less than this share.

    Attributes
    ----------
    components_ : (surviving atoms, n_features), of unit norm; the trend first, then by time.
    objective_ : the loss after each iteration, before the atoms are normalised.
    n_iter_ : the number of iterations.
    coherence_, overlap_ : the paper's µ and µ⁺.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "alpha": [Interval(Real, 0, None, closed="left")],
        "beta": [Interval(Real, 0, None, closed="left")],
        "n_atoms": [Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        alpha: float = 1.0,
        beta: float = 1.5,
        n_atoms: int = 10,
        *,
        max_iter: int = MAX_ITER,
        tol: float = TOLERANCE,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.n_atoms = n_atoms
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn the atoms from X, (n_samples, n_features)."""
        self._validate_params()
        # scikit-learn's general conversion would take a quarter of a small fit's time.
        ready = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
        ready = ready and bool(np.isfinite(X).all())
        curves = validate_data(self, X, skip_check_array=ready, dtype=np.float64)
        start = equal_boxes(self.n_atoms, curves.shape[1])
        fit = learn_atoms(curves, start, self.alpha, self.beta, self.max_iter, self.tol)
        if not fit.converged:
            message = (
                f"The loss was still falling after {self.max_iter} iterations; raise max_iter."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        if not len(fit.atoms):
            warnings.warn("Every atom vanished; lower alpha or beta, or scale X up.", stacklevel=2)
        self.components_ = fit.atoms
        self.objective_ = fit.objective
        self.n_iter_ = len(fit.objective)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The lasso codes of X on the atoms, (n_samples, surviving atoms)."""
        check_is_fitted(self)
        curves = validate_data(self, X, dtype=np.float64, reset=False)
        return sparse_code(curves, self.components_, self.alpha)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The curves that the codes X stand for."""
        check_is_fitted(self)
        return check_array(X, ensure_min_features=0) @ self.components_

    @property
    def coherence_(self) -> float:
        return coherence(self.components_)

    @property
    def overlap_(self) -> float:
        return overlap(self.components_)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)
