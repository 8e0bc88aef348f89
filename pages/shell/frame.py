"""What stands around every page: the menu, the job bar and the theme."""

from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from flask import g

from pages.components.layout import icon
from pages.shell import job_bar, presenting
from pages.shell.registry import PAGES
from pages.shell.sign_in import account_menu

SEA = [
    "#e6f5f6", "#cfe9eb", "#a3d4d8", "#72bec4", "#4cabb3",
    "#2f9aa3", "#12808a", "#0b6e75", "#085a60", "#04464b",
]  # fmt: skip
THEME = {
    "colors": {"sea": SEA},
    "primaryColor": "sea",
    "primaryShade": {"light": 7, "dark": 6},
    "defaultRadius": "md",
    "fontFamily": "system-ui, sans-serif",
    "cursorType": "pointer",
}


def layout() -> Any:
    if "workspace" not in g:  # Dash builds it once to check it, before anyone has signed in
        return html.Div()
    viewer = g.workspace.viewer
    links = [
        html.A([icon(page.icon), html.Span(page.title)], href=page.path, className="menu-item")
        for page in PAGES
        if page.is_for(viewer)
    ]
    theme_switch = dmc.ColorSchemeToggle(
        lightIcon=icon("theme"),
        darkIcon=icon("theme"),
        variant="subtle",
        color="gray",
        size="lg",
        **{"aria-label": "Switch between light and dark"},
    )
    sidebar = html.Header(
        [
            html.A(
                [html.Img(src="/assets/icons/logo.svg", alt=""), "Surgeme"],
                href="/",
                className="brand",
            ),
            html.Nav(links, className="menu", **{"aria-label": "Pages"}),
            presenting.start_button() if viewer.is_mentor else None,
            html.Div([theme_switch, account_menu(viewer)], className="sidebar-foot"),
        ],
        className="sidebar",
    )
    return dmc.MantineProvider(
        [
            html.A("Skip to the page", href="#page", className="skip-link"),
            html.Div(
                [
                    presenting.tour_bar() if viewer.presenting else sidebar,
                    html.Main([*job_bar.layout(viewer), html.Div(id="page", tabIndex=-1)]),
                ],
                className="frame presenting" if viewer.presenting else "frame",
            ),
            html.Div(id="warm-up", hidden=True),  # filled by charts.js
            dcc.Store(id="route"),
            dcc.Store(id="redraw"),
            dmc.NotificationContainer(id="notices", position="bottom-center"),
        ],
        theme=THEME,
        defaultColorScheme="auto",
    )
