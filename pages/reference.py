"""Reference: what does the expert do?"""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Dash, Input, Output, State, dcc, html

from engine.errors import Refusal
from engine.motion.channels import channel_name, is_rotation
from engine.motion.gestures import gesture_name, repetition_noun
from engine.wording import counted
from engine.workflows import models
from engine.workflows.catalogue import TrialInfo, list_trials
from pages.components import learned
from pages.components.controls import keep_in_url, on_press, select
from pages.components.graph import graph
from pages.components.layout import card, details, finding, heading, how_to_read, table, toolbar
from pages.figures import atoms
from pages.figures.style import Figure
from pages.shell import context
from pages.shell.page import Page, View, address

TITLE, QUESTION = "Reference", "What does the expert do?"
NAMED_TRIALS = 24
PANEL_HEIGHT = 205
WHAT_ATOMS_ARE = (
    "The motion on top is the sum of a few building blocks, called atoms: one trend that runs "
    "throughout, and local patterns that vary from one time to the next. Each is drawn at its "
    "usual size."
)
WHAT_CHANNELS_ARE = (
    "A channel is one signal of one hand. Its x, y and z are where the tool's tip is; roll is the "
    "twist about the tool's shaft, and pitch and yaw are its tilts. Click a panel to see it large."
)


def layout(view: View) -> Any:
    if view.task is None:
        return [heading(TITLE, QUESTION), learned.no_trials(view)]
    top = [
        learned.task_heading(view, TITLE, QUESTION),
        dcc.Store(id="reference-task", data=view.task),
    ]
    if not models.is_learned(view.workspace, view.task):
        return [*top, _first_choice(view)]
    current = models.load_model(view.workspace, view.task)
    reference = current.model.reference
    channel = view.choice("channel", reference.channels, reference.widest)
    names = {name: channel_name(name) for name in reference.channels}
    sentence, figure = _channel(view.task, channel)
    overview = atoms.all_channels(
        reference, lambda name: address("/reference", task=view.task, channel=name)
    )
    return [
        *top,
        learned.out_of_date_notice(view),
        _standard(view, current),
        card(
            "One channel's atoms",
            finding(sentence, id="reference-finding"),
            how_to_read(WHAT_ATOMS_ARE),
            graph(figure, "Atoms of one channel", id="reference-atoms", height=560),
            actions=toolbar(select("reference-channel", "Channel", names, channel)),
        ),
        card(
            "Every channel",
            how_to_read(WHAT_CHANNELS_ARE),
            graph(
                overview,
                "Atoms of every channel",
                height=90 + PANEL_HEIGHT * atoms.overview_rows(reference),
            ),
            _mathematics(current),
        ),
    ]


def register(app: Dash) -> None:
    keep_in_url(app, "reference-channel", "channel")
    app.callback(
        Output("reference-finding", "children"),
        Output("reference-atoms", "figure"),
        Input("reference-channel", "value"),
        State("reference-task", "data"),
    )(lambda channel, task: _channel(task, channel))

    @on_press(app, "reference-rule", states=[State("reference-task", "data")])
    def learn_by_rule(rule: str, task: str) -> None:
        context.start_job("learn", task=task, rule=rule)

    @app.callback(
        Input("reference-learn-chosen", "n_clicks"),
        State("reference-chosen", "value"),
        State("reference-task", "data"),
    )
    def learn_from_chosen(_: int, chosen: list[str], task: str) -> None:
        trials = list_trials(context.workspace(), task)
        ids = [
            t.id for t in trials if {f"trial {t.id}", f"trainee {t.trainee_id}"} & set(chosen or ())
        ]
        if not ids:
            raise Refusal("No trial is chosen; pick trainees or trials in the box first.")
        context.start_job("learn", task=task, reference_ids=ids)


def _first_choice(view: View) -> Any:
    if not view.workspace.viewer.can_edit:
        return learned.not_learned(view)
    rules = models.available_rules(view.trials)
    if not rules:
        advice = (
            "No trial has a score or is marked expert, so choose the trials that should be the "
            "standard. You can also set levels on the Trials page."
        )
        return card("Choose the reference", finding(advice), _chooser(view, ()))
    rule, *others = rules
    return card(
        "Learn the reference",
        finding(
            f"Every trial will be compared with {models.RULE_PHRASES[rule]}: "
            f"{_who(rules[rule])}. Learning takes a few seconds."
        ),
        toolbar(
            learned.first_step(str(view.task), view.trials, "standard"),
            *map(_rule_button, others),
        ),
        details("Choose other trials", _chooser(view, ())),
    )


