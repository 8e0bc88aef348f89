"""The reference's atoms, over its gestures and its own curves."""

from collections.abc import Callable
from textwrap import wrap
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.assessment.reference_model import Reference
from engine.motion.channels import channel_name
from engine.motion.gestures import gesture_name
from pages.figures import style
from pages.figures.style import Figure, axis, faded

MOST_CURVES = 40
OVERVIEW_CURVES = 20
OVERVIEW_STRIDE = 4
OVERVIEW_COLUMNS = 3
BAND = "rgba(128, 140, 155, 0.09)"
LETTERS_ACROSS = 90  # about how many fit along the time axis


def channel_atoms(
    reference: Reference, channel: str, task: str, noun: str, reviews: list[str | None]
) -> Figure:
    """Three rows: the curves, the trend, the patterns. `reviews` has a link for each curve."""
    model, seconds = reference.channels[channel], rounded(reference.seconds)
    shown = _spread(len(model.curves), MOST_CURVES)
    traces = [
        _line(seconds, model.curves[row], faded(style.GREY, 0.55), 1, model.unit)
        | {
            "name": f"A reference {noun}",
            "showlegend": row == 0,
            "legendgroup": "curves",
            "meta": reviews[row],
        }
        for row in shown
    ]
    traces.append(
        _line(seconds, model.typical, style.REFERENCE, 3, model.unit) | {"name": "Their mean"}
    )
    traces += [
        trace | {"yaxis": "y3" if j else "y2"}
        for j, trace in enumerate(_atoms(reference, channel, 1))
    ]
    names = [
        name | {"hovertext": style.plain(gesture_name(label, task))}
        for label, start, end in reference.steps_s
        if (name := step_name(label, task, start, end, axis_s=seconds[-1], most_lines=4))
    ]
    return style.numeric_figure(
        traces,
        xaxis=axis(
            f"Time in a typical {noun} (s)", anchor="y3", showgrid=False, range=[0, seconds[-1]]
        ),
        yaxis=axis(f"Motion ({model.unit})", domain=[0.56, 1]),
        yaxis2=axis(f"Trend ({model.unit})", domain=[0.29, 0.51]),
        yaxis3=axis(f"Patterns ({model.unit})", domain=[0, 0.24]),
        shapes=_bands(reference, "x", "paper"),
        annotations=names,
        legend={"y": 0, "yref": "container", "yanchor": "bottom"},
        margin={"t": 72, "b": 84},
    )


def step_name(
    label: str, task: str, start_s: float, end_s: float, *, axis_s: float, most_lines: int
) -> dict[str, Any] | None:
    """An annotation above a step: its name if that fits, else its label, else nothing."""
    room = max(round((end_s - start_s) / axis_s * LETTERS_ACROSS), 1)
    for text in (gesture_name(label, task), label):
        lines = wrap(text, room, break_long_words=False)
        if len(lines) <= most_lines and all(len(line) <= room for line in lines):
            return {
                "x": (start_s + end_s) / 2, "y": 1, "yref": "paper", "yanchor": "bottom",
                "showarrow": False, "text": "<br>".join(map(style.plain, lines)),
                "font": {"size": 12},
            }  # fmt: skip
    return None


