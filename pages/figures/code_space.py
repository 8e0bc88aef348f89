"""Codes as points, in three dimensions and in pairs, around the reference's region."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.assessment.code_space import CodeSpace
from pages.figures import style
from pages.figures.style import Figure, axis, faded, plain

CROWD = 600  # from this many points on, markers shrink and 2D views use WebGL
REGION = "Reference's region"


@dataclass(frozen=True)
class Group:
    name: str
    colour: str
    symbol: str
    members: Ints


@dataclass(frozen=True)
class Scatter:
    space: CodeSpace
    axes: Sequence[int]
    axis_titles: Sequence[str]
    groups: Sequence[Group]
    labels: Sequence[str]
    links: Sequence[str]
    chosen: Bools  # the points of the trial that was carried here from another page


def in_three_dimensions(scatter: Scatter) -> Figure:
    traces = [trace | {"type": "scatter3d"} for trace in _markers(scatter, scatter.axes, 0.55)]
    if region := scatter.space.region(scatter.axes):
        traces.append(_cage(region.boundary(37)))
    titles = {
        f"{name}axis": axis(scatter.axis_titles[a], nticks=6)
        for name, a in zip("xyz", scatter.axes, strict=True)
    }
    camera = {"eye": {"x": 1.45, "y": -1.45, "z": 0.75}, "center": {"x": 0, "y": 0, "z": -0.15}}
    return style.figure(
        traces,
        scene={**titles, "aspectmode": "cube", "camera": camera},
        uirevision="turned",
        legend={"itemsizing": "constant"},
        margin={"l": 0, "r": 0, "b": 0},
    )


def in_pairs(scatter: Scatter, *, legend: bool = False) -> Figure:
    """One panel for each pair of the axes, stacked."""
    pairs = list(combinations(scatter.axes, 2))
    kind = "scattergl" if len(scatter.labels) >= CROWD else "scatter"
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {}
    for place, pair in enumerate(pairs):
        suffix = str(place + 1) if place else ""
        panel = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": legend}
        traces += [trace | panel for trace in region_outline(scatter.space, pair)]
        traces += [
            trace | panel | {"type": kind}
            for trace in _markers(scatter, pair, 1 if legend else 0.7)
        ]
        for name, chosen in zip("xy", pair, strict=True):
            layout[f"{name}axis{suffix}"] = axis(scatter.axis_titles[chosen], nticks=6)
    grid = {"rows": len(pairs), "columns": 1, "pattern": "independent", "ygap": 0.3}
    return style.numeric_figure(traces, grid=grid, **layout)


def region_outline(space: CodeSpace, pair: Sequence[int]) -> list[dict[str, Any]]:
    """The reference's region on two axes, if it has one."""
    region = space.region(pair)
    if region is None:
        return []
    x, y = region.boundary(48).round(3).T.copy()
    fill = {"fill": "toself", "fillcolor": faded(style.REFERENCE, 0.1), "hoverinfo": "skip"}
    line = {"mode": "lines", "line": {"color": style.REFERENCE, "width": 1}}
    return [{"x": x, "y": y, "name": REGION, **fill, **line}]


def _cage(mesh: Floats) -> dict[str, Any]:
    """Lines, since even a see-through surface keeps the pointer from the points inside it."""
    hoops = np.concatenate([mesh[6:-1:6], mesh.swapaxes(0, 1)[:-1:3]])
    apart = np.pad(hoops, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    x, y, z = apart.reshape(-1, 3).round(3).T.copy()
    line = {"mode": "lines", "line": {"color": style.REFERENCE, "width": 2}, "opacity": 0.7}
    return {
        "type": "scatter3d",
        "x": x,
        "y": y,
        "z": z,
        "name": REGION,
        "hoverinfo": "skip",
        **line,
    }


def _markers(scatter: Scatter, axes: Sequence[int], scale: float) -> list[dict[str, Any]]:
    size = scale * (5 if len(scatter.labels) >= CROWD else 9)

    def trace(name: str, members: Ints, marker: dict[str, Any]) -> dict[str, Any]:
        coordinates = scatter.space.points[members][:, list(axes)].round(2).T.copy()
        return dict(zip("xyz", coordinates, strict=False)) | {
            "name": plain(name),
            "mode": "markers",
            "marker": marker,
            "text": [plain(scatter.labels[i]) for i in members],
            "customdata": [scatter.links[i] for i in members],
            "hovertemplate": "%{text}<extra></extra>",
        }

    traces = [
        trace(
            g.name,
            g.members,
            {"color": g.colour, "symbol": g.symbol, "size": size, "opacity": 0.85},
        )
        for g in scatter.groups
        if len(g.members)
    ]
    if scatter.chosen.any():
        ring = {
            "color": style.VERMILION,
            "symbol": "circle-open",
            "size": scale * 20,
            "line": {"width": 2},
        }
        traces.append(trace("The trial you came from", np.flatnonzero(scatter.chosen), ring))
    return traces
