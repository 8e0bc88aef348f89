"""Builds the Dash app around a workspace. Dash's globals are handled here and nowhere else."""

import logging
from typing import Any

import dash
import plotly.io.json
from dash import Dash
from flask import Flask, Response, g, request
from flask_caching import Cache
from flask_compress import Compress

from engine.errors import Forbidden, Refusal
from engine.resources import ASSETS
from engine.workflows.jobs import Jobs
from engine.workflows.opening import Workspace
from pages.components import learned
from pages.shell import (
    access,
    context,
    downloads,
    encoding,
    frame,
    job_bar,
    media,
    presenting,
    routing,
    sign_in,
    uploads,
)
from pages.shell.registry import PAGES
from pages.shell.site import Site

INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/icons/logo.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""


def create_app(workspace: Workspace, jobs: Jobs, site: Site) -> Dash:
    # Mantine 3 draws a blank page on the React that Dash would choose.
    dash._dash_renderer._set_react_version("19.2.4")
    plotly.io.json.to_json_plotly = encoding.to_json  # Dash looks it up at each answer
    server = Flask(__name__, static_folder=None)
    access.guard(server, workspace, site)
    for module in (sign_in, uploads, downloads, presenting):
        server.register_blueprint(module.routes)
    server.register_error_handler(Refusal, _refuse)
    if not site.is_private:  # on one computer it costs more time than it saves
        Compress(server)
    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        assets_folder=str(ASSETS),
        index_string=INDEX,
        title="Surgeme",
        update_title=None,
        suppress_callback_exceptions=True,
        prevent_initial_callbacks=True,
        on_error=_explain,
        shared_storage=None,
        enable_mcp=False,
    )
    server.extensions["jobs"] = jobs
    settings = {"CACHE_TYPE": "SimpleCache", "CACHE_THRESHOLD": 100, "CACHE_DEFAULT_TIMEOUT": 0}
    server.extensions["figures"] = Cache(server, with_jinja2_ext=False, config=settings)
    app.layout = frame.layout
    # Callbacks go on the app, never on `dash.callback`, which a second app in a process would lose.
    parts: tuple[Any, ...] = (routing, job_bar, learned, media, *PAGES)
    for part in parts:
        part.register(app)
    _add_security_headers(app, site)
    _put_pages_first(server, jobs)
    return app


def _put_pages_first(server: Flask, jobs: Jobs) -> None:
    @server.before_request
    def begin() -> None:
        if request.path == "/_dash-update-component":
            g.holds_up_jobs = True
            jobs.give_way(+1)

    @server.teardown_request
    def end(_: BaseException | None) -> None:
        if g.pop("holds_up_jobs", False):
            jobs.give_way(-1)


def _refuse(refusal: Refusal) -> Response:
    """A route's refusal. The page's scripts show its sentence."""
    status = 403 if isinstance(refusal, Forbidden) else 422
    return Response(str(refusal), status, mimetype="text/plain")


def _explain(error: Exception) -> None:
    if isinstance(error, Refusal):
        context.notify(str(error), failed=True)
    else:
        logging.getLogger(__name__).exception("A callback failed")
        context.notify("Something went wrong; the server's output has the details.", failed=True)


def _add_security_headers(app: Dash, site: Site) -> None:
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(app.csp_hashes())}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )

    @app.server.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        if site.public_url:
            response.headers["Strict-Transport-Security"] = "max-age=31536000"
        response.headers.setdefault("Cache-Control", "no-store")
        return response
