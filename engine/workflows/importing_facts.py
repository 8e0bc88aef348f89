"""Giving trials what rosters, label files and videos say, whichever arrives first."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from engine.arrays import Floats
from engine.errors import Refusal
from engine.motion.recording import RATE_HZ
from engine.motion.trial import Gesture
from engine.readers.mapping import Question
from engine.readers.names import folders, identity, surroundings
from engine.store.tables import AwaitedRow, RatingRow, TrialRow, UploadRow, VideoRow
from engine.store.trials import as_rows, next_attempt, spelling, task_named, trainee_named
from engine.store.workspace import Workspace

UNNAMED_RATER = "Imported"
# Labels made on a video may run a little past the end of the motion.
LABEL_OVERRUN_S = 2.0
LISTED_CHANGES = 3


@dataclass(frozen=True)
class Fact:
    """What one row or file says. Without a trial's name, it is about a trainee's trials."""

    kind: str  # roster, labels, video or other
    trial: str | None
    content: dict[str, Any] = field(default_factory=dict)
    line: int | None = None

    @property
    def trainee(self) -> str | None:
        return self.content.get("facts", {}).get("trainee")

    def places(self, file_name: str) -> set[str]:
        """The folders of its file, and of the path by which it names its trial."""
        return surroundings(*folders(file_name), *self.content.get("folders", ()))

    @property
    def subject(self) -> str:
        """Whom or what it is for, as a message names it."""
        within = self.content.get("only_in") or self.content.get("folders", ())[-1:]
        return "/".join([*within, self.trial or self.trainee or ""])

    def may_be_about(self, file_name: str, trainee: str) -> bool:
        """False for a namesake of its recording that lies in another folder."""
        there = surroundings(*folders(file_name))
        if needed := self.content.get("only_in"):
            return surroundings(*needed) <= there | surroundings(trainee)
        return not there or surroundings(*self.content.get("folders", ())[-1:]) <= there


class Clerk:
    """Applies facts within one transaction. What an earlier file said stands, unless `replace`."""

    def __init__(
        self,
        workspace: Workspace,
        session: Session,
        row_times: Callable[[TrialRow], Floats],
        replace: bool = False,
    ) -> None:
        self.workspace, self.session = workspace, session
        self.row_times, self.replace = row_times, replace
        self.changed: set[int] = set()  # trials
        self.conflicts: dict[UploadRow, list[str]] = defaultdict(list)
        self.problems: list[tuple[str, str]] = []  # file and reason

    def await_trial(self, fact: Fact, upload: UploadRow) -> None:
        self.session.flush()
        whose = {"trial_name": spelling(fact.trial or ""), "simulated": upload.simulated}
        if self.replace:
            for row in self.session.scalars(select(AwaitedRow).filter_by(**whose)).all():
                if row.upload_id != upload.id and _supersedes(fact, awaited_fact(row)):
                    self.session.delete(row)
        self.session.add(
            AwaitedRow(
                **whose,
                trainee=fact.trainee or identity(fact.trial or "").trainee,
                kind=fact.kind,
                content={"trial": fact.trial, "line": fact.line, "said": fact.content},
                upload_id=upload.id,
            )
        )

    def welcome(self, trial: TrialRow) -> None:
        """Give a trial the rows about its trainee. They stay, for later trials."""
        waiting = select(AwaitedRow).filter_by(simulated=trial.simulated, trial_name="")
        for row in self.session.scalars(waiting.order_by(AwaitedRow.id)).all():
            fact = awaited_fact(row)
            if is_about(fact.content["facts"], trial):
                self.apply(fact, trial, self.upload_of(row))

    def upload_of(self, row: AwaitedRow) -> UploadRow | None:
        return self.session.get(UploadRow, row.upload_id) if row.upload_id else None

    def apply(self, fact: Fact, trial: TrialRow, upload: UploadRow | None) -> None:
        """`upload` is None where the file was erased and its row about this trial was kept."""
        try:
            if fact.kind == "roster":
                self._roster(fact, trial, upload)
            elif fact.kind == "labels":
                self._labels(fact.content, trial, upload)
            elif fact.kind == "video" and upload and not _has_bytes(trial, upload):
                self.session.add(VideoRow(trial_id=trial.id, upload=upload))
                self.changed.add(trial.id)
        except Refusal as refusal:
            self.problems.append((upload.name if upload else trial.name, str(refusal)))
        if upload and upload not in trial.uploads:
            trial.uploads.append(upload)

    def _may_change(self, what: str, old: Any, trial: TrialRow, upload: UploadRow | None) -> bool:
        if old is not None and not self.replace and upload:
            self.conflicts[upload].append(f"the {what} of {trial.name}")
        if may := old is None or self.replace:
            self.changed.add(trial.id)
        return may

    def _roster(self, fact: Fact, trial: TrialRow, upload: UploadRow | None) -> None:
        facts = dict(fact.content["facts"])
        if fact.trial is None:  # these chose the trial
            facts = {name: facts[name] for name in facts.keys() & {"level", "date"}}
        if "task" in facts:
            facts["task"] = task_named(self.session, facts["task"], trial.simulated)
        if "date" in facts:
            facts["date"] = dt.date.fromisoformat(facts["date"])
        placed = trial.task, trial.trainee.name
        for name, value in facts.items():
            old = trial.trainee.name if name == "trainee" else getattr(trial, name)
            if name in trial.edited:
                continue
            # What a file's name suggested gives way; what a sheet stated does not.
            stated = old if name in trial.stated else None
            if old is not None and spelling(str(old)) == spelling(str(value)):
                pass
            elif not self._may_change(name, stated, trial, upload):
                continue
            elif name == "trainee":
                trial.trainee = trainee_named(self.session, value, trial.simulated)
            else:
                setattr(trial, name, value)
            trial.stated = sorted({*trial.stated, name})
        if placed != (trial.task, trial.trainee.name):
            self._number_attempt(trial)
        for score in fact.content["scores"]:
            self._score(score, trial, upload)

    def _number_attempt(self, trial: TrialRow) -> None:
        """A trial that moved to another trainee or task takes the next number there."""
        named = identity(trial.name, trial.device).attempt
        if "attempt" not in (*trial.stated, *trial.edited) and not named:
            trial.attempt = 0
            self.session.flush()
            trial.attempt = next_attempt(self.session, trial.task, trial.trainee.id)

    def _score(self, score: dict[str, Any], trial: TrialRow, upload: UploadRow | None) -> None:
        whose = {
            "trial_id": trial.id,
            "rubric": score["rubric"],
            "author": score["rater"] or UNNAMED_RATER,
            "imported": True,
        }
        # Writing each row before the next is looked up would take most of a long sheet's time.
        unwritten = self.session.info.setdefault("new ratings", {})
        stored = select(RatingRow).filter_by(**whose).execution_options(autoflush=False)
        key = tuple(whose.values())
        rating = unwritten.get(key) or self.session.scalars(stored).first()
        if rating and rating.total == score["total"] and score["items"] in ({}, rating.items):
            return
        adds_items = rating and rating.total == score["total"] and not rating.items
        if self._may_change("score", None if adds_items else rating, trial, upload):
            if rating:
                self.session.flush()  # which gives a new one its version
                rating.total, rating.items = score["total"], score["items"]
                rating.version, rating.binned_at = rating.version + 1, None
            else:
                unwritten[key] = RatingRow(**whose, total=score["total"], items=score["items"])
                self.session.add(unwritten[key])

    def _labels(self, content: dict[str, Any], trial: TrialRow, upload: UploadRow | None) -> None:
        times = np.array([span[:2] for span in content["spans"]], float)
        if content["in_frames"]:
            rows = self.row_times(trial)
            beyond = (times - (len(rows) - 1)).clip(0) * (rows[-1] - rows[-2])
            times = np.interp(times, np.arange(len(rows)), rows) + beyond
        end = trial.duration_s + 1 / RATE_HZ
        if times.max() > end + LABEL_OVERRUN_S:
            raise Refusal(
                f"Its labels run to {times.max():,.1f} s, but {trial.name} lasts {end:,.1f} s; "
                "check that they are this trial's, and whether they count frames or seconds."
            )
        gestures = as_rows(
            Gesture(start, stop, span[2])
            for (start, stop), span in zip(
                times.clip(0, end).tolist(), content["spans"], strict=True
            )
            if stop > start
        )
        if gestures != trial.gestures and self._may_change("labels", trial.gestures, trial, upload):
            trial.gestures = gestures

    def questions(self) -> dict[UploadRow, Question]:
        """For each file that disagrees with an earlier one, whether it should win."""
        asked = {}
        for upload, changes in self.conflicts.items():
            changes = list(dict.fromkeys(changes))
            more = len(changes) - LISTED_CHANGES
            listed = ", ".join(changes[:LISTED_CHANGES]) + (f" and {more} more" if more > 0 else "")
            text = f"Should it replace {listed}, which an earlier file or row gave differently?"
            asked[upload] = Question("replace", text, "--replace")
        return asked


def is_about(facts: dict[str, Any], trial: TrialRow) -> bool:
    """Whether a row that names a trainee, and perhaps a task and an attempt, means this trial."""
    own = {"trainee": trial.trainee.name, "task": trial.task, "attempt": trial.attempt}
    return all(
        spelling(str(facts.get(k, value))) == spelling(str(value)) for k, value in own.items()
    )


def _has_bytes(trial: TrialRow, upload: UploadRow) -> bool:
    return any(own.digest == upload.digest for own in trial.uploads)


def awaited_fact(row: AwaitedRow) -> Fact:
    return Fact(row.kind, row.content["trial"], row.content["said"], row.content["line"])


def _supersedes(new: Fact, old: Fact) -> bool:
    """Whether `new`, for the same trial or trainee, says anew all that `old` says."""
    if not new.kind == old.kind == "roster":
        return new.kind == old.kind == "labels"
    facts, earlier = new.content["facts"], old.content["facts"]
    chosen_by = () if new.trial else ("trainee", "task", "attempt")
    scores = [{(s["rubric"], s["rater"]) for s in fact.content["scores"]} for fact in (new, old)]
    return (
        facts.keys() >= earlier.keys()
        and scores[0] >= scores[1]
        and all(spelling(str(facts.get(k))) == spelling(str(earlier.get(k))) for k in chosen_by)
    )
