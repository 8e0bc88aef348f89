"""Counts, times and figures in words, the same on pages, in reports and in messages."""

MOST_EXTRA_DECIMALS = 2


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clock(seconds: float) -> str:
    """72.34 as "1:12.3"."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def span_text(start_s: float | None, end_s: float | None) -> str:
    return " – ".join(clock(time) for time in (start_s, end_s) if time is not None) or "Whole trial"


def number(value: float, decimals: int = 1) -> str:
    return f"{round(value, decimals) + 0:.{decimals}f}".replace("-", "−")


def signed(value: float, decimals: int = 1) -> str:
    text = number(value, decimals)
    return text if text.startswith("−") else f"+{text}"


def with_unit(text: str, unit: str) -> str:
    if unit in ("count", "unitless", "r", ""):
        return text
    return text + unit if unit in "°%" else f"{text} {unit}"


def beside_range(value: float, low: float, high: float, decimals: int) -> tuple[str, str]:
    """A figure and its range, with digits enough that one outside it does not look to be on it."""
    if not low <= value <= high:
        limit = low if value < low else high
        finer = range(decimals, decimals + MOST_EXTRA_DECIMALS)
        decimals = next((d for d in finer if round(value, d) != round(limit, d)), finer.stop)
    return number(value, decimals), f"{number(low, decimals)} to {number(high, decimals)}"
