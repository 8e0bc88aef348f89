"""How large a file may be. Each limit is checked before the memory or the disk is spent."""

from engine.errors import Refusal

MB = 1 << 20
GB = 1 << 30

FILE_BYTES = 8 * GB  # a zip, a video or a bag
TABLE_BYTES = 4 * GB
WORKBOOK_BYTES = 1 * GB  # unpacked, since a workbook is read whole
LINE_CHARACTERS = 200_000
ROWS = 4_000_000  # an hour at 1,000 Hz
SHEET_ROWS = 200_000  # of a roster or of labels
UNZIPPED_BYTES = 32 * GB
ZIP_ENTRIES = 50_000
ZIP_DEPTH = 4
# Numbers as text shrink about tenfold; only a file made to fill a disk shrinks this much.
ZIP_RATIO = 500


def check_size(size: int, limit: int, what: str = "It") -> None:
    if size > limit:
        raise Refusal(
            f"{what} takes {size / GB:,.1f} GB, over the limit of {limit // GB} GB; "
            "split it into smaller files."
        )


def check_rows(count: int, limit: int) -> None:
    if count > limit:
        raise Refusal(f"It has more than the limit of {limit:,} rows; split it into smaller files.")
