"""Running and stopped jobs, above every page, and redrawing a page when one that it needs ends."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html, no_update, set_props

from engine.viewer import Viewer
from engine.workflows import upkeep
from engine.workflows.jobs import UNFINISHED, Job
from pages.components.controls import on_press
from pages.shell import context
from pages.shell.registry import PAGES

BUSY_POLL_MS = 400
IDLE_POLL_MS = 4000


def layout(viewer: Viewer) -> list[Any]:
    if not viewer.can_edit:
        return []
    jobs = context.jobs().list(context.workspace())
    return [
        # The upload script draws its own progress in "uploads".
        html.Div(
            [html.Div(id="uploads"), html.Div(_rows(jobs), id="job-bar")],
            className="job-bar",
            role="status",
        ),
        dcc.Interval(id="job-clock", interval=_interval(jobs)),
        dcc.Store(id="jobs-seen", data=_states(jobs)),
        # The kinds of job that have just ended. A page that must not be redrawn listens to this.
        dcc.Store(id="jobs-ended"),
    ]


def register(app: Dash) -> None:
    @app.callback(
        Output("job-bar", "children"),
        Output("job-clock", "interval"),
        Output("jobs-seen", "data"),
        Output("jobs-ended", "data"),
        Input("job-clock", "n_intervals"),
        State("jobs-seen", "data"),
    )
    def poll(_: int, seen: dict[str, str]) -> tuple:
        jobs = context.jobs().list(context.workspace())
        if not any(job.busy for job in jobs):
            # The command line may have changed something.
            upkeep.catch_up(context.workspace(), context.jobs())
        states = _states(jobs)
        if states == seen:
            # Only the moving parts, so that a button is not replaced under a click.
            for job in jobs:
                if job.state == "running":
                    set_props(f"job-share-{job.id}", {"value": 100 * job.share})
                    set_props(f"job-message-{job.id}", {"children": job.message})
            return no_update, no_update, no_update, no_update
        ended = [j for j in jobs if not j.busy and seen.get(str(j.id), "running") in UNFINISHED]
        kinds = {"kinds": [job.kind for job in ended], "ids": [job.id for job in ended]}
        return _rows(jobs), _interval(jobs), states, kinds if ended else no_update

    needs = {page.path: list(page.redrawn_after) for page in PAGES}
    app.clientside_callback(
        f"""ended => {{
            const needed = {needs}[location.pathname] || [];
            const outdated = ended.kinds.some(kind => needed.includes(kind))
                || (ended.kinds.includes("assess") && document.querySelector(".page .partial"));
            return outdated ? ended : dash_clientside.no_update;
        }}""",
        Output("redraw", "data"),
        Input("jobs-ended", "data"),
    )

    @on_press(app, "job", "action")
    def act(job_id: int, action: str) -> None:
        jobs = context.jobs()
        actions = {"Cancel": jobs.cancel, "Run again": jobs.retry, "Dismiss": jobs.dismiss}
        actions[action](context.workspace(), job_id)
        context.watch_jobs()


def _states(jobs: list[Job]) -> dict[str, str]:
    return {str(job.id): "dismissed" if job.dismissed else job.state for job in jobs}


def _interval(jobs: list[Job]) -> int:
    return BUSY_POLL_MS if any(job.busy for job in jobs) else IDLE_POLL_MS


def _rows(jobs: list[Job]) -> list[Any]:
    stopped = ("failed", "interrupted")
    # The bar scrolls when it is full, so what needs an answer comes first, then the newest.
    return [
        *(_stopped(job) for job in jobs if job.state in stopped and not job.dismissed),
        *(_running(job) for job in jobs if job.state == "running"),
        *(_waiting(job) for job in reversed(jobs) if job.state == "queued"),
    ]


def _waiting(job: Job) -> Any:
    title = html.Span(f"Next: {job.title}", className="quiet")
    line = html.Div([title, _button(job, "Cancel")], className="job-line")
    return html.Div(line, className="job job-waiting")


def _running(job: Job) -> Any:
    return html.Div(
        [
            html.Div([html.Strong(job.title), _button(job, "Cancel")], className="job-line"),
            dmc.Progress(
                id=f"job-share-{job.id}",
                value=100 * job.share,
                size="sm",
                **{"aria-label": job.title},
            ),
            html.Span(job.message, id=f"job-message-{job.id}", className="quiet"),
        ],
        className="job job-running",
    )


def _stopped(job: Job) -> Any:
    reason = job.error or "It stopped when Surgeme closed. What it had finished is kept."
    return html.Div(
        [
            html.Strong(f"{job.title}: {job.state}"),
            html.Span(reason),
            html.Div([_button(job, "Run again"), _button(job, "Dismiss")], className="row"),
        ],
        className="job job-stopped",
    )


def _button(job: Job, action: str) -> Any:
    return dmc.Button(
        action, id={"job": job.id, "action": action}, variant="default", size="compact-xs"
    )
