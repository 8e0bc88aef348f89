"""Controls whose values live in the URL."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx

from pages.shell.page import View

SEARCHABLE_FROM = 13


def keep_in_url(app: Dash, control: str, name: str, *, redraw: bool = False) -> None:
    """Write a control's value to the URL, so that reload, Back and a pasted link all work.

    With `redraw`, the page is built again from the new URL. Without it, the page's own
    callback redraws what depends on the control.
    """
    app.clientside_callback(
        f"value => surgeme.remember({name!r}, value, {str(redraw).lower()})",
        Input(control, "value"),
    )


def select(
    control: str, label: str, options: Mapping[Any, str], value: Any, width: int = 200
) -> Any:
    """One of `options` (value to text). Callbacks receive the value as a string."""
    return dmc.Select(
        id=control,
        label=label,
        data=[{"value": str(key), "label": text} for key, text in options.items()],
        value=None if value is None else str(value),
        allowDeselect=False,
        searchable=len(options) >= SEARCHABLE_FROM,
        limit=100,
        maxDropdownHeight=440,
        w=width,
    )


def switch_between(control: str, label: str, options: Mapping[str, str], value: str) -> Any:
    """A few options, all in sight."""
    data = [{"value": key, "label": text} for key, text in options.items()]
    buttons = dmc.SegmentedControl(id=control, data=data, value=value, **{"aria-label": label})
    return dmc.Stack([dmc.Text(label, size="sm", fw=500), buttons], gap=2)


def task_title(task: str) -> str:
    return task.replace("_", " ")


def task_picker(view: View) -> Any:
    """At most one on a page; its callback is registered for all pages."""
    return select("task", "Task", {task: task_title(task) for task in view.tasks}, view.task)


def on_press(
    app: Dash, *keys: str, states: Sequence[State] = ()
) -> Callable[[Callable[..., Any]], None]:
    """Call a function when a button whose id has these keys is pressed: its values, then states."""

    def register(act: Callable[..., Any]) -> None:
        @app.callback(Input(dict.fromkeys(keys, ALL), "n_clicks"), *states)
        def pressed(_: list, *values: Any) -> None:
            # Dash also calls when such a button merely appears.
            if ctx.triggered_id and ctx.triggered[0]["value"]:
                act(*(ctx.triggered_id[key] for key in keys), *values)

    return register
