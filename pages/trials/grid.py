"""The searchable, editable grid of trials, and the bin."""

from typing import Any

import dash_ag_grid as dag
import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, set_props

from engine.motion.trial import LEVELS
from engine.wording import counted
from engine.workflows import deleting
from engine.workflows.catalogue import TrialInfo, list_trials
from engine.workflows.editing import edit_trials
from pages.components.controls import on_press, select, task_title
from pages.components.layout import card, details, icon, table, toolbar
from pages.shell import context
from pages.shell.page import View, address
from pages.trials import tasks

EDITABLE = ("task", "trainee", "attempt", "level", "date")
LISTED_IN_BIN = 50


def layout(view: View) -> Any:
    can_edit = view.workspace.viewer.can_edit
    rows = _rows()
    options: dict[str, Any] = {
        "animateRows": False,
        "stopEditingWhenCellsLoseFocus": True,
        "singleClickEdit": True,
        "rowHeight": 38,
        "tooltipShowMode": "whenTruncated",
        "tooltipShowDelay": 300,
    }
    if can_edit:
        options["rowSelection"] = {"mode": "multiRow", "selectAll": "filtered"}
        options["selectionColumnDef"] = {"width": 34, "minWidth": 34}
    search = dmc.TextInput(
        id="trials-search",
        placeholder="Search",
        leftSection=icon("search"),
        w=260,
        **{"aria-label": "Search the trials"},
    )
    grid = dag.AgGrid(
        id="trials-grid",
        rowData=rows,
        columnDefs=_columns(can_edit, any(row["date"] for row in rows)),
        defaultColDef={"flex": 1, "minWidth": 60, "cellDataType": False},
        getRowId="'' + params.data.id",
        dashGridOptions=options,
        className="grid",
        style={"height": min(620, 70 + 38 * max(len(rows), 4))},
    )
    hint = "Click a name to review it" + (
        "; click a task, trainee, attempt, level or date to change it." if can_edit else "."
    )
    return card(
        counted(len(rows), "trial").capitalize(),
        html.P(hint, className="quiet controls"),
        html.Div(_bulk_actions(), id="trials-bulk", hidden=True) if can_edit else None,
        grid,
        _exports(view) if can_edit else None,
        actions=toolbar(search),
    )


def bin_card(view: View) -> Any:
    binned = deleting.list_bin(view.workspace)
    if not binned:
        return None
    rows = [
        [
            item.trial_name if item.kind == "trial" else f"A {item.kind} of {item.trial_name}",
            f"{item.binned_at:%Y-%m-%d}",
            dmc.Button(
                "Restore",
                id={"trials-restore": f"{item.kind} {item.id}"},
                variant="default",
                size="compact-xs",
            ),
        ]
        for item in binned[:LISTED_IN_BIN]
    ]
    emptying = details(
        "Empty the bin",
        html.P(
            "This removes these things and their files for good. A reference that was learned "
            "from them is learned again."
        ),
        toolbar(
            dmc.Button(
                f"Remove {counted(len(binned), 'thing')} for good",
                id="trials-empty-bin",
                color="red.9",
            )
        ),
    )
    return card(
        f"Bin ({len(binned)})", table(["What", "Deleted", "Undo"], rows), emptying, id="bin"
    )


