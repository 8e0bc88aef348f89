"""Commands that write results to files."""

import shutil
from pathlib import Path

import click

from engine.cli.common import Command, answer, open_workspace, progress_bar
from engine.wording import counted

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(cls=Command)
@click.argument("trial")
@click.option("-o", "--output", type=FILE, required=True, help="The PDF to write.")
def report(trial: str, output: Path) -> None:
    """Write a trial's report, for its trainee to take home."""
    from engine.workflows.catalogue import find_trial
    from engine.workflows.reporting import make_report

    workspace = open_workspace()
    output.write_bytes(make_report(workspace, find_trial(workspace, trial).id))
    answer({"file": str(output)}, lambda: f"Wrote {output}.")


@click.command(cls=Command)
@click.argument("task", required=False)
@click.option(
    "-o",
    "--output",
    type=FILE,
    default="surgeme-export.xlsx",
    show_default=True,
    help="A workbook (.xlsx), a zip of CSV files (.zip), or one table (.csv).",
)
@click.option(
    "--table",
    "tables",
    multiple=True,
    metavar="NAME",
    help="metrics, codes, moments, ratings or skill. May be repeated. Default: all that fit.",
)
def export(task: str | None, output: Path, tables: tuple[str, ...]) -> None:
    """Write tidy tables of every task's results, or of one task's."""
    from engine.workflows import exporting

    workspace = open_workspace()
    tables = tuple(map(str.lower, tables))
    with workspace.files.scratch_folder() as scratch, progress_bar("Exporting") as progress:
        # Made aside first, so that a refusal leaves an earlier export whole.
        with (scratch / "export").open("wb") as file:
            count = exporting.export(
                workspace, file, output.suffix[1:].lower(), tables, task, progress
            )
        shutil.copyfile(scratch / "export", output)
    answer(
        {"file": str(output), "trials": count},
        lambda: f"Wrote {counted(count, 'trial')} to {output}.",
    )


COMMANDS = [report, export]
