"""A text file or a workbook as numbered rows of cells."""

import csv
import datetime as dt
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from engine.errors import Refusal
from engine.readers import cells, limits
from engine.readers.archives import ZIP_ERRORS
from engine.readers.mapping import CODE_PAGES, WESTERN

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SLICE_CHARACTERS = 1 << 19
HEAD_CHARACTERS = 1 << 14
LINES_IN_A_CELL = 50
HEAD_ROWS = 100
WIDE_HEAD_ROWS = 12
WIDE_COLUMNS = 60  # no roster or label file has more
SNIFFED_LINES = 8
SNIFFED_CHARACTERS = 2000
ENCODING_SAMPLE_BYTES = 1 << 18
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Blank rows, and what stands around a table without being part of it.
NO_DATA = re.compile(
    r"""[\s,;|"\x1a]*+$|```|"?sep=|"?((grand )?totals?|average):?"?\s*[,;\t]"""
    # Sum and Mean are also names, in a row that has other words.
    r"""|"?(sum|mean):?"?\s*[,;\t](?!.*[,;\t" ][^\W\d]|[^\W\d])""",
    re.IGNORECASE,
)

Row = tuple[int, list[str]]  # a line's number, and its cells


@dataclass(eq=False)
class Sheet:
    open: Callable[[], IO[str]]
    delimiter: str | None  # None: runs of spaces
    notes: tuple[str, ...] = ()
    path: Path | None = None  # of a text file
    is_unicode: bool = True

    def slices(self, characters: int = SLICE_CHARACTERS) -> Iterator[tuple[int, list[str]]]:
        """Some lines at a time, after the first's number. A last line end gives an empty line."""
        with self.open() as text:
            start, rest = 1, ""
            while block := text.read(characters):
                rest = text.readline(limits.LINE_CHARACTERS)
                if len(rest) == limits.LINE_CHARACTERS:
                    raise Refusal(
                        f"It has a line of over {limits.LINE_CHARACTERS:,} characters, so it is "
                        "no table; export it with one row for each sample."
                    )
                lines = block.split("\n")
                lines[-1] += rest.removesuffix("\n")
                yield start, lines
                start += len(lines)
            if rest.endswith("\n"):
                yield start, [""]

    def lines(self) -> Iterator[tuple[int, str]]:
        for start, lines in self.slices(HEAD_CHARACTERS):
            yield from enumerate(lines, start)

    def rows(self) -> Iterator[Row]:
        """Every row that holds something, tidied."""
        numbered = self.lines()
        for number, line in numbered:
            if NO_DATA.match(line):
                continue
            # A quoted cell may hold line breaks.
            for _ in range(LINES_IN_A_CELL):
                if not (line.count('"') % 2 and re.search(r'(^|[,;\t|]) *"[^"]*$', line)):
                    break
                line += " " + next(numbered, (0, ""))[1]
            else:
                raise Refusal(f"Line {number} opens a quote that never ends; close it.")
            yield number, [cells.tidy(cell) for cell in self.split(line)]

    def split(self, line: str) -> list[str]:
        if '"' not in line:
            return line.split(self.delimiter)
        try:
            return next(
                csv.reader(
                    [line.strip(" ")], delimiter=self.delimiter or " ", skipinitialspace=True
                )
            )
        except csv.Error as error:
            raise Refusal(f"Its quotes are damaged ({error}); export it again.") from error

    @cached_property
    def head(self) -> list[Row]:
        """The first rows, which show the layout. Fewer do for a wide table."""
        head, count = [], 0
        for row in self.rows():
            head.append(row)
            count += len(row[1]) > WIDE_COLUMNS
            if len(head) == HEAD_ROWS or count == WIDE_HEAD_ROWS:
                break
        return head

    @cached_property
    def decimal_comma(self) -> bool:
        if not any("," in "".join(row) for _, row in self.head):
            return False
        return cells.uses_decimal_comma(
            (cell for _, row in self.head for cell in row if "," in cell or "." in cell),
            by_default=self.delimiter != ",",
        )


def open_sheet(path: Path, suffix: str, code_page: str = WESTERN) -> Sheet:
    return next(open_sheets(path, suffix, code_page))


def open_sheets(path: Path, suffix: str, code_page: str = WESTERN) -> Iterator[Sheet]:
    """A workbook's sheets, or a text file as one. `code_page` is for text that is not Unicode."""
    limits.check_size(path.stat().st_size, limits.TABLE_BYTES)
    with path.open("rb") as file:
        start = file.read(ENCODING_SAMPLE_BYTES)
    # Instruments call their text files .xls, so that Excel opens them.
    if suffix in WORKBOOKS and (suffix != ".xls" or start.startswith(WORKBOOK_STARTS)):
        yield from _open_workbook(path)
    else:
        yield _open_text(path, start, code_page)


def _open_text(path: Path, start: bytes, code_page: str) -> Sheet:
    import chardet
    from clevercsv import Detector

    best = chardet.detect(
        start,
        max_bytes=ENCODING_SAMPLE_BYTES,
        include_encodings=UNICODE + CODE_PAGES,
        compat_names=False,
    )["encoding"]
    if best is None:
        raise Refusal("It is not text that can be read; save it as CSV in UTF-8, or as Excel.")
    # Which code page it is, a few names cannot show, so the guess at that is not used.
    is_unicode = best.startswith(("ascii", "utf"))
    encoding = best.replace("ascii", "utf-8") if is_unicode else code_page
    opener: Callable[[], IO[str]] = partial(path.open, encoding=encoding, errors="replace")
    filled = (line for _, line in Sheet(opener, None).lines() if not NO_DATA.match(line))
    head = list(islice(filled, HEAD_ROWS))
    if not head:
        raise Refusal("It is empty; export it again.")
    # The last lines of the head lie below any title.
    count = max(2, min(SNIFFED_LINES, SNIFFED_CHARACTERS // len(head[-1])))
    sample = "\n".join(re.sub("[ \0]+", " ", line).strip(" ") for line in head[-count:])
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|", " "])
    if dialect is None:
        raise Refusal("Its columns cannot be told apart; save it as CSV or as Excel.")
    return Sheet(
        opener, (dialect.delimiter or "").strip(" ") or None, path=path, is_unicode=is_unicode
    )


def _open_workbook(path: Path) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
            limits.check_size(size, limits.WORKBOOK_BYTES, "Unpacked, the workbook")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheets = [
                workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in workbook.sheet_names
            ]
            shown = {
                s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible
            }
    except (CalamineError, *ZIP_ERRORS, OSError, ValueError) as error:
        raise Refusal(
            "The workbook is damaged, locked with a password, or spans over 100 million cells; "
            "save the table alone as CSV."
        ) from error
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise Refusal("The workbook is empty; save it again.")
    filled = [sheet for sheet in filled if sheet.name in shown] or filled
    for sheet in [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled:
        note = f"Only the sheet “{sheet.name}” was read; save any other as a file of its own."
        yield _as_sheet(sheet.iter_rows(), (note,) if len(filled) > 1 else ())


def _as_sheet(rows: Iterator[list[Any]], notes: tuple[str, ...]) -> Sheet:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    content = text.getvalue().encode()
    return Sheet(lambda: io.TextIOWrapper(io.BytesIO(content), encoding="utf-8"), ",", notes)


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, dt.timedelta):
        return repr(value.total_seconds())
    text = " ".join(str(value).split())
    # A number typed as text must not change how the true numbers around it are read.
    return text.replace(",", ".") if re.fullmatch(r"-?\d+,\d+", text) else text
