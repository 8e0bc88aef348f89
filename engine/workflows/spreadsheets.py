"""Rows as CSV or Excel, in which text that starts like a formula stays text."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

Rows = Iterable[Sequence[Any]]  # the header first
EXCEL_ROWS = 1_048_576
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def write_csv(target: IO[bytes], rows: Rows) -> None:
    """With a byte-order mark for Excel, and an apostrophe before what it would run."""
    text = io.TextIOWrapper(target, "utf-8-sig", newline="")
    csv.writer(text).writerows(map(_defused, map(_known, row)) for row in rows)
    text.detach()


def write_workbook(target: IO[bytes], sheets: Mapping[str, Rows], scratch: Path) -> None:
    """A table that is too long for one sheet goes on in the next."""
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True}
    with Workbook(target, options) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, table in sheets.items():
            rows = iter(table)
            header = next(rows)

            def new_sheet(title: str, header: Sequence[Any] = header) -> Any:
                sheet = workbook.add_worksheet(title)
                # Left to itself, `write` makes formulas of "=…" and "{=…}", and links of addresses.
                sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
                sheet.set_column(0, len(header) - 1, 20)
                sheet.freeze_panes(1, 0)
                sheet.write_row(0, 0, header, bold)
                return sheet

            sheet = new_sheet(name)
            for count, row in enumerate(rows):
                part, line = divmod(count, EXCEL_ROWS - 1)
                if part and not line:
                    sheet = new_sheet(f"{name} {part + 1}")
                sheet.write_row(line + 1, 0, list(map(_known, row)))


def _known(cell: Any) -> Any:
    return None if cell == "" or (isinstance(cell, float) and not math.isfinite(cell)) else cell


def _defused(cell: Any) -> Any:
    return (
        f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell
    )
