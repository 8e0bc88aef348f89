"""What to work on and what was done well, each with the mentor's buttons."""

import json
from collections import Counter
from typing import Any

import dash_mantine_components as dmc
from dash import html

from engine.workflows.feedback import Point
from engine.workflows.reviewing import Review
from pages.components.layout import badge, details
from pages.review.widgets import action, actions_row, button, form, go_button, span_attribute

Drafts = dict[str, dict[str, Any]]
TIMES = {1: "", 2: " (twice)"}
COUNTS = {1: "One thing", 2: "Two things", 3: "Three things"}


def summary(review: Review) -> str:
    """The page's one sentence about this trial."""
    if review.unscored:
        return "This trial is not compared with a reference, but it can be replayed and rated."
    points = review.to_work_on
    if not points:
        return review.instead_of_moments
    told = Counter(point.moment.topic[0].lower() + point.moment.topic[1:] for point in points)
    topics = [topic + TIMES.get(times, f" ({times} times)") for topic, times in told.items()]
    count = COUNTS.get(len(points), f"{len(points)} things")
    return f"{count} to work on: {'; '.join(topics)}."


def panel(review: Review, drafts: Drafts, can_edit: bool) -> list[Any]:
    def cards(points: Any, numbered: bool = False) -> list[Any]:
        return [
            _card(review, point, number if numbered else None, drafts, can_edit)
            for number, point in enumerate(points, 1)
        ]

    shown = (*review.to_work_on, *review.done_well)
    further = [point for point in (*review.moments, *review.strengths) if point not in shown]
    parts: list[Any] = []
    if review.to_work_on:
        parts += [html.H2("To work on"), *cards(review.to_work_on, numbered=True)]
    elif review.unscored:
        parts.append(html.P("Without a comparison there are no moments.", className="quiet"))
    else:
        parts += [html.H2("To work on"), html.P("No moments.", className="quiet")]
    if review.done_well:
        parts += [html.H2("Done well"), *cards(review.done_well)]
    if further:
        parts.append(details(f"Also noticed ({len(further)})", *cards(further)))
    if review.dismissed and can_edit:
        parts.append(details(f"Dismissed ({len(review.dismissed)})", *cards(review.dismissed)))
    # Words that were being typed for a moment which another tab has dropped meanwhile.
    present = {wording_form(p.verdict_id) for p in (*shown, *further, *review.dismissed)}
    orphans = [name for name in drafts if name.startswith("wording-") and name not in present]
    return [*parts, *(_wording(review, name, drafts[name]) for name in orphans)]


def wording_form(verdict_id: int | None) -> str:
    return f"wording-{verdict_id}"


def _card(review: Review, point: Point, number: int | None, drafts: Drafts, can_edit: bool) -> Any:
    moment, kind = point.moment, "strength" if point.is_strength else "moment"
    sign = "✓" if point.is_strength else str(number or "·")
    top = [
        html.Span(sign, className=f"sign mark-{kind}", **{"aria-hidden": "true"}),
        html.H3(moment.topic),
        go_button(moment.start_s, moment.end_s),
    ]
    name = wording_form(point.verdict_id)
    if name in drafts:
        body = [_wording(review, name, drafts[name])]
    else:
        edits = _edits(point) if can_edit else []
        body = [
            html.P(point.text, title=moment.text if point.wording else None, className="typed"),
            badge("From an earlier reference") if point.outdated else None,
            actions_row(_explain(review, point), *edits),
        ]
    return html.Article([html.Div(top, className="point-top"), *body], className="point")


def _explain(review: Review, point: Point) -> Any:
    """Opens the atoms behind a point or, where it lies in no repetition, its measures."""
    moment, structure = point.moment, review.structure
    if review.unscored:
        return None
    middle = (moment.start_s + moment.end_s) / 2
    repetition, gesture = (
        next((i for i, span in enumerate(spans) if span.start_s <= middle < span.end_s), None)
        for spans in (structure.repetitions, structure.gestures)
    )
    shown = {"evidence": "measures", "part": "trial" if gesture is None else f"gestures-{gesture}"}
    if repetition is not None and moment.channel:
        shown |= {"evidence": "atoms", "repetition": str(repetition), "channel": moment.channel}
    span = span_attribute(moment.start_s, moment.end_s)
    return button(
        f"Show the {shown['evidence']}", "text lead", explain=json.dumps(shown), span=span
    )


def _edits(point: Point) -> list[Any]:
    which: dict[str, Any] = {"key": point.moment.key, "verdict_id": point.verdict_id}
    if point.verdict == "dismissed":
        return [action("Bring back", "judge", verdict=None, **which)]
    if point.wording or point.outdated:
        keep = badge("Reworded" if point.wording else "Kept", "good")
    elif point.verdict == "kept":
        keep = action("✓ Kept", "judge", "text kept", verdict=None, **which)
    else:
        keep = action("Keep", "judge", verdict="kept", **which)
    return [
        keep,
        action("Reword", "start_wording", **which),
        action("Dismiss", "judge", verdict="dismissed", **which),
    ]


def _wording(review: Review, name: str, draft: dict[str, Any]) -> Any:
    field = dmc.Textarea(
        name="text",
        value=draft["text"],
        label="In your own words",
        description="Leave it empty to go back to the measured sentence.",
        autosize=True,
        minRows=2,
    )
    buttons = actions_row(action("Save", "save_wording", "filled save"), action("Cancel", "cancel"))
    return form(review.trial.id, name, draft, field, buttons)
