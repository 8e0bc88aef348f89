"""Saying how a recording is to be read, beside a preview of the result."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props

from engine.motion.recording import SIDES
from engine.workflows import importing_questions
from engine.workflows.importing_questions import CHOICES, NONE, Answers, Preview
from pages.components.graph import graph
from pages.components.layout import card, columns, details, finding, heading, notice, table, toolbar
from pages.figures.preview import positions
from pages.shell import context
from pages.shell.page import View

BY_COLUMNS = "by columns"
PARTS = ("position", "orientation", "gripper")
SHOWN_COLUMNS = 24
WORDS = {
    NONE: "None", "m": "Metres", "cm": "Centimetres", "mm": "Millimetres", "in": "Inches",
    "s": "Seconds", "ms": "Milliseconds", "us": "Microseconds", "ns": "Nanoseconds",
    "xyzw": "Quaternion, w last", "wxyz": "Quaternion, w first", "matrix": "Matrix, by rows",
    "matrix-by-columns": "Matrix, by columns", "rotation-vector": "Rotation vector",
    "min": "Minutes", "degrees": "Degrees", "radians": "Radians",
}  # fmt: skip
LABELS = {
    "units": "Positions are in",
    "orientation": "Orientation is",
    "angles": "Euler angles are in",
    "time": "Time column",
    "time_unit": "Times are in",
    "rate": "Without times, rows per second",
    "task": "Task",
    "trainee": "Trainee",
    "device": "Name of the rig (only trials from one rig are compared)",
}


def layout(view: View, upload_id: int) -> Any:
    preview = importing_questions.preview(view.workspace, upload_id)
    name = next(
        f.name for f in importing_questions.waiting_files(view.workspace) if f.id == upload_id
    )
    proposed = _form_values(preview)
    asked = {question.field for question in preview.questions}
    asked |= set(SIDES) if "hands" in asked else set()
    if "rate" in asked:
        proposed["rate"] = None  # nothing in a file hints at it, so none is proposed
    shown = dict(list(preview.columns.items())[:SHOWN_COLUMNS])
    sample = table(list(shown), [list(row) for row in zip(*shown.values(), strict=False)])
    return [
        heading(f"How should {name} be read?", f"It looks like: {preview.layout}."),
        dcc.Store(
            id="mapping-file", data={"id": upload_id, "proposed": proposed, "asked": sorted(asked)}
        ),
        dcc.Store(id="mapping-sent"),
        columns(
            card(
                "Your answers",
                html.P(
                    "The file does not settle the starred answers. Check them against the preview.",
                    className="quiet",
                ),
                html.Div(_form(preview, proposed, asked), className="mapping-form"),
                toolbar(
                    dmc.Button("Import, and save this mapping", id="mapping-import"),
                    html.A("Not now", href="/", className="aside"),
                ),
            ),
            card(
                "Preview",
                html.Div(_preview(preview, asked), id="mapping-preview", className="stack"),
            ),
        ),
        card("The file's first rows", html.Div(sample, className="scrolls", tabIndex=0)),
    ]


def register(app: Dash) -> None:
    fields = {"mapping": ALL}

    @app.callback(
        Output("mapping-preview", "children"), Input(fields, "value"), State("mapping-file", "data")
    )
    def show(_: list, file: dict[str, Any]) -> Any:
        answers = _answers(ctx.inputs_list[0], file)
        return _preview(
            importing_questions.preview(context.workspace(), file["id"], answers), set()
        )

    @app.callback(
        Input("mapping-import", "n_clicks"), State(fields, "value"), State("mapping-file", "data")
    )
    def accept(_: int, __: list, file: dict[str, Any]) -> None:
        given = _answers(ctx.states_list[0], file).given()
        context.start_job("answer", upload_id=file["id"], given=given)
        set_props("mapping-sent", {"data": True})

    app.clientside_callback("() => surgeme.go('/')", Input("mapping-sent", "data"))


def _form_values(preview: Preview) -> dict[str, Any]:
    given = preview.mapping.given()
    values = {name: given.get(name) for name in LABELS}
    # Tools that take turns in a table's rows share their columns, and differ only by name.
    names = {tool.name for tool in preview.tools}
    known = {tool.position: tool.name for tool in preview.tools}
    for side in SIDES:
        tool = given[side] if isinstance(given.get(side), dict) else {}
        values[side] = known.get(tuple(tool["position"]), BY_COLUMNS) if tool else NONE
        if tool.get("name") in names:
            values[side] = tool["name"]
        values |= {f"{side} {part}": list(tool.get(part) or ()) for part in PARTS[:2]}
        values[f"{side} gripper"] = tool.get("gripper")
    return values


def _answers(controls: list[dict[str, Any]], file: dict[str, Any]) -> Answers:
    """What was asked or changed. The rest is left to the file, and so is not saved as a mapping."""
    values = {control["id"]["mapping"]: control.get("value") for control in controls}
    changed = {name for name, value in values.items() if value != file["proposed"].get(name)}
    said = changed | set(file["asked"])
    given = {name: values[name] for name in LABELS if name in said}
    if any(name.startswith(SIDES) for name in said):
        for side in SIDES:
            tool = {part: values[f"{side} {part}"] for part in PARTS}
            edited = any(f"{side} {part}" in changed for part in PARTS) and side not in changed
            given[side] = tool if values[side] == BY_COLUMNS or edited else values[side]
    return Answers.of(given)


def _form(preview: Preview, values: dict[str, Any], asked: set[str]) -> list[Any]:
    def control(kind: Any, name: str, label: str, **properties: Any) -> Any:
        return kind(
            id={"mapping": name},
            label=label,
            value=values[name],
            withAsterisk=name in asked,
            **properties,
        )

    def one_of(name: str, label: str, options: dict[str, str]) -> Any:
        data = [{"value": key, "label": text} for key, text in options.items()]
        optional = name.endswith("gripper")
        unset = "None" if optional else "As the file says"
        return control(
            dmc.Select, name, label, data=data, allowDeselect=optional, placeholder=unset
        )

    names = {name: name for name in preview.columns}
    tools = {tool.name: tool.name for tool in preview.tools} | {
        BY_COLUMNS: "The columns below",
        NONE: "None",
    }
    by_columns = [
        part
        for side in SIDES
        for part in (
            control(
                dmc.MultiSelect,
                f"{side} position",
                f"{side.capitalize()} x, y and z",
                data=list(names),
                searchable=True,
            ),
            control(
                dmc.MultiSelect,
                f"{side} orientation",
                f"{side.capitalize()} orientation, in order",
                data=list(names),
                searchable=True,
            ),
            one_of(f"{side} gripper", f"{side.capitalize()} gripper", names),
        )
    ]
    return [
        *(one_of(side, f"{side.capitalize()} hand", tools) for side in SIDES),
        html.Div(details("Choose the columns myself", *by_columns), className="wide"),
        *(
            one_of(name, LABELS[name], {key: _worded(key) for key in CHOICES[name]})
            for name in ("units", "orientation", "angles")
        ),
        one_of("time", LABELS["time"], {NONE: "None"} | names),
        one_of(
            "time_unit", LABELS["time_unit"], {key: _worded(key) for key in CHOICES["time_unit"]}
        ),
        control(dmc.NumberInput, "rate", LABELS["rate"], min=0, hideControls=True, debounce=300),
        *(
            control(dmc.TextInput, name, LABELS[name], debounce=True)
            for name in ("task", "trainee")
        ),
        control(dmc.TextInput, "device", LABELS["device"], debounce=True, className="wide"),
    ]


def _worded(choice: str) -> str:
    if not choice.startswith("euler-"):
        return WORDS.get(choice, choice)
    axes = choice.removeprefix("euler-")
    return f"Euler {axes.lower()}, about {'fixed' if axes.islower() else 'its own'} axes"


def _preview(preview: Preview, starred: set[str]) -> list[Any]:
    questions = [q.text for q in preview.questions if q.field not in starred]
    parts = [notice(f"Still to answer: {' '.join(questions)}") if questions else None]
    if preview.times is None or not preview.positions or not preview.path_mm:
        return [*parts, notice(preview.problem)]
    travel = " and ".join(
        f"the {side} hand travels {mm:,.0f} mm" for side, mm in preview.path_mm.items()
    )
    return [
        *parts,
        finding(f"Read like this, it lasts {preview.duration_s:.1f} s, and {travel}."),
        graph(positions(preview.times, preview.positions), "The hands' positions"),
        *(html.P(repair, className="quiet") for repair in preview.repairs),
    ]
