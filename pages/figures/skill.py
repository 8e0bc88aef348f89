"""A trial's tensor codes, what pushed its score, and the evidence from held-out trials."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.assessment.skill.estimate import LevelEstimate, ScoreEstimate
from engine.assessment.skill.evidence import HeldOut, LevelFigures
from engine.assessment.skill.features import FEATURES, push_phrase
from engine.motion.trial import LEVELS
from pages.figures import style
from pages.figures.style import Figure, axis, plain


def codes_by_level(estimate: LevelEstimate) -> Figure:
    levels, traces, middles, names = np.array(estimate.atom_levels), [], [], []
    for gap, level in enumerate(dict.fromkeys(estimate.atom_levels)):
        atoms = np.flatnonzero(levels == level)
        middles.append(atoms.mean() + gap)
        names.append(f"{level.capitalize()} atoms<br>{estimate.shares[level]:.0%} in all")
        traces.append(
            {"type": "bar", "x": atoms + gap, "y": estimate.codes[atoms].round(4), "name": level,
             "marker": {"color": style.LEVEL_COLOURS[level]}, "hovertemplate": "%{y:.1%}"}
        )  # fmt: skip
    return style.figure(
        traces,
        xaxis={"tickvals": middles, "ticktext": names, "showgrid": False},
        yaxis=axis("Share of the motion explained", tickformat=".0%"),
        showlegend=False,
    )


def pushes(estimate: ScoreEstimate) -> Figure:
    shown = [push for push in reversed(estimate.pushes) if abs(push.points) >= 0.005]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [push.points for push in shown],
        "y": [style.wrapped(FEATURES[push.feature].name, 26) for push in shown],
        "marker": {
            "color": [style.GREEN if push.points > 0 else style.VERMILION for push in shown]
        },
        "hovertext": [plain(push_phrase(push)) for push in shown],
        "hoverinfo": "text",
    }
    title = f"Points above or below the mean score, {estimate.mean:.1f}"
    return style.figure([trace], xaxis=axis(title, zeroline=True, zerolinecolor=style.GREY))


def confusion(figures: LevelFigures) -> Figure:
    names = [level.capitalize() for level in figures.levels]
    counts = [
        {"x": estimated, "y": stated, "text": str(count), "showarrow": False, "font": {"size": 16}}
        for stated, row in zip(names, figures.confusion, strict=True)
        for estimated, count in zip(names, row, strict=True)
    ]
    wash = [[0, style.faded(style.REFERENCE, 0.04)], [1, style.faded(style.REFERENCE, 0.6)]]
    trace = {
        "type": "heatmap", "x": names, "y": names, "z": figures.confusion.tolist(), "zmin": 0,
        "colorscale": wash, "showscale": False, "xgap": 3, "ygap": 3,
        "hovertemplate": "Stated %{y}, estimated %{x}: %{z} trials<extra></extra>",
    }  # fmt: skip
    return style.figure(
        [trace],
        xaxis=axis("Estimated level", showgrid=False),
        yaxis=axis("Stated level", showgrid=False, autorange="reversed"),
        annotations=counts,
    )


def predicted_against_rated(
    held_out: Sequence[HeldOut], trials: Mapping[str, tuple[str, str]]
) -> Figure:
    """`trials` gives each key's name and link."""
    rows = [r for r in held_out if r.key in trials and None not in (r.score, r.predicted_score)]
    scores = [value or 0 for row in rows for value in (row.score, row.predicted_score)] or [0]
    ends = [min(scores), max(scores)]
    line = {"color": style.GREY, "dash": "dot", "width": 1}
    traces: list[dict[str, Any]] = [
        {
            "x": ends,
            "y": ends,
            "mode": "lines",
            "line": line,
            "showlegend": False,
            "hoverinfo": "skip",
        }
    ]
    for level in (*LEVELS, None):
        if own := [row for row in rows if row.level == level]:
            marker = {"color": style.LEVEL_COLOURS[level], "symbol": style.LEVEL_SYMBOLS[level]}
            traces.append(
                {
                    "name": (level or "no level").capitalize(),
                    "mode": "markers",
                    "x": [row.score for row in own],
                    "y": [round(row.predicted_score or 0, 2) for row in own],
                    "marker": marker | {"size": 9 if len(rows) < 200 else 5, "opacity": 0.85},
                    "text": [plain(trials[row.key][0]) for row in own],
                    "customdata": [trials[row.key][1] for row in own],
                    "hovertemplate": "%{text}<br>Rated %{x}, estimated %{y:.1f}<extra></extra>",
                }
            )
    return style.figure(traces, xaxis=axis("Rated (points)"), yaxis=axis("Estimated (points)"))


def correlation_maps(signals: Sequence[str], maps: Mapping[str, Floats]) -> Figure:
    """Side by side, each under its title."""
    traces, layout = [], {}
    names = [name.capitalize() for name in signals]
    titles = []
    for place, (title, matrix) in enumerate(maps.items()):
        x = f"x{place + 1 if place else ''}"
        traces.append(
            {"type": "heatmap", "x": names, "y": names, "z": matrix.round(2), "xaxis": x,
             "coloraxis": "coloraxis", "hovertemplate": "%{x} with<br>%{y}: %{z}<extra></extra>"}
        )  # fmt: skip
        layout[x.replace("x", "xaxis")] = {
            "showgrid": False,
            "dtick": 1,
            "tickangle": -60,
            "tickfont": {"size": 10},
        }
        titles.append(
            {"text": f"<b>{title}</b>", "x": 0.5, "y": 1, "xref": f"{x} domain", "yref": "paper",
             "yanchor": "bottom", "showarrow": False}
        )  # fmt: skip
    bar = {"title": {"text": "Correlation", "side": "right"}, "thickness": 12, "outlinewidth": 0}
    return style.figure(
        traces,
        grid={"rows": 1, "columns": len(maps), "xgap": 0.06},
        yaxis={"showgrid": False, "dtick": 1, "autorange": "reversed", "tickfont": {"size": 11}},
        coloraxis={"colorscale": style.DIVERGING, "cmin": -1, "cmax": 1, "colorbar": bar},
        annotations=titles,
        **layout,
    )
