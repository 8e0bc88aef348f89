"""One repetition on the trial's own clock: its curve taken apart, and its pace."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.assessment.coding_result import Decomposition, Timing
from engine.motion.trial import Gesture, Span
from pages.figures import style
from pages.figures.atoms import BAND, rounded, step_name
from pages.figures.style import Figure, axis, faded


def decomposition(
    parts: Decomposition,
    shifted: bool,
    task: str,
    gestures: Sequence[Gesture],
    moments: Sequence[Span],
) -> Figure:
    """Three rows: the motion against the reference, each atom's share, and the residual."""
    fit, other = (parts.after, parts.before) if shifted else (parts.before, parts.after)
    made = np.isfinite(parts.times_s)
    times, unit = parts.times_s[made], parts.unit

    def line(name: str, values: Floats, colour: str, width: float, dash: str = "solid") -> dict:
        return _line(name, times, values[made], unit, color=colour, width=width, dash=dash)

    edge = {"hoverinfo": "skip", "hovertemplate": None, "legendgroup": "range"}
    traces = [
        line("Reference's range", parts.reference.low, style.REFERENCE, 0) | edge
        | {"showlegend": False},
        line("Reference's range", parts.reference.high, style.REFERENCE, 0) | edge
        | {"fill": "tonexty", "fillcolor": faded(style.REFERENCE, 0.16)},
        line("Typical", parts.reference.centre, style.REFERENCE, 1.5),
        line("This trial", parts.trajectory, style.INK, 3),
        line("Rebuilt from atoms", fit.curve, style.VERMILION, 1.75, "dash"),
    ]  # fmt: skip
    for j, name in enumerate(parts.atom_names):
        colour, row = style.series_colour(j), {"yaxis": "y2", "legendgroup": name}
        share = line(name, fit.shares[j], colour, 2, style.DASHES[j % len(style.DASHES)]) | row
        if j:
            share |= {"fill": "tozeroy", "fillcolor": faded(colour, 0.18)}
            ghost = f"{name}, {'fixed' if shifted else 'slid to fit'}"
            traces.append(
                line(ghost, other.shares[j], faded(colour, 0.45), 1) | row | {"showlegend": False}
            )
        traces.append(share)
    rest = {
        "yaxis": "y3",
        "fill": "tozeroy",
        "fillcolor": faded(style.GREY, 0.25),
        "showlegend": False,
    }
    traces.append(line("Residual", fit.remainder, style.GREY, 1.25) | rest)
    return style.figure(
        traces,
        yaxis=axis(f"Motion ({unit})", domain=[0.5, 1]),
        yaxis2=axis(f"Atoms<br>({unit})", domain=[0.24, 0.45], nticks=4),
        yaxis3=axis(f"Residual<br>({unit})", domain=[0, 0.18], nticks=3),
        legend={"y": 0, "yref": "container", "yanchor": "bottom", "traceorder": "normal"},
        **_on_trial_clock(times, task, gestures, moments, anchor="y3"),
    )


def warp(timing: Timing, task: str, gestures: Sequence[Gesture], moments: Sequence[Span]) -> Figure:
    """The line climbs wherever the trial is slower than the reference, and falls where quicker."""
    made = np.isfinite(timing.trial_s)
    times, usual = timing.trial_s[made], timing.reference_s[made]
    behind = (times - times[0]) - (usual - usual[0])
    traces = [
        _line("The reference's pace", times, 0 * times, "s", color=style.REFERENCE, width=1.5),
        _line("This trial", times, behind, "s", color=style.INK, width=3)
        | {"fill": "tonexty", "fillcolor": faded(style.GREY, 0.15)},
    ]
    return style.figure(
        traces,
        yaxis=axis("Behind the reference (s)"),
        legend={"y": 0, "yref": "container", "yanchor": "bottom", "traceorder": "normal"},
        **_on_trial_clock(times, task, gestures, moments, anchor="y"),
    )


def _line(name: str, times: Floats, values: Floats, unit: str, **look: Any) -> dict[str, Any]:
    return {
        "name": name,
        "x": np.round(times, 3),
        "y": rounded(values),
        "mode": "lines",
        "line": look,
        "hovertemplate": f"{name}: %{{y:.1f}} {unit} at %{{x:.1f}} s<extra></extra>",
    }


def _on_trial_clock(
    times: Floats, task: str, gestures: Sequence[Gesture], moments: Sequence[Span], anchor: str
) -> dict[str, Any]:
    """The axis, steps and moments. `trial_clock` has the replay draw its cursor on the chart."""
    start, end = float(times[0]), float(times[-1])
    steps = [g for g in gestures if start < (g.start_s + g.end_s) / 2 < end]
    bands: list[tuple[Span, str, float]] = [(step, BAND, 0.0) for step in steps[::2]]
    bands += [(moment, style.ORANGE, 0.988) for moment in moments]
    names = [
        step_name(step.label, task, step.start_s, step.end_s, axis_s=end - start, most_lines=2)
        for step in steps
    ]
    return {
        "meta": {"trial_clock": True},
        "xaxis": axis("Time in the trial (s)", anchor=anchor, showgrid=False, range=[start, end]),
        "shapes": [
            {"type": "rect", "yref": "paper", "x0": span.start_s, "x1": span.end_s, "y0": foot,
             "y1": 1, "fillcolor": colour, "line": {"width": 0}, "layer": "below"}
            for span, colour, foot in bands
        ],
        "annotations": [name for name in names if name],
        "margin": {"t": 44},
    }  # fmt: skip
