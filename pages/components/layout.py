"""The building blocks of a page. Their looks are in assets/styles/."""

from typing import Any, Literal

from dash import html


def icon(name: str) -> Any:
    """A local SVG, drawn in the colour of the text around it."""
    style = {"maskImage": f"url(/assets/icons/{name}.svg)"}
    return html.Span(className="icon", style=style, **{"aria-hidden": "true"})


def heading(title: str, question: str, *controls: Any, simulated: bool = False) -> Any:
    """A page's title, the question that it answers, and its main controls."""
    name = html.Div([html.H1(title), simulated_badge() if simulated else None], className="row")
    return html.Div(
        [html.Div([name, html.P(question, className="quiet")]), toolbar(*controls)],
        className="page-heading",
    )


def toolbar(*controls: Any) -> Any:
    """A row of controls. A presentation hides it."""
    return html.Div(list(controls), className="toolbar controls")


def simulated_badge() -> Any:
    return html.Span("Simulated data", className="badge tone-caution simulated")


def badge(text: str, tone: Literal["plain", "good", "caution"] = "plain") -> Any:
    return html.Span(text, className=f"badge tone-{tone}")


def card(title: str | None, *children: Any, actions: Any = None, **properties: Any) -> Any:
    top = html.Div([html.H2(title), actions], className="card-heading") if title else None
    return html.Section([top, *children], className="card", **properties)


def columns(*children: Any, widths: str | None = None) -> Any:
    """Side by side where there is room. `widths` is a CSS grid template, such as "2fr 1fr"."""
    style = {"--widths": widths or f"repeat({len(children)}, 1fr)"}
    return html.Div(list(children), className="columns", style=style)


def finding(sentence: Any, **properties: Any) -> Any:
    """The one sentence that says what a picture shows about this data."""
    return html.P(sentence, className="finding", **properties)


def how_to_read(words: Any) -> Any:
    """What a picture's parts mean. A presentation has its captions instead."""
    return html.P(words, className="quiet controls")


def notice(text: Any, *actions: Any, tone: Literal["plain", "good", "caution"] = "caution") -> Any:
    return html.Div([html.P(text), toolbar(*actions)], className=f"notice tone-{tone}")


def details(summary: str, *children: Any) -> Any:
    """The mathematics, one click behind the plain words."""
    return html.Details([html.Summary(summary), *children], className="details")


def table(header: list[Any], rows: list[list[Any]]) -> Any:
    """A short table. Long ones are grids."""
    return html.Table(
        [
            html.Thead(html.Tr([html.Th(name, scope="col") for name in header])),
            html.Tbody([html.Tr([html.Td(cell) for cell in row]) for row in rows]),
        ],
        className="table",
    )


def empty_state(title: str, next_step: str, *actions: Any) -> Any:
    return html.Section(
        [html.H2(title), html.P(next_step), toolbar(*actions)], className="card empty"
    )


def link_button(text: Any, href: str, **properties: Any) -> Any:
    return html.A(text, href=href, className="link-button", **properties)
