"""What a page is, and what it is told about the URL."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlencode

from dash import Dash

from engine.errors import Refusal
from engine.viewer import Viewer
from engine.workflows.catalogue import TrialInfo, list_tasks, list_trials, trial_info
from engine.workflows.opening import Workspace


@dataclass(frozen=True)
class View:
    """The URL's query, checked against what the viewer may see."""

    workspace: Workspace
    query: Mapping[str, str]
    tasks: list[str]
    task: str | None  # None only when there are no trials
    trial: TrialInfo | None  # None unless the URL names one

    @classmethod
    def of(cls, workspace: Workspace, query: Mapping[str, str]) -> "View":
        tasks = list_tasks(workspace)
        asked = query.get("trial", "")
        trial = None
        # The menu carries a trial along, also one that has since gone to the bin.
        with suppress(Refusal):
            trial = trial_info(workspace, int(asked)) if asked.isdecimal() else None
        task = trial.task if trial else query.get("task")
        return cls(
            workspace, query, tasks, task if task in tasks else next(iter(tasks), None), trial
        )

    @property
    def trials(self) -> list[TrialInfo]:
        return list_trials(self.workspace, self.task)

    @property
    def simulated(self) -> bool:
        return any(trial.simulated for trial in self.trials[:1])

    def choice(self, name: str, allowed: Any, default: Any = None) -> Any:
        """The member of `allowed` that the URL names, else `default`, else the first."""
        fallback = next(iter(allowed), None) if default is None else default
        return next((one for one in allowed if str(one) == self.query.get(name)), fallback)


@dataclass(frozen=True)
class Page:
    """`layout` returns the page already filled, so that opening it takes one request.

    `register` adds its callbacks, all with `prevent_initial_call`. Either may raise a Refusal.
    """

    path: str
    title: str
    icon: str
    layout: Callable[[View], Any]
    register: Callable[[Dash], None]
    audience: Literal["everyone", "mentors", "editors"] = "everyone"
    redrawn_after: tuple[str, ...] = ("demo", "import", "learn")  # kinds of job

    def is_for(self, viewer: Viewer) -> bool:
        allowed = {"everyone": True, "mentors": viewer.is_mentor, "editors": viewer.can_edit}
        return allowed[self.audience]


def address(path: str, **query: Any) -> str:
    """A link within the app. Trials and trainees go by id, so that no link holds a name."""
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path
