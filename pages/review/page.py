"""The page as a whole: which trial it opens, what stands where, and starting the player."""

import math
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html

from engine.workflows import models, replaying
from engine.workflows.catalogue import TrialInfo
from engine.workflows.feedback_drafts import latest_drafts
from engine.workflows.reviewing import Review, review_of
from pages.components.controls import keep_in_url, select
from pages.components.layout import details, finding, heading, icon, link_button, notice
from pages.components.learned import first_step, no_trials, out_of_date_notice, task_heading
from pages.review import actions, boundaries, evidence, panels, replay, videos
from pages.shell import context
from pages.shell.page import View

QUESTION = "What did this trainee do differently, and when?"
BESIDE = {"reference": "Reference", "earlier": "Earlier attempt"}
TRIED_FOR_MOMENTS = 6
VIDEO_POLL_MS = 1000

Properties = dict[str, dict[str, Any]]


def layout(view: View) -> Any:
    if view.task is None:
        return [heading("Review", QUESTION), no_trials(view)]
    workspace = view.workspace
    # A link to a trial that is gone is refused, since another must not pass for it.
    asked = view.query.get("trial", "")
    review = review_of(workspace, int(asked)) if asked.isdecimal() else _worth_seeing(view)
    trial = review.trial
    videos.hurry(trial.id)
    filled = videos.properties(trial.id)
    for subject in panels.SUBJECTS:
        filled |= panels.about(subject, workspace, review)
    offered = {choice: BESIDE[choice] for choice in replaying.companions(workspace, review)}
    choice = view.choice("beside", [*offered, "nothing"])
    data = replay.trial_data(workspace, review, _opening_time(view, review))
    report = link_button([icon("download"), "Report"], f"/report/{trial.id}.pdf", download="")
    names = {other.id: other.name for other in view.trials}
    controls = select("review-trial", "Trial", names, trial.id, 270), report
    stores = [
        dcc.Store("review-trial-id", data=trial.id),
        dcc.Store("review-data", data=data),
        dcc.Store("review-beside-data", data=replay.beside_data(workspace, review, choice)),
        *(
            dcc.Store(name, **filled[name])
            for name in ("review-video", "review-marks", "review-editing")
        ),
        dcc.Store("review-action"),
        dcc.Interval("review-video-clock", VIDEO_POLL_MS, **filled["review-video-clock"]),
    ]
    player = replay.player(
        review, data["opening"], _foot(view, review, offered, choice), *_below(view, filled)
    )
    return html.Div(
        [
            task_heading(view, "Review", _about(review), *controls),
            *_standing(view, review),
            finding(filled["review-summary"]["children"], id="review-summary"),
            html.Div([player, _side(view, review, filled)], className="review-main"),
            evidence.card(view, review),
            *stores,
        ],
        className="review stack",
    )


def register(app: Dash) -> None:
    for part in (actions, evidence, videos):
        part.register(app)
    keep_in_url(app, "review-beside", "beside")
    played = ("data", "video", "beside-data", "marks", "editing")
    app.clientside_callback(
        "(...sent) => { surgeme.review.show(...sent); }",
        *(Input(f"review-{name}", "data") for name in played),
        prevent_initial_call=False,
    )
    app.clientside_callback("id => surgeme.review.open(id)", Input("review-trial", "value"))
    app.clientside_callback(
        "ended => { surgeme.review.jobsEnded(ended.kinds); }", Input("jobs-ended", "data")
    )

    @app.callback(
        Output("review-beside-data", "data"),
        Input("review-beside", "value"),
        State("review-trial-id", "data"),
    )
    def choose_beside(choice: str, trial_id: int) -> dict[str, Any] | None:
        workspace = context.workspace()
        return replay.beside_data(workspace, review_of(workspace, trial_id), choice)


