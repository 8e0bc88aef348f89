"""The first admin's form, an admin's list of accounts, or a mentor's own."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html, no_update

from engine.errors import Refusal
from engine.viewer import ROLES
from engine.wording import counted
from engine.workflows import accounts
from engine.workflows.accounts import Account
from engine.workflows.catalogue import list_trials
from engine.workflows.opening import Workspace
from pages.components.controls import on_press
from pages.components.layout import badge, card, finding, link_button, table, toolbar
from pages.people import dialog
from pages.shell import access, context
from pages.shell.sign_in import PASSWORD

RIGHTS = {
    "admin": "Does all that a mentor does, manages accounts and erases records.",
    "mentor": "Sees and edits every trial.",
    "trainee": "Sees only their own trials, reviews and progress.",
}
NEW_ACCOUNT = ""  # in place of a name, which is never empty
PASSWORD_ADVICE = f"At least {accounts.SHORTEST_PASSWORD} characters."


def layout(workspace: Workspace) -> Any:
    if not accounts.has_accounts(workspace):
        return _first_admin()
    viewer = workspace.viewer
    if viewer.role != "admin":
        return card(
            "Your account",
            finding(f"You are signed in as {viewer.name}, a mentor."),
            html.P("An admin adds accounts and resets forgotten passwords.", className="quiet"),
            toolbar(link_button("Change your password", PASSWORD, target="_self")),
        )
    listed = accounts.list_accounts(workspace)
    active = [account.role for account in listed if not account.disabled]
    counts = [counted(active.count(role), role) for role in ROLES]
    rows = [_row(account, account.name == viewer.name) for account in listed]
    return card(
        "Accounts",
        finding(f"{counts[0]}, {counts[1]} and {counts[2]} can sign in."),
        html.Div(table(["Name", "Role", "Sees", "Change"], rows), className="people-accounts"),
        dialog.dialog("account"),
        actions=dmc.Button("Add an account", id={"people-manage": NEW_ACCOUNT}),
    )


def _first_admin() -> Any:
    return card(
        "Accounts",
        finding("There are no accounts, and one mentor on one computer needs none."),
        html.P(
            "To share Surgeme with colleagues or trainees, make yourself its admin. From then on "
            "everyone signs in, and the address printed at the start no longer opens it alone.",
            className="quiet",
        ),
        html.Div(
            [
                dmc.TextInput(id="people-first-name", label="Your name"),
                _password("people-first-password", "Password"),
                _password("people-first-again", "Password again"),
            ],
            className="people-fields",
        ),
        html.P(
            f"{PASSWORD_ADVICE} If you forget it, “surgeme user reset” on this computer sets a "
            "new one.",
            className="quiet",
        ),
        dialog.problem("first"),
        toolbar(dmc.Button("Create the admin account", id="people-first")),
        dcc.Store(id="people-first-made"),
    )


def _password(control: str, label: str, **properties: Any) -> Any:
    # Marked as new, or the browser would fill in the admin's own.
    return dmc.PasswordInput(id=control, label=label, autoComplete="new-password", **properties)


def _row(account: Account, is_own: bool) -> list[Any]:
    mark = badge("You") if is_own else badge("Disabled", "caution") if account.disabled else None
    trials = f"Trials of {account.trainee}" if account.trainee else "Every trial"
    manage = html.Button(
        "Manage",
        id={"people-manage": account.name},
        className="people-link",
        **{"aria-label": f"Manage {account.name}"},
    )
    name = [account.name, " ", mark] if mark else account.name
    return [name, account.role.capitalize(), "Nothing" if account.disabled else trials, manage]


def _role_fields(role: str, trainee: str | None) -> list[Any]:
    names = {trial.trainee for trial in list_trials(context.workspace())} | {trainee}
    choices = [dmc.Radio(one.capitalize(), value=one, description=RIGHTS[one]) for one in ROLES]
    return [
        dmc.RadioGroup(dmc.Stack(choices, gap=6, mt=4), id="people-role", label="Role", value=role),
        dmc.Select(
            id="people-trainee",
            label="Whose trials",
            data=sorted(filter(None, names), key=str.casefold),
            value=trainee,
            searchable=True,
            limit=100,
            disabled=role != "trainee",
        ),
    ]


def _action(text: str, action: str, **properties: Any) -> Any:
    return dmc.Button(text, id={"people-do": action}, **properties)


def _show_new() -> None:
    dialog.show(
        "account",
        "Add an account",
        dmc.TextInput(id="people-name", label="Name", **{"data-autofocus": True}),
        *_role_fields("mentor", None),
        _password(
            "people-password",
            "First password",
            description=f"{PASSWORD_ADVICE} They can change it once signed in.",
        ),
        toolbar(_action("Add", "add")),
    )


def _show_existing(account: Account) -> None:
    switch = "enable" if account.disabled else "disable"
    dialog.show(
        "account",
        account.name,
        dmc.TextInput(id="people-name", value=account.name, display="none"),
        html.P("Each of these changes signs them out everywhere.", className="quiet"),
        *_role_fields(account.role, account.trainee),
        toolbar(_action("Change the role", "role", variant="default")),
        dmc.Divider(),
        _password("people-password", "New password", description=PASSWORD_ADVICE),
        toolbar(_action("Reset the password", "reset", variant="default")),
        dmc.Divider(),
        toolbar(_action(f"{switch.capitalize()} the account", switch, variant="default")),
    )


def _change(action: str, name: str, role: str, trainee: str | None, password: str) -> str:
    workspace = context.workspace()
    trainee = trainee if role == "trainee" else None
    if action == "add":
        return f"Added {accounts.add_account(workspace, name, password, role, trainee).name}."
    if action == "role":
        accounts.set_role(workspace, name, role, trainee)
        return f"Changed the role of {name}."
    if action == "reset":
        accounts.reset_password(workspace, name, password)
        return f"Reset the password of {name}."
    account = accounts.set_disabled(workspace, name, action != "enable")
    return f"{'Disabled' if account.disabled else 'Enabled'} {name}."


def register(app: Dash) -> None:
    @app.callback(
        Output("people-first-made", "data"),
        Input("people-first", "n_clicks"),
        Input("people-first-again", "n_submit"),
        State("people-first-name", "value"),
        State("people-first-password", "value"),
        State("people-first-again", "value"),
        running=[
            (Output("people-first", "loading"), True, False),
            # A poll would be refused once the account exists, until its cookie has arrived.
            (Output("job-clock", "disabled"), True, False),
        ],
    )
    def create_first(clicks: int, submits: int, name: str, password: str, again: str) -> Any:
        def create() -> str:
            if password != again:
                raise Refusal("The two passwords differ; type them again.")
            made = accounts.add_account(context.workspace(), name or "", password or "", "admin")
            access.sign_in(made.name, password)
            return "From now on, everyone signs in."

        return True if (clicks or submits) and dialog.attempt("first", create) else no_update

    # The sidebar, too, has to learn who is signed in.
    app.clientside_callback("() => location.reload()", Input("people-first-made", "data"))

    @on_press(app, "people-manage")
    def open_account(name: str) -> None:
        listed = accounts.list_accounts(context.workspace())
        if name == NEW_ACCOUNT:
            _show_new()
        elif found := [one for one in listed if one.name == name]:
            _show_existing(found[0])
        else:
            context.redraw_page()

    app.clientside_callback(
        "role => role !== 'trainee'",
        Output("people-trainee", "disabled"),
        Input("people-role", "value"),
    )

    typed = [State(f"people-{field}", "value") for field in ("name", "role", "trainee", "password")]

    @on_press(app, "people-do", states=typed)
    def change(action: str, name: str, role: str, trainee: str | None, password: str) -> None:
        asked = action, name or "", role, trainee, password or ""
        if dialog.attempt("account", lambda: _change(*asked)):
            context.redraw_page()
