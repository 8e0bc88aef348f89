"""The log, newest first."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, dcc, html

from engine.workflows.audit import Entry, read_log
from engine.workflows.catalogue import list_trials
from engine.workflows.opening import Workspace
from pages.components.layout import card, icon, table, toolbar
from pages.shell import context
from pages.shell.page import address

ROWS = 12


def layout(workspace: Workspace) -> Any:
    search = dmc.TextInput(
        id="people-search",
        placeholder="Person, trial or action",
        leftSection=icon("search"),
        debounce=250,
        w=260,
        **{"aria-label": "Search the log"},
    )
    entries, has_older = _sheet(workspace, "", 0)
    turns = toolbar(
        dmc.Button("Newer", id="people-newer", variant="default", size="xs", disabled=True),
        dmc.Button(
            "Older", id="people-older", variant="default", size="xs", disabled=not has_older
        ),
    )
    return card(
        "Log",
        html.Div(entries, id="people-log"),
        turns,
        dcc.Store(id="people-sheet", data=0),
        actions=search,
    )


def _sheet(workspace: Workspace, search: str, number: int) -> tuple[Any, bool]:
    entries = read_log(workspace, search, (number + 1) * ROWS + 1)[number * ROWS :]
    if not entries:
        nothing = "No entry holds all of these words." if search else "Nothing has been done yet."
        return html.P(nothing, className="quiet"), False
    present = {trial.id for trial in list_trials(workspace)}
    rows = [_row(entry, entry.trial_id in present) for entry in entries[:ROWS]]
    return table(["When", "Who", "Did", "To"], rows), len(entries) > ROWS


def _row(entry: Entry, can_open: bool) -> list[Any]:
    link = html.A(entry.subject, href=address("/review", trial=entry.trial_id))
    action = f"{entry.action}: {entry.detail}" if entry.detail else entry.action
    return [
        f"{entry.time:%Y-%m-%d %H:%M}",
        entry.author,
        action,
        link if can_open else entry.subject,
    ]


def register(app: Dash) -> None:
    @app.callback(
        Output("people-log", "children"),
        Output("people-sheet", "data"),
        Output("people-newer", "disabled"),
        Output("people-older", "disabled"),
        Input("people-search", "value"),
        Input("people-newer", "n_clicks"),
        Input("people-older", "n_clicks"),
        State("people-sheet", "data"),
    )
    def turn(search: str, _newer: int, _older: int, number: int) -> tuple:
        turned = {"people-newer": number - 1, "people-older": number + 1}
        number = max(0, turned.get(ctx.triggered_id or "", 0))
        entries, has_older = _sheet(context.workspace(), search or "", number)
        return entries, number, number == 0, not has_older
