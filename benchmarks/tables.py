"""Markdown tables, printed a row at a time so that a long run shows its results as they come."""

from collections.abc import Mapping


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_columns(columns: Mapping[str, Mapping[str, str]]) -> None:
    """A table from its columns, each of which has a cell for every row's name."""
    print_header("", *columns)
    for row in next(iter(columns.values())):
        print_row(row, *(column[row] for column in columns.values()))