def all_channels(reference: Reference, link: Callable[[str], str]) -> Figure:
    """A small panel for each channel. A click on one follows its `link`."""
    seconds = rounded(reference.seconds[::OVERVIEW_STRIDE])
    rows = overview_rows(reference)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"shapes": [], "annotations": []}
    named: set[str] = set()
    for place, (channel, model) in enumerate(reference.channels.items()):
        suffix = str(place + 1) if place else ""
        x, y = f"x{suffix}", f"y{suffix}"
        curves = model.curves[_spread(len(model.curves), OVERVIEW_CURVES), ::OVERVIEW_STRIDE]
        # One trace with breaks in it: a trace for each curve would take seconds to draw.
        broken = np.column_stack([curves, np.full(len(curves), np.nan)]).ravel()
        times = np.tile(np.append(seconds, np.nan), len(curves))
        grey = _line(times, broken, faded(style.GREY, 0.3), 1, model.unit)
        grey |= {"name": "Reference curves", "hoverinfo": "none", "hovertemplate": None}
        for trace in (grey, *_atoms(reference, channel, OVERVIEW_STRIDE)):
            name = trace["name"]
            shared = {"legendgroup": name, "showlegend": name not in named}
            traces.append(trace | shared | {"xaxis": x, "yaxis": y, "meta": link(channel)})
            named.add(name)
        last_row = place >= (rows - 1) * OVERVIEW_COLUMNS
        layout[f"xaxis{suffix}"] = axis(
            "Time (s)" if last_row else "", showgrid=False, range=[0, seconds[-1]]
        )
        layout[f"yaxis{suffix}"] = axis(model.unit.replace("°", "degrees"), nticks=5)
        layout["shapes"] += _bands(reference, x, f"{y} domain")
        title = f"<b>{channel_name(channel)}</b>{' (still)' if model.still else ''}"
        layout["annotations"].append(
            {"text": title, "x": 0, "y": 1, "xref": f"{x} domain", "yref": f"{y} domain",
             "xanchor": "left", "yanchor": "bottom", "showarrow": False}
        )  # fmt: skip
    grid = {
        "rows": rows,
        "columns": OVERVIEW_COLUMNS,
        "pattern": "independent",
        "xgap": 0.22,
        "ygap": 0.34,
    }
    legend = {"y": 1, "yref": "container", "yanchor": "top"}
    return style.numeric_figure(
        traces,
        grid=grid,
        legend=legend,
        margin={"t": 64},
        dragmode=False,
        **layout,
    )


def overview_rows(reference: Reference) -> int:
    return -(-len(reference.channels) // OVERVIEW_COLUMNS)


def _atoms(reference: Reference, channel: str, stride: int) -> list[dict[str, Any]]:
    model, seconds = reference.channels[channel], rounded(reference.seconds[::stride])
    traces = []
    for j, (name, curve) in enumerate(
        zip(model.atom_names, _at_usual_size(reference, channel), strict=True)
    ):
        colour = style.series_colour(j)
        trace: dict[str, Any] = _line(
            seconds, curve[::stride], colour, 2 if j else 3, model.unit
        ) | {"name": name}
        if j:
            trace["line"]["dash"] = style.DASHES[j % len(style.DASHES)]
            trace |= {"fill": "tozeroy", "fillcolor": faded(colour, 0.18)}
        traces.append(trace)
    return traces


def _at_usual_size(reference: Reference, channel: str) -> Floats:
    """Each atom times its root-mean-square code, since a pattern's codes may average to zero."""
    model = reference.channels[channel]
    place = list(reference.channels).index(channel)
    codes = np.ma.masked_invalid(reference.held_out.codes[:, place, : len(model.atoms)])
    sizes = np.copysign(np.sqrt((codes**2).mean(axis=0).filled(1)), codes.mean(axis=0).filled(1))
    return model.code_unit * sizes[:, None] * model.atoms


def _line(seconds: Floats, values: Floats, colour: str, width: float, unit: str) -> dict[str, Any]:
    return {
        "x": seconds,
        "y": rounded(values),
        "mode": "lines",
        "line": {"color": colour, "width": width},
        "hovertemplate": f"%{{y:.1f}} {unit} at %{{x:.1f}} s",
    }


def _bands(reference: Reference, x: str, y: str) -> list[dict[str, Any]]:
    return [
        {"type": "rect", "xref": x, "yref": y, "x0": start, "x1": end, "y0": 0, "y1": 1,
         "fillcolor": BAND, "line": {"width": 0}, "layer": "below"}
        for _, start, end in reference.steps_s[::2]
    ]  # fmt: skip


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def rounded(values: Floats) -> Floats:
    return np.round(values, 2)
