"""A sheet of samples: its header found, and the columns that are asked for read in slices."""

import math
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.readers import cells, limits
from engine.readers.aligned import aligned_columns
from engine.readers.columns import named_tools
from engine.readers.sheets import NO_DATA, Row, Sheet
from engine.wording import counted

_NO_SAMPLE = re.compile(f"# |{NO_DATA.pattern}", NO_DATA.flags)
_COUNTER = re.compile(r"frame|index|sample|row|seq|count|^(n|no|id|i|#)$", re.IGNORECASE)


class Table:
    """`names` are unique: a repeated one gains "#2", and a missing one is "column 3"."""

    def __init__(self, sheet: Sheet, progress: Progress = silent) -> None:
        self.sheet, self.progress = sheet, progress
        head = [row for row in sheet.head if not _is_comment(row[1], sheet.head[-1][1])]
        header, self.samples = _split_head(sheet.head, head)
        self.has_header = bool(header)
        filled = Counter(_filled_width(row) for _, row in self.samples).most_common(1)[0][0]
        header = _lined_up(header, self.samples, filled, sheet.delimiter)
        # Some exports name more columns than they fill, or fill the last ones only now and then.
        lengths = Counter(len(row) for _, row in self.samples)
        self.width = max(filled, min(_filled_width(header), lengths.most_common(1)[0][0]))
        self.widest = max(self.width, _filled_width(header))
        self.names = _unique([*header, *[""] * self.width][: self.width])

    def sample(self, name: str) -> list[str]:
        """A column's first cells, without those that are missing."""
        place = self.names.index(name)
        column = (row[place] for _, row in self.samples if place < len(row))
        return [cell for cell in column if not cells.is_missing(cell)]

    def sample_numbers(self, name: str) -> Floats:
        values = (cells.number(cell, self.sheet.decimal_comma) for cell in self.sample(name))
        return np.array([value for value in values if value is not None and math.isfinite(value)])

    def read(self, numbers: Sequence[str], texts: Sequence[str] = ()) -> dict[str, Any]:
        """Whole columns by name: floats with NaN for what is missing, or strings."""
        at_numbers, at_texts = ([self.names.index(n) for n in names] for names in (numbers, texts))
        path = None if texts or self.samples[0][0] > 1 or self.sheet.delimiter else self.sheet.path
        is_plain = numbers and not self.sheet.decimal_comma
        if path and is_plain and (found := aligned_columns(path, self.width, at_numbers)):
            return dict(zip(numbers, found, strict=True))
        number_slices, text_slices, count = [], [], 0
        for line_numbers, lines in self._slices():
            count += len(lines)
            limits.check_rows(count, limits.ROWS)
            self.progress(0, f"{count:,} rows")
            self._check_widths(line_numbers, lines)
            number_slices.append(self._numbers(line_numbers, lines, at_numbers))
            if texts:
                rows = map(self.sheet.split, lines)
                picked = [[sys.intern(row[place].strip()) for place in at_texts] for row in rows]
                text_slices.append(np.array(picked, dtype=object))
        if not count:
            raise Refusal("It has no rows of samples; export it again.")
        return {
            name: np.concatenate([part[:, place] for part in parts])
            for names, parts in ((numbers, number_slices), (texts, text_slices))
            for place, name in enumerate(names)
        }

    def _slices(self) -> Iterator[tuple[Sequence[int], list[str]]]:
        """The lines of samples, and their numbers."""
        first, last = self.samples[0][0], (0, "")
        for start, lines in self.sheet.slices():
            last = start + len(lines) - 1, lines[-1]
            if start >= first and not any(map(_NO_SAMPLE.match, lines)):
                yield range(start, start + len(lines)), lines
                continue
            kept = [
                number
                for number, line in enumerate(lines, start)
                if number >= first and not _NO_SAMPLE.match(line)
            ]
            if kept:
                yield kept, [lines[number - start] for number in kept]
        if not _NO_SAMPLE.match(last[1]):
            self._check_last(*last)

    def _check_last(self, number: int, line: str) -> None:
        """A file that stops within its last number has fewer decimals there than anywhere else."""
        above = {_decimals(row[-1]) for other, row in self.samples if other != number}
        if len(above) == 1 and _decimals(self.sheet.split(line)[-1]) < above.pop() > 2:
            raise Refusal(f"Line {number} is cut short; mend that line or export it again.")

    def _check_widths(self, line_numbers: Sequence[int], lines: list[str]) -> None:
        delimiter = self.sheet.delimiter
        if delimiter is None and len(set(map(len, lines))) == 1:
            lines = lines[:1]  # columns of fixed width
        is_plain = delimiter and '"' not in "".join(lines)
        if is_plain and set(map(str.count, lines, repeat(delimiter or ""))) == {self.width - 1}:
            return
        for number, line in zip(line_numbers, lines, strict=False):
            row = self.sheet.split(line)
            if len(row) < self.width or "".join(row[self.widest :]).strip():
                raise Refusal(
                    f"Line {number} has {counted(len(row), 'value')} where {self.width} are "
                    "expected, so it is cut short or is no sample; mend or delete that line."
                )

    def _numbers(self, line_numbers: Sequence[int], lines: list[str], places: list[int]) -> Floats:
        comma, delimiter = self.sheet.decimal_comma, self.sheet.delimiter
        plain = [line.translate(cells.SWAP_MARKS) for line in lines] if comma else lines
        if comma and delimiter == ",":
            delimiter = "."
        try:
            return np.loadtxt(
                plain, delimiter=delimiter, usecols=places, comments=None, quotechar='"', ndmin=2
            ).reshape(len(lines), len(places))
        except ValueError:  # a blank or a word: go through this slice cell by cell
            rows = zip(line_numbers, map(self.sheet.split, lines), strict=True)
            return np.array([[self._number(n, row, at) for at in places] for n, row in rows])

    def _number(self, line: int, row: list[str], place: int) -> float:
        if place >= len(row):
            raise Refusal(f"Line {line} is cut short; mend that line or export it again.")
        if not self.sheet.decimal_comma and "_" not in row[place]:
            try:
                return float(row[place])
            except ValueError:
                pass
        value = cells.number(row[place], self.sheet.decimal_comma)
        if value is None:
            raise Refusal(
                f"Line {line} has {cells.shown(row[place])} under {cells.shown(self.names[place])}"
                ", where a number belongs; correct it or leave it blank."
            )
        return value


