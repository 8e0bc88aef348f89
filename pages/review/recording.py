"""What the recording holds: repairs, gaps, and what is left out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from dash import html

from engine.motion.kinematics import runs
from engine.motion.recording import RATE_HZ, SIDES, Recording, Side
from engine.motion.trial import Span
from engine.wording import clock
from engine.workflows.reviewing import Review
from pages.components.layout import finding
from pages.review.widgets import go_button

MOST_LISTED_GAPS = 30
LEFT_OUT = {
    "orientation": "its wrist's channels and rotation metrics are left out",
    "gripper": "its grasps are not counted",
}


@dataclass(frozen=True)
class Gap(Span):
    side: Side


def gaps(recording: Recording) -> list[Gap]:
    return [
        Gap(first / RATE_HZ, end / RATE_HZ, side)
        for side, hand in recording.hands.items()
        for first, end in runs(np.isnan(hand.position[:, 0])).tolist()
    ]


def remarks(review: Review) -> int:
    """How many things the panel has to tell."""
    return len(review.trial.repairs) + len(_left_out(review))


def panel(review: Review, presenting: bool) -> list[Any]:
    """A presentation is not told of repairs, which may name a file."""
    trial = review.trial
    lost, left_out = gaps(trial.analysed.recording), _left_out(review)
    whole = not (lost or left_out or trial.repairs or presenting)
    summary = f"The recording lasts {clock(trial.duration_s)}."
    parts = [finding(summary + " Nothing was missing or had to be repaired." * whole)]
    if trial.repairs:
        parts += [html.H3("Repairs"), html.Ul([html.Li(repair) for repair in trial.repairs])]
    if left_out:
        parts += [html.H3("Left out"), html.Ul([html.Li(sentence) for sentence in left_out])]
    if lost:
        longest = sorted(lost, key=lambda gap: gap.start_s - gap.end_s)[:MOST_LISTED_GAPS]
        items = [
            html.Li([go_button(gap.start_s, gap.end_s), f" {gap.side} tool"])
            for gap in lost
            if gap in longest
        ]
        which = (
            f"The longest {len(items)} of {len(lost)} gaps" if len(lost) > len(items) else "Gaps"
        )
        parts += [
            html.H3(which),
            html.P("The tool was not tracked here. Gaps are kept out of metrics and moments."),
            html.Ul(items),
        ]
    return parts


def _left_out(review: Review) -> list[str]:
    signals, sentences = review.trial.signals, []
    for side in SIDES:
        if f"{side}.position" not in signals:
            sentences.append(
                f"There is no {side} tool, so its channels and all coordination are left out."
            )
            continue
        sentences += [
            f"The {side} tool has no {signal} signal, so {loss}."
            for signal, loss in LEFT_OUT.items()
            if f"{side}.{signal}" not in signals
        ]
    return sentences
