"""Long work: queued on worker threads, with progress, cancelling, and a record that outlives it."""

import logging
import queue
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Literal

from filelock import Timeout
from sqlalchemy import select, update

from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.store.tables import JobRow
from engine.store.workspace import Workspace

State = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]
UNFINISHED = ("queued", "running")
LISTED_JOBS = 30
LONGEST_WAIT_FOR_PAGES_S = 0.25  # at each step, so that a busy server cannot starve a job


@dataclass(frozen=True)
class JobKind:
    """`work(workspace, progress, **arguments)` returns JSON or None. Each lane has one thread."""

    title: str
    lane: str
    work: str  # named, not imported, so that starting the server loads no mathematics


KINDS = {
    "demo": JobKind("Preparing the demo", "main", "engine.workflows.demo:load_demo"),
    "import": JobKind("Importing", "files", "engine.workflows.uploading:import_uploaded"),
    "import-paths": JobKind("Importing", "files", "engine.workflows.importing:import_named"),
    "answer": JobKind("Importing", "files", "engine.workflows.uploading:import_answered"),
    "learn": JobKind("Learning {task}", "main", "engine.workflows.learning:learn"),
    "assess": JobKind("Assessing {task}", "follow-up", "engine.workflows.assessing:assess_all"),
    "validate": JobKind(
        "Checking skill estimates for {task}", "checks", "engine.workflows.skill:validate"
    ),
    "alignment": JobKind(
        "Measuring alignment", "follow-up", "engine.workflows.examining:measure_alignment"
    ),
    "video": JobKind("Converting videos", "video", "engine.workflows.videos:convert_waiting"),
}
PAUSED_BY_LEARNING = ("video", "validate")  # a mentor waits for learning, and these slow it


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    title: str
    task: str | None
    state: State
    share: float
    message: str
    error: str | None
    result: dict[str, Any] | None
    dismissed: bool

    @property
    def busy(self) -> bool:
        return self.state in UNFINISHED


class Cancelled(Exception):
    """A mentor stopped the job."""


class Closing(Exception):
    """The program is ending. The job is later reported as interrupted."""


@dataclass
class _Live:
    kind: str = ""
    share: float = 0.0
    message: str = ""
    cancelled: threading.Event = field(default_factory=threading.Event)