def _decimals(cell: str) -> int:
    found = re.search(r"[.,](\d*)", cell)
    return len(found[1]) if found else 0


def _is_comment(row: list[str], last: list[str]) -> bool:
    return row[0].startswith("#") and len(row) != len(last)


def _split_head(whole: list[Row], head: list[Row]) -> tuple[list[str], list[Row]]:
    """The column names, if any, and the rows of samples below them."""
    counts = [sum(map(cells.is_number, row)) for _, row in head]
    usual = sorted(count for count in counts if count >= 3)
    lower = counts[len(counts) // 2 :]
    # A tracker may see nothing for the whole head, and then only the names tell what this is.
    below_names = (i + 1 for i, (_, row) in enumerate(head[:-1]) if named_tools(row))
    if usual and 4 * sum(map(bool, lower)) >= len(lower):
        least = max(3, usual[len(usual) // 2] / 2)
        first = next(i for i, count in enumerate(counts) if count >= least)
    elif head and named_tools(head[-1][1]) and not any(counts):
        raise Refusal("It has no rows below its header; export it again.")
    elif not (first := next(below_names, 0)):
        raise Refusal(
            "It holds no rows of positions, and is no roster or label file; "
            "if it should be one, start from a template."
        )
    width = _filled_width(head[first][1])
    if _counts_columns(head[first][1]) and first + 1 < len(head):
        return [], head[first + 1 :]
    above = [row for row in whole if row[0] < head[first][0]]
    named = [_naming(row) if width / 2 <= len(row) else 0 for _, row in above]
    if max(named, default=0) < max(3, width / 2):
        # A row of only blanks and numbers is a lost or a damaged sample, and no title.
        while first and len(row := head[first - 1][1]) >= 3 and not _naming(row):
            first -= 1
        return [], head[first:]
    place = max(range(len(above)), key=lambda i: (named[i], i))
    line, header = above[place]
    header = header[1:] if header[0] == "#" and len(header) > width else header
    if place and len(set(header) - {""}) < len([name for name in header if name]):
        header = _with_groups(header, above[place - 1][1])
    if place + 1 < len(above) and cells.is_units(units := above[place + 1][1]):
        line = above[place + 1][0]
        header = [
            f"{name} ({unit.strip('[]()')})" if cells.key(unit) in cells.UNIT_WORDS else name
            for name, unit in zip(header, [*units, *[""] * len(header)], strict=False)
        ]
    if not (samples := [row for row in head if row[0] > line]):
        raise Refusal("It has no rows below its header; export it again.")
    return header, samples


def _lined_up(header: list[str], rows: list[Row], width: int, delimiter: str | None) -> list[str]:
    """The names, each above its own column."""
    if delimiter is None:  # then "x (mm)" came as two names
        header = re.split(r"\t(?![(\[])", "\t".join(header)) if header else []
        header = [name.replace("\t", " ") for name in header]
    named = _filled_width(header)
    # R numbers its rows, and gives that column no name.
    is_numbered = [row[0] for _, row in rows] == [str(n + 1) for n in range(len(rows))]
    if header and named == width - 1 and is_numbered and not _COUNTER.search(header[0]):
        return ["", *header]
    is_apart = width > 1.5 * named if delimiter == "," else delimiter is None and named > width
    if is_apart and named_tools(header):
        cause = "decimal commas between commas" if delimiter else "spaces within names"
        raise Refusal(
            f"It has {named} names above {width} columns, as with {cause}; "
            "export it with semicolons or tabs, and one name for each column."
        )
    return header


def _naming(row: list[str]) -> int:
    """How many of a row's cells could be column names."""
    if cells.is_units(row):
        return 0
    return sum(
        bool(re.search(r"[^\W\d_]", cell))
        and not cells.is_missing(cell)
        and not cells.is_number(cell)
        for cell in row
    )


def _counts_columns(row: list[str]) -> bool:
    """The header that pandas and Excel give a table without names: 0, 1, 2, …"""
    filled = [cell for cell in row if cell]
    return len(filled) > 8 and any(
        filled == [str(start + i) for i in range(len(filled))] for start in (0, 1)
    )


def _with_groups(header: list[str], groups: list[str]) -> list[str]:
    """Names that repeat, under merged cells such as "Left" and "Right"."""
    if sum(map(bool, groups)) < 2 or len(groups) < len(header) / 2:
        return header
    named, group = [], ""
    for place, name in enumerate(header):
        group = (groups[place] if place < len(groups) else "") or group
        named.append(f"{group} {name}".strip() if header.count(name) > 1 else name)
    return named


def _filled_width(row: list[str]) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def _unique(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for place, given in enumerate(header, 1):
        name = base = given or f"column {place}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} #{copy}"
        names[name] = None
    return list(names)
