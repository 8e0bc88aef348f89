"""Finding the trials that an import's rosters, labels and videos are about."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, selectinload

from engine.readers import names
from engine.store.tables import AwaitedRow, TrialRow
from engine.store.trials import drop_unused_trainees, spelling
from engine.wording import counted
from engine.workflows.importing_facts import Clerk, Fact, is_about
from engine.workflows.importing_intake import File, Intake
from engine.workflows.importing_report import Remark, Skipped

GIVES = {"roster": "details", "labels": "labels", "video": "a video"}

# The recordings of this import, as a file's name and a trial's id, by the name that they asked for.
Arrivals = dict[str, list[tuple[str, int]]]


@dataclass(frozen=True)
class Statement:
    """A file that says things about trials. A skipped one says only whose it may be."""

    file: File
    kind: str
    facts: list[Fact]


def match(intake: Intake, statements: list[Statement], arrivals: Arrivals) -> None:
    with intake.workspace.write() as session:
        matcher = _Matcher(intake, session, arrivals)
        # Rows about trainees go last, since other rows say whose each trial is.
        for statement in sorted(statements, key=lambda s: not all(f.trial for f in s.facts)):
            matcher.apply(statement)
        # Logging writes the pending rows, which is much quicker for all files at once.
        for action, trial in matcher.done:
            intake.workspace.log(session, action, trial)
        drop_unused_trainees(session)


class _Matcher:
    def __init__(self, intake: Intake, session: Session, arrivals: Arrivals) -> None:
        self.intake, self.session, self.arrivals = intake, session, arrivals
        loaded = (selectinload(TrialRow.uploads), selectinload(TrialRow.trainee))
        every = select(TrialRow).filter_by(simulated=intake.simulated).options(*loaded)
        self.by_id = {trial.id: trial for trial in session.scalars(every)}
        self.by_name = {spelling(trial.name): trial for trial in self.by_id.values()}
        self.by_trainee: dict[str, list[TrialRow]] = defaultdict(list)
        self.done: list[tuple[str, TrialRow]] = []

    def apply(self, statement: Statement) -> None:
        intake, session, file = self.intake, self.session, statement.file
        if earlier := intake.earlier(session, file):
            if statement.kind == "other":
                return  # wrong options must not undo what it was taken for before
            session.execute(delete(AwaitedRow).filter_by(upload_id=earlier.id))
        upload, clerk = intake.upload(session, file, statement.kind), intake.clerk(session)
        matched = False
        for fact in sorted(statement.facts, key=lambda fact: fact.trial is None):
            found = self._named(file, fact.trial) if fact.trial else self._of_trainee(fact)
            for trial in found:
                owner = trial.trainee
                clerk.apply(fact, trial, upload)
                if trial.trainee is not owner:
                    self.by_trainee.clear()
                    clerk.welcome(trial)
            matched |= bool(found)
            if not (found and fact.trial):
                clerk.await_trial(fact, upload)
            if not found and fact.kind != "other":
                subject = f"Line {fact.line}" if fact.kind == "roster" else "It"
                reason = f"{subject} is for {fact.trial or fact.trainee}, not here yet; it is kept."
                intake.report.unmatched.append(Remark(file.name, reason))
        intake.conclude(session, clerk)
        if statement.kind != "other":
            self._record(statement, clerk, matched)

    def _record(self, statement: Statement, clerk: Clerk, matched: bool) -> None:
        report, name, given = self.intake.report, statement.file.name, GIVES[statement.kind]
        if clerk.changed:
            said = f"Gave {given} to {counted(len(clerk.changed), 'trial')}."
            report.applied.append(Remark(name, said))
        elif matched and not clerk.conflicts and not clerk.problems:
            report.skipped.append(Skipped(name, "What it says is already here.", harmless=True))
        self.done += [(f"imported {given}", self.by_id[each]) for each in sorted(clerk.changed)]

    def _of_trainee(self, fact: Fact) -> list[TrialRow]:
        if not self.by_trainee:
            for trial in self.by_id.values():
                self.by_trainee[spelling(trial.trainee.name)].append(trial)
        theirs = self.by_trainee.get(spelling(fact.trainee or ""), ())
        return [trial for trial in theirs if is_about(fact.content["facts"], trial)]

    def _named(self, file: File, trial_name: str) -> list[TrialRow]:
        for name in map(spelling, (trial_name, names.without_side(trial_name))):
            # Where a name was taken, labels and scores follow the recording that came with them.
            if arrived := self.arrivals.get(name):
                _, nearest = max(arrived, key=lambda each: _shared_folders(each[0], file.name))
                return [self.by_id[nearest]] if nearest in self.by_id else []
            if name in self.by_name:
                return [self.by_name[name]]
        return []


def _shared_folders(one: str, other: str) -> int:
    pairs = zip(one.split("/")[:-1], other.split("/")[:-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
