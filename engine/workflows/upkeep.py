"""Work that nobody has to ask for: the first start's demo, and whatever a change has outdated."""

import threading
import time
from contextlib import suppress
from importlib import import_module

from engine.assessment.task_model import assess
from engine.errors import Refusal
from engine.store.workspace import Workspace
from engine.workflows import assessing, demo, models, skill, videos
from engine.workflows.jobs import Jobs

FIRST_PAGE_S = 1.5
SLOW_TO_IMPORT = ("sklearn.cluster", "engine.workflows.reporting")


def start(workspace: Workspace, jobs: Jobs) -> None:
    """When the server starts."""
    if demo.is_due(workspace):
        jobs.submit(workspace, "demo")
    else:
        threading.Thread(target=_resume, args=[workspace, jobs], daemon=True).start()


def catch_up(workspace: Workspace, jobs: Jobs) -> None:
    """Queue what is missing, once for each change, so that a cancelled job stays cancelled."""
    workspace.memory.recall("caught up", workspace.revision(), lambda: _queue(workspace, jobs))


def _queue(workspace: Workspace, jobs: Jobs) -> None:
    """A reference that is merely out of date waits for the mentor."""
    if videos.any_waiting(workspace):
        jobs.submit(workspace, "video")
    for task, record in models.model_records(workspace).items():
        if not record.usable:
            jobs.submit(workspace, "learn", task=task, **models.same_choice(workspace, task))
            continue
        if assessing.unassessed(workspace, task):
            jobs.submit(workspace, "assess", task=task)
        if not skill.is_current(workspace, task):
            jobs.submit(workspace, "validate", task=task)


def _resume(workspace: Workspace, jobs: Jobs) -> None:
    catch_up(workspace, jobs)
    time.sleep(FIRST_PAGE_S)
    # While the mentor reads the first page, load what the others would wait for.
    for task in models.model_records(workspace):
        with suppress(Refusal):  # it has changed meanwhile
            cohort = assessing.load_cohort(workspace, task, patience_s=0)
            for one in cohort.assessed[:1]:
                assess(cohort.learned.model, one.trial.analysed)
                skill.estimate(workspace, one.trial.id)
    for library in SLOW_TO_IMPORT if models.model_records(workspace) else ():
        import_module(library)
