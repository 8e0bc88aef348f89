"""Array types, and the one way that hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile with numba: cached on disk, and without the GIL so that pages answer meanwhile."""
    from numba import njit

    return njit(cache=True, nogil=True, **options)
