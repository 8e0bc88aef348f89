"""Telling what a file is."""

from collections.abc import Iterable
from pathlib import Path

from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.readers import cells, names
from engine.readers.columns import named_tools
from engine.readers.labels import LabelSheet, find_labels
from engine.readers.layouts import table_source
from engine.readers.mapping import Source
from engine.readers.plus import plus_source
from engine.readers.rosters import RosterSheet, find_roster
from engine.readers.sheets import WIDE_COLUMNS, WORKBOOKS, Sheet, open_sheet, open_sheets
from engine.readers.spellings import require_western
from engine.readers.tables import Table

BAGS = (".bag", ".db3", ".mcap")
SEQUENCES = (".mha", ".mhd")
TEXTS = (".csv", ".tsv", ".txt", ".dat", ".log", ".tab", "")


def open_file(
    path: Path, file_name: str, progress: Progress = silent, code_page: str | None = None
) -> Source | RosterSheet | LabelSheet:
    """Open the file at `path`, which was called `file_name`.

    `code_page` is for a roster or label file that is not Unicode, and is asked for if in doubt.
    """
    suffix = names.suffix(file_name)
    if not path.stat().st_size:
        raise Refusal("It is empty; export or copy it again.")
    if suffix in BAGS:
        from engine.readers.bags import bag_source

        return bag_source(path, suffix)
    if suffix in SEQUENCES:
        return plus_source(path)
    if suffix not in TEXTS + WORKBOOKS:
        raise Refusal(
            f"Files ending in {suffix} are not read; use a table (CSV, text or Excel), "
            "a ROS bag or a PLUS sequence."
        )
    found = _first_recognised(open_sheets(path, suffix), progress)
    if isinstance(found, Source) or found.sheet.is_unicode:
        return found
    if code_page:
        return recognise(open_sheet(path, suffix, code_page), progress)
    require_western(path)
    return found


def _first_recognised(
    sheets: Iterable[Sheet], progress: Progress
) -> Source | RosterSheet | LabelSheet:
    """A workbook may start with a cover sheet."""
    refusals = []
    for sheet in sheets:
        try:
            return recognise(sheet, progress)
        except Refusal as refusal:
            refusals.append(refusal)
    raise refusals[0]


def recognise(sheet: Sheet, progress: Progress = silent) -> Source | RosterSheet | LabelSheet:
    if sheet.head and len(sheet.head[-1][1]) <= WIDE_COLUMNS:
        labels = find_labels(sheet)
        # A row of two scores and a name looks like a label, so a header goes first.
        found = labels if labels and labels.header else find_roster(sheet) or labels
        if found and not _names_positions(sheet):
            return found
    return table_source(Table(sheet, progress))


def _names_positions(sheet: Sheet) -> bool:
    """A recording may give its trainee and task too, in columns or in rows above its header."""
    return any(named_tools(row) for _, row in sheet.head if not any(map(cells.is_number, row)))
