"""Asking how names are spelt, since a few of them are too little to tell code pages apart."""

import re
from contextlib import suppress
from pathlib import Path

from engine.readers import cells
from engine.readers.mapping import CODE_PAGES, WESTERN, Question, Unanswered
from engine.readers.sheets import ENCODING_SAMPLE_BYTES

# Letters whose bytes, where they stand, spell no name in another code page. Kovač reads as Kovaè.
_ONLY_WESTERN = re.compile(
    r"(?=(.*[A-Za-z]){2})([ -~áäéóôöúüßÁÄÉÓÖÚÜ]|í(?![ei])|[ñç](?=[aeiou])|(?<=[aeo])ë"
    r"|è(?=(?:[lnrsv]|vr)es?\b)|ø(?=[lr])|[åÅ](?=[a-z])|ã(?=o))+"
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
    spelt = [
        f"{cells.shown(' '.join(_accented(text)[:SHOWN_WORDS]))} ({page})"
        for text, page in offered.items()
    ]
    option = f"--encoding with one of these: {', '.join(spelt)}"
    pages = tuple(offered.values())
    raise Unanswered(
        [Question("encoding", "Which spelling is right?", option, pages, tuple(spelt))]
    )


def _accented(text: str) -> list[str]:
    words = re.split(r'[ \t\r\n,;"]+', text)
    return [*dict.fromkeys(word for word in words if not word.isascii())]