def _worth_seeing(view: View) -> Review:
    """With no trial named: one that has something to work on, and a video if any has."""

    def promise(trial: TrialInfo) -> tuple[bool, float]:
        return not trial.has_video, trial.score.merit if trial.score else math.inf

    likely = sorted(view.trials, key=promise)[:TRIED_FOR_MOMENTS]
    reviews = [review_of(view.workspace, trial.id) for trial in likely]
    return max(
        reviews,
        key=lambda r: (bool(r.to_work_on), r.trial.has_video, bool(r.done_well), len(r.to_work_on)),
    )


def _opening_time(view: View, review: Review) -> float:
    """The time that the address names, else its repetition's start, else the first moment's."""
    try:
        asked = float(view.query.get("at", ""))
    except ValueError:
        repetitions = {str(i): one for i, one in enumerate(review.structure.repetitions)}
        first = review.to_work_on[0].moment if review.to_work_on else None
        span = repetitions.get(view.query.get("repetition", ""), first)
        return span.start_s if span else 0.0
    return min(asked, review.trial.duration_s) if asked >= 0 else 0.0


def _about(review: Review) -> str:
    trial = review.trial
    facts = [
        f"{trial.trainee}, attempt {trial.attempt}",
        trial.level,
        trial.date and f"{trial.date:%Y-%m-%d}",
        review.in_reference and "in the reference",
    ]
    return " · ".join(str(fact) for fact in facts if fact)


def _standing(view: View, review: Review) -> list[Any]:
    """Why the trial is not compared, or that its reference is out of date."""
    task = review.trial.task
    if not models.is_learned(view.workspace, task):
        if not view.workspace.viewer.can_edit:
            return [notice("This task has no reference yet.", tone="plain")]
        learn = first_step(task, view.trials, "review")
        return [notice("This task has no reference yet.", learn, tone="plain")]
    return [notice(review.unscored) if review.unscored else None, out_of_date_notice(view)]


def _foot(view: View, review: Review, offered: dict[Any, str], choice: str) -> Any:
    options = [
        {"value": key, "label": text} for key, text in {**offered, "nothing": "Nothing"}.items()
    ]
    switch = dmc.SegmentedControl(
        id="review-beside", data=options, value=choice, size="xs", **{"aria-label": "Beside it"}
    )
    return html.Div(
        [
            boundaries.openers(review) if view.workspace.viewer.can_edit else None,
            html.Div(["Beside it", switch], className="row beside") if offered else None,
        ],
        className="row controls",
    )


def _below(view: View, filled: Properties) -> list[Any]:
    def part(name: str) -> Any:
        return html.Div(id=f"review-{name}", className="part", **filled[f"review-{name}"])

    extras = [details("Video", part("video-settings")), details("Keys", replay.keys_help())]
    return [part("boundaries"), part("video-state"), html.Div(extras, className="extras controls")]


def _side(view: View, review: Review, filled: Properties) -> Any:
    count = html.Span(id="review-notes-count", className="count", **filled["review-notes-count"])
    tabs = {"feedback": "Feedback", "notes": ["Notes", count], "ratings": "Rating"}
    if view.workspace.viewer.presenting:
        return html.Section(
            id="review-feedback", className="card part", **filled["review-feedback"]
        )
    # What was being typed when the page went away is in sight when it comes back.
    drafts = latest_drafts(view.workspace, review.trial.id)
    homes = {"note": "notes", "rating": "ratings", "rubric": "ratings"}
    opened = homes.get(next(reversed(drafts), "").partition("-")[0], "feedback")
    tab_list = dmc.TabsList([dmc.TabsTab(name, value=key) for key, name in tabs.items()], grow=True)
    bodies = [
        dmc.TabsPanel(
            html.Div(id=f"review-{key}", className="part", **filled[f"review-{key}"]), value=key
        )
        for key in tabs
    ]
    return html.Section(
        dmc.Tabs([tab_list, *bodies], id="review-side", value=opened),
        className="card review-side",
        **{"aria-label": "Feedback, notes and rating"},
    )