class Jobs:
    """One process's runner. `after` queues what follows from a job that a mentor started."""

    def __init__(
        self, workspace: Workspace, after: Callable[[Workspace, "Jobs"], None] | None = None
    ) -> None:
        self._after = after
        self._runner = f"runner-{secrets.token_hex(8)}"
        self._alive = workspace.lock(self._runner)
        self._alive.acquire()
        self._live: dict[int, _Live] = {}
        self._lanes: dict[str, queue.SimpleQueue] = defaultdict(queue.SimpleQueue)
        self._threads: dict[str, threading.Thread] = {}
        self._starting = threading.Lock()
        self._pages_waiting = 0
        self._pages_answered = threading.Condition()

    def submit(self, workspace: Workspace, kind: str, **arguments: Any) -> int:
        """Queue a job, unless the same one is already waiting."""
        with self._starting:
            job_id, is_new = self._record(workspace, kind, arguments)
            lane = KINDS[kind].lane
            if is_new:
                self._lanes[lane].put((workspace, job_id, kind, arguments, silent))
            if lane not in self._threads:
                self._threads[lane] = threading.Thread(target=self._serve, args=[lane], daemon=True)
                self._threads[lane].start()
        return job_id

    def run(self, workspace: Workspace, kind: str, progress: Progress, **arguments: Any) -> Any:
        """Do a job now, in this thread, leaving the same record."""
        job_id, _ = self._record(workspace, kind, arguments)
        return self._perform(workspace, job_id, kind, arguments, progress)

    def list(self, workspace: Workspace) -> list[Job]:
        """The latest jobs of every process, newest first."""
        with workspace.read() as session:
            rows = session.scalars(select(JobRow).order_by(JobRow.id.desc()).limit(LISTED_JOBS))
            return [self._describe(workspace, row) for row in rows]

    def cancel(self, workspace: Workspace, job_id: int) -> None:
        workspace.require_editor()
        if live := self._live.get(job_id):
            live.cancelled.set()
            self._mark(workspace, job_id, JobRow.state == "queued", state="cancelled")

    def dismiss(self, workspace: Workspace, job_id: int) -> None:
        self._mark(workspace, job_id, dismissed=True)

    def retry(self, workspace: Workspace, job_id: int) -> None:
        with workspace.read() as session:
            row = session.get(JobRow, job_id)
        if row is not None:
            self.dismiss(workspace, job_id)
            self.submit(workspace, row.kind, **row.arguments)

    def give_way(self, change: int) -> None:
        """Count a page's request in (+1) or out (−1). Jobs share the GIL with it, so they pause."""
        with self._pages_answered:
            self._pages_waiting += change
            self._pages_answered.notify_all()

    def close(self) -> None:
        """Stop at the next step. What was under way is later reported as interrupted."""
        self._after = None
        self._alive.release()
        for live in list(self._live.values()):
            live.cancelled.set()
        for lane, thread in list(self._threads.items()):
            self._lanes[lane].put(None)
            thread.join(timeout=5)

    def _record(self, workspace: Workspace, kind: str, arguments: dict) -> tuple[int, bool]:
        with workspace.write(quietly=True) as session:
            for row in session.scalars(select(JobRow).filter_by(kind=kind, dismissed=False)):
                is_same = row.arguments == arguments
                if is_same and row.state == "queued" and row.runner == self._runner:
                    return row.id, False
                same_task = "task" in arguments and row.arguments.get("task") == arguments["task"]
                if (is_same or same_task) and row.state != "done":
                    # Trying again, even another way, answers the earlier failure.
                    row.dismissed = not self._describe(workspace, row).busy
            row = JobRow(
                kind=kind,
                arguments=arguments,
                author=workspace.viewer.name,
                runner=self._runner,
                state="queued",
            )
            session.add(row)
        self._live[row.id] = _Live(kind)
        return row.id, True

    def _serve(self, lane: str) -> None:
        while queued := self._lanes[lane].get():
            try:
                self._perform(*queued)
            except (Refusal, Cancelled, Closing):
                pass  # the job's row says so
            except Exception:
                logging.getLogger(__name__).exception("A %s job failed", queued[2])

    def _perform(
        self, workspace: Workspace, job_id: int, kind: str, arguments: dict, echo: Progress
    ) -> Any:
        live = self._live[job_id]

        def progress(share: float, message: str) -> None:
            with self._pages_answered:
                self._pages_answered.wait_for(
                    lambda: not self._pages_waiting, LONGEST_WAIT_FOR_PAGES_S
                )
            # A job that has not moved on may be inside the compiler, whose lock learning needs.
            may_pause = kind in PAUSED_BY_LEARNING and share > live.share
            while may_pause and self._is_learning() and not live.cancelled.wait(0.1):
                live.message = "Waiting until the reference is learned"
            if live.cancelled.is_set():
                raise Cancelled if self._alive.is_locked else Closing
            live.share, live.message = share, message
            echo(share, message)

        try:
            progress(0, "Starting")
            self._mark(workspace, job_id, state="running")
            result = resolve_name(KINDS[kind].work)(workspace, progress=progress, **arguments)
            if self._after and KINDS[kind].lane in ("files", "main"):
                self._after(workspace, self)
            self._mark(workspace, job_id, state="done", result=result)
            return result
        except Closing:
            raise
        except Cancelled:
            self._mark(workspace, job_id, state="cancelled")
            raise
        except Exception as error:
            unexpected = "Something unexpected went wrong; the server's output has the details."
            reason = str(error) if isinstance(error, Refusal) else unexpected
            self._mark(workspace, job_id, state="failed", error=reason)
            raise
        finally:
            del self._live[job_id]

    def _is_learning(self) -> bool:
        return any(live.kind == "learn" for live in list(self._live.values()))

    def _mark(self, workspace: Workspace, job_id: int, *conditions: Any, **values: Any) -> None:
        with workspace.write(quietly=True) as session:
            session.execute(update(JobRow).filter_by(id=job_id).where(*conditions).values(**values))

    def _describe(self, workspace: Workspace, row: JobRow) -> Job:
        state: Any = row.state
        if state in UNFINISHED and not holds_lock(workspace, row.runner):
            state = "interrupted"
        live = self._live.get(row.id) or _Live(message="Running in another program")
        task = row.arguments.get("task")
        return Job(
            row.id,
            row.kind,
            job_title(row.kind, row.arguments),
            task,
            state,
            live.share,
            live.message,
            row.error,
            row.result,
            row.dismissed,
        )


def holds_lock(workspace: Workspace, runner: str) -> bool:
    try:
        with workspace.lock(runner).acquire(blocking=False):
            return False
    except Timeout:
        return True


def job_title(kind: str, arguments: dict[str, Any]) -> str:
    return KINDS[kind].title.format(task=arguments.get("task", "").replace("_", " "))
