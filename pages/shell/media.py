"""Serves converted videos, in ranges so that they can be sought, to those who may watch them."""

from dash import Dash
from flask import Response, abort, send_file

from engine.errors import Refusal
from engine.workflows.videos import video_file
from pages.shell import context


def video_address(trial_id: int, video_id: int) -> str:
    return f"/media/{trial_id}/{video_id}.mp4"


def register(app: Dash) -> None:
    @app.server.get("/media/<int:trial_id>/<int:video_id>.mp4")
    def video(trial_id: int, video_id: int) -> Response:
        try:
            path = video_file(context.workspace(), trial_id, video_id)
        except Refusal:
            abort(404)
        response = send_file(path, "video/mp4", download_name="video.mp4")
        response.headers["Cache-Control"] = "no-store"  # nothing stays on a shared computer
        return response
