"""The tensor paper's texture and digit experiments, beside its comparators and pyRiemann.

python -m benchmarks.tensor_images [textures] [digits] [features] [figure]
"""

import sys
import warnings
from collections.abc import Callable
from copy import copy
from functools import partial

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from pyriemann.classification import MDM, SVC, FgMDM, KNearestNeighbor, TSClassifier
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from benchmarks.tables import print_header, print_row
from benchmarks.tensor_images_data import TEXTURES, digit_descriptors, draws, texture_descriptors
from benchmarks.tensor_images_peers import (
    log_euclidean_kernels,
    sparse_representation,
    stein_kernels,
)
from engine import StructuralDictionaryClassifier
from engine.arrays import Floats, Ints
from engine.resources import ROOT

BLOCKS_PER_TEXTURE, TRAINING_BLOCKS, DIGITS_PER_CLASS = 64, 5, 200
PRINTED_WIDTH = 2 * np.pi
PERCENTS = (10, 20, 30, 40, 50)
# Table 1 of the paper: error in percent.
PAPER_DIGITS = {
    "TSCwD": (3.03, 1.98, 1.20, 1.01, 2.80),
    "SDL1": (2.92, 2.02, 1.56, 0.94, 0.58),
    "SDL2": (2.80, 1.65, 1.02, 0.82, 0.49),
}
Method = Callable[[Floats, Ints, Floats], Ints]
Split = tuple[Floats, Ints, Floats, Ints]


def fitted(estimator: BaseEstimator) -> Method:
    return lambda training, labels, test: clone(estimator).fit(training, labels).predict(test)


OURS = {
    "SDL2, our default": fitted(StructuralDictionaryClassifier()),
    "TSC, our rule": fitted(StructuralDictionaryClassifier("tsc")),
} | {
    f"{name}, the paper's rule": fitted(
        StructuralDictionaryClassifier(name.lower(), decision="linear")
    )
    for name in ("TSC", "TSCwD", "SDL1", "SDL2")
}
PEERS = {
    "logE-SR": partial(sparse_representation, log_euclidean_kernels),
    "RSR": partial(sparse_representation, stein_kernels),
    "pyRiemann MDM": fitted(MDM()),
    "pyRiemann FgMDM": fitted(FgMDM()),
    "pyRiemann tangent space": fitted(TSClassifier()),
    # The default penalty is far too strong for five samples a class, which would flatter us.
    "pyRiemann tangent space, C = 100": fitted(
        TSClassifier(clf=LogisticRegression(C=100, max_iter=1000))
    ),
    "pyRiemann SVC": fitted(SVC()),
}


def splits(descriptors: Floats, labels: Ints, training: int, total: int) -> list[Split]:
    return [
        (descriptors[fit], labels[fit], descriptors[test], labels[test])
        for fit, test in draws(labels, training, total)
    ]


def errors(method: Method, column: list[Split]) -> Floats:
    return np.array([100 * (method(S, y, test) != truth).mean() for S, y, test, truth in column])


def spread(percents: Floats) -> str:
    return f"{percents.mean():.1f} ± {percents.std(ddof=1):.1f}"


def textures() -> None:
    columns = [
        splits(*texture_descriptors(count), TRAINING_BLOCKS, BLOCKS_PER_TEXTURE)
        for count in TEXTURES
    ]
    print_header("Brodatz accuracy, %", *[f"{count} textures" for count in TEXTURES])
    nearest = {"pyRiemann nearest neighbour": fitted(KNearestNeighbor(1))}
    for name, method in (OURS | PEERS | nearest).items():
        print_row(name, *[spread(100 - errors(method, column)) for column in columns])


def digits() -> None:
    descriptors, labels = digit_descriptors(PRINTED_WIDTH)
    columns = [
        splits(descriptors, labels, DIGITS_PER_CLASS * percent // 100, DIGITS_PER_CLASS)
        for percent in PERCENTS
    ]
    print_header("USPS error, %, features as printed", *[f"{p}% to train" for p in PERCENTS])
    for name, method in (OURS | PEERS).items():
        print_row(name, *[spread(errors(method, column)) for column in columns])
    for name, figures in PAPER_DIGITS.items():
        print_row(f"*the paper's {name}*", *[f"*{figure:.2f}*" for figure in figures])


def features() -> None:
    """Do other features close the gap to the paper? Each draw picks its own Gabor envelope."""
    columns = {}
    for name, position in (("envelope chosen", False), ("and pixel position", True)):
        options = [digit_descriptors(PRINTED_WIDTH / narrower, position) for narrower in (1, 2, 4)]
        for percent in (10, 50):
            training = DIGITS_PER_CLASS * percent // 100
            by_draw = zip(*(splits(*o, training, DIGITS_PER_CLASS) for o in options), strict=True)
            columns[f"{name}, {percent}%"] = [max(draw, key=_training_score) for draw in by_draw]
    print_header("USPS error, %, other features", *columns)
    for name in ("SDL2, our default", "pyRiemann tangent space, C = 100"):
        print_row(name, *[spread(errors((OURS | PEERS)[name], c)) for c in columns.values()])


def _training_score(split: Split) -> float:
    return cross_val_score(TSClassifier(), split[0], split[1], cv=3).mean()


def figure() -> None:
    """Figure 3b: test error against iteration, with 20 training digits a class."""
    column = splits(*digit_descriptors(PRINTED_WIDTH), 20, DIGITS_PER_CLASS)
    axes = Figure(figsize=(6.4, 3.8), layout="constrained").add_subplot()
    shown = (0, 1, 2, 4, 7, 11, 15)
    print_header("USPS error, %, after iteration", *[str(iteration) for iteration in shown])
    styles = {"TSCwD": ("#0072b2", "o"), "SDL1": ("#e69f00", "x"), "SDL2": ("#009e73", "s")}
    for name, (colour, marker) in styles.items():
        learner = StructuralDictionaryClassifier(
            name.lower(), decision="linear", max_iter=shown[-1], tol=0
        )
        curves = []
        for S, y, test, truth in column:
            stages = [copy(stage) for stage in learner.staged_fit(S, y)]
            # A learner that can descend no further stays where it stopped.
            scores = [stages[: iteration + 1][-1].score(test, truth) for iteration in shown]
            curves.append(100 * (1 - np.array(scores)))
        mean = np.mean(curves, axis=0)
        print_row(name, *[f"{error:.1f}" for error in mean])
        axes.plot(shown, mean, color=colour, marker=marker, markersize=5, label=name)
    axes.set(xlabel="Iteration", ylabel="Test error (%)", xticks=shown)
    axes.set_title("USPS digits 1–4, 20 training images a class, mean of ten draws", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    path = ROOT / "docs" / "images" / "tensor-error-by-iteration.svg"
    path.parent.mkdir(exist_ok=True)
    with rc_context({"svg.hashsalt": "surgeme", "svg.fonttype": "none"}):
        axes.figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The `probability` parameter")  # pyRiemann's SVC passes it
    warnings.filterwarnings("ignore", ".*max_iter=15 ")  # the figure stops there on purpose
    experiments = {run.__name__: run for run in (textures, digits, features, figure)}
    for chosen in sys.argv[1:] or experiments:
        experiments[chosen]()
