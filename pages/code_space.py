"""Code space: who moves like whom?"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from dash import Dash, Input, Output, State, dcc, html, no_update

from engine.assessment.code_space import discover_clusters
from engine.motion.channels import channel_name
from engine.motion.gestures import repetition_noun
from engine.motion.trial import LEVELS
from engine.workflows import exploring
from engine.workflows.assessing import Cohort
from engine.workflows.exploring import Points
from pages.components import learned
from pages.components.controls import keep_in_url, select, switch_between
from pages.components.graph import graph
from pages.components.layout import card, columns, details, finding, how_to_read, toolbar
from pages.figures import code_space as figures
from pages.figures import style
from pages.figures.code_space import Group, Scatter
from pages.shell import context
from pages.shell.page import Page, View, address

TITLE, QUESTION = "Code space", "Who moves like whom?"
ALL_CHANNELS = "all"
COLOURINGS = {"level": "Level", "trainee": "Trainee", "cluster": "Cluster"}
AXES = ("x", "y", "z")
CONTROLS = ("channel", "colour", "per", *AXES)
MANY_TRIALS = 150
HEIGHT = 620


def fill(view: View) -> list[Any]:
    cohort = exploring.whole_cohort(view.workspace, str(view.task))
    ranked = exploring.separation(view.workspace, cohort)
    channels = {name: channel_name(name) for name in cohort.learned.model.reference.moving}
    channels[ALL_CHANNELS] = "All channels together"
    units = {
        "repetition": repetition_noun(cohort.learned.model.structure, str(view.task)).capitalize(),
        "trial": "Trial",
    }
    has_levels = any(one.trial.level for one in cohort.assessed)
    chosen = {
        "channel": view.choice("channel", channels, next(iter(ranked), None)),
        "colour": view.choice("colour", COLOURINGS, "level" if has_levels else "trainee"),
        "per": view.choice("per", units, "trial" if len(cohort.assessed) > MANY_TRIALS else None),
        **{name: view.query.get(name) for name in AXES},
    }
    place: dict[str, Any] = {"task": view.task, "trial": view.trial and view.trial.id}
    sentence, solid, flat, flat_only, names, axes = _draw(cohort, place["trial"], chosen)
    pickers = [
        select(
            f"space-{name}",
            f"Axis {name}",
            dict(enumerate(names)),
            axes[min(at, len(axes) - 1)],
            150,
        )
        for at, name in enumerate(AXES)
    ]
    return [
        dcc.Store(id="space-place", data=place),
        card(
            None,
            toolbar(
                select("space-channel", "Channel", channels, chosen["channel"], 210),
                switch_between("space-colour", "Colour by", COLOURINGS, chosen["colour"]),
                switch_between("space-per", "One point for each", units, chosen["per"]),
                html.Div(toolbar(*pickers), id="space-axes", hidden=len(names) <= len(AXES)),
            ),
            finding(sentence, id="space-finding"),
            how_to_read(
                "Points that lie close together moved alike, which is style and no measure of "
                "skill. Each axis is a code: how much of one of the reference's building blocks "
                "the motion holds."
            ),
            html.Div(
                columns(
                    html.Div(
                        graph(solid, "Codes in three dimensions", id="space-solid", height=HEIGHT),
                        className="space-solid",
                    ),
                    graph(flat, "Codes in pairs", id="space-flat", height=HEIGHT),
                    widths="2fr 1fr",
                ),
                id="space-views",
                className=flat_only,
            ),
            how_to_read("Drag to turn the picture, and click a point to open its review."),
            *learned.left_out_note(cohort),
            details(
                "The mathematics",
                html.P(
                    "Each axis is an atom's code: its weight in one repetition, in units of half "
                    "the channel's usual span. With under three atoms, the residual joins them. "
                    "All channels together shows the principal directions of every code. The "
                    "region is a 95% prediction ellipsoid for a new repetition of the reference's "
                    "standard, from reference repetitions coded without their own trial. Clusters "
                    "are k-means on all axes, with the number that gives the best silhouette. The "
                    "page opens on the channel with the largest share of variance between levels."
                ),
            ),
        ),
    ]


def register(app: Dash) -> None:
    for name in CONTROLS:
        keep_in_url(app, f"space-{name}", name)

    @app.callback(
        Output("space-finding", "children"),
        Output("space-solid", "figure"),
        Output("space-flat", "figure"),
        Output("space-views", "className"),
        Output("space-axes", "hidden"),
        *(Output(f"space-{name}", "data") for name in AXES),
        *(Output(f"space-{name}", "value") for name in AXES),
        State("space-place", "data"),
        *(Input(f"space-{name}", "value") for name in CONTROLS),
    )
    def redraw(place: dict[str, Any], *values: str) -> tuple:
        cohort = exploring.whole_cohort(context.workspace(), place["task"])
        *pictures, names, axes = _draw(
            cohort, place["trial"], dict(zip(CONTROLS, values, strict=True))
        )
        options = [{"value": str(at), "label": name} for at, name in enumerate(names)]
        shown = [str(at) for at in axes] if len(names) > len(AXES) else values[-len(AXES) :]
        kept = [
            no_update if new == old else new
            for new, old in zip(shown, values[-len(AXES) :], strict=True)
        ]
        return *pictures, len(names) <= len(AXES), *[options] * len(AXES), *kept


def _draw(cohort: Cohort, trial_id: int | None, chosen: Mapping[str, Any]) -> tuple:
    channel = None if chosen["channel"] == ALL_CHANNELS else chosen["channel"]
    points = exploring.cohort_points(cohort, channel, chosen["per"])
    space, structure = points.space, cohort.learned.model.structure
    axes = _axes(len(space.axis_names), [chosen[name] for name in AXES])
    titles = [name if "(" in name else f"{name} code" for name in space.axis_names]
    if space.explained:
        titles = [
            f"{name} ({share:.0%})"
            for name, share in zip(space.axis_names, space.explained, strict=True)
        ]
    task = cohort.learned.record.task
    nouns = "trials" if chosen["per"] == "trial" else repetition_noun(structure, task, plural=True)
    groups, said = _GROUPINGS[chosen["colour"]](points)
    repetitions = [int(at) if at >= 0 else None for at in space.repetitions]
    noun = repetition_noun(structure, task)
    scatter = Scatter(
        space,
        axes,
        titles,
        groups,
        [
            t.name if at is None else f"{t.name}, {noun} {at + 1}"
            for t, at in zip(points.trials, repetitions, strict=True)
        ],
        [
            address("/review", trial=t.id, channel=channel, repetition=at)
            for t, at in zip(points.trials, repetitions, strict=True)
        ],
        np.array([trial.id == trial_id for trial in points.trials]),
    )
    flat_only = len(axes) < len(AXES)
    solid = style.figure([]) if flat_only else figures.in_three_dimensions(scatter)
    subject = channel_name(channel) if channel else "All channels together"
    sentence = f"{subject}: {said or _within_region(scatter, nouns)}"
    flat = figures.in_pairs(scatter, legend=flat_only)
    return sentence, solid, flat, "space-flat-only" if flat_only else "", space.axis_names, axes


def _axes(count: int, asked: list[str | None]) -> list[int]:
    """Each place keeps the axis that was asked for it, if it can; the rest take the first free."""
    if count <= len(AXES):
        return list(range(count))
    known = {str(at): at for at in range(count)}
    places = [
        known.get(one or "") if one not in asked[:at] else None for at, one in enumerate(asked)
    ]
    free = (at for at in range(count) if at not in places)
    return [next(free) if place is None else place for place in places]


def _by_level(points: Points) -> tuple[list[Group], None]:
    levels = np.array([trial.level for trial in points.trials], dtype=object)
    return [
        Group(
            (level or "no level").capitalize(),
            style.LEVEL_COLOURS[level],
            style.LEVEL_SYMBOLS[level],
            np.flatnonzero(levels == level),
        )
        for level in (*LEVELS, None)
    ], None


def _by_trainee(points: Points) -> tuple[list[Group], None]:
    names = np.array([trial.trainee for trial in points.trials], dtype=object)
    most = dict(Counter(names).most_common(len(style.SERIES)))
    named = [name for name in dict.fromkeys(names) if name in most]
    others = Group(
        "Everyone else",
        style.faded(style.GREY, 0.4),
        "circle",
        np.flatnonzero(~np.isin(names, named)),
    )
    return [*(_numbered(name, at, names == name) for at, name in enumerate(named)), others], None


def _by_cluster(points: Points) -> tuple[list[Group], str]:
    clusters = discover_clusters(points.space.points)
    count = int(clusters.labels.max()) + 1
    groups = [_numbered(f"Cluster {at + 1}", at, clusters.labels == at) for at in range(count)]
    if count == 1:
        return groups, "there are too few points to find clusters among."
    agreements = {
        "the levels": clusters.agreement([trial.level for trial in points.trials]) or 0,
        "who is operating": clusters.agreement([trial.trainee for trial in points.trials]) or 0,
    }
    best = max(agreements, key=agreements.__getitem__)
    distinct = "barely distinct " if clusters.silhouette < 0.25 else ""
    follow = (
        "They follow neither the levels nor who is operating"
        if agreements[best] < 0.1
        else f"They {'closely' if agreements[best] > 0.6 else 'partly'} follow {best}"
    )
    return (
        groups,
        f"the codes alone fall into {count} {distinct}clusters. {follow} (agreement "
        f"{agreements[best]:.2f}, where 1 is exact).",
    )


def _numbered(name: str, at: int, members: Any) -> Group:
    symbol = style.SYMBOLS[at % len(style.SYMBOLS)]
    return Group(name, style.series_colour(at), symbol, np.flatnonzero(members))


_GROUPINGS: dict[str, Any] = {"level": _by_level, "trainee": _by_trainee, "cluster": _by_cluster}


def _within_region(scatter: Scatter, nouns: str) -> str:
    region = scatter.space.region(scatter.axes)
    if region is None:
        return f"the reference has too few {nouns} to draw its region."
    inside = region.contains(scatter.space.points[:, list(scatter.axes)])
    shares = {g.name: inside[g.members].mean() for g in scatter.groups if len(g.members)}
    low, high = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
    whole = f"{inside.mean():.0%} of the {len(inside)} {nouns} lie within the reference's region"
    if shares[high] - shares[low] < 0.05:
        return f"{whole}, with little difference between the groups."
    return f"{whole}: from {shares[low]:.0%} ({low}) to {shares[high]:.0%} ({high})."


PAGE = Page(
    "/code-space",
    TITLE,
    "code-space",
    learned.page_of_task(TITLE, QUESTION, fill),
    register,
    "mentors",
)
