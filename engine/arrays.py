"""Array types, and the one way that hot loops are compiled."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile with numba: cached on disk, and without the GIL so that pages answer meanwhile."""

    def decorate(function: Function) -> Function:
        return cast(Function, _Kernel(function, options))

    return decorate


class _Kernel:
    """Stands in until its first call, since importing numba would double the time to start."""

    _building = threading.RLock()

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self._dispatcher: Any = None
        self._is_ready = False

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if not self._is_ready:
            self._build()
        return self._dispatcher(*arguments, **named)

    def _build(self) -> Any:
        from numba import njit

        with self._building:
            if self._dispatcher is None:
                self._dispatcher = njit(cache=True, nogil=True, **self._options)(self._function)
                # numba finds the kernels that this one calls among its globals.
                names = self._function.__globals__
                kernels = {name: one for name, one in names.items() if isinstance(one, _Kernel)}
                # All at once, since another thread may call whichever it finds there.
                names.update({name: kernel._build() for name, kernel in kernels.items()})
                self._is_ready = True
        return self._dispatcher
