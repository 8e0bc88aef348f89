"""Presentation mode. It is a property of the sign-in, so the server itself withholds the names."""

from typing import Any

from dash import html
from flask import Blueprint, redirect, request, session

from pages.components.layout import icon
from pages.shell import context
from pages.shell.page import address

TOUR = (
    (
        "/reference",
        "The standard",
        "What the reference does, taken apart into a few building blocks.",
    ),
    (
        "/review",
        "One trial",
        "What was different, and when. Space plays; 1, 2 and 3 replay a moment.",
    ),
    ("/code-space", "The cohort", "Points that lie close together moved alike."),
    (
        "/biclustering",
        "Who strays",
        "Motion like the reference's stays within its own dashed block.",
    ),
    ("/skill", "Skill", "What motion says about level and score, and how far that can be trusted."),
    ("/progress", "Progress", "Whether a trainee is getting closer, and who needs what."),
)
CARRIED = ("task", "trial", "channel")

routes = Blueprint("presenting", __name__)


@routes.post("/present")
def start() -> Any:
    session["presenting"] = context.workspace().viewer.is_mentor
    # A whole new page, so that no name lingers in the browser.
    return redirect(address(TOUR[0][0], **{name: request.args.get(name) for name in CARRIED}), 303)


@routes.post("/present/leave")
def leave() -> Any:
    session.pop("presenting", None)
    return redirect("/", 303)


def start_button() -> Any:
    button = html.Button(
        [icon("present"), html.Span("Present")], type="submit", className="menu-item"
    )
    return html.Form(button, action="/present", method="post", className="present")


def tour_bar() -> Any:
    """Stands in for the menu. Leaving takes a click, since a stray key must not show names."""
    steps = [
        html.A(title, href=path, className="menu-item", **{"data-caption": caption})
        for path, title, caption in TOUR
    ]
    way_out = html.Form(html.Button("Leave", type="submit"), action="/present/leave", method="post")
    return html.Header(
        [
            html.Nav(steps, className="tour-steps", **{"aria-label": "Pages"}),
            html.Span("← → to move on", className="quiet"),
            way_out,
            html.P(id="tour-caption"),
        ],
        className="tour",
    )
