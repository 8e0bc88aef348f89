"""The player's frame, and the data that its scripts play."""

import base64
import secrets
from dataclasses import asdict
from itertools import cycle
from typing import Any

import numpy as np
from dash import html

from engine.arrays import Floats
from engine.motion.gestures import gesture_name
from engine.motion.kinematics import kinematics
from engine.motion.recording import RATE_HZ, Recording
from engine.workflows import replaying, videos
from engine.workflows.opening import Workspace
from engine.workflows.reviewing import Review
from pages.components.layout import badge, icon
from pages.figures import style
from pages.figures.viewpoint import centre_of, viewpoint
from pages.review.recording import gaps
from pages.review.videos import playable
from pages.review.widgets import button

KEYS = {
    "Space": "play or pause",
    "← → or , .": "one frame; with Shift, one second",
    "G H": "the step before or after",
    "1 2 3": "replay that moment",
    "[ ]": "slower, faster",
    "L": "loop the selection, or this step",
    "I O": "select from here, or up to here",
    "Esc": "clear the selection",
    "+ −": "zoom the timeline",
    "N": "write a note",
    "W A S D, Q E, R": "on a 3D replay: turn, zoom, reset",
}
SOURCES = {
    "labelled": "Steps as labelled",
    "corrected": "Corrected by a mentor",
    "recognised": "Steps recognised, not labelled",
    "matched": "Found from the marked example",
    "whole": "No steps known yet",
}
# No orange, which on the timeline means a moment.
STEP_COLOURS = [c for c in style.SERIES if c not in (style.ORANGE, style.VERMILION, style.SKY)]
CANVAS_LABEL = "3D replay of {}. Drag, or press W, A, S or D, to turn it."


def trial_data(workspace: Workspace, review: Review, at_s: float) -> dict[str, Any]:
    recording, structure = review.trial.analysed.recording, review.structure
    labels = list(dict.fromkeys(gesture.label for gesture in structure.gestures))
    # The reference's steps come first, so that each keeps its colour from trial to trial.
    usual = [step.label for step in review.learned.model.reference.steps] if review.learned else []
    return {
        "id": review.trial.id,
        "opening": secrets.token_hex(4),
        "duration_s": review.trial.duration_s,
        "at_s": at_s,
        "presenting": workspace.viewer.presenting,
        "motion": _motion(recording),
        "view": viewpoint(recording),
        "gaps": [asdict(gap) for gap in gaps(recording)],
        "structure": spans_of(review),
        "source": source_of(review),
        "noun": review.noun.capitalize(),
        "names": {label: gesture_name(label, review.trial.task) for label in labels},
        "colours": dict(zip(dict.fromkeys(usual or sorted(labels)), cycle(STEP_COLOURS))),
    }


def spans_of(review: Review) -> dict[str, list[dict[str, Any]]]:
    return {
        "gestures": [asdict(gesture) for gesture in review.structure.gestures],
        "repetitions": [
            {"start_s": one.start_s, "end_s": one.end_s} for one in review.structure.repetitions
        ],
    }


def source_of(review: Review) -> str:
    """Steps stay marked as recognised where a mentor has corrected only the repetitions."""
    source, unlabelled = review.structure.source, not review.trial.analysed.gestures
    found = source == "corrected" and unlabelled and review.structure.gestures
    return "recognised" if found else source


def beside_data(workspace: Workspace, review: Review, choice: Any) -> dict[str, Any] | None:
    if choice not in replaying.companions(workspace, review):
        return None
    other = replaying.companion(workspace, review, choice)
    title = "Typical reference trial" if choice == "reference" else "Earlier attempt"
    films = videos.list_videos(workspace, other.trial.id) if other.trial else []
    return {
        "title": f"{title}: {other.trial.name}" if other.trial else title,
        "motion": _motion(other.recording),
        "video": playable(other.trial.id, films[0]) if other.trial and films else None,
        "own_s": other.own_s.round(4).tolist(),
        "other_s": other.other_s.round(4).tolist(),
    }


