"""One trial's estimates, or why it gets none, and what stands without them."""

from typing import Any

from dash import Dash, Input, Output, html

from engine.assessment.skill.estimate import ScoreEstimate, SkillEstimate
from engine.assessment.skill.features import push_phrase
from engine.errors import Refusal
from engine.workflows import skill
from engine.workflows.catalogue import TrialInfo, list_trials, trial_info
from engine.workflows.rubrics import rubrics
from pages.components.controls import keep_in_url, select
from pages.components.graph import graph
from pages.components.layout import card, columns, details, finding, notice, table, toolbar
from pages.figures import skill as figures
from pages.shell import context
from pages.shell.page import View, address

CLOSEST = 3


def layout(view: View) -> Any:
    trial = view.trial or view.trials[0]
    picker = select("skill-trial", "Trial", {t.id: t.name for t in view.trials}, trial.id, 260)
    body = html.Div(_estimates(trial.id), id="skill-estimates", className="stack")
    return card("One trial", body, actions=toolbar(picker))


def register(app: Dash) -> None:
    keep_in_url(app, "skill-trial", "trial")
    app.callback(Output("skill-estimates", "children"), Input("skill-trial", "value"))(_estimates)


def _estimates(trial_id: int | str) -> list[Any]:
    workspace = context.workspace()
    workspace.require_mentor()
    trial = trial_info(workspace, int(trial_id))
    try:
        estimate = skill.estimate(workspace, trial.id)
    except Refusal as refusal:
        return [notice(str(refusal))]
    if estimate is None:
        return []
    review = html.A("Compare it with the reference", href=address("/review", trial=trial.id))
    return [
        finding(
            [f"{trial.name}: {_verdicts(estimate)} {_likeness(trial, estimate)} ", review, "."]
        ),
        columns(_level(estimate), _score(trial, estimate)),
    ]


def _verdicts(estimate: SkillEstimate) -> str:
    level, score = estimate.level_verdict, estimate.score_verdict
    about_level = f"the motion suggests {level} level" if level else "no verdict on the level"
    about_score = f"the estimated score is {_points(score)}" if score else "no verdict on the score"
    return f"{about_level}; {about_score}."


def _points(score: ScoreEstimate, decimals: int = 0) -> str:
    within = (
        ", probably {:.{d}f} to {:.{d}f} (80%)".format(*score.interval, d=decimals)
        if score.interval
        else ""
    )
    return f"{score.value:.{decimals}f}{within}"


def _likeness(trial: TrialInfo, estimate: SkillEstimate) -> str:
    names = {t.analysed.trainee: t.trainee for t in list_trials(context.workspace(), trial.task)}
    closest = [
        names[like.trainee] + (f" ({like.level})" if like.level else "")
        for like in estimate.closest[:CLOSEST]
        if like.trainee in names
    ]
    return f"Its style is closest to that of {', then '.join(closest)}." if closest else ""


def _level(estimate: SkillEstimate) -> Any:
    parts = [html.H3("Whose atoms explain its motion")]
    if not estimate.level_verdict:
        parts.append(
            html.P(
                f"This is a likeness, not a verdict. {estimate.level_trust.reason}",
                className="quiet",
            )
        )
    if estimate.level:
        parts.append(graph(figures.codes_by_level(estimate.level), "Codes by level", height=300))
    return html.Div(parts, className="stack")


def _score(trial: TrialInfo, estimate: SkillEstimate) -> Any:
    title, score = html.H3("What pushed the score up or down"), estimate.score_verdict
    if score is None:
        return html.Div(
            [title, html.P(estimate.score_trust.reason, className="quiet")], className="stack"
        )
    checked = skill.load_skill(context.workspace(), trial.task)
    rubric = rubrics(context.workspace()).get(checked.model.rubric or "") if checked else None
    names = {item.key: item.name for item in rubric.items} if rubric else {}
    items = [
        [names.get(key, key), _points(item, 1), push_phrase(item.pushes[0]) if item.pushes else "–"]
        for key, item in estimate.item_verdicts.items()
    ]
    by_item = details("By rubric item", table(["Item", "Estimate", "Strongest push"], items))
    chart = graph(figures.pushes(score), "What pushed the score", height=340)
    return html.Div([title, chart, by_item if items else None], className="stack")
