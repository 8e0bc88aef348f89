"""Columns of fixed width, as JIGSAWS has them. Cutting out those wanted is much the quickest."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from engine.arrays import Floats
from engine.readers import limits

LARGEST_BYTES = 64 * limits.MB  # since the file is held whole


def aligned_columns(path: Path, width: int, places: Sequence[int]) -> list[Floats] | None:
    """These columns, if every line has `width` numbers that end where the first line's do."""
    if path.stat().st_size > LARGEST_BYTES:
        return None
    content = path.read_bytes()
    first = content[: content.find(b"\n") + 1]
    ends = np.array([found.end() for found in re.finditer(rb"\S+", first)])
    if len(ends) != width or len(content) % len(first):
        return None
    grid = np.frombuffer(content, np.uint8).reshape(-1, len(first))
    is_space = grid.take(np.append(ends - 1, ends), axis=1) <= ord(" ")
    if is_space[:, :width].any() or not is_space[:, width:].all() or grid[:, -1].max() != first[-1]:
        return None
    limits.check_rows(len(grid), limits.ROWS)
    wanted, starts = sorted(set(places)), np.append(0, ends)
    cut = np.hstack([*(grid[:, starts[at] : ends[at]] for at in wanted), grid[:, -1:]])
    try:
        values = np.loadtxt(str(cut.data, "ascii").split("\n"), comments=None, ndmin=2)
    except ValueError:  # reading it line by line will say where
        return None
    if values.shape != (len(grid), len(wanted)):
        return None
    return [values[:, wanted.index(place)] for place in places]