def marks_data(review: Review) -> list[dict[str, Any]]:
    points = [("moment", str(n), point) for n, point in enumerate(review.to_work_on, 1)]
    points += [("strength", "✓", point) for point in review.done_well]
    marks: list[tuple] = [
        (kind, sign, point.moment.topic, point.moment.start_s, point.moment.end_s)
        for kind, sign, point in points
    ]
    marks += [
        ("note", "", note.text[:80], note.start_s, note.end_s)
        for note in review.notes
        if note.start_s is not None
    ]
    fields = ("kind", "sign", "text", "start_s", "end_s")
    return [dict(zip(fields, mark, strict=True)) for mark in marks]


def player(review: Review, opening: str, beside: Any, *below: Any) -> Any:
    """`beside` is the control that chooses the other trial; `below` goes under the timeline."""
    other = html.Span(className="pane-title beside-title")
    own = html.Span("This trial", className="pane-title")
    panes = [
        _pane("film", own, _video("Video of this trial"), hidden=True),
        _pane("own", own, _canvas("this trial")),
        _pane("other-film", other, _video("Video of the other trial"), hidden=True),
        _pane("other", other, _canvas("the other trial"), hidden=True),
    ]
    undock = button("×", "undock", "Close the floating replay", control="clear")
    transport = [
        button([icon("play"), icon("pause")], "play", "Play", control="play"),
        button(icon("frame-back"), "square controls", "Back one frame", control="back"),
        button(icon("frame-forward"), "square controls", "Forward one frame", control="forward"),
        html.Span(className="transport-clock"),
        html.Span(className="transport-doing"),
        button("−", "square controls", "Slower", control="slower"),
        html.Span(className="transport-speed controls"),
        button("+", "square controls", "Faster", control="faster"),
        button(icon("loop"), "square controls", "Loop", control="loop"),
        button(icon("zoom-out"), "square controls", "Zoom the timeline out", control="zoomOut"),
        button(icon("zoom-in"), "square controls", "Zoom the timeline in", control="zoomIn"),
    ]
    source = source_of(review)
    told = badge(SOURCES[source], "caution" if source in ("recognised", "matched") else "plain")
    return html.Section(
        [
            html.Div(html.Div([*panes, undock], className="stage"), className="stage-place"),
            html.Div(transport, className="transport"),
            html.Div(className="timeline"),
            html.Div([told, beside], className="player-foot"),
            *below,
        ],
        className="card player",
        **{"data-opening": opening, "aria-label": "Replay"},
    )


def keys_help() -> Any:
    rows = [part for key, use in KEYS.items() for part in (html.Dt(key), html.Dd(use))]
    return html.Dl(rows, className="review-keys")


def _pane(name: str, *children: Any, hidden: bool = False) -> Any:
    return html.Div(list(children), className=f"pane pane-{name}", hidden=hidden)


def _video(label: str) -> Any:
    return html.Video(muted=True, preload="auto", **{"aria-label": label})


def _canvas(what: str) -> Any:
    return html.Canvas(tabIndex=0, role="img", **{"aria-label": CANVAS_LABEL.format(what)})


def _motion(recording: Recording) -> dict[str, Any]:
    hands = [
        {
            "side": side,
            "colour": style.HAND_COLOURS[side],
            "position": _packed(recording.hands[side].position),
            "orientation": _packed(hand.orientation),
            "openness": _packed(hand.openness),
        }
        for side, hand in kinematics(recording).items()
    ]
    centre = centre_of(recording).tolist()
    return {"rate": RATE_HZ, "samples": len(recording.times), "hands": hands, "centre": centre}


def _packed(values: Floats | None) -> str | None:
    """As JSON numbers, an hour's motion would take seconds to send, and NaN would be lost."""
    if values is None:
        return None
    return base64.b64encode(np.ascontiguousarray(values, "<f4").tobytes()).decode()