def _standard(view: View, current: models.Learned) -> Any:
    record, model = current.record, current.model
    used = {int(key) for key in model.reference.trial_keys}
    visible = [trial for trial in view.trials if trial.id in used]
    who = _who(visible) if view.workspace.viewer.is_mentor else counted(len(used), "trial")
    steps = ", ".join(gesture_name(label, record.task) for label, _, _ in model.reference.steps_s)
    noun = repetition_noun(model.structure, record.task)
    typical = f"A typical {noun} takes {model.reference.seconds[-1]:.0f} s"
    parts = [
        finding(
            f"The reference is {models.RULE_PHRASES[record.rule]}: {who}. "
            f"{typical}{f': {steps}' if steps else ''}."
        ),
        html.Div(_trial_links(visible), className="row controls"),
    ]
    if unused := len(record.reference_ids) - len(used):
        parts.append(html.P(f"{unused} more were chosen but not used.", className="quiet"))
    if not view.workspace.viewer.can_edit:
        return card("The standard", *parts)
    if visible and not (model.structure.recogniser or model.structure.matcher or steps):
        mark = html.A("mark one repetition", href=address("/review", trial=visible[0].id))
        advice = "Trials are compared whole. If the exercise repeats, as stitches do, "
        parts.append(how_to_read([advice, mark, " and the feedback will name each one."]))
    others = [
        _rule_button(rule) for rule in models.available_rules(view.trials) if rule != record.rule
    ]
    chooser = details("Choose other trials", _chooser(view, record.reference_ids))
    return card("The standard", *parts, chooser, actions=toolbar(*others))


def _who(trials: list[TrialInfo]) -> str:
    people = list(dict.fromkeys(trial.trainee for trial in trials))
    named = " and ".join(filter(None, [", ".join(people[:-1]), *people[-1:]]))
    count = counted(len(trials), "trial")
    return f"{count} by {named if 0 < len(people) <= 6 else f'{len(people)} people'}"


def _trial_links(trials: list[TrialInfo]) -> list[Any]:
    links: list[Any] = [
        html.A(trial.name, href=address("/review", trial=trial.id), className="badge tone-plain")
        for trial in trials[:NAMED_TRIALS]
    ]
    more = len(trials) - len(links)
    return [*links, html.Span(f"and {more} more", className="quiet") if more else None]


def _rule_button(rule: str) -> Any:
    text = "Use the experts" if rule == "experts" else "Use the best-rated quarter"
    return dmc.Button(text, id={"reference-rule": rule}, variant="default")


def _chooser(view: View, chosen: tuple[int, ...]) -> Any:
    def described(trial: TrialInfo) -> str:
        return f"{trial.name} (rated {trial.score.total:g})" if trial.score else trial.name

    trials = view.trials
    people = {trial.trainee_id: trial.trainee for trial in trials}
    options = [
        {
            "group": "Trainees",
            "items": [
                {"value": f"trainee {key}", "label": f"All by {name}"}
                for key, name in people.items()
            ],
        },
        {
            "group": "Trials",
            "items": [{"value": f"trial {t.id}", "label": described(t)} for t in trials],
        },
    ]
    kept = (
        [f"trial {t.id}" for t in trials if t.id in chosen] if len(chosen) <= NAMED_TRIALS else []
    )
    return toolbar(
        dmc.MultiSelect(
            id="reference-chosen",
            label="Trainees or trials",
            data=options,
            value=kept,
            searchable=True,
            clearable=True,
            clearButtonProps={"aria-label": "Clear the choice"},
            limit=100,
            placeholder="Click to choose",
            flex=1,
        ),
        dmc.Button("Learn from these", id="reference-learn-chosen"),
    )


def _channel(task: str, channel: str) -> tuple[str, Figure]:
    model = models.load_model(context.workspace(), task).model
    reference, noun = model.reference, repetition_noun(model.structure, task)
    found = reference.channel(channel)
    visible = {trial.id for trial in list_trials(context.workspace(), task)}
    owners = [int(reference.trial_keys[owner]) for owner in reference.owners]
    reviews = [
        address("/review", trial=i, channel=channel) if i in visible else None for i in owners
    ]
    figure = atoms.channel_atoms(reference, channel, task, noun, reviews)
    if not len(found.atoms):
        return (
            f"The reference barely moves this channel within a {noun}, so it has no atoms.",
            figure,
        )
    extent = f"{found.scale:.0f}°" if is_rotation(channel) else f"{found.scale:.0f} mm"
    patterns = len(found.atoms) - 1
    owned = channel_name(channel).lower().replace(",", "'s")
    sentence = (
        f"The {owned} spans about {extent} in a {noun}. The trend and "
        f"{counted(patterns, 'local pattern')} account for {1 - found.error**2:.0%} of that motion."
    )
    return sentence, figure


def _mathematics(current: models.Learned) -> Any:
    rows = [
        [channel_name(name), len(model.atoms)]
        + [
            f"{value:.2f}" if np.isfinite(value) and len(model.atoms) else "–"
            for value in (model.alpha, model.beta, model.error, model.overlap)
        ]
        for name, model in current.model.reference.channels.items()
    ]
    return details(
        "The mathematics",
        html.P(
            "Each channel's curves X are written as codes C times atoms D, by minimising "
            "½‖X − CD‖² + α‖C‖₁ + β‖D‖₁. Error is ‖X − CD‖ / ‖X‖. Overlap, µ⁺, runs from 0, where "
            f"no two atoms share a moment, to 1. Model: {current.record.label}."
        ),
        table(["Channel", "Atoms", "α", "β", "Error", "Overlap"], rows),
    )


PAGE = Page("/reference", TITLE, "reference", layout, register)
