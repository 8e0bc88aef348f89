"""Importing files, folders and zips. Each file is one transaction, so no trial is ever half there."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from os.path import commonprefix
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.motion.clock import counted
from engine.progress import Progress, silent
from engine.readers import names
from engine.readers.archives import Member, members, opened
from engine.readers.formats import open_file
from engine.readers.labels import LabelSheet
from engine.readers.mapping import Answers, Question, Source, Unanswered, asking
from engine.readers.recordings import read_source
from engine.store.disk import DiskFull, refusing_full_disk
from engine.store.files import Staged
from engine.store.tables import AwaitedRow, TrialRow, UploadRow
from engine.store.trials import add_upload, drop_unused_trainees, put_recording, spelling
from engine.store.workspace import Workspace
from engine.workflows import importing_trials as trials
from engine.workflows.importing_facts import Clerk, Fact, is_about
from engine.workflows.importing_mappings import plan_with_saved, save_mapping
from engine.workflows.importing_report import ImportReport, Remark, Skipped, Waiting
from engine.workflows.importing_sheets import sheet_facts

# Files that come with data sets and bags, and hold nothing to import.
COMPANIONS = re.compile(r"(^|\.)(readme|licen[cs]e)(\.\w+)?$|^metadata\.yaml$", re.IGNORECASE)


def import_paths(
    workspace: Workspace,
    paths: Sequence[Path | str],
    progress: Progress = silent,
    *,
    answers: Answers | None = None,
    simulated: bool = False,
) -> ImportReport:
    """Import what can be read. A bad file is skipped, and one that needs an answer is kept."""
    workspace.require_editor()
    with refusing_full_disk(workspace.root), ExitStack() as held:
        batch = Batch(workspace, answers or Answers(), simulated, progress)
        for member in members([Path(path) for path in paths], workspace.files.scratch):
            batch.share = member.share
            progress(0.95 * member.share, f"Reading {names.base_name(member.name)}")
            if file := _stage(batch, member, held):
                batch.take(file)
        return batch.finish()


@dataclass(frozen=True)
class File:
    name: str
    staged: Staged

    def path(self, workspace: Workspace) -> Path:
        kept = workspace.files.path(self.staged.digest)
        return kept if kept.exists() else self.staged.path


def _stage(batch: "Batch", member: Member, held: ExitStack) -> File | None:
    try:
        with opened(member) as stream:
            return File(member.name, held.enter_context(batch.workspace.files.stage(stream)))
    except DiskFull:
        raise
    except Refusal as refusal:
        batch.report.skipped.append(Skipped(member.name, str(refusal)))
        return None


class Batch:
    """One import. Recordings go in as they come, and what is said about them afterwards."""

    def __init__(
        self, workspace: Workspace, answers: Answers, simulated: bool, progress: Progress = silent
    ) -> None:
        self.workspace, self.answers, self.simulated = workspace, answers, simulated
        self.progress, self.share = progress, 0.0
        self.report = ImportReport()
        self.later: list[tuple[File, str, list[Fact]]] = []
        # Where a name was taken, this import's labels and scores follow its own recording.
        self.arrivals: dict[str, list[tuple[str, int]]] = {}

    def take(self, file: File, raising: bool = False) -> None:
        """With `raising`, a file that cannot be read is refused instead of being reported."""
        kind = "other"
        try:
            if names.suffix(file.name) in names.VIDEOS and file.staged.size:
                self.later.append((file, "video", [Fact("video", names.filmed_trial(file.name))]))
                return
            if COMPANIONS.search(names.base_name(file.name)):
                self._skip(file, "It describes the data, and holds none.", harmless=True)
                return
            self._refuse_same_bytes(file)
            found = open_file(file.path(self.workspace), file.name, self._reading(file))
            if isinstance(found, Source):
                kind = "recording"
                self._add_recording(file, found)
            else:
                kind = "labels" if isinstance(found, LabelSheet) else "roster"
                facts = sheet_facts(self.workspace, found, file.name, self.answers, self.report)
                self.later.append((file, kind, facts))
        except Unanswered as unanswered:
            with self.workspace.write() as session:
                self._hold(session, self._upload(session, file, kind), unanswered.questions)
        except trials.AlreadyHere as same:
            self._arrived(file, same.trial_id)
            self.report.skipped.append(Skipped(file.name, str(same), harmless=True))
            with self.workspace.write() as session:
                if trial := session.get(TrialRow, same.trial_id):
                    self._link(self._upload(session, file, "recording"), trial)
        except DiskFull:
            raise
        except Refusal as refusal:
            if raising:
                raise Refusal(f"{names.base_name(file.name)}: {refusal}") from refusal
            self._skip(file, str(refusal))

    def _skip(self, file: File, reason: str, harmless: bool = False) -> None:
        self.report.skipped.append(Skipped(file.name, reason, harmless))
        if file.staged.size:
            self.later.append((file, "other", [Fact("other", names.stem(file.name))]))

    def _reading(self, file: File) -> Progress:
        name = names.base_name(file.name)
        return lambda _, done: self.progress(0.95 * self.share, f"Reading {name}: {done}")

    def _uploads(self, session: Session, file: File) -> Sequence[UploadRow]:
        same = select(UploadRow).filter_by(digest=file.staged.digest, simulated=self.simulated)
        return session.scalars(same).all()

    def _refuse_same_bytes(self, file: File) -> None:
        with self.workspace.read() as session:
            for upload in self._uploads(session, file):
                if upload.kind == "recording" and upload.trials and not upload.question:
                    raise trials.AlreadyHere(upload.trials[0])

    def _upload(self, session: Session, file: File, kind: str) -> UploadRow:
        """The file's row: a new one, unless these bytes came before under this name."""
        for upload in self._uploads(session, file):
            if names.base_name(upload.name) == names.base_name(file.name):
                upload.kind, upload.question = kind, None
                return upload
        files = self.workspace.files
        upload = add_upload(session, files, file.staged, file.name, kind, self.simulated)
        session.flush()
        return upload

    @staticmethod
    def _link(upload: UploadRow, trial: TrialRow) -> None:
        if upload not in trial.uploads:
            trial.uploads.append(upload)

    def _hold(self, session: Session, upload: UploadRow, questions: Sequence[Question]) -> None:
        # The task and trainee that were given still hold when the answer comes.
        given = replace(self.answers, replace=None).given()
        upload.question = {"questions": [asdict(q) for q in questions], "given": given}
        if upload.id not in [waiting.id for waiting in self.report.waiting]:
            self.report.waiting.append(Waiting(upload.name, asking(questions), upload.id))

    def _arrived(self, file: File, trial_id: int) -> None:
        name = names.stem(file.name)
        for each in {name, names.without_side(name)}:
            self.arrivals.setdefault(spelling(each), []).append((file.name, trial_id))

    def _add_recording(self, file: File, source: Source) -> None:
        plan = plan_with_saved(self.workspace, source, self.answers, file.name)
        if plan.questions:
            raise Unanswered(plan.questions)
        reading = read_source(source, plan)
        recording, name = reading.cleaned(), names.stem(file.name)
        is_half = len(plan.hands) == 1 and names.side_of_file(file.name) is not None
        name = names.without_side(name) if is_half else name
        with self.workspace.write() as session:
            mate = is_half and trials.other_hand(
                session, name, file.name, recording, self.simulated
            )
            if mate:
                trial = mate.trials[0]
                both = trials.read_again(self.workspace, mate).beside(reading).cleaned()
                trials.refuse_same_motion(session, both, self.simulated)
                put_recording(session, trial, both)
            else:
                trial = trials.add_trial(session, name, recording, self.answers, self.simulated)
            upload = self._upload(session, file, "recording")
            upload.reading = trials.how_read(plan, reading)
            self._link(upload, trial)
            save_mapping(session, source, self.answers, file.name, plan)
            clerk = self._clerk(session)
            clerk.welcome(trial, *{trial.name, names.stem(file.name)} - ({name} - {trial.name}))
            self._conclude(session, clerk)
            self.workspace.log(session, "imported", trial)
        self._arrived(file, trial.id)
        if trial.name not in self.report.repairs:
            self.report.imported.append(trial.name)
        self.report.repairs[trial.name] = trial.repairs

    def _clerk(self, session: Session) -> Clerk:
        row_times = partial(trials.row_times, self.workspace)
        return Clerk(self.workspace, session, row_times, bool(self.answers.replace))

    def _conclude(self, session: Session, clerk: Clerk) -> None:
        for upload, question in clerk.questions().items():
            self._hold(session, upload, [question])
        self.report.skipped += [Skipped(*problem) for problem in clerk.problems]
        if clerk.changed:
            drop_unused_trainees(session)

    def finish(self) -> ImportReport:
        """Apply the rosters, labels and videos, all in one transaction."""
        self.progress(0.95, "Matching rosters, labels and videos")
        with self.workspace.write() as session:
            known = trials.trial_ids(session, self.simulated)
            # Rows about trainees go last, since other rows say whose each trial is.
            for file, kind, facts in sorted(
                self.later, key=lambda f: not all(x.trial for x in f[2])
            ):
                self._apply(session, known, file, kind, facts)
        self.report.repairs = {name: said for name, said in self.report.repairs.items() if said}
        return self.report

    def _apply(
        self, session: Session, known: dict[str, int], file: File, kind: str, facts: list[Fact]
    ) -> None:
        is_new = not self._uploads(session, file)
        if kind == "other" and any(upload.question for upload in self._uploads(session, file)):
            return  # wrong options must not end its wait
        upload, clerk = self._upload(session, file, kind), self._clerk(session)
        session.execute(delete(AwaitedRow).filter_by(upload_id=upload.id))
        matched = 0
        for fact in facts:
            found = self._meant(session, known, file, fact)
            for trial in found:
                owner = trial.trainee
                clerk.apply(fact, trial, upload)
                if trial.trainee is not owner:
                    clerk.apply_standing(trial)
            matched += bool(found)
            if not (found and fact.trial):
                clerk.await_trial(
                    fact, upload, fact.trainee or names.identity(fact.trial or "").trainee
                )
            if not found and kind != "other":
                where = f"Line {fact.line} is" if kind == "roster" else "It is"
                reason = f"{where} for {fact.trial or fact.trainee}, which is not here; it is kept for when that arrives."
                self.report.unmatched.append(Remark(file.name, reason))
        self._conclude(session, clerk)
        if kind == "other" or clerk.conflicts or (clerk.problems and not clerk.changed):
            return
        if clerk.changed or (is_new and matched):
            said = f"Gave {_GIVES[kind]} to {counted(len(clerk.changed), 'trial')}."
            self.report.applied.append(Remark(file.name, said))
        elif matched:
            self.report.skipped.append(Skipped(file.name, "What it says is already here.", True))
        for trial_id in sorted(clerk.changed):
            self.workspace.log(
                session, f"imported {_GIVES[kind]}", session.get_one(TrialRow, trial_id)
            )

    def _meant(
        self, session: Session, known: dict[str, int], file: File, fact: Fact
    ) -> list[TrialRow]:
        if fact.trial is None:
            every = session.scalars(select(TrialRow).filter_by(simulated=self.simulated))
            return [trial for trial in every if is_about(fact.content["facts"], trial)]
        for name in map(spelling, (fact.trial, names.without_side(fact.trial))):
            # Of two recordings with one name, the one that lay nearest to this file is meant.
            near = max(
                self.arrivals.get(name, ()),
                key=lambda arrival: len(commonprefix([arrival[0], file.name])),
                default=("", known.get(name)),
            )
            if near[1] and (trial := session.get(TrialRow, near[1])):
                return [trial]
        return []


_GIVES = {"roster": "details", "labels": "labels", "video": "a video"}
