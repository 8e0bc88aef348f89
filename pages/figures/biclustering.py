"""The paper's Figure 7: every trial's codes on the joined dictionaries."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.arrays import Ints
from engine.assessment.biclustering import Biclustering
from engine.motion.trial import LEVELS
from pages.figures import style
from pages.figures.style import Figure, axis, plain

MOST_COLUMNS = 400  # beyond this a column is thinner than a pointer can pick


def shown_columns(result: Biclustering, found: bool) -> Ints:
    """In the known or the found order. Of too many, an even sample."""
    order = result.found_column_order if found else np.arange(len(result.column_keys))
    return order[np.linspace(0, len(order) - 1, min(len(order), MOST_COLUMNS)).round().astype(int)]


def heatmap(
    result: Biclustering,
    block_names: Sequence[str],
    names: Sequence[str],
    links: Sequence[str],
    found: bool,
) -> Figure:
    """From the top: each column's level, its codes, and its share of code in its own block."""
    columns = shown_columns(result, found)
    rows = result.found_row_order if found else np.arange(len(result.row_names))
    x = np.arange(len(columns))
    labels = [plain(f"{names[c]}: {block_names[result.column_blocks[c]]}") for c in columns]
    targets = [links[c] for c in columns]
    codes = result.codes[np.ix_(rows, columns)].round(2)
    limit = float(np.quantile(np.abs(codes), 0.995)) or 1.0
    traces: list[dict[str, Any]] = [
        {
            "type": "heatmap",
            "z": codes,
            "zmin": -limit,
            "zmax": limit,
            "colorscale": style.DIVERGING,
            "colorbar": {
                "title": {"text": "Code"},
                "thickness": 12,
                "len": 0.6,
                "y": 0.6,
                "outlinewidth": 0,
            },
            "text": [labels] * len(rows),
            "customdata": [targets] * len(rows),
            "hovertemplate": "%{text}<br>Code %{z}<extra></extra>",
        }
    ]

    def marks(name: str, members: Any, y: Any, hover: str, **looks: Any) -> None:
        if len(at := np.flatnonzero(members)):
            linked = {"hovertext": [labels[i] for i in at], "customdata": [targets[i] for i in at]}
            hovering = {"hovertemplate": f"%{{hovertext}}<br>{hover}<extra></extra>"}
            traces.append({"name": name, "x": x[at], "y": y[at]} | linked | hovering | looks)

    levels = np.array(result.column_levels, dtype=object)[columns]
    shares = result.own_share[columns].round(3)
    own = "%{y:.0%} of its code is in its own block"
    for level in (*LEVELS, None):
        name, colour = (level or "no level").capitalize(), style.LEVEL_COLOURS[level]
        marker = {
            "color": colour,
            "symbol": style.LEVEL_SYMBOLS[level],
            "size": 8 if len(x) < 130 else 5,
        }
        marks(
            name,
            levels == level,
            0 * x,
            name,
            mode="markers",
            marker=marker,
            yaxis="y2",
            legendgroup=name,
        )
        marks(
            name,
            levels == level,
            shares,
            own,
            type="bar",
            marker={"color": colour},
            yaxis="y3",
            legendgroup=name,
            showlegend=False,
        )
    stray = {"symbol": "x-thin", "size": 7, "line": {"color": style.VERMILION, "width": 2}}
    marks(
        "Strays",
        result.strays[columns],
        shares,
        own,
        mode="markers",
        marker=stray,
        yaxis="y3",
        cliponaxis=False,
    )

    column_groups = (result.column_groups if found else result.column_blocks)[columns]
    row_groups = (result.row_groups if found else result.row_blocks)[rows]
    outlines, middles, titles = [], [], []
    for group in np.unique(column_groups):
        across, down = np.flatnonzero(column_groups == group), np.flatnonzero(row_groups == group)
        middles.append(across.mean())
        titles.append(f"Group {group + 1}" if found else plain(block_names[group]))
        if len(down):
            outlines.append(
                {"type": "rect", "x0": across[0] - 0.5, "x1": across[-1] + 0.5, "y0": down[0] - 0.5,
                 "y1": down[-1] + 0.5, "line": {"color": style.GREEN, "width": 2, "dash": "dash"}}
            )  # fmt: skip
    atoms = [
        plain(f"{block_names[result.row_blocks[r]]}: {result.row_names[r].lower()}") for r in rows
    ]
    bare = {"showgrid": False, "fixedrange": True}
    return style.figure(
        traces,
        xaxis=axis(
            "Trials",
            anchor="y3",
            tickvals=middles,
            ticktext=titles,
            showgrid=False,
            range=[-0.5, len(x) - 0.5],
        ),
        yaxis={
            "domain": [0.24, 0.94],
            "tickvals": np.arange(len(rows)),
            "ticktext": atoms,
            "range": [len(rows) - 0.5, -0.5],
            **bare,
        },
        yaxis2={"domain": [0.95, 1], "tickvals": [0], "ticktext": ["Level"], **bare},
        yaxis3={
            "domain": [0, 0.2],
            "range": [0, 1],
            "tickvals": [0, 0.5, 1],
            "ticktext": ["0%", "In its own block: 50%", "100%"],
            "fixedrange": True,
        },
        shapes=outlines,
        barmode="overlay",
        bargap=0.15,
    )
