"""The card under the replay: atoms, timing, measures and the recording, one at a time."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html

from engine.errors import Refusal
from engine.motion.channels import channel_name
from engine.workflows.reviewing import Review, review_of
from pages.components.controls import keep_in_url, select, switch_between
from pages.components.layout import notice, toolbar
from pages.review import atoms, measures, recording, timing
from pages.shell import context
from pages.shell.page import View

CONTROLS = ("evidence", "repetition", "channel", "shifting", "part")
SHIFTING = {"after": "Slid to fit", "before": "Fixed"}


def card(view: View, review: Review) -> Any:
    coding = review.assessment.coding if review.assessment else None
    remarks = len(review.trial.repairs)
    tabs = {"atoms": "Atoms", "timing": "Timing"} if coding else {}
    tabs |= {"measures": "Measures", "recording": "Recording" + f" ({remarks})" * bool(remarks)}
    repetitions = {
        i: f"{review.noun.capitalize()} {i + 1}" for i in range(len(review.structure.repetitions))
    }
    channels = {name: channel_name(name) for name in (coding.channels if coding else ())}
    parts = measures.parts_of(review)
    # It opens on the atoms behind the first thing to work on.
    moments = (point.moment for point in (*review.to_work_on, *review.done_well))
    first = next(
        (m for m in moments if m.repetition in repetitions and m.channel in channels), None
    )
    moving = review.learned.model.reference.moving if review.learned else ()
    tab, repetition, channel, shifting, part = chosen = (
        view.choice("evidence", tabs),
        view.choice("repetition", repetitions, first and first.repetition),
        view.choice("channel", channels, first.channel if first else next(iter(moving), None)),
        view.choice("shifting", SHIFTING),
        view.choice("part", parts),
    )
    controls = toolbar(
        _only(
            select("review-repetition", "Repetition", repetitions, repetition, 150), "atoms timing"
        ),
        _only(select("review-channel", "Channel", channels, channel, 190), "atoms"),
        _only(switch_between("review-shifting", "Patterns in time", SHIFTING, shifting), "atoms"),
        _only(select("review-part", "Part", parts, part, 340), "measures"),
    )
    body = html.Div(_body(review, *chosen), id="review-evidence-body")
    tab_list = dmc.TabsList([dmc.TabsTab(name, value=key) for key, name in tabs.items()])
    return html.Section(
        dmc.Tabs(
            [
                html.Div([tab_list, controls], className="evidence-top controls"),
                *(dmc.TabsPanel([], value=key) for key in tabs),
                body,
            ],
            id="review-evidence",
            value=tab,
        ),
        className="card evidence",
        **{"aria-label": "The motion in detail"},
    )


def register(app: Dash) -> None:
    for name in CONTROLS:
        keep_in_url(app, f"review-{name}", name)

    @app.callback(
        Output("review-evidence-body", "children"),
        *(Input(f"review-{name}", "value") for name in CONTROLS),
        State("review-trial-id", "data"),
    )
    def show(
        tab: str, repetition: str, channel: str, shifting: str, part: str, trial_id: int
    ) -> Any:
        review = review_of(context.workspace(), trial_id)
        return _body(review, tab, int(repetition), channel, shifting, part)


def _only(control: Any, tabs: str) -> Any:
    return html.Div(control, **{"data-for": tabs})


def _body(review: Review, tab: str, repetition: int, channel: str, shifting: str, part: str) -> Any:
    try:
        if tab == "atoms":
            parts = atoms.panel(review, repetition, channel, shifting == "after")
        elif tab == "timing":
            parts = timing.panel(review, repetition)
        elif tab == "measures":
            known = part if part in measures.parts_of(review) else "trial"
            parts = measures.panel(context.workspace(), review, known)
        else:
            parts = recording.panel(review, context.workspace().viewer.presenting)
    except Refusal as refusal:
        parts = [notice(str(refusal))]
    return html.Div(parts, className="evidence-body", **{"data-tab": tab})
