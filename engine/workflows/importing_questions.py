"""Files that wait for an answer: listing them, previewing one, and answering.

The first page lists them, so the readers are imported only where a file is read.
"""

from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import delete, select

from engine.arrays import Floats
from engine.errors import Refusal
from engine.motion.recording import Side
from engine.progress import Progress, silent
from engine.readers.mapping import CHOICES, NONE, ORIENTATIONS, Answers, Question, Source, Tool
from engine.store.disk import DiskFull
from engine.store.files import Staged
from engine.store.packing import converter
from engine.store.tables import AwaitedRow, UploadRow
from engine.store.workspace import Workspace
from engine.workflows.importing_mappings import plan_with_saved
from engine.workflows.importing_report import ImportReport

# Pages may not import the readers, so the types of a mapping are offered here too.
__all__ = ["CHOICES", "NONE", "ORIENTATIONS", "Answers", "Question", "Tool"]

PREVIEW_ROWS = 5
PREVIEW_POINTS = 1500


@dataclass(frozen=True)
class WaitingFile:
    id: int
    name: str
    kind: str  # recording, roster or labels
    questions: tuple[Question, ...]


@dataclass(frozen=True, eq=False)
class Preview:
    """A waiting recording under a mapping. Where the mapping fails, `problem` says why."""

    layout: str
    columns: dict[str, list[str]]  # each column's first cells
    tools: list[Tool]  # groups of columns that could be a hand
    mapping: Answers  # complete, with hands as Tools; proposed wherever a question is open
    questions: tuple[Question, ...]
    problem: str | None = None
    duration_s: float = 0.0
    times: Floats | None = None  # thinned for plotting, as are the positions
    positions: dict[Side, Floats] | None = None  # (n, 3), millimetres, NaN in long gaps
    path_mm: dict[Side, float] | None = None
    repairs: tuple[str, ...] = ()


@dataclass(frozen=True)
class UnmatchedRow:
    file: str
    line: int | None
    kind: str  # roster, labels or video
    trial: str


def waiting_files(workspace: Workspace) -> list[WaitingFile]:
    with workspace.read() as session:
        rows = session.scalars(select(UploadRow).where(UploadRow.question.is_not(None)))
        return [WaitingFile(row.id, row.name, row.kind, _questions(row)) for row in rows]


def unmatched_rows(workspace: Workspace) -> list[UnmatchedRow]:
    """What rosters, labels and videos say about trials that have not arrived."""
    named = (AwaitedRow.trial_name != "", AwaitedRow.kind != "other")
    with workspace.read() as session:
        rows = session.execute(
            select(AwaitedRow, UploadRow.name).outerjoin(UploadRow).where(*named)
        )
        return [
            UnmatchedRow(name or "", row.content["line"], row.kind, row.content["trial"])
            for row, name in rows
        ]


def preview(workspace: Workspace, upload_id: int, answers: Answers | None = None) -> Preview:
    """Read a waiting recording as `answers` say, and as proposed for the rest. Keeps nothing."""
    from engine.readers.formats import open_file
    from engine.readers.recordings import read_source

    upload = _waiting(workspace, upload_id)
    source = open_file(workspace.files.path(upload.digest), upload.name)
    if not isinstance(source, Source):
        raise Refusal(f"{upload.name} is not a recording, so it has no preview.")
    given = (answers or Answers()).over(_given(upload))
    columns = {name: source.sample(name)[:PREVIEW_ROWS] for name in source.columns}
    shown = Preview(source.layout, columns, source.tools, given, _questions(upload))
    try:
        plan = plan_with_saved(workspace, source, given, upload.name)
        shown = replace(shown, mapping=plan.answers, questions=plan.questions)
        if not plan.hands:
            raise Refusal("Choose the columns of at least one hand.")
        reading = read_source(source, plan)
        recording = reading.cleaned()
    except Refusal as refusal:
        return replace(shown, problem=str(refusal))
    every = int(np.ceil(len(recording.times) / PREVIEW_POINTS))
    return replace(
        shown,
        duration_s=recording.duration_s,
        times=recording.times[::every],
        positions={side: hand.position[::every] for side, hand in recording.hands.items()},
        path_mm=reading.path_mm(),
        repairs=recording.repairs,
    )


def answer(
    workspace: Workspace, upload_id: int, answers: Answers, progress: Progress = silent
) -> ImportReport:
    """Import a waiting file, save its mapping, and import the waiting files that it also fits.

    Answers that do not fit are refused, and the file goes on waiting.
    """
    upload = _waiting(workspace, upload_id)
    report = _import(workspace, upload, answers, progress)
    others = [file for file in waiting_files(workspace) if file.kind == upload.kind == "recording"]
    for done, other in enumerate(others):
        progress(done / len(others), "Reading the files of the same kind")
        if other.id != upload_id:
            _retry(workspace, other.id, report)
    return report


def _retry(workspace: Workspace, upload_id: int, report: ImportReport) -> None:
    try:
        more = _import(workspace, _waiting(workspace, upload_id), Answers(), silent)
    except DiskFull:
        raise
    except Refusal:
        return  # the mapping does not fit this one, so it goes on waiting
    report.imported += [name for name in more.imported if name not in report.imported]
    report.skipped += more.skipped
    report.repairs |= more.repairs


def discard(workspace: Workspace, upload_id: int) -> None:
    """Leave a question unanswered for good. The file is deleted, unless a trial rests on it."""
    with workspace.write() as session:
        upload = session.get(UploadRow, upload_id)
        if upload is None or upload.question is None:
            return
        upload.question = None
        if not upload.trials:
            session.execute(delete(AwaitedRow).filter_by(upload_id=upload_id))
            session.delete(upload)
        workspace.log(session, "discarded a waiting file", upload.kind)
    workspace.sweep()


def _waiting(workspace: Workspace, upload_id: int) -> UploadRow:
    with workspace.read() as session:
        upload = session.get(UploadRow, upload_id)
    if upload is None or upload.question is None:
        raise Refusal("That file is no longer waiting; look for it among the trials.")
    return upload


def _questions(upload: UploadRow) -> tuple[Question, ...]:
    asked = (upload.question or {})["questions"]
    return tuple(converter.structure(each, Question) for each in asked)


def _given(upload: UploadRow) -> Answers:
    return Answers.of((upload.question or {})["given"])


def _import(
    workspace: Workspace, upload: UploadRow, answers: Answers, progress: Progress
) -> ImportReport:
    from engine.workflows.importing import Batch
    from engine.workflows.importing_intake import File

    batch = Batch(workspace, answers.over(_given(upload)), upload.simulated)
    staged = Staged(workspace.files.path(upload.digest), upload.digest, upload.size)
    batch.take(File(upload.name, staged), progress)
    return batch.finish()
