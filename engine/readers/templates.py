"""Sheets to fill in: a roster, scores on each rubric, and labels in frames or in seconds."""

import csv
import io
from collections.abc import Mapping, Sequence

from engine.readers.rosters import Scale

Rows = list[Sequence[object]]


def headers(scales: Mapping[str, Scale]) -> dict[str, list[str]]:
    """Each template's columns, by the template's name."""
    return {
        "roster": ["trial", "trainee", "task", "attempt", "level", "date"],
        **{
            f"scores-{name}": ["trial", "rater", "rubric", *scale.items.values(), "total"]
            for name, scale in scales.items()
        },
        "labels-seconds": ["trial", "start_s", "end_s", "gesture"],
        "labels-frames": ["trial", "start_frame", "end_frame", "gesture"],
    }


def as_workbook(rows: Rows) -> bytes:
    from xlsxwriter import Workbook

    buffer = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(buffer, options) as workbook:
        sheet = workbook.add_worksheet()
        sheet.set_column(0, len(rows[0]) - 1, 26)
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row, None if number else workbook.add_format({"bold": True}))
    return buffer.getvalue()


def as_csv(rows: Rows) -> bytes:
    """With a byte-order mark for Excel, and an apostrophe before what it would run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if str(cell).startswith(("=", "+", "-", "@")) else cell for cell in row]
        for row in rows
    )
    return text.getvalue().encode("utf-8-sig")
