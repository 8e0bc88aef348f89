"""Bi-clustering: which trials stay within their own atoms, and which stray?"""

from typing import Any
from urllib.parse import quote

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html

from engine.motion.channels import channel_name
from engine.wording import counted
from engine.workflows import exploring
from engine.workflows.exploring import Blocks, Pair
from pages.components import learned
from pages.components.controls import keep_in_url, switch_between, task_title
from pages.components.graph import graph
from pages.components.layout import card, details, finding, how_to_read, table, toolbar
from pages.figures import biclustering as figures
from pages.figures import style
from pages.shell import context
from pages.shell.page import Page, View, address

TITLE, QUESTION = "Bi-clustering", "Which trials stay within their own atoms, and which stray?"
ORDERS = {"known": "By channel", "found": "Found from the codes"}
MOST_PAIRS = 12
LISTED_TRIALS = 10


def fill(view: View) -> list[Any]:
    task = str(view.task)
    cohort = exploring.whole_cohort(view.workspace, task)
    pairs = _offered(task)
    asked = [key for key in view.query.get("pairs", "").split(",") if key in pairs]
    if not asked:
        ranked = list(exploring.separation(view.workspace, cohort))
        asked = [_key(task, c) for c in dict.fromkeys([view.choice("channel", ranked), *ranked])][
            :3
        ]
    order = view.choice("order", ORDERS)
    sentence, figure, strays = _draw(task, tuple(asked), order, cohort.waiting)
    options = [{"value": key, "label": _name(pair, with_task=True)} for key, pair in pairs.items()]
    chooser = dmc.MultiSelect(
        id="blocks-pairs",
        label="Tasks and channels",
        data=options,
        value=asked,
        maxValues=MOST_PAIRS,
        searchable=True,
        hidePickedOptions=True,
        flex="1 1 20rem",
    )
    return [
        dcc.Store(id="blocks-task", data=task),
        card(
            None,
            toolbar(chooser, switch_between("blocks-order", "Order", ORDERS, order)),
            finding(sentence, id="blocks-finding"),
            how_to_read(
                "Each column is a trial's mean motion on one channel, and each row one of the "
                "reference's building blocks (atoms). Colour is how much of it the trial uses "
                "(its code). A trial strays when another block has more of its colour than its "
                "own dashed one. A pale column moved little, or in ways that cancel out."
            ),
            graph(figure, "Codes on the joined atoms", id="blocks-map", height=600),
            *learned.left_out_note(cohort),
            details(
                "The mathematics",
                html.P(
                    "The chosen channels' atoms are joined into one dictionary, and each trial's "
                    "mean repetition on each channel is coded against all of it, with α = 1. A "
                    "row is an atom and a column a trial. Motion that is like the reference's "
                    "puts its code in its own dashed block; a column strays when another block "
                    "takes more. Channels that move alike share their atoms, and so stray for no "
                    "fault of the trainee. The found order is spectral co-clustering of the codes."
                ),
            ),
        ),
        card("The trials that stray most", html.Div(strays, id="blocks-strays")),
    ]


def register(app: Dash) -> None:
    keep_in_url(app, "blocks-pairs", "pairs")
    keep_in_url(app, "blocks-order", "order")

    @app.callback(
        Output("blocks-finding", "children"),
        Output("blocks-map", "figure"),
        Output("blocks-strays", "children"),
        Input("blocks-pairs", "value"),
        Input("blocks-order", "value"),
        State("blocks-task", "data"),
    )
    def redraw(keys: list[str], order: str, task: str) -> tuple:
        return _draw(
            task, tuple(keys), order, exploring.whole_cohort(context.workspace(), task).waiting
        )


def _key(task: str, channel: str) -> str:
    return f"{quote(task, safe='')}:{channel}"  # the URL separates pairs with commas


def _offered(task: str) -> dict[str, Pair]:
    return {_key(*pair): pair for pair in exploring.joinable_pairs(context.workspace(), task)}


def _name(pair: Pair, *, with_task: bool) -> str:
    channel = channel_name(pair[1]).replace(" hand,", "")
    return f"{task_title(pair[0])}, {channel.lower()}" if with_task else channel


@context.cached
def _draw(task: str, keys: tuple[str, ...], order: str, waiting: int) -> tuple:
    """`waiting` is there for the cache, which must not keep a picture of half a cohort."""
    offered = _offered(task)
    pairs = [offered[key] for key in dict.fromkeys(keys) if key in offered][:MOST_PAIRS]
    if len(pairs) < 2:
        return "Choose two or more channels to compare.", style.figure([]), None
    blocks = exploring.cohort_blocks(context.workspace(), pairs)
    result = blocks.result
    block_names = [_name(pair, with_task=set(dict(pairs)) != {task}) for pair in pairs]
    links = [
        address("/review", trial=trial.id, channel=pairs[block][1])
        for trial, block in zip(blocks.trials, result.column_blocks, strict=True)
    ]
    names = [trial.name for trial in blocks.trials]
    figure = figures.heatmap(result, block_names, names, links, found=order == "found")
    return _sentence(blocks, order), figure, _strays(blocks, block_names)


def _sentence(blocks: Blocks, order: str) -> str:
    result = blocks.result
    shares = result.trial_shares()
    levels = ", ".join(f"{level}s {share:.0%}" for level, share in result.level_shares().items())
    strays = sum(bool(share.strays_in) for share in shares)
    who = f"{strays} of {counted(len(shares), 'trial')}" if strays else "No trial"
    sentence = (
        f"{who} {'stray' if strays > 1 else 'strays'}. On average {result.own_share.mean():.0%} "
        f"of a trial's code stays in its own block{f' ({levels})' if levels else ''}."
    )
    if order == "found":
        sentence += (
            f" The groups found agree {result.agreement:z.2f} with the channels (1 is exact)."
        )
    if len(result.column_keys) > figures.MOST_COLUMNS:
        sentence += f" An even sample of {figures.MOST_COLUMNS} columns is drawn."
    return sentence


def _strays(blocks: Blocks, block_names: list[str]) -> Any:
    trials = {trial.analysed.key: trial for trial in blocks.trials}
    rows = [
        [
            html.A(
                trial.name,
                href=address(
                    "/review", trial=trial.id, channel=blocks.pairs[share.strays_in[0]][1]
                ),
            ),
            (trial.level or "–").capitalize(),
            f"{share.own_share:.0%}",
            "; ".join(block_names[block] for block in share.strays_in),
        ]
        for share in [s for s in blocks.result.trial_shares() if s.strays_in][:LISTED_TRIALS]
        for trial in [trials[share.key]]
    ]
    if not rows:
        return html.P("None: every trial's own atoms explain it best.")
    return table(["Trial", "Level", "Code in its own blocks", "Strays on"], rows)


PAGE = Page(
    "/biclustering",
    TITLE,
    "biclustering",
    learned.page_of_task(TITLE, QUESTION, fill),
    register,
    "mentors",
)
