"""Who may ask: every request passes through here first."""

import secrets
from typing import Any

from flask import Flask, abort, g, redirect, request, session

from engine.workflows.opening import Workspace

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def guard(server: Flask, workspace: Workspace, token: str, port: int) -> None:
    server.config.update(
        SECRET_KEY=secrets.token_bytes(32),
        TRUSTED_HOSTS=list(LOOPBACK),
        SESSION_COOKIE_NAME=f"surgeme-{port}",
        SESSION_COOKIE_SAMESITE="Lax",
    )

    @server.before_request
    def admit() -> Any:
        if request.origin not in (None, request.host_url.rstrip("/")):
            abort(403)
        if secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            session["owner"] = True
            return redirect("/")
        if not session.get("owner"):
            abort(401)
        g.workspace = workspace
        return None
