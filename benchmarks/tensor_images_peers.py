"""The paper's comparators, logE-SR and RSR: sparse representation under two kernels."""

from collections.abc import Callable, Iterator

import numpy as np
import spams
from sklearn.model_selection import StratifiedKFold

from engine.arrays import Floats, Ints
from engine.tensor.matrices import map_eigenvalues

PENALTIES = (0.001, 0.01, 0.1)
Kernels = Callable[[Floats, Floats], Iterator[Floats]]


def log_euclidean_kernels(samples: Floats, training: Floats) -> Iterator[Floats]:
    """logE-SR: the cosine between matrix logarithms."""
    logs = [map_eigenvalues(np.log, stack).reshape(len(stack), -1) for stack in (samples, training)]
    rows, columns = (log / np.linalg.norm(log, axis=1, keepdims=True) for log in logs)
    yield rows @ columns.T


def stein_kernels(samples: Floats, training: Floats) -> Iterator[Floats]:
    """RSR: exp(−β · Stein divergence), which is a true kernel at these multiples of ½."""
    middle = np.array([np.linalg.slogdet((sample + training) / 2)[1] for sample in samples])
    ends = np.linalg.slogdet(samples)[1][:, None] + np.linalg.slogdet(training)[1]
    for beta in (0.5, 2):
        yield np.exp(-beta * (middle - ends / 2))


def sparse_representation(kernels: Kernels, training: Floats, labels: Ints, test: Floats) -> Ints:
    """Predict with the kernel and penalty that cross-validate best on the training set."""
    count = len(training)
    folds = list(StratifiedKFold(5).split(training, labels))

    def hits(setting: tuple[Floats, float]) -> int:
        kernel, penalty = setting
        return sum(
            (
                _classify(kernel[np.ix_(fit, fit)], labels[fit], kernel[np.ix_(out, fit)], penalty)
                == labels[out]
            ).sum()
            for fit, out in folds
        )

    candidates = kernels(np.concatenate([training, test]), training)
    kernel, penalty = max(((k, penalty) for k in candidates for penalty in PENALTIES), key=hits)
    return _classify(kernel[:count], labels, kernel[count:], penalty)


def _classify(gram: Floats, labels: Ints, products: Floats, penalty: float) -> Ints:
    """Code by a lasso on the training samples; the class that leaves the least residual wins."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > 1e-10 * values[-1]
    roots, axes = np.sqrt(values[kept])[:, None], vectors[:, kept].T
    atoms, signals = np.asfortranarray(roots * axes), np.asfortranarray(axes @ products.T / roots)
    codes = spams.lasso(signals, D=atoms, lambda1=penalty, numThreads=1).toarray()
    classes = np.unique(labels)
    residuals = [signals - atoms[:, labels == c] @ codes[labels == c] for c in classes]
    return classes[np.linalg.norm(residuals, axis=1).argmin(axis=0)]
