"""One trainee: a learning curve, the path through code space, and the proficiency marks."""

from dataclasses import asdict
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Dash, Input, Output, State, dcc, html

from engine.assessment.progress import CUSUM_LIMIT, LEARNING_MISSES, PROFICIENT_MISSES, Mark, cusum
from engine.errors import Refusal
from engine.wording import number, with_unit
from engine.workflows import exploring, tracking
from engine.workflows.assessing import Cohort, load_cohort
from engine.workflows.tracking import Curve
from pages.components.controls import keep_in_url, on_press, select
from pages.components.graph import graph
from pages.components.layout import (
    badge,
    card,
    columns,
    details,
    finding,
    how_to_read,
    table,
    toolbar,
)
from pages.figures import progress as figures
from pages.figures.style import Figure
from pages.shell import context
from pages.shell.page import View, address

HEADLINE_KINDS = ("deviation", "score", "time", "pause", "path", "correlation")
MARK_FIELDS = {"low": "At least", "high": "At most", "running": "Times running"}


def layout(view: View, cohort: Cohort) -> list[Any]:
    people = {one.trial.trainee_id: one.trial.trainee for one in cohort.assessed}
    carried = view.trial.trainee_id if view.trial and view.trial.trainee_id in people else None
    trainee_id = view.choice("trainee", people, carried)
    curves = _curves(cohort, trainee_id)
    key = view.choice("measure", curves, next((k for k, c in curves.items() if c.mark), None))
    sentence, figure, mark_form = _curve(curves[key])
    titles = {key: curve.metric.title for key, curve in curves.items()}
    pickers = toolbar(
        select("progress-trainee", "Trainee", people, trainee_id, 170),
        select("progress-measure", "Measure", titles, key, 290),
    )
    path = _path(cohort, trainee_id)
    tally = how_to_read(
        "The mark is the standard to meet. Where one is set, a running tally (CUSUM) rises with "
        "each attempt that meets it, and falls with each that misses."
    )
    likeness = how_to_read("A map of style: attempts that lie close together moved alike.")
    return [
        dcc.Store(id="progress-place", data={"task": view.task, "trainee": trainee_id}),
        card(
            f"Attempts by {people[trainee_id]}",
            finding(sentence, id="progress-finding"),
            columns(
                html.Div([graph(figure, "Learning curve", id="progress-curve", height=440), tally]),
                html.Div([graph(path, "Path through code space", height=440), likeness]),
                widths="3fr 2fr",
            ),
            html.Div(mark_form, id="progress-mark"),
            details(
                "The mathematics",
                html.P(
                    "A trend is claimed only where Kendall's test on the order of the attempts "
                    "gives p < 0.05. At the CUSUM's dashed line, missing the mark "
                    f"{PROFICIENT_MISSES:.0%} of the time is ten times likelier than missing it "
                    f"{LEARNING_MISSES:.0%}. The map shows each attempt's mean codes, on the two "
                    "principal directions of all channels."
                ),
            ),
            actions=pickers,
        ),
        card("Proficiency marks", _marks(view, trainee_id, curves)),
    ]


def register(app: Dash) -> None:
    keep_in_url(app, "progress-trainee", "trainee", redraw=True)
    keep_in_url(app, "progress-measure", "measure")
    place = State("progress-place", "data")

    @app.callback(
        Output("progress-finding", "children"),
        Output("progress-curve", "figure"),
        Output("progress-mark", "children"),
        Input("progress-measure", "value"),
        place,
    )
    def redraw(key: str, where: dict[str, Any]) -> tuple:
        curves = _curves(load_cohort(context.workspace(), where["task"]), where["trainee"])
        if key not in curves:
            raise Refusal("These attempts have changed; reload the page.")
        return _curve(curves[key])

    fields = (State(f"progress-{name}", "value") for name in MARK_FIELDS)

    @on_press(app, "progress-set", states=[place, State("progress-was", "data"), *fields])
    def set_mark(action: str, where: dict[str, Any], was: dict[str, Any], *typed: Any) -> None:
        values: list[Any] = [value if isinstance(value, int | float) else None for value in typed]
        mark = Mark(*values) if action == "save" else None
        earlier = was["mark"] and Mark(**was["mark"])
        tracking.set_mark(context.workspace(), where["task"], was["key"], mark, earlier)
        context.redraw_page()


def _curves(cohort: Cohort, trainee_id: int) -> dict[str, Curve]:
    return tracking.learning_curves(
        context.workspace(), cohort, tracking.attempts_of(cohort, trainee_id)
    )


def _curve(curve: Curve) -> tuple[str, Figure, Any]:
    sentence = curve.sentence
    if curve.mark:
        sentence += f" Proficiency mark: {curve.standing[0].lower()}{curve.standing[1:]}."
        if cusum(curve.met)[-1] >= CUSUM_LIMIT:
            sentence += " The running tally has passed its line, so this is unlikely to be luck."
    figure = figures.learning_curve(curve, [address("/review", trial=t.id) for t in curve.trials])
    return sentence, figure, _mark_form(curve) if context.workspace().viewer.can_edit else None


def _mark_form(curve: Curve) -> Any:
    values = asdict(curve.mark) if curve.mark else {"running": 2}
    inputs = [
        dmc.NumberInput(
            id=f"progress-{name}",
            label=label,
            value=None
            if values.get(name) is None
            else round(values[name], curve.metric.decimals + 1),
            hideControls=True,
            w=130,
        )
        for name, label in MARK_FIELDS.items()
    ]
    reset = dmc.Button("Use the reference's range", id={"progress-set": "reset"}, variant="default")
    return details(
        "Set this measure's mark, for everyone at this task",
        dcc.Store(
            id="progress-was",
            data={"key": curve.key, "mark": values if curve.is_own_mark else None},
        ),
        toolbar(
            *inputs,
            dmc.Button("Save the mark", id={"progress-set": "save"}),
            reset if curve.is_own_mark else None,
        ),
    )


def _path(cohort: Cohort, trainee_id: int) -> Figure:
    points = exploring.cohort_points(cohort, None, "trial")
    trials = points.trials
    return figures.path(
        points.space,
        np.array([trial.trainee_id == trainee_id for trial in trials]),
        [trial.name for trial in trials],
        [trial.attempt for trial in trials],
        [address("/review", trial=trial.id) for trial in trials],
    )


def _marks(view: View, trainee_id: int, curves: dict[str, Curve]) -> Any:
    rows = [
        [
            html.A(
                curve.metric.title,
                href=address("/progress", task=view.task, trainee=trainee_id, measure=key),
            ),
            _written(curve.mark, curve) + (" (set by a mentor)" if curve.is_own_mark else ""),
            with_unit(number(curve.values[-1], curve.metric.decimals), curve.metric.unit),
            badge(curve.standing, "good" if curve.standing.startswith("Reached at") else "plain"),
        ]
        for key, curve in curves.items()
        if curve.mark and (curve.is_own_mark or curve.metric.kind in HEADLINE_KINDS)
    ]
    if not rows:
        return html.P("The reference has too few trials for a range, so set the marks yourself.")
    return table(["Measure", "Mark", "Latest", "Standing"], rows)


def _written(mark: Mark, curve: Curve) -> str:
    low, high = (
        None if limit is None else number(limit, curve.metric.decimals)
        for limit in (mark.low, mark.high)
    )
    span = f"{low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}"
    return with_unit(span.capitalize(), curve.metric.unit)
