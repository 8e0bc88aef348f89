"""The method on the whole cohort: what each channel tells apart, and what alignment gains."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, no_update

from engine.assessment.code_space_separation import Separation, rotation_and_translation
from engine.motion.channels import channel_name
from engine.workflows import exploring, models
from pages.components.controls import on_press
from pages.components.layout import card, finding, table, toolbar
from pages.shell import context
from pages.shell.page import View, address

ALIGNMENTS = {
    "none": "None",
    "gestures": "At gesture boundaries",
    "motion": "By the motion",
    "both": "By both",
}


def layout(view: View) -> list[Any]:
    task = str(view.task)
    found = exploring.separation(view.workspace, exploring.whole_cohort(view.workspace, task))
    if not view.workspace.viewer.can_edit:
        return [_separation(task, found)]
    alignment = card(
        "What aligning in time gains",
        html.P(
            "Before coding, each repetition is stretched to the reference's pace, with one warp "
            "for all channels. This learns the reference with each kind of warp, and codes other "
            "trainees' trials.",
            className="quiet",
        ),
        html.Div(_alignment(task), id="method-alignment"),
        toolbar(dmc.Button("Measure alignment", id={"method-align": task}, variant="default")),
    )
    return [_separation(task, found), alignment]


def register(app: Dash) -> None:
    on_press(app, "method-align")(lambda task: context.start_job("alignment", task=task))

    @app.callback(
        Output("method-alignment", "children"),
        Input("jobs-ended", "data"),
        State("method-place", "data"),
    )
    def show_alignment(ended: dict[str, list] | None, where: dict[str, str]) -> Any:
        return _alignment(where["task"]) if ended and "alignment" in ended["kinds"] else no_update


def _alignment(task: str) -> Any:
    record = models.load_model(context.workspace(), task).record
    results = [
        job.result for job in context.jobs().list(context.workspace()) if job.kind == "alignment"
    ]
    gains = next(
        (result["gains"] for result in results if result and result["model"] == record.id), None
    )
    rows = [
        [
            ALIGNMENTS[gain["alignment"]]
            + (" (in use)" if gain["alignment"] == record.settings.alignment else ""),
            *(f"{gain[name]:z.1%}" for name in ("unshifted", "shifted", "cut", "cut_in_time")),
        ]
        for gain in gains or ()
    ]
    return (
        table(
            [
                "Alignment",
                "Residual, of the span",
                "With floating atoms",
                "Cut in all",
                "Cut, by the trial's own time",
            ],
            rows,
        )
        if rows
        else None
    )


def _separation(task: str, channels: dict[str, Separation]) -> Any:
    title = "Which channels tell levels and scores apart"
    kinds = rotation_and_translation(channels)
    measure = next(
        (
            name
            for name in ("level_share", "score_share")
            if any(getattr(s, name) is not None for s in kinds.values())
        ),
        None,
    )
    if measure is None:
        return card(
            title,
            finding(
                "This needs five or more trials with levels or scores; add them on the Trials page."
            ),
        )
    shares = " and ".join(
        f"{getattr(found, measure) or 0:.0%} in {kind}" for kind, found in kinds.items()
    )
    what = (
        "The share of the codes' spread that lies between levels"
        if measure == "level_share"
        else "The share of the scores' spread that follows the codes"
    )
    rows = [[html.Strong(f"All {kind}"), *_cells(found)] for kind, found in kinds.items()]
    rows += [
        [
            html.A(channel_name(name), href=address("/code-space", task=task, channel=name)),
            *_cells(found),
        ]
        for name, found in channels.items()
    ]
    header = [
        "Channel",
        "Spread between levels",
        "Scores accounted for",
        "Level right (largest class)",
        "Score error (mean score's)",
    ]
    return card(
        title,
        finding(f"{channel_name(next(iter(channels)))} does best. {what} is {shares}."),
        html.P(
            "The first two columns describe these trials, and flatter a small cohort. The last "
            "two are for trainees whom neither the predictor nor the reference has seen.",
            className="quiet",
        ),
        table(header, rows),
    )


def _cells(found: Separation) -> list[str]:
    def written(form: str, value: float | None, trivial: float | None = None) -> str:
        if value is None:
            return "–"
        return format(value, form) + ("" if trivial is None else f" ({trivial:{form}})")

    return [
        written(".0%", found.level_share),
        written(".0%", found.score_share),
        written(".0%", found.level_accuracy, found.largest_class),
        written(".1f", found.score_error, found.mean_score_error),
    ]
