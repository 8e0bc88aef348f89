"""What every command shares: the workspace option, JSON output, progress and refusals."""

import getpass
import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.viewer import Viewer

if TYPE_CHECKING:
    from engine.store.workspace import Workspace


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    if value:
        context.meta[option.opts[0]] = value


def shared_options() -> list[click.Parameter]:
    """Options that work before and after a command's name."""
    remembered: dict[str, Any] = {"expose_value": False, "callback": _remember}
    return [
        click.Option(
            ["--workspace"],
            type=click.Path(file_okay=False, path_type=Path),
            help="The workspace's folder. Default: SURGEME_WORKSPACE, else your data folder.",
            **remembered,
        ),
        click.Option(["--json"], is_flag=True, help="Print one JSON value.", **remembered),
    ]


class Command(click.Command):
    """A command with the shared options, which turns a refusal into one sentence.

    Commands import their workflows when they run, so that `--help` answers at once.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.params += shared_options()

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except Refusal as refusal:
            raise click.ClickException(str(refusal)) from refusal
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error.filename or 'A file'} could not be used ({error.strerror or error}); "
                "check the path, its permissions and the free space."
            ) from error


class Group(Command, click.Group):
    command_class = Command
    group_class = type


def workspace_folder() -> Path:
    import os

    from platformdirs import user_data_path

    chosen = click.get_current_context().meta.get("--workspace")
    return Path(chosen or os.environ.get("SURGEME_WORKSPACE") or user_data_path("surgeme", False))


def local_user() -> Viewer:
    return Viewer(getpass.getuser(), "admin")


def has_workspace() -> bool:
    from engine.store.disk import DATABASE_NAME

    return (workspace_folder().expanduser() / DATABASE_NAME).exists()


def open_workspace(*, create: bool = False) -> "Workspace":
    """Without `create`, a mistyped folder is refused, and does not become an empty workspace."""
    from engine.store.workspace import Workspace

    folder = workspace_folder()
    if not (create or has_workspace()):
        raise Refusal(
            f"There is no workspace in {folder}; name its folder with --workspace, "
            "or import trials to begin one."
        )
    workspace = Workspace(folder, local_user())
    click.get_current_context().call_on_close(workspace.close)
    return workspace


def answer(result: Any, describe: Callable[[], str]) -> None:
    """Print `result` as JSON if that was asked for, and otherwise what `describe` says."""
    if click.get_current_context().meta.get("--json"):
        click.echo(json.dumps(_plain(result), indent=2, allow_nan=False, default=str))
    else:
        click.echo(describe())


def _plain(value: Any) -> Any:
    """JSON has no NaN and no arrays."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar on standard error, where that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    steps = 1000
    bar: Any
    with click.progressbar(
        length=steps, label=label, file=sys.stderr, item_show_func=lambda message: message
    ) as bar:
        yield lambda share, message: bar.update(max(0, round(share * steps) - bar.pos), message)
