"""One channel's atoms under settings that can be changed, and how they came about."""

from dataclasses import asdict
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Dash, Input, Output, State, dcc, html

from engine.assessment.reference_model import MAX_ATOMS, ChannelSettings
from engine.dualsparse.atoms import coherence
from engine.motion.channels import channel_name
from engine.wording import counted
from engine.workflows import examining, models
from engine.workflows.examining import Tried
from pages.components.controls import keep_in_url, select
from pages.components.graph import graph
from pages.components.layout import card, columns, finding, table, toolbar
from pages.figures import method as figures
from pages.shell import context
from pages.shell.page import View

# Each setting's label, what it does, and its control's limits.
SETTINGS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "alpha": ("α", "Larger gives fewer codes", {"min": 0.01, "step": 0.1}),
    "beta": ("β", "Larger gives shorter atoms", {"min": 0.001, "step": 0.1}),
    "gamma": ("γ", "Shift by the paper's rule", {"min": 0, "step": 0.1}),
    "n_atoms": (
        "Atoms",
        "How many to aim for",
        {"min": 1, "max": MAX_ATOMS, "allowDecimal": False},
    ),
}
EXPLAINED = (
    "path-finding",
    "path",
    "descent-finding",
    "descent",
    "rivals-finding",
    "rivals",
    "rivals-table",
    "shifts",
)


def layout(view: View) -> list[Any]:
    task = str(view.task)
    reference = models.load_model(view.workspace, task).model.reference
    channel = view.choice("channel", reference.moving, reference.widest)
    place = {"task": task, "channel": channel}
    tried = examining.try_settings(view.workspace, task, channel, None)
    sentence, atoms = _atoms(tried)
    said = dict(zip(EXPLAINED, _explained(task, channel, tried.settings), strict=True))
    inputs = [
        dmc.NumberInput(
            id=f"method-{name}",
            label=label,
            description=effect,
            placeholder="Automatic",
            value=getattr(tried.settings, name),
            debounce=120,
            decimalScale=3,
            w=165,
            **limits,
        )
        for name, (label, effect, limits) in SETTINGS.items()
    ]
    picker = select(
        "method-channel", "Channel", {c: channel_name(c) for c in reference.moving}, channel
    )
    save = dmc.Button(
        "Save as the reference",
        id="method-save",
        disabled=True,
        display=None if view.workspace.viewer.can_edit else "none",
    )

    def says(name: str) -> Any:
        return finding(said[name], id=f"method-{name}")

    def chart(name: str, description: str, height: int) -> Any:
        return graph(said[name], description, id=f"method-{name}", height=height)

    return [
        dcc.Store(id="method-place", data=place),
        dcc.Store(id="method-tried", data=asdict(tried.settings)),
        card(
            "Try other settings",
            toolbar(picker, *inputs, save),
            finding(sentence, id="method-finding"),
            graph(atoms, "The channel's atoms", id="method-atoms", height=320),
        ),
        columns(
            card(
                "How the sparsity was chosen",
                says("path-finding"),
                chart("path", "The path over αβ", 400),
            ),
            card("Convergence", says("descent-finding"), chart("descent", "Convergence", 400)),
        ),
        card(
            "Beside other ways to learn atoms",
            says("rivals-finding"),
            chart("rivals", "Three dictionaries", 320),
            html.Div(said["rivals-table"], id="method-rivals-table"),
        ),
        columns(
            card(
                "Floating atoms",
                html.P(
                    "A local pattern may slide a little in time, to meet a movement that came "
                    "early or late.",
                    className="quiet",
                ),
                html.Div(said["shifts"], id="method-shifts"),
            ),
            card(
                "Stability",
                html.P(
                    "Do the same atoms come back from other starts, and without one of the trials?",
                    className="quiet",
                ),
                html.Div(id="method-stability"),
                toolbar(dmc.Button("Measure stability", id="method-measure", variant="default")),
            ),
        ),
    ]


