"""Settings of the whole process, which save it time and memory."""

import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def use_one_blas_thread() -> None:
    """Call before numpy is imported.

    The matrices are small, and jobs already run side by side. On a busy computer, BLAS threads
    that spin while they wait for each other made learning five times slower.
    """
    for library in ("OPENBLAS", "OMP", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")


def keep_the_heap_small() -> None:
    """glibc gives each thread its own heap, and keeps what a job has freed, unless told not to."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2 << 20)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 8 << 20)


@contextmanager
def without_collecting() -> Iterator[None]:
    """For loading libraries: they make objects that last, which the collector need never visit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
