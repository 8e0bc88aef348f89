"""One dual-sparse fit beside the same loop on SPAMS: `python -m benchmarks.dualsparse_speed`."""

import time
from collections.abc import Callable

import numpy as np
import spams
from threadpoolctl import threadpool_limits

from benchmarks.real_data import REAL_DATA
from benchmarks.tables import print_header, print_row
from engine import DualSparseCoding
from engine.arrays import Floats
from engine.dualsparse.atoms import equal_boxes

ALPHA, BETA, ATOMS = 1.0, 1.5, 10
SAME = 1e-6  # the share of the objective within which two results count as the same
TABLE_ONE = ((0.8, 1.4), (0.85, 1.4), (0.9, 1.4), (1.0, 1.5), (1.7, 1.5))


def spams_loop(curves: Floats, beta: float, goal: float = 0.0) -> list[float]:
    """Algorithm 1 with SPAMS's lasso, to `goal` or until it settles; the loss at each iteration.

    Vanished atoms are dropped here too, so that the peer does no needless work.
    """

    def lasso(targets: Floats, basis: Floats, penalty: float) -> Floats:
        basis = np.asfortranarray(basis)
        return spams.lasso(targets, D=basis, lambda1=penalty, mode=2, numThreads=1).toarray()

    by_column, by_row = np.asfortranarray(curves.T), np.asfortranarray(curves)
    atoms, losses = equal_boxes(ATOMS, curves.shape[1]), [np.inf]
    while True:
        codes = lasso(by_column, atoms.T, ALPHA).T
        codes = codes[:, codes.any(axis=0)]
        atoms = lasso(by_row, codes, beta)
        error = np.sum((curves - codes @ atoms) ** 2) / 2
        losses.append(error + ALPHA * np.abs(codes).sum() + beta * np.abs(atoms).sum())
        atoms = atoms[atoms.any(axis=1)]
        if losses[-1] <= goal or losses[-2] - losses[-1] < 1e-10 * losses[-1]:
            return losses[1:]


def best_ms(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def enlarged(stitches: Floats, count: int, seed: int = 0) -> Floats:
    """More curves like the real ones: each a real one, shifted a little, with noise."""
    random = np.random.default_rng(seed)
    rows = stitches[random.integers(len(stitches), size=count)]
    source = np.arange(rows.shape[1]) - random.integers(-10, 11, size=(count, 1))
    moved = np.take_along_axis(rows, np.clip(source, 0, rows.shape[1] - 1), axis=1)
    return moved + random.normal(0, 0.02, moved.shape)


def race(curves: Floats, beta: float) -> None:
    model = DualSparseCoding(ALPHA, beta, ATOMS).fit(curves)
    ours, theirs = model.objective_[-1], spams_loop(curves, beta)[-1]
    goal = max(ours, theirs) * (1 + SAME)  # the peer may stop as soon as it is this close
    rounds = [  # in turns, so that a busy spell slows both
        (best_ms(lambda: model.fit(curves), 5), best_ms(lambda: spams_loop(curves, beta, goal), 1))
        for _ in range(2 + 500 // len(curves))
    ]
    our_ms, their_ms = np.min(rounds, axis=0)
    print_row(
        f"{len(curves)} × {curves.shape[1]}",
        f"{beta:.3g}",
        f"{theirs:.3f}",
        f"{ours:.3f}",
        f"{their_ms:.1f}",
        f"{our_ms:.2f}",
        f"{their_ms / our_ms:.0f}×",
    )


def main() -> None:
    stitches = np.loadtxt(REAL_DATA / "expected" / "suturing_D_right_roll.csv", delimiter=",")
    print_header("α", "β", "objective", "atoms", "‖X − CD‖", "µ⁺")
    for alpha, beta in TABLE_ONE:
        model = DualSparseCoding(alpha, beta, ATOMS).fit(stitches)
        error = np.linalg.norm(stitches - model.inverse_transform(model.transform(stitches)))
        print_row(
            alpha,
            beta,
            f"{model.objective_[-1]:.3f}",
            len(model.components_),
            f"{error:.2f}",
            f"{model.overlap_:.2f}",
        )
    print_header("curves", "β", "SPAMS's objective", "ours", "SPAMS, ms", "ours, ms", "speed-up")
    race(stitches, BETA)
    for seed in range(3):  # all ten atoms survive here, and there are many local minima
        race(enlarged(stitches, 500, seed), BETA)
    race(enlarged(stitches, 500), BETA * 500 / len(stitches))
    print_header("curves", "iterations", "ms", "µs a curve and iteration")
    for count in (500, 2000, 8000):
        curves = enlarged(stitches, count)
        model = DualSparseCoding(ALPHA, BETA * count / len(stitches), ATOMS)
        ms = best_ms(lambda model=model, curves=curves: model.fit(curves), 5)
        print_row(count, model.n_iter_, f"{ms:.1f}", f"{1000 * ms / count / model.n_iter_:.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
