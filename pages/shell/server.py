"""Runs the app until it is stopped."""

import logging
import secrets
import socket
import threading
import webbrowser

import click
import waitress

from engine.errors import Refusal
from engine.workflows import upkeep
from engine.workflows.jobs import Jobs
from engine.workflows.opening import Workspace
from pages.shell.factory import create_app

USUAL_PORT = 8050


def run(workspace: Workspace, host: str, port: int | None, open_browser: bool) -> None:
    listener = _listen(host, port)
    port = listener.getsockname()[1]
    token = secrets.token_urlsafe(32)
    jobs = Jobs(workspace, after=upkeep.catch_up)
    app = create_app(workspace, jobs, token, port)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = waitress.create_server(app.server, sockets=[listener], threads=8, ident="Surgeme")
    upkeep.start(workspace, jobs)
    url = f"http://{host}:{port}/?token={token}"
    click.echo(f"Surgeme is running. Open {url}")
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    try:
        server.run()
    finally:
        jobs.close()


def _listen(host: str, port: int | None) -> socket.socket:
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise Refusal(
            f"Surgeme cannot listen on {host}, port {port} ({error.strerror}); "
            "choose another with --port or --host."
        ) from error
