"""Exporting or erasing one trainee's whole record."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html
from flask import Response, abort, request, send_file

from engine.errors import Forbidden, Refusal
from engine.workflows import erasing
from engine.workflows.erasing_export import open_record
from engine.workflows.opening import Workspace
from pages.components.layout import card, toolbar
from pages.people import dialog
from pages.shell import context

EXPORT = "/people/record.zip"


def layout(workspace: Workspace) -> Any:
    title, people = "One trainee's record", erasing.list_people(workspace)
    if not people:
        return card(title, html.P("There are no trainees yet.", className="quiet"))
    is_admin = workspace.viewer.role == "admin"
    who = dmc.Select(
        id="people-who",
        name="trainee",
        label="Trainee",
        data=people,
        value=people[0],
        allowDeselect=False,
        searchable=True,
        limit=100,
    )
    buttons = [
        html.Button("Export the record", type="submit", className="link-button"),
        dmc.Button("Erase…", id="people-ask", variant="default") if is_admin else None,
    ]
    return card(
        title,
        html.P(
            "All that is held about one person: their trials, files, ratings, notes and entries "
            f"in the log. Export it as a zip{', or erase' if is_admin else '. An admin can erase'} "
            "it for good.",
            className="quiet",
        ),
        # Posted, so that the name stands in no address.
        html.Form([who, toolbar(*buttons)], action=EXPORT, method="post", className="stack"),
        dialog.dialog("erasure"),
    )


def register(app: Dash) -> None:
    @app.server.post(EXPORT)
    def export_record() -> Response:
        name = request.form.get("trainee", "")
        try:
            record = open_record(context.workspace(), name)
        except Refusal as refusal:
            abort(403 if isinstance(refusal, Forbidden) else 400, str(refusal))
        file_name = f"{' '.join(name.split())} record.zip"
        response = send_file(record, "application/zip", True, file_name)
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.callback(Input("people-ask", "n_clicks"), State("people-who", "value"))
    def ask(clicks: int, name: str) -> None:
        if not clicks:
            return
        plan = erasing.plan_erasure(context.workspace(), name or "")
        dialog.show(
            "erasure",
            f"Erase {plan.trainee} for good?",
            html.Ul([html.Li(sentence) for sentence in plan.consequences]),
            dmc.TextInput(id="people-typed", label="Type their name to confirm"),
            toolbar(dmc.Button("Erase for good", id="people-erase", color="red.9")),
            dcc.Store(id="people-planned", data=plan.trainee),
        )

    @app.callback(
        Input("people-erase", "n_clicks"),
        State("people-planned", "data"),
        State("people-typed", "value"),
        running=[(Output("people-erase", "loading"), True, False)],
    )
    def erase(clicks: int, name: str, typed: str) -> None:
        def confirmed() -> str:
            if " ".join((typed or "").split()).casefold() != (name or "").casefold():
                raise Refusal(f"Nothing was erased; type “{name}” to confirm.")
            erasing.erase_trainee(context.workspace(), name or "")
            return f"The record is erased. {erasing.BACKUPS_WARNING}"

        if clicks and dialog.attempt("erasure", confirmed):
            context.forget_figures()
            context.after_edit()
            context.redraw_page()
