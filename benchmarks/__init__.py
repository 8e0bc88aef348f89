"""Measurements of speed and accuracy. Run one with `python -m benchmarks.NAME`."""

from engine.threads import use_one_blas_thread

use_one_blas_thread()
