"""Trials: what do I have?"""

from typing import Any

from dash import Dash

from pages.components.layout import heading
from pages.components.learned import no_trials
from pages.shell.page import Page, View
from pages.trials import grid, intake, mapping, tasks

TITLE = "Trials"


def layout(view: View) -> Any:
    can_edit = view.workspace.viewer.can_edit
    if can_edit and view.query.get("file", "").isdecimal():
        return mapping.layout(view, int(view.query["file"]))
    top = heading(TITLE, "What do I have?")
    if not can_edit:
        return [
            top,
            *([tasks.layout(view), grid.layout(view)] if view.tasks else [no_trials(view)]),
        ]
    having = [tasks.layout(view), grid.layout(view)] if view.tasks else []
    return [top, *intake.layout(view), tasks.demo_notice(view), *having, grid.bin_card(view)]


def register(app: Dash) -> None:
    for part in (grid, intake, mapping, tasks):
        part.register(app)


PAGE = Page(
    "/", TITLE, "trials", layout, register, redrawn_after=("demo", "learn", *intake.IMPORT_JOBS)
)
