"""`surgeme user` and `surgeme log`."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from engine.cli.common import Command, Group, answer, open_workspace
from engine.viewer import ROLES

if TYPE_CHECKING:
    from engine.workflows.accounts import Account

whose_trials = click.option("--trainee", help="Whose trials a trainee's account opens.")


@click.group(cls=Group)
def user() -> None:
    """Manage accounts. Once one exists, everyone signs in.

    Passwords are asked for, or read as one line from standard input.
    """


@user.command()
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES), help="Default: admin at first, then mentor.")
@whose_trials
def add(name: str, role: str | None, trainee: str | None) -> None:
    """Add an account."""
    from engine.workflows.accounts import add_account

    _report("Added", add_account(open_workspace(create=True), name, _password(), role, trainee))


@user.command()
@click.argument("name")
def reset(name: str) -> None:
    """Set a new password, and sign the account out everywhere."""
    from engine.workflows.accounts import reset_password

    _report("Reset the password of", reset_password(open_workspace(), name, _password()))


@user.command()
@click.argument("name")
def disable(name: str) -> None:
    """Sign an account out, and stop it from signing in."""
    from engine.workflows.accounts import set_disabled

    _report("Disabled", set_disabled(open_workspace(), name, True))


@user.command()
@click.argument("name")
def enable(name: str) -> None:
    """Let a disabled account sign in again."""
    from engine.workflows.accounts import set_disabled

    _report("Enabled", set_disabled(open_workspace(), name, False))


@user.command("role")
@click.argument("name")
@click.argument("role", type=click.Choice(ROLES))
@whose_trials
def change_role(name: str, role: str, trainee: str | None) -> None:
    """Change an account's role."""
    from engine.workflows.accounts import set_role

    _report("Changed", set_role(open_workspace(), name, role, trainee))


@user.command("list")
def list_users() -> None:
    """List the accounts."""
    from engine.workflows.accounts import list_accounts

    accounts = list_accounts(open_workspace())
    none = "There are no accounts; `surgeme user add NAME` adds the first admin."
    answer([asdict(one) for one in accounts], lambda: "\n".join(map(_line, accounts)) or none)


@click.command(cls=Command)
@click.option("--last", type=click.IntRange(1, 10**9), default=100, show_default=True)
@click.option("--search", default="", help="Only entries that hold all of these words.")
def log(last: int, search: str) -> None:
    """Show who imported, changed, rated, exported or deleted what, newest last."""
    from engine.workflows.audit import read_log

    entries = read_log(open_workspace(), search, last)[::-1]
    lines = (
        f"{one.time:%Y-%m-%d %H:%M}  {one.author}  {one.action}  {one.subject}  {one.detail}"
        for one in entries
    )
    answer(
        [{**asdict(one), "time": one.time.isoformat()} for one in entries],
        lambda: "\n".join(map(str.rstrip, lines)) or "The log has no such entries.",
    )


def _password() -> str:
    if sys.stdin.isatty():
        return click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    try:
        return sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise click.ClickException("The password is not UTF-8 text; type it instead.") from None


def _line(account: "Account") -> str:
    role = f"trainee {account.trainee}" if account.trainee else account.role
    return f"{account.name} ({role}{', disabled' if account.disabled else ''})"


def _report(done: str, account: "Account") -> None:
    answer(asdict(account), lambda: f"{done} {_line(account)}.")


COMMANDS = [user, log]
