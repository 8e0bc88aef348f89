"""What the recording holds: repairs, gaps, and what is left out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from dash import html

from engine.motion.kinematics import runs
from engine.motion.recording import RATE_HZ, Recording, Side
from engine.motion.trial import Span
from engine.wording import clock
from engine.workflows.reviewing import Review
from pages.components.layout import finding
from pages.review.widgets import go_button

MOST_LISTED_GAPS = 30


@dataclass(frozen=True)
class Gap(Span):
    side: Side


def gaps(recording: Recording) -> list[Gap]:
    return [
        Gap(first / RATE_HZ, end / RATE_HZ, side)
        for side, hand in recording.hands.items()
        for first, end in runs(np.isnan(hand.position[:, 0])).tolist()
    ]


def panel(review: Review, presenting: bool) -> list[Any]:
    """A presentation is not told of repairs, which may name a file."""
    trial = review.trial
    lost = gaps(trial.analysed.recording)
    whole = not (lost or trial.repairs or presenting)
    summary = f"The recording lasts {clock(trial.duration_s)}."
    parts = [finding(summary + " Nothing was missing or had to be repaired." * whole)]
    if trial.repairs:
        parts += [html.H3("Repaired or missing"), html.Ul([html.Li(one) for one in trial.repairs])]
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
