"""The one place that builds a `dcc.Graph`."""

from typing import Any

from dash import dcc, html

from pages.figures.style import Figure

CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,  # the button would upload the chart to Plotly
    "responsive": True,
    "modeBarButtonsToRemove": [
        "toImage",
        "select2d",
        "lasso2d",
        "zoomIn2d",
        "zoomOut2d",
        "autoScale2d",
    ],
}


def graph(figure: Figure, description: str, *, id: Any = None, height: int = 360) -> Any:
    """A chart with buttons that save it. `description` names it for screen readers and files.

    A point whose `customdata` is an address within the app, or starts with one, opens it.
    A whole trace can carry its address in `meta`.
    """
    identity = {} if id is None else {"id": id}
    saves = [
        html.Button(kind.upper(), title=f"Save as {kind.upper()}", **{"data-save": kind})
        for kind in ("png", "svg")
    ]
    return html.Figure(
        [
            dcc.Graph(
                figure=figure, config=CONFIG, style={"height": f"{height / 16}rem"}, **identity
            ),
            html.Div(saves, className="chart-saves controls"),
        ],
        className="chart",
        **{"aria-label": description},
    )
