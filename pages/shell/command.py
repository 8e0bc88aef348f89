"""The `surgeme` command: `serve`, joined to the engine's commands."""

import click

from engine.cli import analysis, backup, files, results, users
from engine.cli.common import Group, open_workspace
from engine.runtime import without_collecting


@click.group(cls=Group, invoke_without_command=True)
@click.pass_context
def surgeme(context: click.Context) -> None:
    """See how a trainee's instrument motion differs from the experts'.

    With no command, opens the dashboard.
    """
    if context.invoked_subcommand is None:
        context.invoke(serve)


@surgeme.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8050, or any free port.")
@click.option("--public-url", help="The https:// address of a TLS proxy in front of Surgeme.")
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
def serve(host: str, port: int | None, public_url: str | None, no_browser: bool) -> None:
    """Open the dashboard."""
    with without_collecting():
        from pages.shell.server import run

    run(open_workspace(create=True), host, port, public_url, open_browser=not no_browser)


for module in (analysis, backup, files, results, users):
    for command in module.COMMANDS:
        surgeme.add_command(command)
