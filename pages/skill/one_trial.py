"""One trial's estimates, or why it gets none, and what stands without them."""

from dataclasses import dataclass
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
from pages.components.layout import card, columns, details, finding, table, toolbar
from pages.figures import skill as figures
from pages.figures import style
from pages.figures.style import Figure
from pages.shell import context
from pages.shell.page import View, address

CLOSEST = 3


@dataclass
class Shown:
    """What changes with the trial. The charts stay mounted, since making one takes long."""

    sentence: Any
    about_level: str = ""
    about_score: Any = None
    codes: Figure | None = None
    pushes: Figure | None = None

    def properties(self) -> dict[tuple[str, str], Any]:
        return {
            ("skill-sentence", "children"): self.sentence,
            ("skill-about-level", "children"): self.about_level,
            ("skill-about-score", "children"): self.about_score,
            ("skill-codes", "figure"): self.codes or style.figure([]),
            ("skill-codes-place", "hidden"): self.codes is None,
            ("skill-pushes", "figure"): self.pushes or style.figure([]),
            ("skill-pushes-place", "hidden"): self.pushes is None,
        }


def layout(view: View) -> Any:
    trial = view.trial or view.trials[0]
    picker = select("skill-trial", "Trial", {t.id: t.name for t in view.trials}, trial.id, 260)
    shown = _shown(trial.id).properties()

    def panel(title: str, chart: str, description: str, about: str) -> Any:
        drawn = graph(shown[chart, "figure"], description, id=chart, height=320)
        return html.Div(
            [
                html.H3(title),
                html.Div(drawn, id=f"{chart}-place", hidden=shown[f"{chart}-place", "hidden"]),
                html.Div(shown[about, "children"], id=about, className="quiet"),
            ],
            className="stack",
        )

    return card(
        "One trial",
        finding(shown["skill-sentence", "children"], id="skill-sentence"),
        columns(
            panel(
                "Which level's motion it resembles",
                "skill-codes",
                "Codes by level",
                "skill-about-level",
            ),
            panel(
                "What pushed the score up or down",
                "skill-pushes",
                "What pushed the score",
                "skill-about-score",
            ),
        ),
        actions=toolbar(picker),
    )


def register(app: Dash) -> None:
    keep_in_url(app, "skill-trial", "trial")

    @app.callback(*(Output(*key) for key in Shown("").properties()), Input("skill-trial", "value"))
    def show(trial_id: str) -> list[Any]:
        return list(_shown(int(trial_id)).properties().values())


def _shown(trial_id: int) -> Shown:
    workspace = context.workspace()
    workspace.require_mentor()
    trial = trial_info(workspace, trial_id)
    try:
        estimate = skill.estimate(workspace, trial.id)
    except Refusal as refusal:
        return Shown(str(refusal))
    if estimate is None:
        return Shown("The estimates are being checked again.")
    review = html.A("Compare it with the reference", href=address("/review", trial=trial.id))
    score = estimate.score_verdict
    doubt = "This is a likeness, not a verdict." if estimate.level else "No level is estimated."
    return Shown(
        [f"{trial.name}: {_verdicts(estimate)} {_likeness(trial, estimate)} ", review, "."],
        "" if estimate.level_verdict else doubt,
        _items(trial, estimate) if score else "No score is estimated; the card above says why.",
        figures.codes_by_level(estimate.level) if estimate.level else None,
        figures.pushes(score) if score else None,
    )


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


def _items(trial: TrialInfo, estimate: SkillEstimate) -> Any:
    checked = skill.load_skill(context.workspace(), trial.task)
    rubric = rubrics(context.workspace()).get(checked.model.rubric or "") if checked else None
    names = {item.key: item.name for item in rubric.items} if rubric else {}
    items = [
        [names.get(key, key), _points(item, 1), push_phrase(item.pushes[0]) if item.pushes else "–"]
        for key, item in estimate.item_verdicts.items()
    ]
    return (
        details("By rubric item", table(["Item", "Estimate", "Strongest push"], items))
        if items
        else None
    )
