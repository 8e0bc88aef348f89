"""`surgeme backup` and `restore`, and `surgeme trainee`, which exports or erases one record."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from engine.cli.common import (
    Command,
    Group,
    answer,
    local_user,
    open_workspace,
    progress_bar,
    workspace_folder,
)


@click.command(cls=Command)
@click.argument("target", type=click.Path(path_type=Path), required=False)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The same as TARGET.")
def backup(target: Path | None, output: Path | None) -> None:
    """Save the whole workspace as one zip, also while the server runs.

    TARGET is the new file, or a folder for a dated one. Default: the current folder.
    """
    from engine.workflows.backup import back_up

    if target and output:
        raise click.UsageError("Give TARGET or --output, not both.")
    with progress_bar("Backing up") as progress:
        done = back_up(open_workspace(), target or output or Path(), progress)
    answer(asdict(done), lambda: f"Saved {done.trials} trials, {done.files} files in {done.path}.")
    if done.damaged:
        raise click.ClickException(
            f"The backup lacks what was missing or damaged on disk ({', '.join(done.damaged)}); "
            "check the disk, and keep your earlier backups."
        )


@click.command(cls=Command)
@click.argument("backup", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Move aside a workspace that is already there.")
def restore(backup: Path, replace: bool) -> None:
    """Make a workspace from a backup."""
    from engine.workflows.backup import restore

    with progress_bar("Restoring") as progress:
        done = restore(backup, workspace_folder(), local_user(), replace, progress)
    moved = f" The workspace that stood there is now {done.replaced}." if done.replaced else ""
    answer(asdict(done), lambda: f"Restored {done.trials} trials to {done.path}.{moved}")


@click.group(cls=Group)
def trainee() -> None:
    """Export or erase one trainee's whole record."""


@trainee.command()
@click.argument("name")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True)
def export(name: str, output: Path) -> None:
    """Save all that is held about a trainee as a zip."""
    from engine.workflows.erasing_export import save_record

    save_record(open_workspace(), name, output)
    answer({"path": output}, lambda: f"Saved {output}.")


@trainee.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase(name: str, yes: bool) -> None:
    """Remove all that is held about a trainee, for good."""
    from engine.workflows.erasing import BACKUPS_WARNING, erase_trainee, plan_erasure

    workspace = open_workspace()
    if not yes:
        plan = plan_erasure(workspace, name)
        click.echo("\n".join(plan.consequences), err=True)
        if not sys.stdin.isatty():
            raise click.ClickException("Nothing was erased; add --yes to do it without asking.")
        click.confirm(f"Erase {plan.trainee} for good?", abort=True, err=True)
    done = erase_trainee(workspace, name)
    answer(
        {**asdict(done), "warning": BACKUPS_WARNING},
        lambda: f"Erased {done.trainee}. {BACKUPS_WARNING}",
    )


COMMANDS = [backup, restore, trainee]
