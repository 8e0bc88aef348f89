"""Level and score from motion, with the evidence for trusting either.

`fitting.fit_skill` and `estimating.estimate_skill` do the work. What they return, in `model`,
`evidence` and `estimate`, is cheap to import.
"""

from importlib import import_module
from typing import Any

_MODULES = {"fit_skill": "fitting", "estimate_skill": "estimating"}
__all__ = ["estimate_skill", "fit_skill"]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(name)
