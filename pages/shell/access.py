"""Who may ask: every request passes through here first."""

import secrets
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, urlencode

from flask import Flask, abort, current_app, g, redirect, request, session
from flask_login import LoginManager, UserMixin, current_user, login_user

from engine.viewer import Viewer
from engine.workflows import accounts_signing_in as signing_in
from engine.workflows.accounts import has_accounts
from engine.workflows.opening import Workspace
from pages.shell.site import Site

SIGN_IN = "/sign-in"


@dataclass(frozen=True)
class Gate:
    workspace: Workspace  # as its owner sees it; routes get theirs from `context.workspace`
    site: Site
    throttle: signing_in.Throttle = field(default_factory=signing_in.Throttle)


class SignedIn(UserMixin):
    """flask-login's user. Its id is the sign-in's key, so that the server can end it."""

    def __init__(self, key: str, viewer: Viewer | None = None) -> None:
        self.id = key
        self.viewer = viewer


def guard(server: Flask, workspace: Workspace, site: Site) -> None:
    server.extensions["gate"] = Gate(workspace, site)
    server.config.update(
        SECRET_KEY=secrets.token_bytes(32),
        # Browsers share cookies between ports, and two Surgemes must not sign each other out.
        SESSION_COOKIE_NAME="__Host-surgeme" if site.public_url else f"surgeme-{site.port}",
        SESSION_COOKIE_SECURE=site.public_url is not None,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_PROTECTION=None,  # a laptop changes its address between wards
    )
    LoginManager(server).user_loader(_load_sign_in)
    server.before_request(_admit)


def gate() -> Gate:
    return current_app.extensions["gate"]


def sign_in(name: str, password: str) -> None:
    """Give this browser a sign-in, or raise a Refusal."""
    key = signing_in.sign_in(gate().workspace, gate().throttle, name, password, client_address())
    if current_user.is_authenticated:
        signing_in.sign_out(gate().workspace, current_user.id)
    # `presenting` stays: a sign-in that ran out on a projector must not come back with names.
    session.pop("has_token", None)
    login_user(SignedIn(key))


def accept_token(token: str) -> bool:
    matches = secrets.compare_digest(token.encode(), gate().site.token.encode())
    if accepted := matches and _token_opens():
        session["has_token"] = True
    return accepted


def client_address() -> str:
    return request.remote_addr or ""


def local_address(address: str) -> str:
    """`address` if it can only lead to a page of this app, else the first page."""
    is_local = address.startswith("/") and address[1:2] not in ("/", "\\")
    return address if is_local and address.isprintable() else "/"


def _admit() -> Any:
    site = gate().site
    if not site.answers_to(request.headers.get("Host", "")):
        abort(400, f"Surgeme does not answer to that name; open {site.origin}.")
    if request.origin not in (None, site.public_url or f"{request.scheme}://{request.host}"):
        abort(403, "Another site's page may not use Surgeme.")
    if request.method == "GET" and "token" in request.args:
        accept_token(request.args["token"])
        return redirect(_asked_for())  # so that the token stays out of history and shared links
    if viewer := _viewer():
        presenting = viewer.is_mentor and bool(session.get("presenting"))
        g.workspace = gate().workspace.seen_by(replace(viewer, presenting=presenting))
    elif request.endpoint != "sign_in.form":
        if request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
            return redirect(f"{SIGN_IN}?{urlencode({'next': _asked_for()})}")
        abort(401, "Sign in first.")
    return None


def _viewer() -> Viewer | None:
    if current_user.is_authenticated:
        return current_user.viewer
    return gate().workspace.viewer if session.get("has_token") and _token_opens() else None


def _token_opens() -> bool:
    # Asked each time, since the command line may add the first account at any moment.
    return gate().site.is_private and not has_accounts(gate().workspace)


def _load_sign_in(key: str) -> SignedIn | None:
    viewer = signing_in.viewer_of(gate().workspace, key)
    return SignedIn(key, viewer) if viewer else None


def _asked_for() -> str:
    query = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
    return local_address(quote(request.path) + (f"?{query}" if query else ""))
