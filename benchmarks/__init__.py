"""Measurements of speed and accuracy. Run one with `python -m benchmarks.NAME`."""

from engine.runtime import use_one_blas_thread

use_one_blas_thread()
