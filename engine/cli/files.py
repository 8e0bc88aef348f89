"""The commands that read files: inspect, import, template and mappings."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from engine.cli.analysis import run_job
from engine.cli.common import Command, answer, has_workspace, open_workspace
from engine.errors import Refusal

REPORT_TITLES = {
    "applied": "Rosters, labels and videos",
    "unmatched": "Matching no trial",
    "skipped": "Skipped",
    "waiting": "Waiting",
}
HAND_HELP = "A tool's or topic's name, or columns as X,Y,Z/ORIENTATION/GRIPPER."
MAPPING_OPTIONS = (
    click.option("--rate", type=float, metavar="HZ", help="Rows per second, if it has no times."),
    click.option("--units", metavar="m|cm|mm|in", help="The unit of the positions."),
    click.option("--left", metavar="NAME", help=f"The left hand. {HAND_HELP}"),
    click.option("--right", metavar="NAME", help="The right hand, likewise."),
    click.option("--time", metavar="COLUMN", help="The column of times, or none to go by --rate."),
    click.option("--time-unit", metavar="s|ms|us|ns|min", help="The unit of the times."),
    click.option(
        "--orientation",
        metavar="KIND",
        help="xyzw, wxyz, matrix, matrix-by-columns, euler-xyz and the like, or none.",
    ),
    click.option("--angles", metavar="degrees|radians", help="The unit of Euler angles."),
    click.option("--device", metavar="NAME", help="The rig; only one rig's trials are compared."),
)


def mapping_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(MAPPING_OPTIONS):
        command = option(command)
    return command


@click.command(cls=Command)
@click.argument("file", type=click.Path(path_type=Path))
@mapping_options
def inspect(file: Path, **said: Any) -> None:
    """Say what a recording holds, without importing it."""
    from engine.readers.mapping import Answers
    from engine.workflows.inspecting import inspect_file

    found = inspect_file(file, Answers.of(said), open_workspace() if has_workspace() else None)
    lines = [
        f"{found['layout']}: {found['samples']:,} samples, {found['duration_s']:,.2f} s",
        *(
            f"{side.capitalize()} hand ({hand['tool']}): {hand['path_mm']:,.1f} mm of path"
            for side, hand in found["hands"].items()
        ),
        *found["warnings"],
    ]
    answer(found, lambda: "\n".join(lines))


@click.command("import", cls=Command)
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@mapping_options
@click.option("--task", help="The recordings' task, whatever their names say.")
@click.option("--trainee", help="The recordings' trainee, likewise.")
@click.option("--dates", metavar="day-first|month-first", help="How a roster writes 03/04/2024.")
@click.option("--label-times", metavar="frames|seconds", help="What gesture labels count.")
@click.option("--encoding", metavar="cp1250|…", help="A sheet's code page, if it is not Unicode.")
@click.option("--rubric", metavar="NAME", help="The scale of a column that is just called score.")
@click.option("--replace", is_flag=True, help="Let sheets change what earlier ones said.")
def import_files(paths: tuple[Path, ...], **said: Any) -> None:
    """Import recordings, rosters, labels and videos from files, folders and zips."""
    from engine.readers.mapping import Answers

    given, whole = Answers.of(said).given(), [str(path.absolute()) for path in paths]
    report = run_job(open_workspace(create=True), "import-paths", paths=whole, given=given)
    answer(report | {"skipped": report["skipped"] + report["waiting"]}, lambda: _describe(report))
    failed = [*report["waiting"], *(each for each in report["skipped"] if not each["harmless"])]
    had = any(each["harmless"] for each in report["skipped"])
    if failed and not (report["imported"] or report["applied"] or report["unmatched"] or had):
        raise Refusal(f"{failed[0]['file']}: {failed[0]['reason']}")


def _describe(report: dict[str, Any]) -> str:
    from engine.wording import counted

    repairs = [(name, repair) for name, said in report["repairs"].items() for repair in said]
    sections = {"Repaired or left out": repairs} | {
        title: [(each["file"], each["reason"]) for each in report[part]]
        for part, title in REPORT_TITLES.items()
    }
    lines = [f"Imported {counted(len(report['imported']), 'trial')}."]
    for title, remarks in sections.items():
        if remarks:
            lines += ["", f"{title}:", *(f"  {subject}: {said}" for subject, said in remarks)]
    return "\n".join(lines)


@click.command(cls=Command)
@click.argument("name")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help=".xlsx, .csv")
def template(name: str, output: Path | None) -> None:
    """Write a sheet to fill in: roster, scores-OSATS, labels-seconds or labels-frames."""
    from engine.workflows import importing_templates

    target = output or Path(f"{name}.xlsx")
    content = importing_templates.template(open_workspace(create=True), name, target.suffix)
    if target.exists():
        raise Refusal(f"{target} exists, and may have been filled in; choose another name with -o.")
    target.write_bytes(content)
    answer({"file": str(target)}, lambda: f"Wrote {target}.")


@click.command(cls=Command)
@click.option("--forget", metavar="KIND", help="Have files of this kind ask again.")
def mappings(forget: str | None) -> None:
    """List the mappings that are saved for kinds of file."""
    from engine.workflows.importing_mappings import forget_mapping, saved_mappings

    workspace = open_workspace()
    if forget:
        forget_mapping(workspace, forget)
    saved = saved_mappings(workspace)
    lines = [f"{m.kind}  {m.layout} ({', '.join(m.columns[:4])}, …): {m.summary}" for m in saved]
    answer([asdict(each) for each in saved], lambda: "\n".join(lines) or "No mapping is saved.")


COMMANDS = [inspect, import_files, template, mappings]
