"""Dual-sparse coding examined: its atoms beside its rivals', its path and its descent."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.arrays import Floats
from pages.figures import style
from pages.figures.style import Figure, axis

if TYPE_CHECKING:
    from engine.assessment.method import Convergence, Dictionary, Path, TradeOff

TIME = "Time in a typical repetition (s)"


def unit_atoms(seconds: Floats, atoms: Floats, names: Sequence[str]) -> Figure:
    return style.numeric_figure(
        _atoms(seconds, atoms, names),
        xaxis=axis(TIME),
        yaxis=axis("Atom (unit length)"),
        showlegend=True,
    )


def rivals(seconds: Floats, dictionaries: Sequence["Dictionary"]) -> Figure:
    """The paper's Figure 8a–c."""
    traces, layout = [], {}
    for place, found in enumerate(dictionaries):
        suffix = str(place + 1) if place else ""
        names = [f"{found.name} atom {at + 1}" for at in range(len(found.atoms))]
        traces += [
            t | {"xaxis": f"x{suffix}"} for t in _atoms(seconds[::2], found.atoms[:, ::2], names)
        ]
        layout[f"xaxis{suffix}"] = axis(f"<b>{found.name}</b><br>Time (s)")
    grid = {"rows": 1, "columns": len(dictionaries), "xgap": 0.08}
    return style.numeric_figure(
        traces,
        grid=grid,
        yaxis=axis("Atom (unit length)"),
        showlegend=False,
        margin={"t": 16, "b": 64},
        **layout,
    )


def path(found: "TradeOff", chosen: "Path") -> Figure:
    looks = (
        (
            "From the mean curve",
            found.searched,
            {"mode": "lines+markers", "line": {"color": style.BLUE}, "marker": {"size": 5}},
        ),
        (
            "From ten boxes",
            found.from_ten_boxes,
            {"mode": "lines", "line": {"color": style.GREY, "dash": "dash"}},
        ),
        (
            "In use",
            chosen,
            {"mode": "markers", "marker": {"color": style.VERMILION, "symbol": "star", "size": 14}},
        ),
    )
    traces = [
        {
            "x": line.products,
            "y": values,
            "yaxis": f"y{row + 1}",
            "name": name,
            "legendgroup": name,
            "showlegend": row == 0,
        }
        | look
        for name, line, look in looks
        for row, values in enumerate((line.atom_counts, line.errors, line.overlaps))
    ]
    return _stacked(
        traces,
        axis(
            "αβ (larger is sparser)",
            type="log",
            dtick="D2",
            tickformat="~g",
            minorloglabels="complete",
        ),
        ("Atoms", "Error", "Overlap µ⁺"),
    )


def descent(own: "Convergence", from_boxes: "Convergence") -> Figure:
    """The paper's Figure 8d."""
    looks = (
        ("The atoms in use", own, {"color": style.BLUE}),
        ("From ten boxes", from_boxes, {"color": style.GREY, "dash": "dash"}),
    )
    traces = [
        {
            "x": np.arange(len(values)) + 1,
            "y": values,
            "yaxis": f"y{row + 1}",
            "name": name,
            "legendgroup": name,
            "showlegend": row == 0,
            "mode": "lines",
            "line": line,
        }
        for name, run, line in looks
        for row, values in enumerate(
            (run.objective, run.atom_penalty, run.atom_counts, run.overlaps)
        )
    ]
    return _stacked(traces, axis("Iteration"), ("Loss", "‖D‖₁", "Atoms", "Overlap µ⁺"))


def _stacked(traces: list[dict[str, Any]], across: dict[str, Any], titles: Sequence[str]) -> Figure:
    rows = {
        f"yaxis{row + 1 if row else ''}": axis(title, nticks=4) for row, title in enumerate(titles)
    }
    return style.numeric_figure(
        traces, grid={"rows": len(titles), "columns": 1, "ygap": 0.15}, xaxis=across, **rows
    )


def _atoms(seconds: Floats, atoms: Floats, names: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "x": seconds.round(2),
            "y": atom.round(4),
            "name": name,
            "mode": "lines",
            "line": {
                "color": style.series_colour(at),
                "dash": style.DASHES[at % len(style.DASHES)],
                "width": 2,
            },
        }
        for at, (atom, name) in enumerate(zip(atoms, names, strict=True))
    ]
