"""A trial's report: a PDF of one or two pages that its trainee can read alone."""

import datetime as dt
import json
import math
from functools import cache
from typing import Any

import typst

from engine.assessment.result import Reading
from engine.errors import Refusal
from engine.resources import DATA
from engine.store.tables import TrialRow
from engine.store.workspace import Workspace
from engine.wording import beside_range, counted, number, span_text
from engine.workflows import models, report_charts, skill, tracking
from engine.workflows.assessing import load_cohort
from engine.workflows.feedback_notes import Note
from engine.workflows.importing_facts import UNNAMED_RATER
from engine.workflows.reviewing import Review, review_of

MOST_PAGES = 2
PLOTTED_MOMENTS = 3
STRENGTHS = 2
REPORTED_KINDS = (
    "time",
    "pause",
    "correlation",
    "balance",
    "path",
    "economy",
    "rotation",
    "idle",
    "submovements",
    "sparc",
    "grasps",
)


def make_report(workspace: Workspace, trial_id: int) -> bytes:
    review = review_of(workspace, trial_id)
    content = _content(workspace, review)
    try:
        pdf = _typeset(content)
    except typst.TypstError as error:
        if "could not be displayed" not in error.message:
            raise
        raise Refusal(
            f"The report of {review.trial.name} cannot be printed, since no font on this computer "
            "has one of its characters; install the Noto fonts and start Surgeme again."
        ) from error
    owner = workspace.unrestricted()
    with owner.write(quietly=True) as session:
        owner.log(session, "exported", session.get_one(TrialRow, trial_id), "report")
    return pdf


def _typeset(content: dict[str, Any]) -> bytes:
    """What a mentor wrote has no bound, so the longest list gives way, and the report says so."""
    while True:
        # Users' text goes in as JSON, never as markup.
        compiler = typst.Compiler(
            DATA / "report.typ", font_paths=_fonts(), sys_inputs={"report": json.dumps(content)}
        )
        lists = [name for name in ("notes", "ratings", "moments", "strengths") if content[name]]
        if json.loads(compiler.query("<pages>", "value", one=True)) <= MOST_PAGES or not lists:
            # PDF/A refuses a character that no font has, where plain PDF would print a box.
            return compiler.compile(format="pdf", pdf_standards=["a-2b"])  # type: ignore[return-value]
        longest = max(lists, key=lambda name: sum(len(each["text"]) for each in content[name]))
        cut = max(1, len(content[longest]) // 6)
        content[longest] = content[longest][:-cut]
        content["omitted"] += cut


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts()


def _content(workspace: Workspace, review: Review) -> dict[str, Any]:
    trial = review.trial
    facts = [trial.task.replace("_", " "), f"attempt {trial.attempt}", trial.date, trial.name]
    return {
        "trainee": trial.trainee,
        "facts": " · ".join(str(fact) for fact in facts if fact),
        "simulated": trial.simulated,
        "instead_of_moments": review.instead_of_moments
        if review.unscored or not review.to_work_on
        else None,
        "moments": [
            {
                "when": span_text(point.moment.start_s, point.moment.end_s),
                "topic": "From your mentor" if point.wording else point.moment.topic,
                "text": point.text,
                "chart": report_charts.moment_chart(review, point.moment)
                if at < PLOTTED_MOMENTS
                else None,
            }
            for at, point in enumerate(review.to_work_on)
        ],
        "strengths": [
            {"when": span_text(point.moment.start_s, point.moment.end_s), "text": point.text}
            for point in list(dict.fromkeys([*review.done_well, *review.strengths]))[
                : max(STRENGTHS, len(review.done_well))
            ]
        ],
        "notes": [_note(note) for note in review.notes],
        "ratings": [
            {
                "total": f"{r.total:g}{f' of {r.highest}' if r.highest else ''} on {r.rubric}",
                "by": "from a score sheet" if r.rater == UNNAMED_RATER else f"by {r.rater}",
                "text": "; ".join(f"{item} {mark:g}" for item, mark in r.marks.items()),
            }
            for r in reversed(review.ratings)
        ],
        "metrics": [_metric(r) for r in review.readings() if r.metric.kind in REPORTED_KINDS],
        "trend": _trend(workspace, review),
        "estimate": _estimate(workspace, review),
        "reference": _reference(workspace, review),
        "printed": dt.date.today().isoformat(),
        "omitted": 0,
    }


def _note(note: Note) -> dict[str, str]:
    when = "" if note.start_s is None else span_text(note.start_s, note.end_s)
    return {"when": when, "text": note.text, "by": note.author}


def _metric(reading: Reading) -> dict[str, Any]:
    metric, low, high = reading.metric, reading.low, reading.high
    unit = "" if metric.unit in ("unitless", "count", "r") else f" ({metric.unit})"
    row: dict[str, Any] = {
        "name": metric.title + unit,
        "value": number(reading.value, metric.decimals),
        "range": "",
        "place": None,
        "verdict": reading.verdict if reading.verdict != "within" else None,
    }
    if reading.verdict and low is not None and high is not None:
        row["value"], row["range"] = beside_range(reading.value, low, high, metric.decimals)
        row["place"] = (reading.value - low) / (high - low) if high > low else 0.5
    return row


def _trend(workspace: Workspace, review: Review) -> dict[str, str] | None:
    """Up to this attempt, so that a report does not change with later ones."""
    if review.unscored or review.learned is None:
        return None
    cohort = load_cohort(
        workspace, review.trial.task, patience_s=math.inf, trainee_id=review.trial.trainee_id
    )
    attempts = [one for one in cohort.assessed if one.trial.attempt <= review.trial.attempt]
    curves = tracking.learning_curves(workspace, cohort, attempts).values()
    # The rated score if every attempt has one, and otherwise the time.
    whole = (
        c for c in curves if c.metric.kind in ("score", "time") and len(c.values) == len(attempts)
    )
    curve = next(whole, None)
    return {"text": curve.sentence, "chart": report_charts.trend_chart(curve)} if curve else None


def _estimate(workspace: Workspace, review: Review) -> str | None:
    estimate = None if review.unscored else skill.estimate(workspace, review.trial.id)
    if estimate is None:
        return None
    level, score = estimate.level_verdict, estimate.score_verdict
    about_level = (
        f"The motion suggests {level} level."
        if level
        else f"No level is estimated. {estimate.level_trust.reason}"
    )
    if score is None:
        return f"{about_level} No score is estimated. {estimate.score_trust.reason}"
    within = ", probably {:.0f} to {:.0f}".format(*score.interval) if score.interval else ""
    return (
        f"{about_level} From the motion alone, the score would be about {score.value:.0f}{within}."
    )


def _reference(workspace: Workspace, review: Review) -> str | None:
    if review.learned is None:
        return None
    record, used = review.learned.record, review.learned.model.reference.trial_keys
    parts = [
        f"The reference is {models.RULE_PHRASES[record.rule]} ({counted(len(used), 'trial')}; "
        f"model {record.label}).",
        "This trial is one of them, and was compared with the others."
        if review.in_reference
        else None,
        "Its steps were recognised from the motion."
        if review.structure.source in ("recognised", "matched")
        else None,
        "The reference was out of date when this was printed."
        if models.out_of_date(workspace, record.task)
        else None,
    ]
    return " ".join(filter(None, parts))
