"""One look for every figure.

Figures are plain dictionaries, because validating a `go.Figure` takes longer than drawing it.
Backgrounds are clear and colours are mid-tones, so one figure suits both themes; the style sheet
recolours the text.
"""

import html
from textwrap import wrap
from typing import Any

Figure = dict[str, Any]

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, GOLD = (
    "#1f83c4", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a800",
)  # fmt: skip
INK = "#64748b"  # a trial's own motion
GREY = "#949eab"
REFERENCE = "#2f9aa3"
GRID = "rgba(128, 140, 155, 0.2)"
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, GOLD, "#8f6fd1", "#a0704b", INK)
# Colour is never the only cue. These symbols exist in both 2D and 3D.
SYMBOLS = (
    "circle",
    "square",
    "diamond",
    "cross",
    "x",
    "circle-open",
    "square-open",
    "diamond-open",
)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
LEVEL_COLOURS = {"novice": ORANGE, "intermediate": PINK, "expert": BLUE, None: GREY}
LEVEL_SYMBOLS = {"novice": "circle", "intermediate": "square", "expert": "diamond", None: "cross"}
HAND_COLOURS = {"left": SKY, "right": VERMILION}
DIVERGING = [
    [0, BLUE],
    [0.5, "rgba(31, 131, 196, 0)"],
    [0.5, "rgba(213, 94, 0, 0)"],
    [1, VERMILION],
]

_AXIS = {
    "gridcolor": GRID,
    "linecolor": GRID,
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 8},
}
_SCENE_AXIS = {
    "gridcolor": "#a9b1bc",
    "color": "#7d8794",
    "showbackground": False,
    "zeroline": False,
}
TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#3f4a57"},
        "paper_bgcolor": "rgba(0, 0, 0, 0)",
        "plot_bgcolor": "rgba(0, 0, 0, 0)",
        "colorway": SERIES,
        "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "scene": {"xaxis": _SCENE_AXIS, "yaxis": _SCENE_AXIS, "zaxis": _SCENE_AXIS},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#1f2933", "bordercolor": "#1f2933", "font": {"color": "#fff"}},
        "modebar": {"color": GREY, "activecolor": REFERENCE},
    }
}
_FIXED_AXIS = _AXIS | {"automargin": False, "ticklabeloverflow": "allow"}
_FIXED = {
    "xaxis": _FIXED_AXIS,
    "yaxis": _FIXED_AXIS,
    "margin": {"l": 60, "r": 16, "t": 40, "b": 48},
}
_NUMERIC_TEMPLATE = {"layout": TEMPLATE["layout"] | _FIXED}


def figure(traces: list[dict[str, Any]], **layout: Any) -> Figure:
    return {"data": traces, "layout": {"template": TEMPLATE, **layout}}


def numeric_figure(traces: list[dict[str, Any]], **layout: Any) -> Figure:
    """For axes that bear only numbers. Its margins are fixed, since fitting them draws it twice."""
    return figure(traces, template=_NUMERIC_TEMPLATE, **layout)


def axis(title: str, **properties: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **properties}


def plain(text: str) -> str:
    """Users' text for a label or hover. Plotly would follow its tags and fill in its `%{...}`."""
    return html.escape(text, quote=False).replace("%", "&#37;")


def wrapped(text: str, width: int) -> str:
    """`plain`, on lines of about `width` letters."""
    return "<br>".join(map(plain, wrap(text, width)))


def series_colour(index: int) -> str:
    """The colour of atom, trainee or cluster number `index`, from 0, on every page."""
    return SERIES[index % len(SERIES)]


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"
