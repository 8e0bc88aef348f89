"""Single cells as people type them: words, numbers and dates."""

import datetime as dt
import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

MISSING = {
    *("", "-", "--", "–", "—", "?", ".", "na", "n/a", "n.a.", "<na>", "null", "none", "missing"),
    *("nan", "-nan", "nan(ind)", "-nan(ind)"),
}
UNIT_WORDS = {
    *("s", "sec", "seconds", "ms", "us", "μs", "ns", "m", "cm", "mm", "in", "deg", "degrees"),
    *("rad", "radians", "unit", "units", "text", "hz"),
}
# A spreadsheet's errors, in any language, and NaN as older Windows programs write it.
_ERROR = re.compile(r"#[A-Z/0]+[!?]?|#[^\s!?]+[!?]|-?1[.,]#[A-Z]+0*")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;]*m")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?inf(inity)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?")
SWAP_MARKS = str.maketrans(",.", ".,")
_EXCEL_DAY_ZERO = dt.date(1899, 12, 30)


def tidy(cell: str) -> str:
    """Text without stray spaces or control codes, and with accents in their usual form."""
    if cell.isascii() and cell.isprintable() and " " not in cell:
        return cell
    text = " ".join(unicodedata.normalize("NFC", _TERMINAL_CODE.sub("", cell)).split())
    return "".join(c for c in text if unicodedata.category(c) != "Cc" and c != "\ufeff").strip()


def words(name: str) -> list[str]:
    """The words and numbers of a name, however it is cased, spaced or joined."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return _WORD.findall(spaced.casefold())


@lru_cache(4096)  # the same column names are looked up for each file
def key(name: str) -> str:
    return "".join(words(name))


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING or bool(_ERROR.fullmatch(cell))


def number(cell: str, decimal_comma: bool = False) -> float | None:
    """A cell's value: NaN where it says that there is none, and None where it is other text."""
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if is_missing(text):
        return math.nan
    if decimal_comma:
        text = text.translate(SWAP_MARKS)
    if _GROUPED.fullmatch(text):
        text = re.sub("[, ']", "", text)
    return float(text) if _PLAIN.fullmatch(text) else None


def is_number(cell: str) -> bool:
    """Whether it is a number with either decimal mark."""
    if _PLAIN.fullmatch(cell):
        return True
    return not is_missing(cell) and (number(cell) is not None or number(cell, True) is not None)


def is_units(row: list[str]) -> bool:
    """Whether a row gives the columns' units, with a dash for those that have none."""
    filled = [cell for cell in row if cell]
    units = sum(key(cell) in UNIT_WORDS or cell in ("-", "%", "°") for cell in filled)
    return 2 * units > len(filled) and not any(map(is_number, filled))


def uses_decimal_comma(cells: Iterable[str], by_default: bool) -> bool:
    """Decided by the cells that can be read only one way; 1,234 can be read both."""
    balance = commas = points = 0
    for cell in cells:
        if "," in cell or "." in cell:
            as_point, as_comma = number(cell) is not None, number(cell, True) is not None
            balance += as_comma - as_point
            commas += as_comma and "," in cell
            points += as_point and "." in cell
    return balance > 0 if balance else by_default and commas > points


def date_readings(cell: str) -> dict[str, dt.date]:
    """The date under each order that fits it, "day-first", "month-first" or "year-first"."""
    from dateutil import parser

    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", cell):
        day = _EXCEL_DAY_ZERO + dt.timedelta(days=int(cell[:5]))
        return dict.fromkeys(("day-first", "month-first", "year-first"), day)
    cell = re.sub(r"^(\d\d)(\d\d)(\d\d)$", r"\1/\2/\3", cell)
    # A weekday or a time may come first.
    in_figures = re.match(
        r"(?:[^\W\d]+[., ]+|\d+:[\d:]+,? )?(\d\d?)[-./ ]+(\d\d?)[-./ ]+\d+(?![\d:])", cell
    )
    readings = {}
    for order, day_first in (("day-first", True), ("month-first", False)):
        try:
            # Two defaults, to notice a date that lacks its day, month or year.
            (day,) = {
                parser.parse(
                    cell, default=default, dayfirst=day_first and bool(in_figures), ignoretz=True
                ).date()
                for default in (dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 3))
            }
        except (ValueError, ArithmeticError):
            continue
        # The parser swaps day and month where it must, which would hide the file's order.
        if not in_figures or day.day == int(in_figures[1 if day_first else 2]):
            readings[order] = day
    if not in_figures and readings:
        readings["year-first"] = readings["day-first"]
    elif re.match(r"\d\d-\d\d-\d\d(?!\d)", cell):  # ISO's order, without the century
        with suppress(ValueError):
            readings["year-first"] = dt.date.fromisoformat(f"20{cell[:8]}")
    return readings


def shown(cell: str) -> str:
    """A cell as a message quotes it."""
    text = tidy(cell)
    return f"“{text[:40]}{'…' if len(text) > 40 else ''}”"
