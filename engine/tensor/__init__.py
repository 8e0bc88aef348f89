"""Discriminative tensor sparse coding (Zhang, Jiang and Davis, BMVC 2013), on plain arrays."""

from importlib import import_module
from typing import Any

_MODULES = {"StructuralDictionaryClassifier": "classifier", "tensor_sparse_code": "coding"}
__all__ = ["StructuralDictionaryClassifier", "tensor_sparse_code"]


def __getattr__(name: str) -> Any:
    # Reading a stored dictionary should load neither numba nor scikit-learn.
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(name)
