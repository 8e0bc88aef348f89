"""The trial's videos under the player: their state, the offset, attaching and deleting."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, State, html, set_props

from engine.workflows import videos
from engine.workflows.videos import Video
from pages.components.layout import notice
from pages.review.widgets import action, actions_row, button, undo_line
from pages.shell import context
from pages.shell.media import video_address


def playable(trial_id: int, video: Video | None) -> dict[str, Any] | None:
    if video is None or video.state != "ready":
        return None
    return {
        "id": video.id,
        "source": video_address(trial_id, video.id),
        "offset_s": video.offset_s,
        "duration_s": video.duration_s,
        "frame_rate": video.frame_rate,
    }


def properties(
    trial_id: int, chosen: int | None = None, binned: int | None = None
) -> dict[str, dict[str, Any]]:
    """What each of the page's video components holds, by its id."""
    workspace = context.workspace()
    every = videos.list_videos(workspace, trial_id)
    shown = next((video for video in every if video.id == chosen), next(iter(every), None))
    told = [video for video in every if video is shown or video.state == "broken"]
    waiting = any(video.state == "waiting" for video in every)
    return {
        "review-video": {"data": playable(trial_id, shown)},
        "review-video-clock": {"disabled": not waiting},
        "review-video-state": {"children": [_state(video) for video in told]},
        "review-video-settings": {"children": _settings(trial_id, every, shown, binned)},
    }


def refresh(trial_id: int, chosen: int | None = None, binned: int | None = None) -> None:
    for component, values in properties(trial_id, chosen, binned).items():
        set_props(component, values)


def hurry(trial_id: int) -> None:
    """Have this trial's videos converted before any other's."""
    workspace = context.workspace()
    if any(video.state == "waiting" for video in videos.list_videos(workspace, trial_id)):
        videos.convert_first(workspace, trial_id)
        if workspace.viewer.can_edit:
            jobs = context.jobs().list(workspace)
            if not any(job.busy and job.kind == "video" for job in jobs):
                context.start_job("video")


def register(app: Dash) -> None:
    known = State("review-trial-id", "data"), State("review-video", "data")

    @app.callback(Input("review-video-clock", "n_intervals"), *known)
    def await_video(_: int, trial_id: int, shown: dict[str, Any] | None) -> None:
        update = properties(trial_id, shown["id"] if shown else None)
        # Until something has changed, the settings are left to whoever may be using them.
        if update["review-video-clock"]["disabled"] or update["review-video"]["data"] != shown:
            for component, values in update.items():
                set_props(component, values)

    @app.callback(Input("review-offset", "value"), *known)
    def set_offset(seconds: Any, trial_id: int, shown: dict[str, Any] | None) -> None:
        if shown and isinstance(seconds, int | float):  # a lone minus sign arrives as text
            videos.set_offset(context.workspace(), shown["id"], seconds)
            update = properties(trial_id, shown["id"])
            for component in ("review-video", "review-video-state"):
                set_props(component, update[component])


def _state(video: Video) -> Any:
    if video.state == "waiting":
        return notice(f"{video.name} is being converted, and appears once it is.", tone="plain")
    return notice(video.trouble) if video.trouble else None


def _settings(trial_id: int, every: list[Video], shown: Video | None, binned: int | None) -> Any:
    can_edit = context.workspace().viewer.can_edit
    rows = [undo_line("video", binned)] if binned else []
    for video in every:
        showable = video.state == "ready" and video is not shown
        buttons = actions_row(
            showable and action("Show", "show_video", video_id=video.id),
            can_edit and action("Delete", "delete", kind="video", row_id=video.id),
        )
        rows.append(html.Div([html.Span(video.name), buttons], className="row"))
    if not every:
        rows.append(html.P("This trial has no video.", className="quiet"))
    if can_edit and shown and shown.state == "ready":
        rows.append(
            dmc.NumberInput(
                id="review-offset",
                label="Offset (s)",
                description="How far into the video the motion starts. Raise it if the video lags.",
                value=shown.offset_s,
                step=0.1,
                decimalScale=3,
                debounce=250,
                maw=420,
            )
        )
    if can_edit:
        rows.append(actions_row(button("Attach a video", "plain", upload_for=trial_id)))
    return rows
