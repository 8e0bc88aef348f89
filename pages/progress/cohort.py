"""The whole cohort: who needs what, and what is worth a lecture."""

from typing import Any

from dash import html

from engine.assessment.cohort import RECENT_ATTEMPTS, Example, common_deviations, needs_table
from engine.motion.gestures import gesture_name
from engine.workflows.assessing import Cohort
from pages.components.graph import graph
from pages.components.layout import card, finding
from pages.figures import progress as figures
from pages.shell.page import View, address

MOST_TRAINEES = 25
LISTED_DEVIATIONS = 6


def layout(view: View, cohort: Cohort) -> list[Any]:
    task = str(view.task)
    pairs = [(one.trial.analysed, one.assessment) for one in cohort.assessed]
    table, common = view.workspace.current(
        ("needs", view.task, cohort.waiting), lambda: (needs_table(pairs), common_deviations(pairs))
    )
    if not table.cells:
        return []
    latest = {one.trial.analysed.trainee: one.trial for one in cohort.assessed}
    names = {who: latest[who].trainee for who in table.trainees[:MOST_TRAINEES]}
    cells = {cell: need for cell, need in table.cells.items() if cell[0] in names}
    links = {
        cell: _replay(need.example)
        if need.example
        else address("/review", trial=latest[cell[0]].id)
        for cell, need in cells.items()
    }
    # One odd attempt at a rare gesture is not a need.
    who, gesture = max(cells, key=lambda cell: (cells[cell].performed > 1, cells[cell].deviation))
    sentence = (
        f"Furthest from the reference over the last {RECENT_ATTEMPTS} attempts: {names[who]}"
        f"{f', in {gesture_name(gesture, task)}' if gesture else ''}."
    )
    if any(need.deviation > cells[who, gesture].deviation for need in cells.values()):
        sentence += " Any higher figure rests on a step that was made only once."
    if len(table.trainees) > len(names):
        sentence += (
            f" These are the {len(names)} of {len(table.trainees)} trainees who are furthest."
        )
    lectures = [
        html.Li([each.text, " ", html.A("Replay the clearest case", href=_replay(each.example))])
        for each in common[:LISTED_DEVIATIONS]
    ]
    return [
        card(
            "Who needs what",
            finding(sentence),
            graph(
                figures.needs(table, task, names, links),
                "Trainees by gestures",
                height=110 + 34 * max(len(names), 6),
            ),
            html.P(
                "From 2 on, a step lies outside the reference's range. Click a cell to replay it.",
                className="quiet",
            ),
        ),
        card(
            "The commonest deviations",
            html.Ol(lectures, className="spaced") if lectures else html.P("No trial has a moment."),
        ),
    ]


def _replay(example: Example) -> str:
    return address("/review", trial=example.trial, at=round(example.moment.start_s, 1))
