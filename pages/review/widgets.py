"""The page's small parts. What their `data-` attributes do is in assets/scripts/review/."""

import datetime as dt
import json
import math
from dataclasses import asdict
from typing import Any

from dash import html
from dash.development.base_component import Component

from engine.wording import beside_range, number, span_text, with_unit
from engine.workflows.feedback_drafts import new_sheet


def span_attribute(start_s: float | None, end_s: float | None) -> str:
    return ",".join(str(float(time)) for time in (start_s, end_s) if time is not None)


def read_span(attribute: str) -> tuple[float | None, float | None]:
    start_s, end_s, *_ = [*map(float, filter(None, attribute.split(","))), None, None]
    return start_s, end_s


def local_time(utc: dt.datetime) -> str:
    return f"{utc.replace(tzinfo=dt.UTC).astimezone():%Y-%m-%d %H:%M}"


def button(text: Any, look: str = "text", label: str | None = None, **data: Any) -> Any:
    """A button for the scripts: each keyword becomes a `data-` attribute. `label` names an icon."""
    attributes = {f"data-{name.replace('_', '-')}": value for name, value in data.items()}
    if label:
        attributes |= {"aria-label": label, "title": label}
    return html.Button(text, type="button", className=f"review-button {look}", **attributes)


def action(text: str, name: str, look: str = "text", **arguments: Any) -> Any:
    """A button that calls the handler `name` in `actions.py`, with its form's content if any."""
    return button(text, look, do=json.dumps({"name": name, "arguments": arguments}))


def go_button(start_s: float, end_s: float | None) -> Any:
    """Replays a span, or goes to a time."""
    return button(span_text(start_s, end_s), "time", go=span_attribute(start_s, end_s))


def form(
    trial_id: int,
    name: str,
    draft: dict[str, Any] | None,
    *children: Any,
    content: dict[str, Any] | None = None,
    className: str = "",
) -> Any:
    """Whatever is typed into its named fields is kept as a draft, over `content` or the draft."""
    sheet = new_sheet(trial_id, name, draft)
    return html.Form(
        list(children),
        id=f"review-form-{sheet.token}",  # a fresh id makes Dash start it afresh
        className=f"review-form {className}",
        **{
            "data-sheet": json.dumps(asdict(sheet)),
            "data-content": json.dumps(content or draft or {}),
        },
    )


def actions_row(*buttons: Any) -> Any:
    """Whatever is not a component, such as the False of a condition, is left out."""
    present = [one for one in buttons if isinstance(one, Component)]
    return html.Div(present, className="review-actions controls")


def undo_line(kind: str, row_id: int) -> Any:
    undo = action("Undo", "restore", kind=kind, row_id=row_id)
    return html.P([f"The {kind} is in the bin. ", undo], className="review-undo", role="status")


def against_range(
    value: float, low: float | None, high: float | None, unit: str, decimals: int = 1
) -> Any:
    """A figure, a dot on a band that is the reference's range, and that range in words."""
    if low is None or high is None or math.isnan(low + high):
        return html.Div(html.Strong(with_unit(number(value, decimals), unit)), className="ranged")
    figure, limits = beside_range(value, low, high, decimals)
    side = "below" if value < low else "above" if value > high else "within"
    # The band fills the middle half of the scale; a figure far outside it stops at the end.
    place = min(max(0.25 + 0.5 * (value - low) / (high - low or 1e-9), 0.03), 0.97)
    return html.Div(
        [html.Strong(with_unit(figure, unit)), html.Span(limits)],
        title=f"{side.capitalize()} the reference's range",
        className=f"ranged ranged-{side}",
        style={"--at": f"{100 * place:.0f}%"},
    )
