"""A dialog whose form shows a refusal in place."""

from collections.abc import Callable
from typing import Any

import dash_mantine_components as dmc
from dash import html, set_props

from engine.errors import Refusal
from pages.shell import context


def dialog(name: str) -> Any:
    close = {"aria-label": "Close"}
    return dmc.Modal(id=f"people-{name}", centered=True, padding="lg", closeButtonProps=close)


def show(name: str, title: str, *content: Any) -> None:
    body = dmc.Stack([*content, problem(name)], gap="sm", className="people-dialog")
    set_props(f"people-{name}", {"title": title, "children": body, "opened": True})


def problem(name: str) -> Any:
    return html.P(
        id=f"people-{name}-problem", role="alert", className="people-problem tone-caution"
    )


def attempt(name: str, act: Callable[[], str]) -> bool:
    """Run `act` and show the sentence that it returns, or show its refusal in the form."""
    try:
        context.notify(act())
    except Refusal as refusal:
        set_props(f"people-{name}-problem", {"children": str(refusal)})
        return False
    return True
