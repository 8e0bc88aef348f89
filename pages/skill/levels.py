"""Each level's atoms as correlation maps, and the couplings between the hands that differ."""

from typing import Any

from dash import Dash, Input, Output, State, html

from engine.assessment.skill.model import LevelMaps, SkillModel
from engine.errors import Refusal
from engine.wording import signed
from engine.workflows import skill
from pages.components.controls import keep_in_url, select
from pages.components.graph import graph
from pages.components.layout import card, finding, table, toolbar
from pages.figures import skill as figures
from pages.figures.style import Figure
from pages.shell import context
from pages.shell.page import View

MEANS = "mean"
LISTED_COUPLINGS = 5


def layout(view: View, model: SkillModel) -> Any:
    maps = model.maps
    if maps is None:
        return None
    most = max(map(len, maps.atoms.values()))
    options = {MEANS: "Each level's mean"} | {
        str(at): f"Atom {at} of each level" for at in range(1, most + 1)
    }
    chosen = view.choice("atom", options)
    return card(
        "What sets the levels apart",
        finding(_sentence(maps)),
        html.P(
            "Each map shows which of the tools' movements rise and fall together.",
            className="quiet",
        ),
        graph(_maps(maps, chosen), "Correlation maps", id="skill-maps", height=480),
        _couplings(maps),
        actions=toolbar(select("skill-atom", "Show", options, chosen, 220)),
    )


def register(app: Dash) -> None:
    keep_in_url(app, "skill-atom", "atom")

    @app.callback(
        Output("skill-maps", "figure"), Input("skill-atom", "value"), State("skill-task", "data")
    )
    def redraw(chosen: str, task: str) -> Figure:
        checked = skill.load_skill(context.workspace(), task)
        if checked is None or checked.model.maps is None:
            raise Refusal("The estimates have changed; reload the page.")
        return _maps(checked.model.maps, chosen)


def _maps(maps: LevelMaps, chosen: str) -> Figure:
    shown = maps.means
    if chosen != MEANS:
        at = int(chosen) - 1
        shown = {
            f"{level}, atom {chosen}": atoms[at]
            for level, atoms in maps.atoms.items()
            if at < len(atoms)
        }
    return figures.correlation_maps(
        maps.signals, {name.capitalize(): m for name, m in shown.items()}
    )


def _sentence(maps: LevelMaps) -> str:
    if not maps.couplings:
        return "These recordings do not show how the two hands work together."
    return maps.couplings[0].text


def _couplings(maps: LevelMaps) -> Any:
    if not maps.couplings:
        return None
    levels = list(maps.couplings[0].by_level)
    rows = [
        [
            f"{c.left.capitalize()} with {c.right}",
            *(signed(c.by_level[level], 2) for level in levels),
            "Yes" if c.clear else "No",
        ]
        for c in maps.couplings[:LISTED_COUPLINGS]
    ]
    return table(
        ["Coupling between the hands", *map(str.capitalize, levels), "Beyond chance"], rows
    )
