"""Learning curves, their CUSUM, the path through code space, and who needs what."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats
from engine.assessment import progress
from engine.assessment.code_space import CodeSpace
from engine.assessment.cohort import NeedsTable
from engine.motion.gestures import gesture_name
from engine.workflows.tracking import Curve
from pages.figures import style
from pages.figures.code_space import region_outline
from pages.figures.style import Figure, axis, faded, plain

MOST_OTHERS = 400


def learning_curve(curve: Curve, links: Sequence[str]) -> Figure:
    """The values with the reference's band and the mark, and under them the CUSUM."""
    x = np.arange(len(curve.values))
    ends = [-0.4, len(x) - 0.6]
    traces: list[dict[str, Any]] = []
    if band := curve.band:
        traces.append(
            {
                "x": ends + ends[::-1],
                "y": [band.low] * 2 + [band.high] * 2,
                "name": "Reference's range",
                "mode": "none",
                "fill": "toself",
                "fillcolor": faded(style.REFERENCE, 0.15),
                "hoverinfo": "skip",
            }
        )
    linked = {
        "x": x,
        "customdata": list(links),
        "text": [plain(trial.name) for trial in curve.trials],
    }
    met = curve.met or [False] * len(x)
    traces.append(
        linked
        | {
            "y": curve.values,
            "name": "Attempts (filled: mark met)" if curve.mark else "Attempts",
            "mode": "lines+markers",
            "line": {"color": style.INK},
            "marker": {
                "size": 11,
                "line": {"width": 2},
                "color": [style.GREEN if hit else style.INK for hit in met],
                "symbol": ["circle" if hit else "circle-open" for hit in met],
            },
            "hovertemplate": f"%{{text}}<br>%{{y:.{curve.metric.decimals}f}}<extra></extra>",
        }
    )
    if mark := curve.mark:
        limits = [limit for limit in (mark.low, mark.high) if limit is not None]
        traces += [
            _level(ends, limit, "Mark", "y", legend=at == 0) for at, limit in enumerate(limits)
        ]
        steps = {
            "y": progress.cusum(met),
            "yaxis": "y2",
            "mode": "lines+markers",
            "showlegend": False,
        }
        hover = "%{text}<br>Tally %{y:.1f}<extra></extra>"
        traces.append(linked | steps | {"line": {"color": style.BLUE}, "hovertemplate": hover})
        traces.append(_level(ends, progress.CUSUM_LIMIT, "Limit", "y2", legend=False))
    every = -(-len(x) // 20)
    attempts = [trial.attempt for trial in curve.trials]
    unit = "" if curve.metric.unit in ("unitless", "count", "r") else f" ({curve.metric.unit})"
    return style.figure(
        traces,
        xaxis=axis(
            "Attempt",
            tickvals=x[::every],
            ticktext=attempts[::every],
            range=ends,
            showgrid=False,
            anchor="y2" if mark else "y",
        ),
        yaxis=axis(style.wrapped(curve.metric.name + unit, 22), domain=[0.32 if mark else 0, 1]),
        yaxis2=axis("Tally<br>(CUSUM)", domain=[0, 0.24], nticks=4, rangemode="tozero"),
    )


def _level(ends: list[float], value: float, name: str, y: str, *, legend: bool) -> dict[str, Any]:
    line = {"color": style.GREEN, "dash": "dash", "width": 1.5}
    return {
        "x": ends,
        "y": [value] * 2,
        "yaxis": y,
        "name": name,
        "mode": "lines",
        "line": line,
        "showlegend": legend,
        "hoverinfo": "skip",
    }


def path(
    space: CodeSpace,
    own: Bools,
    names: Sequence[str],
    attempts: Sequence[int],
    links: Sequence[str],
) -> Figure:
    """One trainee's attempts, joined in order, among everyone else's."""

    def points(members: Any, **looks: Any) -> dict[str, Any]:
        x, y = space.points[members][:, :2].round(2).T.copy()
        return {
            "x": x,
            "y": y,
            "hovertext": [plain(names[i]) for i in members],
            "hoverinfo": "text",
            "customdata": [links[i] for i in members],
            **looks,
        }

    others, mine = np.flatnonzero(~own), np.flatnonzero(own)
    traces = region_outline(space, (0, 1))
    if len(others):
        grey = {"color": faded(style.GREY, 0.6), "size": 6}
        sample = others[:: -(-len(others) // MOST_OTHERS)]
        traces.append(points(sample, name="Other trials", mode="markers", marker=grey))
    marker = {
        "color": style.VERMILION,
        "size": 12,
        "symbol": ["circle"] * (len(mine) - 1) + ["star"],
    }
    traces.append(
        points(
            mine,
            name="Attempts (star: latest)",
            mode="lines+markers+text",
            marker=marker,
            line={"color": style.VERMILION, "width": 1.5},
            text=np.take(attempts, mine),
            textposition=_outwards(space.points[mine][:, :2]),
        )
    )
    return style.figure(
        traces, xaxis=axis("Main difference in style"), yaxis=axis("Second difference in style")
    )


def _outwards(points: Floats) -> list[str]:
    """Each point's number goes on the side away from its nearest neighbour."""
    around = [
        *("middle right", "top right", "top center", "top left"),
        *("middle left", "bottom left", "bottom center", "bottom right"),
    ]
    if len(points) < 2:
        return ["top center"]
    apart = points[:, None] - points
    distances = np.linalg.norm(apart, axis=2) + np.diag(np.full(len(points), np.inf))
    x, y = apart[np.arange(len(points)), distances.argmin(axis=1)].T
    return [around[round(turn) % 8] for turn in np.arctan2(y, x) * 4 / np.pi]


def needs(
    table: NeedsTable,
    task: str,
    names: Mapping[str, str],
    links: Mapping[tuple[str, str | None], str],
) -> Figure:
    """A row for each trainee in `names`. `links` has each cell's address."""
    cells = [[table.cells.get((who, gesture)) for gesture in table.gestures] for who in names]
    titles = [gesture_name(one, task) if one else "the whole task" for one in table.gestures]
    hovers = [
        [
            ""
            if need is None
            else plain(f"{name}, {title}") + f"<br>{plain(need.topic or 'No moment')}"
            for title, need in zip(titles, row, strict=True)
        ]
        for name, row in zip(names.values(), cells, strict=True)
    ]
    trace = {
        "type": "heatmap",
        "z": [[need and round(need.deviation, 2) for need in row] for row in cells],
        "zmin": 0.7,
        "zmax": 3,
        "colorscale": [[0, faded(style.VERMILION, 0.03)], [1, faded(style.VERMILION, 0.75)]],
        "colorbar": {
            "title": {"text": "Distance from the reference", "side": "right"},
            "thickness": 12,
            "outlinewidth": 0,
        },
        "texttemplate": "%{z:.1f}",
        "hovertext": hovers,
        "hoverinfo": "text",
        "hoverongaps": False,
        "customdata": [[links.get((who, gesture)) for gesture in table.gestures] for who in names],
        "xgap": 3,
        "ygap": 3,
    }
    wrapped = [style.wrapped(title, 13) for title in titles]
    return style.figure(
        [trace],
        xaxis={
            "tickvals": np.arange(len(titles)),
            "ticktext": wrapped,
            "side": "top",
            "showgrid": False,
            "tickangle": 0,
            "tickfont": {"size": 11},
        },
        yaxis={
            "tickvals": np.arange(len(names)),
            "ticktext": [plain(name) for name in names.values()],
            "autorange": "reversed",
            "showgrid": False,
        },
    )
