"""What a callback or route may reach: the workspace as its viewer sees it, and the jobs."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from dash import set_props
from flask import current_app, g

from engine.workflows import upkeep
from engine.workflows.jobs import Jobs
from engine.workflows.opening import Workspace

Arguments = ParamSpec("Arguments")
T = TypeVar("T")


def workspace() -> Workspace:
    """Set by `access` before any route that needs a sign-in."""
    return g.workspace


def jobs() -> Jobs:
    return current_app.extensions["jobs"]


def start_job(kind: str, **arguments: Any) -> int:
    """Queue a job from a callback, and have the page show it at once."""
    job_id = jobs().submit(workspace(), kind, **arguments)
    watch_jobs()
    return job_id


def after_edit() -> None:
    """Call from a callback that changed trials, labels or ratings, to redo what rests on them."""
    upkeep.catch_up(workspace(), jobs())
    watch_jobs()


def watch_jobs() -> None:
    set_props("job-clock", {"n_intervals": -1})


def notify(message: str, *, failed: bool = False) -> None:
    """Show a passing message, from a callback."""
    notice = {
        "action": "show",
        "message": message,
        "color": "red" if failed else "teal",
        "autoClose": 12_000 if failed else 4_000,
        "closeButtonProps": {"aria-label": "Close"},
    }
    set_props("notices", {"sendNotifications": [notice]})


def redraw_page() -> None:
    """Build the open page again from its URL, from a callback."""
    set_props("redraw", {"data": time.time()})


def forget_figures() -> None:
    current_app.extensions["figures"].clear()


def cached(draw: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """Remember a costly figure by its plain arguments, its viewer and the records' revision."""

    @wraps(draw)
    def remembered(*arguments: Arguments.args, **options: Arguments.kwargs) -> T:
        cache, revision = current_app.extensions["figures"], workspace().revision()
        if cache.get("revision") != revision:
            cache.clear()  # nothing of an erased trainee may linger
            cache.set("revision", revision)
        key = repr(
            (draw.__module__, draw.__name__, workspace().viewer, revision, arguments, options)
        )
        if (result := cache.get(key)) is None:
            result = draw(*arguments, **options)
            cache.set(key, result)
        return result

    return remembered
