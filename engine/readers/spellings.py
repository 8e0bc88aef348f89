"""Asking how names are spelt, since a few of them are too little to tell code pages apart."""

import re
from contextlib import suppress
from pathlib import Path

from engine.readers import cells
from engine.readers.mapping import CODE_PAGES, WESTERN, Unanswered, choice
from engine.readers.sheets import ENCODING_SAMPLE_BYTES

# Letters whose bytes spell no name in another code page. The è of Hélène is the č of Kovač.
_ONLY_WESTERN = re.compile(
    r"(?=(.*[A-Za-z]){2})([ -~áäéóôöúüßÁÄÉÓÖÚÜ]|í(?![ei])|[ñç](?=[aeiou])|(?<=[aeo])ë)+"
)
SHOWN_WORDS = 2


def require_western(path: Path) -> None:
    """Ask, unless the file can only be Western European text."""
    with path.open("rb") as file:
        start = file.read(ENCODING_SAMPLE_BYTES) + file.readline(ENCODING_SAMPLE_BYTES)
    if all(map(_ONLY_WESTERN.fullmatch, _accented(start.decode(WESTERN, "replace")))):
        return
    offered: dict[str, str] = {}
    for page in CODE_PAGES:
        with suppress(UnicodeDecodeError):
            offered.setdefault(start.decode(page), page)
    listed = " or ".join(
        f"{cells.shown(' '.join(_accented(text)[:SHOWN_WORDS]))} ({page})"
        for text, page in offered.items()
    )
    raise Unanswered([choice("encoding", f"Should it read {listed}?", list(offered.values()))])


def _accented(text: str) -> list[str]:
    words = re.split(r'[ \t\r\n,;"]+', text)
    return [*dict.fromkeys(word for word in words if not word.isascii())]
