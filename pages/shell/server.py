"""Runs the app until it is stopped."""

import logging
import socket
import threading
import webbrowser
from dataclasses import replace
from typing import Any

import click
import waitress

from engine.errors import Refusal
from engine.runtime import keep_the_heap_small
from engine.workflows import upkeep
from engine.workflows.accounts import has_accounts
from engine.workflows.erasing import finish_erasing
from engine.workflows.jobs import Jobs
from engine.workflows.opening import Workspace
from pages.shell.factory import create_app
from pages.shell.site import Site, as_address, is_loopback, public_origin

USUAL_PORT = 8050
LOOPBACK = "127.0.0.1"


def run(
    workspace: Workspace, host: str, port: int | None, public_url: str | None, open_browser: bool
) -> None:
    site = Site(host, 0, None if public_url is None else public_origin(public_url))
    if not (site.is_private or has_accounts(workspace)):
        raise Refusal(
            "Without accounts Surgeme serves only this computer; add an admin with "
            "`surgeme user add NAME` first."
        )
    listener = _listen(host, port, may_move=site.is_private)
    site = replace(site, port=listener.getsockname()[1])
    try:
        finish_erasing(workspace)
    except Refusal as refusal:
        click.echo(f"An erased record is not yet wiped from the disk: {refusal}", err=True)
    keep_the_heap_small()
    jobs = Jobs(workspace, after=upkeep.catch_up)
    app = create_app(workspace, jobs, site)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = waitress.create_server(
        app.server, sockets=[listener], threads=8, ident="Surgeme", **_proxy_settings(site)
    )
    upkeep.start(workspace, jobs)
    url = f"{site.origin}/" + ("" if has_accounts(workspace) else f"?token={site.token}")
    click.echo(f"Surgeme is running. Open {url}")
    if site.public_url:
        click.echo(f"It expects the proxy on {host}, port {site.port}.")
    if not is_loopback(host):
        click.echo(
            "Warning: passwords and records cross the network unencrypted. "
            "Listen on 127.0.0.1 behind a TLS proxy instead (see --public-url).",
            err=True,
        )
    if open_browser and not site.public_url:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    try:
        server.run()
    finally:
        jobs.close()


def _proxy_settings(site: Site) -> dict[str, Any]:
    """Believe a proxy on this computer about who is asking, for sign-ins are throttled by that."""
    if not site.public_url:
        return {}
    return {
        "url_scheme": "https",
        "trusted_proxy": site.host
        if is_loopback(site.host) and as_address(site.host)
        else LOOPBACK,
        "trusted_proxy_headers": "x-forwarded-for",
    }


def _listen(host: str, port: int | None, may_move: bool) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        # A proxy, and other people's bookmarks, would not follow it to another port.
        if port is None and may_move:
            return _listen(host, 0, may_move)
        raise Refusal(
            f"Surgeme cannot listen on {host}, port {USUAL_PORT if port is None else port} "
            f"({error.strerror}); "
            "choose another with --port or --host."
        ) from error
