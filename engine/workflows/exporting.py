"""Tidy tables of results: one observation a row, each with its trial, trainee and model."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import numpy as np

from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.store.workspace import Workspace
from engine.wording import counted
from engine.workflows import models, skill
from engine.workflows.catalogue import TrialInfo, find_task, list_trials
from engine.workflows.rating import list_ratings
from engine.workflows.reviewing import Review, review_of
from engine.workflows.spreadsheets import Rows, write_csv, write_workbook

LEADING = ("trial", "trainee", "task", "attempt", "level", "simulated", "model")
FORMATS = ("xlsx", "csv", "zip")


@dataclass
class _Source:
    workspace: Workspace
    trial: TrialInfo

    @cached_property
    def review(self) -> Review:
        return review_of(self.workspace, self.trial.id)


def _metrics(source: _Source) -> Iterator[Sequence[Any]]:
    review = source.review
    parts = [
        ("trial", "trial", 0, None),
        *(
            (scope, f"{scope}s", at, span)
            for scope in ("repetition", "gesture")
            for at, span in enumerate(getattr(review.structure, f"{scope}s"))
        ),
    ]
    for scope, table, at, span in parts:
        place = (
            (at + 1, getattr(span, "label", None), span.start_s, span.end_s)
            if span
            else (None,) * 4
        )
        for r in review.readings(table, at):
            yield scope, *place, r.key, r.metric.unit, r.value, r.low, r.high, r.verdict


def _codes(source: _Source) -> Iterator[Sequence[Any]]:
    assessment = source.review.assessment
    if assessment and assessment.coding:
        for at in range(len(assessment.structure.repetitions)):
            for channel, found in assessment.coding.by_channel(at).items():
                pairs = np.column_stack([found["codes"], found["shifts"]]).tolist()
                for atom, (code, shift) in enumerate(pairs):
                    name = f"pattern {atom}" if atom else "trend"
                    yield at + 1, channel, name, code, shift, found["residual"]


def _moments(source: _Source) -> Iterator[Sequence[Any]]:
    review = source.review
    for point in (*review.moments, *review.strengths, *review.dismissed):
        m = point.moment
        kind = "done well" if point.is_strength else "to work on"
        repetition = None if m.repetition is None else m.repetition + 1
        yield (
            kind,
            m.start_s,
            m.end_s,
            repetition,
            m.gesture,
            m.hand,
            m.topic,
            m.deviation,
            point.text,
            point.verdict,
        )


def _ratings(source: _Source) -> Iterator[Sequence[Any]]:
    for rating in list_ratings(source.workspace, source.trial.id):
        when = rating.created_at and f"{rating.created_at:%Y-%m-%dT%H:%M:%SZ}"
        for item, mark in {**rating.marks, "Total": rating.total}.items():
            yield rating.rubric, rating.rater, when, rating.imported, item, mark


def _skill(source: _Source) -> Iterator[Sequence[Any]]:
    """Verdicts only: a withheld estimate is left blank, with the reason."""
    with suppress(Refusal):
        if estimate := skill.estimate(source.workspace, source.trial.id):
            score = estimate.score_verdict
            low, high = (score and score.interval) or (None, None)
            yield "level", estimate.level_verdict, None, None, estimate.level_trust.reason
            yield "score", score and score.value, low, high, estimate.score_trust.reason


TABLES: dict[str, tuple[str, Callable[[_Source], Iterator[Sequence[Any]]]]] = {
    "metrics": (
        "scope number gesture start_s end_s metric unit value range_low range_high verdict",
        _metrics,
    ),
    "codes": ("repetition channel atom code shift_s residual", _codes),
    "moments": ("kind start_s end_s repetition gesture hand topic deviation text mentor", _moments),
    "ratings": ("rubric rater recorded_at imported item mark", _ratings),
    "skill": ("estimate verdict interval_low interval_high reason", _skill),
}


def export(
    workspace: Workspace,
    target: IO[bytes],
    form: str,
    tables: Sequence[str] = (),
    task: str | None = None,
    progress: Progress = silent,
) -> int:
    """Write a workbook, a zip of CSV files, or one CSV file. Returns the number of trials.

    Without a task it is every real trial; the demo's only if there are no others.
    """
    workspace.require_editor()
    names = list(dict.fromkeys(tables)) or (["metrics"] if form == "csv" else list(TABLES))
    if form not in FORMATS or set(names) - set(TABLES) or (form == "csv" and len(names) > 1):
        raise Refusal(
            f"An export is .xlsx, .zip, or .csv for one table; the tables are {', '.join(TABLES)}."
        )
    trials = list_trials(workspace, task and find_task(workspace, task))
    trials = [trial for trial in trials if not trial.simulated] or trials
    if not trials:
        raise Refusal("There are no trials to export; import some first.")
    records = models.model_records(workspace)

    def rows(name: str) -> Rows:
        columns, rows_of = TABLES[name]
        yield *LEADING, *columns.split()
        for done, t in enumerate(trials):
            progress((names.index(name) + done / len(trials)) / len(names), f"Writing {name}")
            model = records[t.task].label if t.task in records else "none"
            leading = t.name, t.trainee, t.task, t.attempt, t.level, t.simulated, model
            yield from ((*leading, *row) for row in rows_of(_Source(workspace, t)))

    if form == "xlsx":
        with workspace.files.scratch_folder() as scratch:
            write_workbook(target, {name: rows(name) for name in names}, scratch)
    elif form == "csv":
        write_csv(target, rows(names[0]))
    else:
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in names:
                with archive.open(f"{name}.csv", "w", force_zip64=True) as member:
                    write_csv(member, rows(name))
    with workspace.write(quietly=True) as session:
        subject = trials[0].task if task else "every task"
        workspace.log(
            session, "exported", subject, f"{', '.join(names)} of {counted(len(trials), 'trial')}"
        )
    return len(trials)
