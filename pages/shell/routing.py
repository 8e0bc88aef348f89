"""From a URL to a page, and from a page's controls back to the URL."""

import logging
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from dash import Dash, Input, Output, html

from engine.errors import Refusal
from pages.components.controls import keep_in_url
from pages.components.layout import empty_state, link_button
from pages.shell import context
from pages.shell.page import Page, View
from pages.shell.registry import PAGES


def page_at(url: str) -> Page | None:
    return next((page for page in PAGES if page.path == urlsplit(url).path), None)


def register(app: Dash) -> None:
    # The address is read when the page is built, since controls change it without telling Dash.
    app.clientside_callback(
        "() => ({url: location.pathname + location.search, asked: Date.now()})",
        Output("route", "data"),
        Input("redraw", "data"),
        prevent_initial_call=False,
    )
    app.clientside_callback(
        "() => { surgeme.markMenu(); surgeme.warmCharts(); }", Input("page", "children")
    )
    keep_in_url(app, "task", "task", redraw=True)

    @app.callback(Output("page", "children"), Input("route", "data"))
    def show_page(route: dict[str, Any]) -> Any:
        # A fresh id makes React drop the last page's state instead of reusing it.
        return html.Div(_build(route["url"]), id=f"page-{route.get('asked')}", className="page")


def _build(url: str) -> Any:
    workspace, page = context.workspace(), page_at(url)
    home = link_button("Go to the trials", "/")
    if page is None or not page.is_for(workspace.viewer):
        return empty_state("There is no such page here", "Choose one from the menu.", home)
    try:
        return page.layout(View.of(workspace, dict(parse_qsl(urlsplit(url).query))))
    except Refusal as refusal:
        return empty_state("This cannot be shown", str(refusal), home)
    except Exception:
        # Otherwise the last page would stay, under this page's address.
        logging.getLogger(__name__).exception("A page failed")
        return empty_state("Something went wrong", "The server's output has the details.", home)
