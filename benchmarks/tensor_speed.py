"""LogDet coding against CVXPY: speed, accuracy, and growth with samples and threads.

python -m benchmarks.tensor_speed [speed] [accuracy] [scaling]
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.tables import print_header, print_row
from benchmarks.tensor_speed_peer import (
    CvxpyCoder,
    clarabel_optimum,
    excess,
    hard_problems,
    objective,
    random_covariances,
)
from engine import StructuralDictionaryClassifier, tensor_sparse_code
from engine.arrays import Floats

LAM, SAME_OBJECTIVE = 1e-3, 1e-5
SIZES = ((5, 25, 100), (14, 30, 20), (43, 70, 2))  # d, atoms, samples
SOLVERS: dict[str, Callable[[float], dict[str, Any]]] = {
    "Clarabel": lambda eps: (
        {"solver": "CLARABEL", "max_threads": 1}
        | dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), eps)
    ),
    "SCS": lambda eps: {"solver": "SCS", "eps": eps},
}


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


def loosest(solver: str, coder: CvxpyCoder, samples: Floats, ours: Floats) -> tuple[dict, float]:
    """The loosest options that reach our objective on every sample, and the seconds they take."""

    def agrees(sample: Floats, code: Floats) -> bool:
        theirs = coder.code(sample, **options)
        values = [objective(sample, coder.atoms, x, LAM) for x in (theirs, code)]
        return abs(values[0] - values[1]) <= SAME_OBJECTIVE

    for eps in (1e-4, 1e-5, 1e-6, 1e-7, 1e-8):
        options, start = SOLVERS[solver](eps), time.process_time()
        if all(map(agrees, samples, ours)):
            return options, time.process_time() - start
    raise SystemExit(f"{solver} and Surgeme disagree by more than {SAME_OBJECTIVE}.")


def time_size(d: int, m: int, count: int) -> None:
    atoms, samples = np.split(random_covariances(np.random.default_rng(d), m + count, d), [m])
    ours = partial(tensor_sparse_code, samples, atoms, LAM, n_jobs=1)
    coder, codes = CvxpyCoder(atoms, LAM), ours()
    # A quarter of the samples decide between the solvers; Clarabel takes seconds at d = 43.
    few = 1 + count // 4
    faster = min(SOLVERS, key=lambda solver: loosest(solver, coder, samples[:few], codes[:few])[1])
    options, _ = loosest(faster, coder, samples, codes)
    works = (
        ours,
        lambda: [CvxpyCoder(atoms, LAM).code(sample, **options) for sample in samples],
        lambda: [coder.code(sample, **options) for sample in samples],
    )
    # Taking turns gives each the same share of whatever else the machine is doing.
    rounds = [[seconds(work) for work in works] for _ in range(3)]
    own, fresh, reused = 1000 * np.median(rounds, axis=0) / count
    print_row(
        f"{d}, {m}",
        f"{own:.3g}",
        faster,
        f"{fresh:.1f}",
        f"{fresh / own:.0f}×",
        f"{reused:.1f}",
        f"{reused / own:.0f}×",
    )


def speed() -> None:
    print_header(
        "d, atoms",
        "Surgeme, ms",
        "faster solver",
        "CVXPY, ms",
        "ratio",
        "compiled once, ms",
        "ratio",
    )
    for size in SIZES:
        time_size(*size)


def accuracy() -> None:
    print_header("d, atoms", "most above Clarabel", "most below", "largest eigenvalue of ŜS⁻¹ − 1")
    for d, m in ((2, 6), (5, 25), (14, 30), (25, 40), (43, 70)):
        above, excesses = [], []
        for sample, atoms in hard_problems(d, m).values():
            (code,) = tensor_sparse_code([sample], atoms, LAM)
            above.append(objective(sample, atoms, code, LAM) - clarabel_optimum(sample, atoms, LAM))
            excesses.append(excess(sample, atoms, code))
        cells = (max(0, *above), max(0, -min(above)), max(excesses))
        print_row(f"{d}, {m}", *(f"{cell:.1e}" for cell in cells))


def scaling() -> None:
    print_header("14 × 14 samples", "coding, s", "on two threads, s", "SDL2, s an iteration")
    atoms, pool = np.split(random_covariances(np.random.default_rng(0), 30 + 3000, 14), [30])
    for count in (30, 300, 3000):
        samples = pool[:count]
        coding = [
            seconds(partial(tensor_sparse_code, samples, atoms, n_jobs=n), time.perf_counter)
            for n in (1, 2)
        ]
        learner = StructuralDictionaryClassifier(max_iter=2, n_jobs=1)
        fitting = seconds(partial(learner.fit, samples, np.arange(count) % 3)) / learner.n_iter_
        print_row(count, f"{coding[0]:.3f}", f"{coding[1]:.3f}", f"{fitting:.3f}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Solution may be inaccurate")  # the tables check instead
    warnings.filterwarnings("ignore", ".*max_iter=2 ")
    tensor_sparse_code([np.eye(2)], [np.eye(2)])  # loads the compiled solver and its BLAS
    sections = {section.__name__: section for section in (speed, accuracy, scaling)}
    with threadpool_limits(1):
        for chosen in sys.argv[1:] or sections:
            sections[chosen]()
