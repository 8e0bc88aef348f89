"""Work that nobody has to ask for."""

from engine.store.workspace import Workspace
from engine.workflows.jobs import Jobs


def start(workspace: Workspace, jobs: Jobs) -> None:
    catch_up(workspace, jobs)


def catch_up(workspace: Workspace, jobs: Jobs) -> None:
    pass
