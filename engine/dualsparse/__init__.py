"""Dual-sparse coding: a few atoms that barely overlap, and each sample's weights on them.

Rows are samples throughout: curves are (n, d), atoms (k, d) and codes (n, k).
"""

from typing import Any

__all__ = ["DualSparseCoding"]


def __getattr__(name: str) -> Any:
    # Only the estimator needs scikit-learn, which is slow to import.
    if name != "DualSparseCoding":
        raise AttributeError(f"module 'engine.dualsparse' has no attribute {name!r}")
    from engine.dualsparse.estimator import DualSparseCoding

    return DualSparseCoding
