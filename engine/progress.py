"""How long work reports where it is."""

from collections.abc import Callable

# Called with the share done (0 to 1) and a plain phrase. It raises to cancel the work.
Progress = Callable[[float, str], None]


def silent(share: float, message: str) -> None:
    """Report to nobody."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Give one stage of a job the stretch from `start` to `end` of the whole."""
    return lambda share, message: progress(start + share * (end - start), message)
