"""Surgeme's engine: the two coding methods, and everything between a file and a result."""

from importlib import import_module
from typing import Any

_HOMES = {
    "DualSparseCoding": "engine.dualsparse.estimator",
    "StructuralDictionaryClassifier": "engine.tensor.classifier",
    "tensor_sparse_code": "engine.tensor.coding",
}
__all__ = ["DualSparseCoding", "StructuralDictionaryClassifier", "tensor_sparse_code"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `surgeme --help` does not load the numerical stack.
    if name not in _HOMES:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
