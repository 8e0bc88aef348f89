"""Method: does the method hold on my data?"""

from typing import Any

from dash import Dash

from pages.components import learned
from pages.components.layout import how_to_read
from pages.method import channel, cohort
from pages.shell.page import Page, View

TITLE, QUESTION = "Method", "Does the method hold on my data?"


def fill(view: View) -> list[Any]:
    for_whom = how_to_read(
        "This page is for checking the method, and feedback needs nothing from it: every setting "
        "is chosen from your data."
    )
    return [for_whom, *channel.layout(view), *cohort.layout(view)]


def register(app: Dash) -> None:
    channel.register(app)
    cohort.register(app)


PAGE = Page(
    "/method", TITLE, "method", learned.page_of_task(TITLE, QUESTION, fill), register, "mentors"
)
