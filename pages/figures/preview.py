"""A file's motion under a proposed mapping."""

from collections.abc import Mapping

from engine.arrays import Floats
from engine.motion.recording import Side
from pages.figures import style
from pages.figures.style import Figure, axis


def positions(times: Floats, hands: Mapping[Side, Floats]) -> Figure:
    traces = [
        {
            "x": times.round(2),
            "y": position[:, at].round(1),
            "name": f"{side.capitalize()} {name}",
            "mode": "lines",
            "line": {"color": style.HAND_COLOURS[side], "dash": style.DASHES[at], "width": 1.5},
        }
        for side, position in hands.items()
        for at, name in enumerate("xyz")
    ]
    return style.figure(traces, xaxis=axis("Time (s)"), yaxis=axis("Position (mm)"))