def register(app: Dash) -> None:
    app.clientside_callback(
        "text => { dash_ag_grid.getApi('trials-grid').setGridOption('quickFilterText', text) }",
        Input("trials-search", "value"),
    )
    app.clientside_callback(
        "rows => !rows?.length",
        Output("trials-bulk", "hidden"),
        Input("trials-grid", "selectedRows"),
    )

    @app.callback(Input("trials-grid", "cellValueChanged"))
    def edit_cells(changes: list[dict[str, Any]]) -> None:
        try:
            for change in changes:
                was = {change["data"]["id"]: change.get("oldValue")}
                edit_trials(context.workspace(), change["colId"], change.get("value"), was)
            context.after_edit()
        finally:  # the grid shows what is stored, whether or not the edit was taken
            set_props("trials-grid", {"rowData": _rows()})
        set_props("trials-tasks", {"children": tasks.cards(context.workspace())})

    @app.callback(
        Input("trials-set", "n_clicks"),
        State("trials-grid", "selectedRows"),
        State("trials-field", "value"),
        State("trials-value", "value"),
    )
    def edit_selected(_: int, rows: list[dict[str, Any]], field: str, value: str) -> None:
        edit_trials(
            context.workspace(), field, value, {row["id"]: row.get(field) for row in rows or ()}
        )
        _changed()

    @app.callback(Input("trials-delete", "n_clicks"), State("trials-grid", "selectedRows"))
    def delete_selected(_: int, rows: list[dict[str, Any]]) -> None:
        deleting.move_to_bin(context.workspace(), "trial", [row["id"] for row in rows or ()])
        context.notify("Moved to the bin, at the foot of this page, where you can undo it.")
        _changed()

    @on_press(app, "trials-restore")
    def restore(item: Any) -> None:
        kind, row_id = item.split()
        deleting.restore_from_bin(context.workspace(), kind, [int(row_id)])
        _changed()

    @app.callback(Input("trials-empty-bin", "n_clicks"))
    def empty_bin(_: int) -> None:
        deleting.empty_bin(context.workspace())
        _changed()


def _changed() -> None:
    context.after_edit()
    context.redraw_page()


def _exports(view: View) -> Any:
    forms = {"xlsx": "Excel", "zip": "CSV files, zipped"}
    rows = [
        [
            task_title(task),
            *(
                html.A(text, href=address(f"/export.{form}", task=task), download="")
                for form, text in forms.items()
            ),
        ]
        for task in view.tasks
    ]
    return details(
        "Export metrics, codes, moments and ratings", table(["Task", "Workbook", "Text"], rows)
    )


def _bulk_actions() -> Any:
    return toolbar(
        select(
            "trials-field",
            "For the ticked trials, set",
            {name: name.capitalize() for name in EDITABLE},
            "task",
        ),
        dmc.TextInput(id="trials-value", label="to"),
        dmc.Button("Set", id="trials-set"),
        dmc.Button(
            "Move to the bin", id="trials-delete", variant="default", leftSection=icon("bin")
        ),
    )


def _columns(can_edit: bool, dated: bool) -> list[dict[str, Any]]:
    columns: dict[str, dict[str, Any]] = {
        "name": {"headerName": "Trial", "cellRenderer": "TrialLink", "flex": 4.2, "minWidth": 150},
        "task": {"flex": 2.2, "minWidth": 104},
        "trainee": {"flex": 1.6, "minWidth": 90},
        "attempt": {"flex": 0.8, "minWidth": 74},
        "level": {
            "cellEditor": "agSelectCellEditor",
            "cellEditorParams": {"values": ["", *LEVELS]},
            "minWidth": 118,
        },
        "date": {"hide": not (dated or can_edit), "minWidth": 104 if dated else 60},
        "score": {"flex": 0.6, "minWidth": 60},
        "seconds": {"headerName": "Seconds", "flex": 0.8, "minWidth": 78},
        "holds": {"headerName": "Details", "flex": 1.6, "minWidth": 72},
    }
    for name in EDITABLE if can_edit else ():
        columns[name] |= {"editable": True, "cellClass": "editable"}
    return [{"field": name, "tooltipField": name, **column} for name, column in columns.items()]


def _rows() -> list[dict[str, Any]]:
    workspace = context.workspace()
    return workspace.current("grid rows", lambda: [_row(trial) for trial in list_trials(workspace)])


def _row(trial: TrialInfo) -> dict[str, Any]:
    holds = {
        "simulated": trial.simulated,
        "labels": trial.labelled,
        "video": trial.has_video,
        "one hand": len({signal.partition(".")[0] for signal in trial.signals}) == 1,
        "repaired": trial.repairs,
    }
    return {
        **{name: getattr(trial, name) for name in ("id", "name", "task", "trainee", "attempt")},
        "level": trial.level or "",
        "date": trial.date.isoformat() if trial.date else "",
        "score": round(trial.score.total, 1) if trial.score else None,
        "seconds": round(trial.duration_s),
        "holds": ", ".join(name for name, held in holds.items() if held),
    }
