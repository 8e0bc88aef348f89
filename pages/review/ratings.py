"""A trial's ratings, the form that adds one, and the form that adds a rubric."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from engine.workflows.opening import Workspace
from engine.workflows.rating import Rating
from engine.workflows.reviewing import Review
from engine.workflows.rubrics import Rubric, RubricItem, rubrics
from pages.components.layout import details, table
from pages.review.feedback import Drafts
from pages.review.widgets import action, actions_row, form, local_time, undo_line

RATING, NEW_RUBRIC = "rating", "rubric"
MARK = "mark:"  # starts the name of each item's field


def panel(
    workspace: Workspace, review: Review, drafts: Drafts, binned: int | None = None
) -> list[Any]:
    """While a rating is being entered it stands alone, so that no other figure sways it."""
    defined = rubrics(workspace)
    if (draft := drafts.get(RATING)) and draft.get("rubric") in defined:
        return [_rating_form(review.trial.id, defined[draft["rubric"]], draft)]
    if NEW_RUBRIC in drafts:
        return [_rubric_form(review.trial.id, drafts[NEW_RUBRIC])]
    can_edit = workspace.viewer.can_edit
    parts = []
    if can_edit:
        starts = [
            action(f"Rate on {name}", "start_rating", "plain", rubric=name) for name in defined
        ]
        parts.append(actions_row(*starts, action("Add a rubric", "start_rubric")))
    parts += [undo_line("rating", binned)] if binned else []
    cards = [_card(rating, can_edit) for rating in review.ratings]
    return [*parts, *(cards or [html.P("Nobody has rated this trial yet.", className="quiet")])]


def _card(rating: Rating, can_edit: bool) -> Any:
    total = f"{rating.total:g}" + (f" of {rating.highest}" if rating.highest else "")
    signed = rating.rater + ", from a file" * rating.imported
    signed += f", {local_time(rating.created_at)}" if rating.created_at else ""
    marks = [[name, f"{mark:g}"] for name, mark in rating.marks.items()]
    return html.Article(
        [
            html.Div([html.H3(rating.rubric), html.Strong(total)], className="point-top"),
            html.P(signed, className="quiet"),
            details("Marks", table(["Item", "Mark"], marks)) if marks else None,
            actions_row(can_edit and action("Delete", "delete", kind="rating", row_id=rating.id)),
        ],
        className="point rating",
    )


def _rating_form(trial_id: int, rubric: Rubric, draft: dict[str, Any]) -> Any:
    return form(
        trial_id,
        RATING,
        draft,
        html.H2(rubric.title),
        *(_item(rubric, item, draft.get(MARK + item.key)) for item in rubric.items),
        dmc.TextInput(name="rater", label="Rater", value=draft["rater"]),
        actions_row(
            action("Save rating", "save_rating", "filled save"), action("Cancel", "cancel")
        ),
        className="rating-form",
    )


def _item(rubric: Rubric, item: RubricItem, mark: str | None) -> Any:
    marks = [str(value) for value in range(rubric.lowest, rubric.highest + 1)]
    choice = dmc.SegmentedControl(
        name=MARK + item.key,
        data=marks,
        value=mark or "",
        fullWidth=True,
        color="sea",
        size="xs",
        transitionDuration=0,
        **{"aria-label": item.name},
    )
    anchors = [html.Span(words) for words in (item.low, item.middle, item.high)]
    return html.Div(
        [html.H3(item.name), choice, html.Div(anchors, className="anchors")], className="item"
    )


def _rubric_form(trial_id: int, draft: dict[str, Any]) -> Any:
    ends = [
        dmc.NumberInput(name=end, label=f"{end.capitalize()} mark", value=draft[end], min=0, max=10,
                        allowDecimal=False, hideControls=True)
        for end in ("lowest", "highest")
    ]  # fmt: skip
    return form(
        trial_id,
        NEW_RUBRIC,
        draft,
        html.H2("A rubric of your own"),
        dmc.TextInput(name="title", label="Name", value=draft["title"]),
        dmc.Group(ends, grow=True),
        dmc.Textarea(
            name="items",
            label="Items, one a line",
            description="To describe the marks, write: Item | lowest | middle | highest",
            value=draft["items"],
            autosize=True,
            minRows=4,
        ),
        html.P("A rubric cannot be changed later, since ratings rest on it.", className="quiet"),
        actions_row(action("Add rubric", "save_rubric", "filled save"), action("Cancel", "cancel")),
    )
