"""TSC, TSCwD, SDL1 and SDL2 as one scikit-learn classifier of positive definite matrices."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from engine.arrays import Floats, Ints
from engine.tensor.coding import solve_codes
from engine.tensor.dictionary import TensorDictionary
from engine.tensor.learning import Problem, descend, has_settled, ridge_weights
from engine.tensor.matrices import bordered, checked_matrices, cholesky, geometric_mean, symmetric


class StructuralDictionaryClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Classify (N, d, d) positive definite matrices by their sparse codes.

    The methods of Zhang, Jiang and Davis, "Discriminative Tensor Sparse Coding for Image
    Classification", BMVC 2013. docs/tensor-coding.md lists where this departs from the paper.

    Parameters
    ----------
    method : "tsc" takes training matrices as atoms; "tscwd" learns them; "sdl1" adds incoherence
        between classes; "sdl2" adds the classifier's error.
    atoms_per_class : The most atoms for a class; it gets no more than it has samples.
    lam, eta, gamma : The weights of sparsity, incoherence and the classifier's error.
    ridge : The penalty on the linear classifier's weights.
    keep_scale : Whether a matrix's overall size counts, beside its shape.
    decision : "divergence" codes against each class's atoms alone, and takes the class that fits
        best. "linear", the paper's rule, reads one code with the linear classifier.
    max_iter, tol : Learning stops once an iteration gains less than `tol` of the first objective,
        on average over three. Reaching `max_iter` first gives a `ConvergenceWarning`.
    random_state : Draws the first atoms from the training matrices.
    n_jobs : Threads for coding, -1 meaning one for each core. It does not change the result.

    Attributes
    ----------
    classes_ : The labels, sorted.
    dictionary_ : A `TensorDictionary`: atoms, their classes and W, as plain arrays.
    objective_ : The objective at the start and after each of the `n_iter_` iterations.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "method": [StrOptions({"tsc", "tscwd", "sdl1", "sdl2"})],
        "atoms_per_class": [Interval(Integral, 1, None, closed="left")],
        "lam": [Interval(Real, 0, None, closed="left")],
        "eta": [Interval(Real, 0, None, closed="left")],
        "gamma": [Interval(Real, 0, None, closed="left")],
        "ridge": [Interval(Real, 0, None, closed="neither")],
        "keep_scale": ["boolean"],
        "decision": [StrOptions({"linear", "divergence"})],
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
        eta: float = 1e-3,
        gamma: float = 1.0,
        ridge: float = 0.1,
        keep_scale: bool = True,
        decision: str = "divergence",
        max_iter: int = 50,
        tol: float = 1e-2,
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
        self.decision = decision
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (N, d, d) matrices and their N labels."""
        *_, last = self._stages(X, y)
        self.dictionary_ = last()
        return self

    def staged_fit(self, X: ArrayLike, y: ArrayLike) -> Iterator[Self]:
        """Fit, yielding the classifier ready for use at the start and after each iteration."""
        for stage in self._stages(X, y):
            self.dictionary_ = stage()
            yield self

    def _stages(self, X: ArrayLike, y: ArrayLike) -> Iterator[Callable[[], TensorDictionary]]:
        """Learn the atoms. Making a dictionary of them takes one more coding, so it is deferred."""
        self._validate_params()
        samples, labels = checked_matrices(X, "X"), column_or_1d(y, warn=True)
        check_consistent_length(samples, labels)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        chosen = self._first_atoms(classes)

        # Incoherence depends on the features' units, so learn where the samples' mean is I.
        root = cholesky(geometric_mean(samples))
        whitener = np.linalg.inv(root)
        white = symmetric(whitener @ samples @ whitener.T)
        problem = Problem(
            samples=bordered(white) if self.keep_scale else white,
            targets=np.eye(len(self.classes_))[classes],
            atom_classes=classes[chosen],
            lam=float(self.lam),
            eta=self.eta if self.method in ("sdl1", "sdl2") else 0.0,
            gamma=self.gamma if self.method == "sdl2" else 0.0,
            ridge=self.ridge,
            n_jobs=self.n_jobs,
        )
        history: list[float] = []
        for atoms, objective in descend(problem, problem.samples[chosen]):
            history.append(objective)
            self.objective_, self.n_iter_ = np.array(history), len(history) - 1
            yield partial(self._dictionary, problem, atoms, root)
            if self.method == "tsc" or has_settled(history, self.tol):
                return
            if self.n_iter_ == self.max_iter:
                message = f"The atoms had not settled after max_iter={self.max_iter} iterations."
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
                return

    def _dictionary(self, problem: Problem, atoms: Floats, root: Floats) -> TensorDictionary:
        if self.keep_scale:
            atoms = bordered(atoms[:, :-1, :-1] / atoms[:, -1:, -1:])
        # W is fitted to codes that have not seen the labels, like those it will be given.
        shares = solve_codes(problem.samples, atoms, problem.lam, n_jobs=self.n_jobs).shares
        size = len(root)
        return TensorDictionary(
            atoms=symmetric(root @ atoms[:, :size, :size] @ root.T),
            atom_classes=problem.atom_classes,
            weights=ridge_weights(shares, problem.targets, self.ridge),
            lam=problem.lam,
            keep_scale=bool(self.keep_scale),
        )

    def transform(self, X: ArrayLike) -> Floats:
        """Each atom's share of each matrix, (N, atoms), coded without labels."""
        check_is_fitted(self, "dictionary_")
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
        check_is_fitted(self, "dictionary_")
        if self.decision == "divergence":
            return -self.dictionary_.divergences(X, self.n_jobs)
        return self.dictionary_.scores(self.dictionary_.shares(X, self.n_jobs))

    def _first_atoms(self, classes: Ints) -> Ints:
        random = check_random_state(self.random_state)
        members = (np.flatnonzero(classes == c) for c in range(len(self.classes_)))
        return np.concatenate([random.permutation(m)[: self.atoms_per_class] for m in members])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
