"""Finding the trials that an import's rosters, labels and videos are about."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, selectinload

from engine.readers import names
from engine.store.tables import AwaitedRow, TrialRow
from engine.store.trials import drop_unused_trainees, spelling
from engine.wording import counted
from engine.workflows.importing_facts import Clerk, Fact, awaited_fact, is_about
from engine.workflows.importing_intake import File, Intake
from engine.workflows.importing_report import Remark, Skipped
from engine.workflows.importing_trials import recording_files

GIVES = {"roster": "details", "labels": "labels", "video": "a video"}

# The recordings of this import, as a file's name and a trial's id.
Arrivals = list[tuple[str, int]]


@dataclass(frozen=True)
class Statement:
    """A file that says things about trials. A skipped one says only whose it may be."""

    file: File
    kind: str
    facts: list[Fact]


def match(intake: Intake, statements: list[Statement], arrivals: Arrivals) -> None:
    with intake.workspace.write() as session:
        matcher = _Matcher(intake, session, arrivals, only_arrived=not statements)
        matcher.welcome()
        # Rows about trainees go last, since other rows say whose each trial is.
        for statement in sorted(statements, key=lambda s: not all(f.trial for f in s.facts)):
            matcher.apply(statement)
        # Logging writes the pending rows, which is much quicker for all files at once.
        for action, trial in matcher.done:
            intake.workspace.log(session, action, trial)
        drop_unused_trainees(session)


class _Matcher:
    def __init__(
        self, intake: Intake, session: Session, arrivals: Arrivals, only_arrived: bool
    ) -> None:
        self.intake, self.session = intake, session
        loaded = (selectinload(TrialRow.uploads), selectinload(TrialRow.trainee))
        every = select(TrialRow).filter_by(simulated=intake.simulated).options(*loaded)
        if only_arrived:  # one answer may import hundreds of files, each on its own
            every = every.where(TrialRow.id.in_({trial_id for _, trial_id in arrivals}))
        self.by_id = {trial.id: trial for trial in session.scalars(every)}
        # A trial answers to its name and to its files', which several trials may share.
        self.by_name: dict[str, list[tuple[TrialRow, str]]] = defaultdict(list)
        self.arrived = {
            trial_id: self.by_id[trial_id] for _, trial_id in arrivals if trial_id in self.by_id
        }
        files = [(u.name, t.id) for t in self.by_id.values() for u in recording_files(t)]
        for trial in self.by_id.values():
            self.by_name[names.loosely(trial.name)].append((trial, ""))
        for file, trial_id in dict.fromkeys([*files, *arrivals]):
            for name in _asked_names(file) if trial_id in self.by_id else ():
                self.by_name[names.loosely(name)].append((self.by_id[trial_id], file))
        self.by_trainee: dict[str, list[TrialRow]] = defaultdict(list)
        self.done: list[tuple[str, TrialRow]] = []

    def welcome(self) -> None:
        """Give the new trials what waited for them: under their names, then their trainees'."""
        clerk = self.intake.clerk(self.session)
        waiting = select(AwaitedRow.trial_name, AwaitedRow.id).where(AwaitedRow.trial_name != "")
        listed = self.session.execute(waiting.filter_by(simulated=self.intake.simulated)).all()
        due = [(names.in_order(name), row_id) for name, row_id in listed if self._namesakes(name)]
        for _, row_id in sorted(due):
            row = self.session.get_one(AwaitedRow, row_id)
            fact, upload = awaited_fact(row), clerk.upload_of(row)
            for trial in self._named(upload.name if upload else "", fact):
                clerk.apply(fact, trial, upload)
                self.session.delete(row)
        for trial in self.arrived.values():
            clerk.welcome(trial)
        self.intake.conclude(self.session, clerk)

    def apply(self, statement: Statement) -> None:
        intake, session, file = self.intake, self.session, statement.file
        if earlier := intake.earlier(session, file):
            if statement.kind == "other":
                return  # wrong options must not undo what it was taken for before
            session.execute(delete(AwaitedRow).filter_by(upload_id=earlier.id))
        upload, clerk = intake.upload(session, file, statement.kind), intake.clerk(session)
        matched, unmatched = False, []
        # Trials take their attempts' numbers in the order of their names, however the rows run.
        for fact in sorted(
            statement.facts, key=lambda f: (not f.trial, names.in_order(f.trial or ""))
        ):
            found = self._named(file.name, fact) if fact.trial else self._of_trainee(fact)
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
                reason = f"{subject} is for {fact.subject}, not here yet; it is kept."
                unmatched.append((fact.line or 0, reason))
        intake.report.unmatched += [Remark(file.name, reason) for _, reason in sorted(unmatched)]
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

    def _namesakes(self, name: str) -> list[tuple[TrialRow, str]]:
        as_given = self.by_name.get(names.loosely(name))
        return as_given or self.by_name.get(names.loosely(names.without_side(name)), [])

    def _named(self, file_name: str, fact: Fact) -> list[TrialRow]:
        name = fact.trial or ""
        namesakes = self._namesakes(name)
        files = [(trial, file) for trial, file in namesakes if file]
        fitting = {t for t, file in files if fact.may_be_about(file, t.trainee.name)}
        elsewhere = {trial for trial, _ in files} - fitting
        namesakes = [(trial, file) for trial, file in namesakes if trial not in elsewhere]
        places = fact.places(file_name) | names.surroundings(fact.trainee or "")

        def nearness(namesake: tuple[TrialRow, str]) -> tuple[int, ...]:
            """Where a name was taken, labels and scores follow the recording that they lie by."""
            trial, file = namesake
            spelt = spelling(name) in map(spelling, _asked_names(file) if file else [trial.name])
            shared = len(places & names.surroundings(*names.folders(file)))
            is_holder = spelling(trial.name) == spelling(name)
            return spelt, trial.id in self.arrived, shared, is_holder

        return [max(namesakes, key=nearness)[0]] if namesakes else []


def _asked_names(file_name: str) -> set[str]:
    return {names.stem(file_name), names.two_handed_trial(file_name)}
