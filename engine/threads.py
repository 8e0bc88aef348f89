"""How many threads the numerical libraries may start."""

import os


def use_one_blas_thread() -> None:
    """Call before numpy is imported.

    The matrices are small, and jobs already run side by side. On a busy computer, BLAS threads
    that spin while they wait for each other made learning five times slower.
    """
    for library in ("OPENBLAS", "OMP", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
