"""Signing in and out, and changing one's password: plain forms, which need no other request."""

from typing import Any

from dash import html
from flask import Blueprint, g, redirect, render_template, request, session
from flask_login import current_user

from engine.errors import Refusal
from engine.resources import ASSETS
from engine.viewer import Viewer
from engine.workflows import accounts_signing_in as signing_in
from engine.workflows.accounts import SHORTEST_PASSWORD, has_accounts
from pages.shell import access, context

PASSWORD = "/password"
LARGEST_FORM_BYTES = 16_384

routes = Blueprint("sign_in", __name__)


@routes.before_request
def limit_size() -> None:
    request.max_content_length = LARGEST_FORM_BYTES


@routes.route(access.SIGN_IN, methods=["GET", "POST"])
def form() -> Any:
    onward = redirect(access.local_address(request.args.get("next", "/")), 303)
    kind = "account" if has_accounts(access.gate().workspace) else "token"
    if request.method != "POST":
        return onward if "workspace" in g else _render(kind)
    if kind == "token":
        # The whole printed address will do, as well as the token alone.
        if access.accept_token(request.form.get("token", "").strip().rpartition("token=")[2]):
            return onward
        return _render(kind, "That is not this start's address; each start prints a new one."), 401
    try:
        access.sign_in(request.form.get("name", ""), request.form.get("password", ""))
    except Refusal as refusal:
        return _render(kind, str(refusal)), _status(refusal, 401)
    return onward


@routes.post("/sign-out")
def sign_out() -> Any:
    key = current_user.get_id()
    session.clear()
    if key:
        signing_in.sign_out(context.workspace(), key)
    return redirect(access.SIGN_IN, 303)


@routes.route("/signed-in", methods=["GET", "POST"])
def signed_in() -> Any:
    """A tab asks whether it is still signed in. It posts if its person has done something.

    Nothing else prolongs a sign-in, so no polling or redrawing can keep an idle one alive.
    """
    if request.method == "POST" and current_user.is_authenticated:
        signing_in.note_activity(context.workspace(), current_user.id)
    return "", 204


@routes.route(PASSWORD, methods=["GET", "POST"])
def password() -> Any:
    if not current_user.is_authenticated:
        return redirect("/")
    if request.method != "POST":
        return _render("password")
    current, new, again = (request.form.get(name, "") for name in ("current", "new", "again"))
    if new != again:
        return _render("password", "The two new passwords differ; type them again."), 400
    throttle, address = access.gate().throttle, access.client_address()
    try:
        signing_in.change_password(
            context.workspace(), throttle, current_user.id, current, new, address
        )
    except Refusal as refusal:
        return _render("password", str(refusal)), _status(refusal, 400)
    return _render("changed")


def account_menu(viewer: Viewer) -> Any:
    """For the sidebar: who is signed in, and the way out."""
    if not current_user.is_authenticated or viewer.presenting:
        return None
    return html.Form(
        [
            html.Strong(viewer.name, title=viewer.name),
            html.Span(viewer.role.capitalize(), className="quiet"),
            html.A("Password", href=PASSWORD, target="_self"),
            html.Button("Sign out", type="submit"),
        ],
        action="/sign-out",
        method="post",
        className="account",
    )


def _status(refusal: Refusal, otherwise: int) -> int:
    return 429 if isinstance(refusal, signing_in.Throttled) else otherwise


def _render(kind: str, error: str | None = None) -> str:
    logo = (ASSETS / "icons" / "logo.svg").read_text(encoding="utf-8")
    return render_template(
        "sign_in.html", kind=kind, error=error, logo=logo, shortest=SHORTEST_PASSWORD
    )
