"""Whether the estimates can be trusted, and the held-out trials that say so."""

from typing import Any

from dash import html

from engine.assessment.skill.evidence import Figure, Trust
from engine.assessment.skill.model import SkillModel
from pages.components.graph import graph
from pages.components.layout import badge, card, columns, details, finding, table
from pages.figures import skill as figures
from pages.shell.page import View, address

PROTOCOLS = ("A new trainee", "A new attempt by a known trainee")
# Each row: its name, the field that holds it, and how it is written.
LEVEL_ROWS = (
    ("How often the level was right", "accuracy", ".0%"),
    ("… by always naming the commonest level", "largest_class", ".0%"),
    ("… from duration alone", "duration_accuracy", ".0%"),
    ("How often “expert or not” was right", "expert_accuracy", ".0%"),
    ("… by always giving the commoner answer", "expert_largest_class", ".0%"),
)
SCORE_ROWS = (
    ("Mean error, in points", "error", ".1f"),
    ("… by always giving the mean score", "mean_error", ".1f"),
    ("… from duration alone", "duration_error", ".1f"),
    ("Agreement in order (1 is exact)", "rho", ".2f"),
    ("… from duration alone", "duration_rho", ".2f"),
    ("Ratings in the 80% range", "coverage", ".0%"),
)


def trust(model: SkillModel) -> Any:
    protocols = model.by_trainee, model.by_attempt
    score = f"Score ({model.rubric})" if model.rubric else "Score"
    return columns(
        _trust("Level", model.level_trust, LEVEL_ROWS, [each.level for each in protocols]),
        _trust(score, model.score_trust, SCORE_ROWS, [each.score for each in protocols]),
    )


def held_out(view: View, model: SkillModel) -> Any:
    trials = {t.analysed.key: (t.name, address("/review", trial=t.id)) for t in view.trials}
    panels = []
    for title, found in zip(PROTOCOLS, (model.by_trainee, model.by_attempt), strict=True):
        charts = []
        if found.level:
            charts.append(graph(figures.confusion(found.level), f"Levels: {title}", height=260))
        if found.score:
            scatter = figures.predicted_against_rated(found.trials, trials)
            charts.append(graph(scatter, f"Scores: {title}", height=320))
        if charts:
            panels.append(html.Div([html.H3(title), *charts], className="stack"))
    if not panels:
        return None
    return card(
        "The evidence, trial by trial",
        html.P(
            "Motion identifies a person, so a new attempt by someone known is an easy test. Only "
            "the test on a new trainee decides whether a verdict is given.",
            className="quiet",
        ),
        columns(*panels),
        details(
            "The mathematics",
            html.P(
                "The level comes from SDL2: tensor sparse coding of the covariance of both tools' "
                "velocities and grippers, with a linear classifier on the codes. The score is a "
                "regression on a few readable measures whose directions are fixed in advance. The "
                "reference, the gesture recogniser and all scaling are fitted again inside each "
                "fold. Brackets are 95% intervals from resampling trainees; agreement is "
                "Spearman's ρ."
            ),
        ),
    )


def _trust(title: str, trust: Trust, rows: tuple, protocols: list[Any]) -> Any:
    cells = [
        [name, *(_written(getattr(each, field, None), form) for each in protocols)]
        for name, field, form in rows
    ]
    return card(
        title,
        finding(trust.reason),
        html.P(trust.remedy, className="quiet") if trust.remedy else None,
        table(["Tested on", *PROTOCOLS], cells) if any(protocols) else None,
        actions=badge("Verdicts given", "good")
        if trust.trusted
        else badge("No verdict", "caution"),
    )


def _written(value: Figure | float | None, form: str) -> Any:
    if value is None:
        return "–"
    if not isinstance(value, Figure):
        return format(value, form)
    if value.low is None:
        return format(value.value, form)
    interval = html.Small(
        f"({value.low:{form}} to {value.high:{form}})", className="quiet unbroken"
    )
    return [f"{value.value:{form}} ", interval]
