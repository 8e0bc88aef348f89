"""The strip under the timeline for correcting boundaries and marking an example."""

import json
from dataclasses import asdict
from typing import Any

import dash_mantine_components as dmc
from dash import html

from engine.motion.gestures import gesture_name
from engine.workflows.reviewing import Review
from pages.components.layout import notice
from pages.review.feedback import Drafts
from pages.review.replay import spans_of
from pages.review.widgets import action, actions_row, button, form

BOUNDARIES = "boundaries"
HOW_TO_CORRECT = (
    "Drag a boundary, or tab to it and use the arrow keys. Click a step to rename or remove it. "
    "Drag over a stretch to add one."
)
HOW_TO_MARK = (
    "Drag over one whole repetition (or press I and O at its ends) and make it the example. To "
    "name its steps, move to where one ends and split there. The rest are found in every trial."
)


def first_draft(review: Review, example: bool) -> dict[str, Any]:
    marked = review.trial.analysed.example
    spans: dict[str, list[Any]] = {"gestures": [], "repetitions": []}
    if not example and review.structure.source != "whole":
        spans = spans_of(review)
    elif example and marked:
        spans["gestures"] = [asdict(gesture) for gesture in marked.gestures]
        spans["repetitions"] = [{"start_s": marked.start_s, "end_s": marked.end_s}]
    return {**spans, "example": example, "stamp": review.trial.stamp}


def openers(review: Review) -> Any:
    """An example only counts in a task that has no labels."""
    trial, source = review.trial.analysed, review.structure.source
    recognised = review.learned and review.learned.model.structure.recogniser
    by_example = (source in ("whole", "matched") and not recognised) or trial.example is not None
    text = "Change the example" if trial.example else "Mark one repetition"
    return actions_row(
        by_example and action(text, "start_boundaries", "plain", example=True),
        action("Correct boundaries", "start_boundaries", example=False),
    )


def properties(review: Review, drafts: Drafts) -> dict[str, dict[str, Any]]:
    """The strip, and the token by which the scripts find it."""
    strip = _strip(review, drafts[BOUNDARIES]) if BOUNDARIES in drafts else None
    token = json.loads(getattr(strip, "data-sheet"))["token"] if strip else None
    return {"review-boundaries": {"children": strip}, "review-editing": {"data": token}}


def _strip(review: Review, draft: dict[str, Any]) -> Any:
    trial, example = review.trial, draft["example"]
    steps = review.learned.model.reference.steps if review.learned else ()
    labels = dict.fromkeys([s.label for s in steps] + [g.label for g in review.structure.gestures])
    known = [
        html.Option(value=label, label=gesture_name(label, review.trial.task)) for label in labels
    ]
    tools = [
        button(
            "Make it the example" if example else f"New {review.noun}", "plain", edit="repetition"
        ),
        button("New step", "plain", edit="step"),
        button("Split at the cursor", "plain", edit="split"),
        dmc.TextInput(
            placeholder="Step's name",
            size="xs",
            w=150,
            inputProps={"list": "review-labels"},
            **{"aria-label": "Name of the selected step"},
        ),
        button("Remove", "plain", edit="remove"),
        button("Undo", edit="undo"),
    ]
    undoable = trial.analysed.example is not None if example else trial.analysed.corrected
    drop = "Remove the example" if example else "Drop all corrections"
    overtaken = "This trial has been changed since you began; saving replaces that change."
    return form(
        trial.id,
        BOUNDARIES,
        draft,
        html.P(HOW_TO_MARK if example else HOW_TO_CORRECT, className="quiet"),
        actions_row(*tools),
        html.Datalist(known, id="review-labels"),
        notice(overtaken) if draft["stamp"] != trial.stamp else None,
        actions_row(
            action(
                "Find the rest" if example else "Save boundaries", "save_boundaries", "filled save"
            ),
            action("Cancel", "cancel"),
            undoable and action(drop, "drop_boundaries"),
        ),
        content=draft | {"stamp": trial.stamp},
        className="boundaries",
    )
