"""The baseline for the interfaces: Dash with Surgeme's libraries, and one trivial callback."""

import socket
from typing import Any

import dash
import dash_ag_grid  # noqa: F401 - importing it adds its script to the page
import dash_mantine_components as dmc
import numpy as np
import waitress
from dash import Input, Output, dcc, html


def curve(turns: str) -> dict[str, Any]:
    return {"data": [{"y": np.sin(np.linspace(0, float(turns), 300)).round(3)}]}


def main() -> None:
    dash._dash_renderer._set_react_version("19.2.4")
    app = dash.Dash(__name__)
    chart = html.Div(dcc.Graph(id="chart", figure=curve("1")), className="chart")
    picker = dmc.Select(id="turns", data=list(map(str, range(1, 10))), value="1")
    app.layout = dmc.MantineProvider(html.Div([picker, chart], className="page"))
    app.callback(Output("chart", "figure"), Input("turns", "value"), prevent_initial_call=True)(
        curve
    )
    listener = socket.create_server(("127.0.0.1", 0))
    server = waitress.create_server(app.server, sockets=[listener], threads=8)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    server.run()


if __name__ == "__main__":
    main()
