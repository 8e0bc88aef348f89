"""Skill: what level and score does the motion suggest, and how far can I trust that?"""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, dcc

from engine.workflows import skill
from pages.components import learned
from pages.components.controls import on_press
from pages.components.layout import empty_state, notice
from pages.shell import context
from pages.shell.page import Page, View
from pages.skill import evidence, levels, one_trial

TITLE = "Skill"
QUESTION = "What level and score does the motion suggest, and how far can I trust that?"


def fill(view: View) -> list[Any]:
    task = str(view.task)
    checked = skill.load_skill(view.workspace, task)
    if checked is None:
        wait = (
            "Nothing is estimated until it has been tested on trainees whom it has not seen. "
            "That follows learning and takes about a minute; this page then fills by itself."
        )
        return [empty_state("The estimates have not been checked yet", wait, *_check_button(view))]
    stale = "These estimates are out of date: levels, scores or labels have changed since."
    return [
        dcc.Store(id="skill-task", data=task),
        None if skill.is_current(view.workspace, task) else notice(stale, *_check_button(view)),
        evidence.trust(checked.model),
        one_trial.layout(view),
        evidence.held_out(view, checked.model),
        levels.layout(view, checked.model),
    ]


def register(app: Dash) -> None:
    one_trial.register(app)
    levels.register(app)

    @on_press(app, "skill-check")
    def check(task: str) -> None:
        context.start_job("validate", task=task)
        context.redraw_page()


def _check_button(view: View) -> list[Any]:
    if not view.workspace.viewer.can_edit:
        return []
    jobs = context.jobs().list(view.workspace)
    busy = any(job.busy and (job.kind, job.task) == ("validate", view.task) for job in jobs)
    return [] if busy else [dmc.Button("Check them now", id={"skill-check": view.task})]


PAGE = Page(
    "/skill",
    TITLE,
    "skill",
    learned.page_of_task(TITLE, QUESTION, fill),
    register,
    "mentors",
    redrawn_after=("demo", "import", "learn", "validate"),
)
