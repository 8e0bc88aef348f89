"""People: who can sign in, each trainee's whole record, and the log of what was done."""

from typing import Any

from dash import Dash

from pages.components.layout import columns, heading
from pages.people import accounts, log, records
from pages.shell.page import Page, View


def layout(view: View) -> Any:
    return [
        heading("People", "Who can sign in, what is held about each trainee, and who did what?"),
        columns(accounts.layout(view.workspace), records.layout(view.workspace), widths="3fr 2fr"),
        log.layout(view.workspace),
    ]


def register(app: Dash) -> None:
    for part in (accounts, records, log):
        part.register(app)


# No job redraws it, since that would wipe a half-typed form.
PAGE = Page("/people", "People", "people", layout, register, "editors", redrawn_after=())
