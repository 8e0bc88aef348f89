"""Every way of writing an orientation, as xyzw quaternions. An impossible one becomes NaN."""

import numpy as np

from engine.arrays import Floats
from engine.motion.glitches import SENTINELS


def quaternions(columns: Floats, kind: str, degrees: bool) -> Floats:
    """`kind` is one of mapping.ORIENTATIONS."""
    if not np.abs(columns).max() < SENTINELS[0]:
        is_sound = (np.abs(columns) < SENTINELS[0]).all(axis=1, keepdims=True)
        columns = np.where(is_sound, columns, np.nan)
    if kind in ("xyzw", "wxyz"):
        return columns[:, [kind.index(part) for part in "xyzw"]]
    if kind.startswith("matrix"):
        matrices = columns.reshape(-1, 3, 3)
        return _of_matrices(matrices if kind == "matrix" else matrices.transpose(0, 2, 1))
    from scipy.spatial.transform import Rotation

    known = ~np.isnan(columns[:, 0])
    result = np.full((len(columns), 4), np.nan)
    if known.any() and kind == "rotation-vector":
        result[known] = Rotation.from_rotvec(columns[known], degrees).as_quat()
    elif known.any():
        axes = kind.removeprefix("euler-")
        result[known] = Rotation.from_euler(axes, columns[known], degrees).as_quat()
    return result


def _of_matrices(matrices: Floats) -> Floats:
    """Written out because SciPy spends an SVD on making each rounded matrix orthogonal."""
    (a, b, c), (d, e, f), (g, h, i) = np.ascontiguousarray(matrices.transpose(1, 2, 0))
    # This is 4qqᵀ, so each row is a multiple of q; the one with the largest diagonal is the surest.
    outer = np.array(
        [
            [1 + a - e - i, b + d, c + g, h - f],
            [b + d, 1 - a + e - i, f + h, c - g],
            [c + g, f + h, 1 - a - e + i, d - b],
            [h - f, c - g, d - b, 1 + a + e + i],
        ]
    )
    surest = np.einsum("iin->in", outer).argmax(axis=0)
    result = outer[surest, :, np.arange(len(surest))]
    result /= np.linalg.norm(result, axis=1, keepdims=True)
    determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    size = np.einsum("nij,nij->n", matrices, matrices)
    result[~((np.abs(determinant - 1) < 0.15) & (np.abs(size - 3) < 0.3))] = np.nan
    return result
