"""A card for each task, with its next step, and the notice about the demo."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, html

from engine.wording import counted
from engine.workflows import demo, models
from engine.workflows.catalogue import list_tasks, list_trials
from engine.workflows.opening import Workspace
from pages.components.controls import on_press, task_title
from pages.components.layout import badge, card, link_button, notice, simulated_badge, toolbar
from pages.components.learned import first_step, learn_button
from pages.shell import context
from pages.shell.page import View, address


def layout(view: View) -> Any:
    return html.Div(cards(view.workspace), id="trials-tasks", className="task-cards")


def cards(workspace: Workspace) -> list[Any]:
    return [_task(workspace, task) for task in list_tasks(workspace)]


def demo_notice(view: View) -> Any:
    if any(job.busy and job.kind == "demo" for job in context.jobs().list(view.workspace)):
        return notice(
            "A simulated cohort is being prepared, so that every page has something to show. The "
            "first time takes under a minute. You can add your own recordings meanwhile.",
            tone="plain",
        )
    if any(trial.simulated for trial in list_trials(view.workspace)):
        return notice(
            "The simulated trials are a demo. They are never mixed with real ones, and say "
            "nothing about real accuracy.",
            dmc.Button("Remove the demo", id={"demo": "remove"}, variant="default"),
        )
    if view.tasks:
        return None
    show = dmc.Button("Show the demo", id={"demo": "show"}, variant="default")
    return notice("No recordings at hand? Look around with a simulated cohort.", show, tone="plain")


def register(app: Dash) -> None:
    @on_press(app, "demo")
    def show_or_remove(action: str) -> None:
        if action == "show":
            context.start_job("demo")
        else:
            simulated = {t.task for t in list_trials(context.workspace()) if t.simulated}
            for job in context.jobs().list(context.workspace()):
                if job.task in simulated:
                    context.jobs().cancel(context.workspace(), job.id)
            demo.remove_demo(context.workspace())
        context.redraw_page()


def _task(workspace: Workspace, task: str) -> Any:
    trials = list_trials(workspace, task)
    people = counted(len({trial.trainee_id for trial in trials}), "trainee")
    summary = f"{counted(len(trials), 'trial')} by {people}"
    summary += (
        f"; {sum(bool(t.score) for t in trials)} rated, {sum(t.labelled for t in trials)} with "
        "gesture labels."
    )
    can_edit = workspace.viewer.can_edit
    if models.is_learned(workspace, task):
        stale = models.out_of_date(workspace, task)
        state = (
            badge("Reference out of date", "caution")
            if stale
            else badge("Reference learned", "good")
        )
        actions = [
            link_button("Review a trial", address("/review", task=task)),
            learn_button(task, "Learn again", "card") if stale and can_edit else None,
            html.A("See the reference", href=address("/reference", task=task), className="aside"),
        ]
    else:
        state = badge("No reference yet")
        actions = [first_step(task, trials, "card")] if can_edit else []
    badges = html.Div([simulated_badge() if trials[0].simulated else None, state], className="row")
    return card(task_title(task), badges, html.P(summary, className="quiet"), toolbar(*actions))
