"""Progress: is this trainee getting closer?"""

from typing import Any

from engine.workflows.assessing import load_cohort
from pages.components import learned
from pages.components.layout import empty_state
from pages.progress import cohort, trainee
from pages.shell.page import Page, View

TITLE, QUESTION = "Progress", "Is this trainee getting closer?"


def fill(view: View) -> list[Any]:
    found = load_cohort(view.workspace, str(view.task))
    if not found.assessed:
        nothing = empty_state(
            "Nothing to follow yet", "No trial can be compared with the reference."
        )
        return [nothing, *learned.left_out_note(found)]
    everyone = cohort.layout(view, found) if view.workspace.viewer.is_mentor else []
    return [*trainee.layout(view, found), *everyone, *learned.left_out_note(found)]


PAGE = Page(
    "/progress",
    TITLE,
    "progress",
    learned.page_of_task(TITLE, QUESTION, fill),
    trainee.register,
)
