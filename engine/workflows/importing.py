"""Importing files, folders and zips. Each recording is one transaction, so none is half there."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.readers import names
from engine.readers.archives import Member, members, opened
from engine.readers.formats import open_file
from engine.readers.joining import joined
from engine.readers.labels import LabelSheet
from engine.readers.mapping import Answers, Source, Unanswered
from engine.readers.recordings import Reading, read_source
from engine.store.disk import DiskFull, refusing_full_disk
from engine.store.tables import TrialRow
from engine.store.trials import put_recording
from engine.store.workspace import Workspace
from engine.workflows import importing_trials as trials
from engine.workflows.importing_facts import Fact
from engine.workflows.importing_intake import File, Intake
from engine.workflows.importing_mappings import plan_with_saved, save_mapping
from engine.workflows.importing_matching import Arrivals, Statement, match
from engine.workflows.importing_report import ImportReport, Skipped
from engine.workflows.importing_sheets import sheet_facts
from engine.workflows.jobs import Cancelled

# Files that come with data sets and bags, and hold nothing to import.
COMPANIONS = re.compile(r"(^|\.)(readme|licen[cs]e)(\.\w+)?$|^metadata\.yaml$", re.IGNORECASE)
READING_SHARE = 0.95
FILES_AHEAD = 4


def import_paths(
    workspace: Workspace,
    paths: Sequence[Path | str],
    progress: Progress = silent,
    *,
    answers: Answers | None = None,
    simulated: bool = False,
    uploaded: bool = False,
) -> ImportReport:
    """Import what can be read. A bad file is skipped, and one that needs an answer is kept."""
    workspace.require_editor()
    batch = Batch(workspace, answers or Answers(), simulated)
    with refusing_full_disk(workspace.root), ExitStack() as held:
        held.push(batch.welcome_if_stopped)
        for member, copy, staging in _staged(workspace, paths, uploaded, held):
            here = _at(progress, READING_SHARE * member.share, names.base_name(member.name))
            here(0, "")
            file = copy if isinstance(copy, File) else None
            try:
                if isinstance(copy, Refusal):
                    raise copy
                batch.take(copy, here)
            except DiskFull:
                raise
            except Refusal as refusal:
                batch.skip(member.name, str(refusal), file)
            if not (batch.statements and batch.statements[-1].file is file):
                staging.close()
        progress(READING_SHARE, "Matching rosters, labels and videos")
        return batch.finish()


def import_named(
    workspace: Workspace, paths: list[str], given: dict[str, Any], progress: Progress = silent
) -> dict[str, Any]:
    """`import_paths` as a job, whose arguments and result are JSON."""
    return import_paths(workspace, paths, progress, answers=Answers.of(given)).as_json()


def _staged(
    workspace: Workspace, paths: Sequence[Path | str], uploaded: bool, held: ExitStack
) -> Iterator[tuple[Member, File | Refusal, ExitStack]]:
    """Each file's copy, and what removes it. `held` removes those that are left.

    The next files are unzipped, hashed and flushed to disk while the caller reads this one.
    """
    found = members(list(map(Path, paths)), workspace.files.scratch, uploaded)
    held.enter_context(closing(found))
    copies = held.enter_context(ExitStack())
    worker = ThreadPoolExecutor(1)
    held.callback(worker.shutdown, cancel_futures=True)

    def stage_next() -> tuple[Member, File | Refusal, ExitStack] | None:
        if (member := next(found, None)) is None:
            return None
        staging = copies.enter_context(ExitStack())
        try:
            with opened(member) as stream:
                staged = staging.enter_context(workspace.files.stage(stream))
        except Refusal as refusal:
            return member, refusal, staging
        return member, File(member.name, staged), staging

    coming = deque(worker.submit(stage_next) for _ in range(FILES_AHEAD))
    while ready := coming.popleft().result():
        coming.append(worker.submit(stage_next))
        yield ready


def _at(progress: Progress, share: float, name: str) -> Progress:
    return lambda _, done: progress(share, f"Reading {name}{done and ': '}{done}")


class Batch(Intake):
    """One import. Recordings go in as they come, and what is said about them afterwards."""

    def __init__(self, workspace: Workspace, answers: Answers, simulated: bool) -> None:
        super().__init__(workspace, answers, simulated)
        self.statements: list[Statement] = []
        self.arrivals: Arrivals = []

    def take(self, file: File, progress: Progress = silent) -> None:
        """Refuses a file that cannot be read."""
        if names.suffix(file.name) in names.VIDEOS and file.staged.size:
            video = Fact("video", names.filmed_trial(file.name))
            self.statements.append(Statement(file, "video", [video]))
        elif COMPANIONS.search(names.base_name(file.name)):
            self.skip(file.name, "It describes the data, and holds none.", file, harmless=True)
        else:
            self._read(file, progress)

    def skip(self, name: str, reason: str, file: File | None, harmless: bool = False) -> None:
        self.report.skipped.append(Skipped(name, reason, harmless))
        if file and file.staged.size:
            self.statements.append(Statement(file, "other", [Fact("other", names.stem(name))]))

    def finish(self) -> ImportReport:
        if self.statements or self.arrivals:
            match(self, self.statements, self.arrivals)
        self.report.repairs = {name: said for name, said in self.report.repairs.items() if said}
        return self.report

    def welcome_if_stopped(self, stop: type[BaseException] | None, *_: object) -> None:
        """The trials that a cancelled import keeps still get what was waiting for them."""
        if stop and issubclass(stop, Cancelled | KeyboardInterrupt) and self.arrivals:
            match(self, [], self.arrivals)

    def _read(self, file: File, progress: Progress) -> None:
        kind = "recording"
        try:
            self._refuse_same_bytes(file)
            found = open_file(file.staged.path, file.name, progress, self.answers.encoding)
            if isinstance(found, Source):
                self._add_recording(file, found)
            else:
                kind = "labels" if isinstance(found, LabelSheet) else "roster"
                facts = sheet_facts(self.workspace, found, file.name, self.answers, self.report)
                self.statements.append(Statement(file, kind, facts))
        except Unanswered as unanswered:
            kind = "roster" if unanswered.questions[0].field == "encoding" else kind
            with self.workspace.write() as session:
                self.hold(session, self.upload(session, file, kind), unanswered.questions)
        except trials.AlreadyHere as same:
            self.arrivals.append((file.name, same.trial_id))
            self.report.skipped.append(Skipped(file.name, str(same), harmless=True))
            with self.workspace.write(quietly=True) as session:
                if trial := session.get(TrialRow, same.trial_id):
                    trials.link(self.upload(session, file, kind), trial)

    def _refuse_same_bytes(self, file: File) -> None:
        if self.is_kept(file):
            with self.workspace.read() as session:
                for upload in self.same_bytes(session, file):
                    if upload.kind == "recording" and upload.trials and not upload.question:
                        raise trials.AlreadyHere(upload.trials[0])

    def _add_recording(self, file: File, source: Source) -> None:
        plan = plan_with_saved(self.workspace, source, self.answers, file.name)
        if plan.questions:
            raise Unanswered(plan.questions)
        reading = read_source(source, plan)
        recording, name = reading.cleaned(), names.stem(file.name)
        is_half = len(plan.hands) == 1 and names.side_of_file(file.name) is not None
        asked_name = names.two_handed_trial(file.name) if is_half else name
        with self.workspace.write() as session:
            trial = self._join(session, asked_name, file, reading, is_half)
            trial = trial or trials.add_trial(
                session, asked_name, recording, self.answers, self.simulated
            )
            upload = self.upload(session, file, "recording")
            upload.reading = trials.how_read(plan, reading, file.name)
            trials.link(upload, trial)
            save_mapping(session, source, self.answers, file.name, plan)
            self.workspace.log(session, "imported", trial)
        self.arrivals.append((file.name, trial.id))
        if trial.name not in self.report.repairs:
            self.report.imported.append(trial.name)
        self.report.repairs[trial.name] = trial.repairs

    def _join(
        self, session: Session, name: str, file: File, reading: Reading, is_half: bool
    ) -> TrialRow | None:
        """Add to the trial that has the rest of this bag, or only the other hand, if one does."""
        other = trials.other_part(session, file.name, reading, self.simulated)
        if other is None and is_half:
            other = trials.other_hand(session, name, file.name, self.simulated)
        if other is None:
            return None
        trial = other.trials[0]
        whole = joined([*trials.pieces(self.workspace, trial), (file.name, reading)])
        put_recording(session, trial, whole.cleaned())
        return trial