def register(app: Dash) -> None:
    keep_in_url(app, "method-channel", "channel", redraw=True)
    place, tried = State("method-place", "data"), State("method-tried", "data")

    # The atoms come first; what takes longer follows from "method-tried".
    @app.callback(
        Output("method-finding", "children"),
        Output("method-atoms", "figure"),
        Output("method-save", "disabled"),
        Output("method-tried", "data"),
        place,
        *(Input(f"method-{name}", "value") for name in SETTINGS),
    )
    def redraw_atoms(where: dict[str, str], *values: Any) -> tuple:
        # A box that is empty, or half typed, holds a string.
        given = {n: v for n, v in zip(SETTINGS, values, strict=True) if isinstance(v, int | float)}
        found = _tried(where, given)
        return *_atoms(found), found.is_saved, asdict(found.settings)

    @app.callback(
        *(
            Output(
                f"method-{name}", "figure" if name in ("path", "descent", "rivals") else "children"
            )
            for name in EXPLAINED
        ),
        Output("method-stability", "children"),
        Input("method-tried", "data"),
        place,
    )
    def explain(given: dict[str, Any], where: dict[str, str]) -> tuple:
        return *_explained(where["task"], where["channel"], ChannelSettings(**given)), None

    @app.callback(
        Output("method-stability", "children", allow_duplicate=True),
        Input("method-measure", "n_clicks"),
        place,
        tried,
        running=[(Output("method-measure", "loading"), True, False)],
    )
    def measure_stability(_: int, where: dict[str, str], given: dict[str, Any]) -> Any:
        return _stability(_tried(where, given))

    @app.callback(Input("method-save", "n_clicks"), place, tried)
    def save(_: int, where: dict[str, str], given: dict[str, Any]) -> None:
        settings = ChannelSettings(**given)
        context.start_job(
            "learn",
            **examining.saving_arguments(
                context.workspace(), where["task"], where["channel"], settings
            ),
        )


def _tried(where: dict[str, str], given: dict[str, Any]) -> Tried:
    return examining.try_settings(
        context.workspace(), where["task"], where["channel"], ChannelSettings(**given)
    )


def _atoms(tried: Tried) -> tuple[str, Any]:
    model = tried.model
    sentence = (
        f"With α = {model.alpha:g} and β = {model.beta:.3g}, {counted(len(model.atoms), 'atom')} "
        f"account for {1 - model.error**2:.0%} of the reference's motion, and overlap by "
        f"{model.overlap:.2f} (µ⁺; µ is {coherence(model.atoms):.2f}). "
        + ("These are the saved atoms." if tried.is_saved else "These are not saved.")
    )
    return sentence, figures.unit_atoms(tried.reference.seconds, model.atoms, model.atom_names)


@context.cached
def _explained(task: str, channel: str, settings: ChannelSettings) -> tuple:
    from engine.assessment import method

    tried = examining.try_settings(context.workspace(), task, channel, settings)
    model = tried.model
    own, boxes = (method.convergence(model, settings, start) for start in (False, True))
    paths, rivals = examining.backdrop(context.workspace(), tried)
    ours = method.own_dictionary(model)
    dictionaries = [*rivals, ours]
    rises = np.diff(own.objective).max(initial=0) > 1e-9 * own.objective[0]
    shifts = [
        [rule.name, f"{rule.residual_cut:z.1%}", f"{rule.worse:.0%}"]
        for rule in method.compare_shift_rules(model)
    ]
    return (
        "Sparser atoms overlap less but fit worse. The star is the trade in use, αβ = "
        f"{model.alpha * model.beta:.3g}.",
        figures.path(paths, method.in_use(model)),
        f"The loss {'did not always fall' if rises else 'never rose'} over "
        f"{counted(len(own.objective), 'iteration')}. "
        f"From the paper's ten boxes, {boxes.atom_counts[-1]} survive.",
        figures.descent(own, boxes),
        f"The dual-sparse atoms overlap by {ours.overlap:.2f}, against "
        + " and ".join(f"{rival.overlap:.2f} for {rival.name.lower()}" for rival in rivals)
        + " dictionary learning. Atoms that overlap less are easier to read as steps.",
        figures.rivals(tried.reference.seconds, dictionaries),
        table(
            ["Learning", "Atoms", "Error", "Likeness µ", "Overlap µ⁺"],
            [
                [d.name, len(d.atoms), *(f"{v:.2f}" for v in (d.error, d.coherence, d.overlap))]
                for d in dictionaries
            ],
        ),
        table(["Shift chosen by", "Residual cut by", "Repetitions made worse"], shifts),
    )


def _stability(tried: Tried) -> Any:
    from engine.assessment.method import stability

    found = stability(tried.reference, tried.model, tried.settings)
    rows = [
        [name, f"{np.median(cosines):.3f}", f"{cosines.min():.3f}"]
        for name, cosines in (
            ("Ten other starts", found.seeds),
            ("One trial left out", found.left_out),
        )
        if cosines.size
    ]
    return table(["Learned again with", "Median cosine (1 is the same)", "Lowest"], rows)
