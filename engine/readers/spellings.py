"""Asking how names are spelt, since a few of them are too little to tell code pages apart."""

import re
from collections.abc import Mapping
from pathlib import Path

from engine.readers import cells
from engine.readers.mapping import WESTERN, Unanswered, choice
from engine.readers.sheets import ENCODING_SAMPLE_BYTES

# Being much the commonest, the Western one need not fit best, if it gives ordinary words.
CLOSE_FIT = 0.8
_GARBLED = re.compile(r"[^\x00-\x7f]{3}|[^\x00-\x7fÀ-ÿœŒšŠžŽ‘’“”–—…°€µ±\xa0]|[ðþ]")
OFFERED = 6
SHOWN_WORDS = 2


def require_western(path: Path, fits: Mapping[str, float]) -> None:
    """Ask, unless the file reads well as Western European text."""
    with path.open("rb") as file:
        start = file.read(ENCODING_SAMPLE_BYTES)
    offered: dict[str, str] = {}
    for page in (*list(fits)[: OFFERED - 1], WESTERN):
        offered.setdefault(start.decode(page, "replace"), page)
    western = start.decode(WESTERN, "replace")
    is_close = fits.get(offered[western], 0) >= CLOSE_FIT * max(fits.values())
    if is_close and not _GARBLED.search(western):
        return
    listed = " or ".join(f"{_accented(text)} ({page})" for text, page in offered.items())
    raise Unanswered([choice("encoding", f"Should it read {listed}?", list(offered.values()))])


def _accented(text: str) -> str:
    words = (word for word in re.split(r"[\s,;|]+", text) if not word.isascii())
    return cells.shown(" ".join([*dict.fromkeys(words)][:SHOWN_WORDS]))
