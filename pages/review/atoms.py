"""One repetition taken apart: a channel's atoms, against the reference's ranges."""

from typing import Any

import numpy as np
from dash import html

from engine.assessment.coding_result import Decomposition, shift_phrase
from engine.motion.channels import channel_name
from engine.wording import number, with_unit
from engine.workflows import reviewing
from engine.workflows.reviewing import Review
from pages.components.graph import graph
from pages.components.layout import columns, details, finding, table
from pages.figures import decomposition as figures
from pages.figures.style import series_colour
from pages.review.widgets import against_range

WHAT_ATOMS_ARE = (
    "An atom is a building block of this channel, learned from the reference: one trend and a few "
    "local patterns. The motion is rebuilt as its resting level plus each atom times its code. A "
    "size is the code in real units: how far that atom moves the curve at its peak. A pattern may "
    "slide earlier or later where that fits better, and the residual is what no atom explains. A "
    "range is where 95% of new repetitions of the reference's standard should fall. One figure "
    "outside its range, among so many, is not yet a finding."
)


def panel(review: Review, repetition: int, channel: str, shifted: bool) -> list[Any]:
    parts = reviewing.decomposition(review, repetition, channel)
    name = f"{review.noun.capitalize()} {repetition + 1}, {channel_name(channel).lower()}"
    moments = [point.moment for point in review.to_work_on]
    figure = figures.decomposition(
        parts, shifted, review.trial.task, review.structure.gestures, moments
    )
    held_out = " This trial is part of the reference, so its ranges were made without it."
    return [
        finding(f"{name}: {_verdict(parts)}"),
        columns(
            graph(figure, f"{name}: motion, atoms and residual", height=520),
            html.Div(_atoms_table(parts, shifted), className="stack"),
            widths="minmax(0, 1fr) 23rem",
        ),
        details(
            "What are atoms and codes?", html.P(WHAT_ATOMS_ARE + held_out * review.in_reference)
        ),
    ]


def _verdict(parts: Decomposition) -> str:
    if parts.still:
        span = with_unit(number(parts.span), parts.unit)
        return f"the reference barely moves this channel, so it has no atoms. Here it spans {span}."
    codes, usual = parts.after.codes, parts.code_range
    if np.isnan(usual.low).all():
        return "the reference is too small to give its atoms a range."
    beyond = np.fmax(usual.low - codes, codes - usual.high) / (usual.high - usual.low + 1e-9)
    beyond = np.where(parts.judged, np.nan_to_num(beyond), 0)
    if beyond.max(initial=0) > 0:
        j = int(beyond.argmax())
        size, low, high = (number(x[j] * parts.heights[j]) for x in (codes, usual.low, usual.high))
        return (
            f"the size of {'the trend' if j == 0 else parts.atom_names[j].lower()} is "
            f"{with_unit(size, parts.unit)}, where the reference's is "
            f"{with_unit(f'{low} to {high}', parts.unit)}."
        )
    if parts.after.residual > parts.residual_range.high:
        rest = with_unit(number(parts.after.residual), parts.unit)
        return (
            f"the atoms are of the usual size, but {rest} of the motion is explained by none of "
            "them, which is more than in the reference."
        )
    return "every atom, and what is left over, lies within the reference's range."


def _atoms_table(parts: Decomposition, shifted: bool) -> list[Any]:
    fit, usual, unit = parts.after if shifted else parts.before, parts.code_range, parts.unit
    rows: list[list[Any]] = []
    for j, name in enumerate(parts.atom_names):
        told = [f"code {number(fit.codes[j], 2)}"]
        told += [shift_phrase(parts.shifts_s[j])] if j and shifted and fit.codes[j] else []
        label = html.Div(name, className="atom-name", style={"--colour": series_colour(j)})
        size, low, high = (x[j] * parts.heights[j] for x in (fit.codes, usual.low, usual.high))
        # The ranges are those of shifted codes, so unshifted ones are not held against them.
        cell = against_range(size, low if shifted else None, high, unit)
        facts = [html.Small(fact, className="quiet") for fact in told]
        rows.append(
            [[label, *facts], cell] if parts.judged[j] else [label, "Its step was not made"]
        )
    residual, span = parts.residual_range, parts.span_range
    low = float(residual.low) if shifted else None
    rows.append(["Residual", against_range(fit.residual, low, float(residual.high), unit)])
    rows.append(["Whole span", against_range(parts.span, float(span.low), float(span.high), unit)])
    before, after = (with_unit(number(r.residual), unit) for r in (parts.before, parts.after))
    effect = (
        f"The residual is what no atom explains: {before} with the patterns fixed, {after} slid."
    )
    return [
        table(["Atom", "Size, and the reference's range"], rows),
        None if parts.still else html.P(effect, className="quiet"),
    ]
