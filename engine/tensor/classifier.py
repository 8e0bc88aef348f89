"""TSC, TSCwD, SDL1 and SDL2 as one scikit-learn classifier of positive definite matrices."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from engine.arrays import Floats, Ints
from engine.tensor.coding import solve_codes
from engine.tensor.dictionary import TensorDictionary
from engine.tensor.learning import Problem, descend, ridge_weights
from engine.tensor.matrices import bordered, checked_matrices, geometric_mean, symmetric


class StructuralDictionaryClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Classify (N, d, d) positive definite matrices by their sparse codes."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "method": [StrOptions({"tsc", "tscwd", "sdl1", "sdl2"})],
        "atoms_per_class": [Interval(Integral, 1, None, closed="left")],
        "lam": [Interval(Real, 0, None, closed="left")],
        "eta": [Interval(Real, 0, None, closed="left")],
        "gamma": [Interval(Real, 0, None, closed="left")],
        "ridge": [Interval(Real, 0, None, closed="neither")],
        "keep_scale": ["boolean"],
        "max_iter": [Interval(Integral, 0, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    }

    def __init__(
        self,
        method: str = "sdl2",
        *,
        atoms_per_class: int = 8,
        lam: float = 1e-3,
        eta: float = 1e-2,
        gamma: float = 1.0,
        ridge: float = 0.1,
        keep_scale: bool = True,
        max_iter: int = 15,
        tol: float = 1e-3,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.method = method
        self.atoms_per_class = atoms_per_class
        self.lam = lam
        self.eta = eta
        self.gamma = gamma
        self.ridge = ridge
        self.keep_scale = keep_scale
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (N, d, d) matrices and their N labels."""
        self._validate_params()
        samples, labels = checked_matrices(X, "X"), column_or_1d(y, warn=True)
        check_consistent_length(samples, labels)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        targets = np.eye(len(self.classes_))[classes]
        chosen = self._first_atoms(classes)

        # Incoherence depends on the features' units, so learn where the samples' mean is I.
        root = np.linalg.cholesky(geometric_mean(samples))
        whitener = np.linalg.inv(root)
        white = symmetric(whitener @ samples @ whitener.T)
        if self.keep_scale:
            white = bordered(white)
        eta = self.eta if self.method in ("sdl1", "sdl2") else 0.0
        gamma = self.gamma if self.method == "sdl2" else 0.0
        problem = Problem(
            white, targets, classes[chosen], self.lam, eta, gamma, self.ridge, self.n_jobs
        )
        max_iter = 0 if self.method == "tsc" else self.max_iter
        history: list[float] = []
        for atoms, objective in descend(problem, self._start(white, classes, chosen)):
            settled = bool(history) and history[-1] - objective <= self.tol * objective
            history.append(objective)
            if settled or len(history) > max_iter:
                break
        self.objective_, self.n_iter_ = np.array(history), len(history) - 1

        if self.keep_scale:
            atoms = atoms[:, :-1, :-1] / atoms[:, -1:, -1:]
        shares = solve_codes(white, bordered(atoms) if self.keep_scale else atoms, self.lam).shares
        self.dictionary_ = TensorDictionary(
            symmetric(root @ atoms @ root.T),
            classes[chosen],
            ridge_weights(shares, targets, self.ridge),
            float(self.lam),
            bool(self.keep_scale),
        )
        return self

    def _start(self, white, classes, chosen):
        return white[chosen]

    def transform(self, X: ArrayLike) -> Floats:
        """Each atom's share of each matrix, (N, atoms), coded without labels."""
        check_is_fitted(self)
        return self.dictionary_.shares(X, self.n_jobs)

    def decision_function(self, X: ArrayLike) -> Floats:
        """(N, classes) scores; with two classes, the second's lead over the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label with the highest score, for each matrix."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: ArrayLike) -> Floats:
        shares = self.transform(X)
        return self.dictionary_.scores(shares)

    def _first_atoms(self, classes: Ints) -> Ints:
        random = check_random_state(self.random_state)
        members = (np.flatnonzero(classes == c) for c in range(len(self.classes_)))
        return np.concatenate([random.permutation(m)[: self.atoms_per_class] for m in members])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
