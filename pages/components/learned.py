"""What a page says while its task has no reference, or one that is out of date."""

from collections.abc import Callable
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, html

from engine.wording import counted
from engine.workflows import models
from engine.workflows.assessing import Cohort
from engine.workflows.catalogue import TrialInfo
from pages.components.controls import on_press, task_picker, task_title
from pages.components.layout import details, empty_state, heading, link_button, notice
from pages.shell import context
from pages.shell.page import View, address


def page_of_task(
    title: str, question: str, fill: Callable[[View], list[Any]]
) -> Callable[[View], Any]:
    """A page's layout: its heading, then `fill(view)` once the task has trials and a reference."""

    def layout(view: View) -> Any:
        if view.task is None:
            return [heading(title, question), no_trials(view)]
        top = task_heading(view, title, question)
        if not models.is_learned(view.workspace, view.task):
            return [top, not_learned(view)]
        return [top, out_of_date_notice(view), *fill(view)]

    return layout


def task_heading(view: View, title: str, question: str, *controls: Any) -> Any:
    """A presentation hides the task's picker, so there the title names the task."""
    if view.workspace.viewer.presenting:
        title = f"{title}: {task_title(str(view.task))}"
    return heading(title, question, task_picker(view), *controls, simulated=view.simulated)


def no_trials(view: View) -> Any:
    if not view.workspace.viewer.can_edit:
        return empty_state("No trials yet", "They will appear once a mentor has added them.")
    if any(job.busy and job.kind == "demo" for job in context.jobs().list(view.workspace)):
        return empty_state("The demo is being prepared", "This page fills when it is ready.")
    return empty_state(
        "No trials yet", "Start by adding recordings.", link_button("Add trials", "/")
    )


def not_learned(view: View) -> Any:
    task = str(view.task)
    title = f"{task_title(task)} has no reference yet"
    if not view.workspace.viewer.can_edit:
        return empty_state(title, "This page fills once a mentor has learned one.")
    what = "The reference is the standard that every trial is compared with."
    if not models.available_rules(view.trials):
        why = "There are no scores or experts to go by, so pick the trials that set it."
        return empty_state(title, f"{what} {why}", first_step(task, view.trials, "empty"))
    return empty_state(
        title,
        f"{what} It is learned from the best-rated trials or, without scores, from the experts'. "
        "That takes a few seconds.",
        first_step(task, view.trials, "empty"),
        html.A(
            "Choose the trials myself", href=address("/reference", task=task), className="aside"
        ),
    )


def out_of_date_notice(view: View) -> Any:
    reason = view.task and models.out_of_date(view.workspace, view.task)
    if not reason:
        return None
    can_edit = view.workspace.viewer.can_edit
    again = [learn_button(str(view.task), "Learn again", "notice")] if can_edit else []
    return notice(f"The reference is out of date. {reason}", *again)


def first_step(task: str, trials: list[TrialInfo], place: str) -> Any:
    """Learns a task's first reference or, where no rule can pick one, leads to the choice."""
    if models.available_rules(trials):
        return learn_button(task, "Learn the reference", place)
    return link_button("Choose the reference", address("/reference", task=task))


def learn_button(task: str, text: str, place: str) -> Any:
    """Learns with the task's last choice of reference. `place` tells a page's buttons apart."""
    return dmc.Button(text, id={"learn": task, "place": place})


def left_out_note(cohort: Cohort) -> Any:
    """The trials that a picture of the cohort does not show, and why."""
    lines = [
        html.Li([html.A(trial.name, href=address("/review", trial=trial.id)), f": {reason}"])
        for trial, reason in cohort.left_out[:50]
    ]
    count = len(cohort.left_out)
    # The job bar looks for this class, and redraws the page when the assessing ends.
    waiting = html.Div(
        notice(f"Still assessing {counted(cohort.waiting, 'trial')}."), className="partial"
    )
    return [
        waiting if cohort.waiting else None,
        details(f"Left out: {counted(count, 'trial')}", html.Ul(lines)) if count else None,
    ]


def register(app: Dash) -> None:
    @on_press(app, "learn", "place")
    def learn(task: str, _place: str) -> None:
        context.start_job("learn", task=task, **models.same_choice(context.workspace(), task))
