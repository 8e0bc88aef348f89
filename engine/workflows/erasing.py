"""Erasing one trainee's whole record, for good."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.store.tables import (
    AwaitedRow,
    DraftRow,
    JobRow,
    LogRow,
    ModelRow,
    NoteRow,
    RatingRow,
    SettingRow,
    TraineeRow,
    TrialRow,
    UploadRow,
    UserRow,
    VerdictRow,
)
from engine.store.trials import spelling
from engine.store.workspace import Workspace
from engine.wording import counted
from engine.workflows.deleting import remove_trials
from engine.workflows.erasing_search import ERASED, Traces, find_traces, people_on_record
from engine.workflows.jobs import UNFINISHED, holds_lock

BACKUPS_WARNING = (
    "Earlier backups, exports and printed reports still hold this record; delete or replace them."
)
# Stands from the commit until the disk is clean, so that a killed erasure is finished later.
UNSWEPT = ("erasing", "unswept")
FREE_TEXT = {
    NoteRow: ("text",),
    VerdictRow: ("wording",),
    RatingRow: (),
    DraftRow: ("content",),
}


@dataclass(frozen=True)
class Erasure:
    """What erasing a trainee removes."""

    trainee: str
    trials: int
    files: int
    shared_files: list[str]  # the stored originals go; what they said of others stays
    accounts: list[str]
    models: list[str]  # tasks whose reference was learned with their trials at hand
    staff_account: str | None  # a mentor's or admin's account of the same name, which stays

    @property
    def consequences(self) -> list[str]:
        """For whoever is about to confirm."""
        parts = {
            f"{counted(self.trials, 'trial')} and {counted(self.files, 'file')} go, with every "
            "rating, note, video and assessment of them.": True,
            f"Their account goes: {', '.join(self.accounts)}.": self.accounts,
            f"These stored files also speak of them, and go: {', '.join(self.shared_files)}. "
            "What was imported from them about other people stays.": self.shared_files,
            f"What was learned for {', '.join(self.models)} goes, and must be learned again "
            "without them.": self.models,
            "Their name is blanked in the log and in other trials' notes. Past import reports, "
            "unfinished uploads and the copies made before upgrades are cleared.": True,
            f"The staff account “{self.staff_account}” stays, and so does its name on what it "
            "did.": self.staff_account,
        }
        return [*(sentence for sentence, applies in parts.items() if applies), BACKUPS_WARNING]


def list_people(workspace: Workspace) -> list[str]:
    """Everyone who has a record, also if it is only in the bin, a roster or the log."""
    with workspace.read() as session:
        return people_on_record(session)


def plan_erasure(workspace: Workspace, trainee: str) -> Erasure:
    with workspace.read() as session:
        return _describe(session, find_traces(session, workspace.files, trainee))


def erase_trainee(workspace: Workspace, trainee: str) -> Erasure:
    workspace.require_admin()
    with workspace.write() as session:
        runners = session.scalars(select(JobRow.runner).where(JobRow.state.in_(UNFINISHED)))
        if any(holds_lock(workspace, runner) for runner in set(runners)):
            raise Refusal("A job is running, and may be using this record; wait, or cancel it.")
        traces = find_traces(session, workspace.files, trainee)
        erasure = _describe(session, traces)
        _blank_log(session, traces, erasure)
        _delete_rows(session, traces)
        _blank_others_text(session, traces, erasure)
        session.merge(SettingRow(kind=UNSWEPT[0], name=UNSWEPT[1], content={}))
        workspace.log(session, "erased", "a trainee", counted(erasure.trials, "trial"))
    try:
        finish_erasing(workspace)
    except Refusal as refusal:
        raise Refusal(
            f"The record is gone from every page, but not yet wiped from the disk: {refusal} "
            "Surgeme finishes this when it next starts."
        ) from refusal
    return erasure


def finish_erasing(workspace: Workspace) -> None:
    """Wipe from the disk what an erasure has removed from the records, if any is left."""
    with workspace.read() as session:
        if session.get(SettingRow, UNSWEPT) is None:
            return
    workspace.sweep(thoroughly=True)
    with workspace.write(quietly=True) as session:
        session.execute(delete(SettingRow).filter_by(kind=UNSWEPT[0]))


def _describe(session: Session, traces: Traces) -> Erasure:
    keys = {str(trial.id) for trial in traces.trials}
    models = session.execute(select(ModelRow.task, ModelRow.inputs))
    staff = session.scalars(select(UserRow.name).where(UserRow.role != "trainee"))
    return Erasure(
        traces.name,
        len(traces.trials),
        len(traces.own_files),
        [upload.name for upload in traces.shared_files],
        [account.name for account in traces.accounts],
        [task for task, inputs in models if keys & inputs.keys()],
        next((name for name in staff if spelling(name) == spelling(traces.name)), None),
    )


def _delete_rows(session: Session, traces: Traces) -> None:
    uploads = [upload.id for upload in (*traces.own_files, *traces.shared_files)]
    session.execute(delete(AwaitedRow).where(AwaitedRow.id.in_([a.id for a in traces.awaited])))
    # These rows are only a file's name, waiting for a trial to attach the file to.
    attachments = delete(AwaitedRow).where(AwaitedRow.kind.in_(("video", "other")))
    session.execute(attachments.where(AwaitedRow.upload_id.in_(uploads)))
    remove_trials(session, traces.trials)
    session.execute(delete(UploadRow).where(UploadRow.id.in_(uploads)))
    if traces.trainee:  # their accounts and sign-ins go with them
        session.execute(delete(TraineeRow).filter_by(id=traces.trainee.id))
    # Import reports and errors quote files, trials and cells.
    session.execute(delete(JobRow))


def _blank_log(session: Session, traces: Traces, erasure: Erasure) -> None:
    """Keep who did what and when, and drop to whom."""
    trainee_id = traces.trainee.id if traces.trainee else -1
    their_trials = {trial.id for trial in traces.trials}
    others_trials = set(session.scalars(select(TrialRow.id))) - their_trials
    # Also the trials that left the bin long ago, and their entries from before they were named.
    logged = select(LogRow.trial_id).filter_by(trainee_id=trainee_id)
    their_trials |= set(filter(None, session.scalars(logged))) - others_trials
    files = {upload.name for upload in traces.own_files}
    for entry in session.scalars(select(LogRow)):
        theirs = entry.trainee_id == trainee_id or entry.trial_id in their_trials
        if theirs:
            entry.trainee_id = None
        # A trial that was theirs by mistake, and is now another's, keeps its history.
        if (theirs and entry.trial_id not in others_trials) or entry.subject in files:
            entry.subject, entry.trial_id = entry.subject and ERASED, None
        elif entry.subject != erasure.staff_account:
            entry.subject = traces.names.removed_from(entry.subject)
        entry.author = _author(entry.author, traces, erasure)


def _blank_others_text(session: Session, traces: Traces, erasure: Erasure) -> None:
    """Their name where it stands in other people's records, as a rater or in a note."""
    names = traces.names
    for table, fields in FREE_TEXT.items():
        row: NoteRow | VerdictRow | RatingRow | DraftRow
        for row in session.scalars(select(table)):  # type: ignore[assignment]
            row.author = _author(row.author, traces, erasure)
            for field in fields:
                setattr(row, field, names.removed_from(getattr(row, field)))
    for awaited in session.scalars(select(AwaitedRow)):
        awaited.content = names.removed_from(awaited.content)
    for mapping in session.scalars(select(SettingRow).filter_by(kind="mapping")):
        if names.are_in([mapping.name, mapping.content]):
            session.delete(mapping)


def _author(author: str, traces: Traces, erasure: Erasure) -> str:
    if erasure.staff_account and spelling(author) == spelling(erasure.staff_account):
        return author
    return ERASED if traces.names.is_one(author) else traces.names.removed_from(author)
