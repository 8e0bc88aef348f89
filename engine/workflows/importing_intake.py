"""What the steps of one import share: its answers, its report, and each file's row."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from engine.readers.mapping import Answers, Question, asking
from engine.readers.names import base_name
from engine.store.files import Staged
from engine.store.tables import UploadRow
from engine.store.trials import add_upload
from engine.store.workspace import Workspace
from engine.workflows.importing_facts import Clerk
from engine.workflows.importing_report import ImportReport, Skipped, Waiting
from engine.workflows.importing_trials import row_times


@dataclass(frozen=True)
class File:
    name: str
    staged: Staged


@dataclass
class Intake:
    workspace: Workspace
    answers: Answers
    simulated: bool
    report: ImportReport = field(default_factory=ImportReport)

    def is_kept(self, file: File) -> bool:
        return self.workspace.files.path(file.staged.digest).exists()

    def same_bytes(self, session: Session, file: File) -> Sequence[UploadRow]:
        if not self.is_kept(file):
            return ()
        same = select(UploadRow).filter_by(digest=file.staged.digest, simulated=self.simulated)
        return session.scalars(same).all()

    def earlier(self, session: Session, file: File) -> UploadRow | None:
        """The row that these bytes got when they came before under this name."""
        same = self.same_bytes(session, file)
        return next((row for row in same if base_name(row.name) == base_name(file.name)), None)

    def upload(self, session: Session, file: File, kind: str) -> UploadRow:
        """The file's row, with its bytes kept and no question open."""
        if row := self.earlier(session, file):
            row.kind, row.question = kind, None
            return row
        return add_upload(
            session, self.workspace.files, file.staged, file.name, kind, self.simulated
        )

    def hold(self, session: Session, upload: UploadRow, questions: Sequence[Question]) -> None:
        # What was given, such as the task, still holds when the answer comes.
        given = replace(self.answers, replace=None).given()
        upload.question = {"questions": [asdict(q) for q in questions], "given": given}
        session.flush()
        if upload.id not in [waiting.id for waiting in self.report.waiting]:
            self.report.waiting.append(Waiting(upload.name, asking(questions), upload.id))

    def clerk(self, session: Session) -> Clerk:
        times = partial(row_times, self.workspace)
        return Clerk(self.workspace, session, times, bool(self.answers.replace))

    def conclude(self, session: Session, clerk: Clerk) -> None:
        """Report what the clerk could not do, and ask about what it would have overwritten."""
        for upload, question in clerk.questions().items():
            self.hold(session, upload, [question])
        self.report.skipped += [Skipped(*problem) for problem in clerk.problems]
