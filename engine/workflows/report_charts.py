"""The report's small charts, as SVG. They hold no text that a user typed."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from engine.assessment.result import Moment
from engine.motion.channels import channel_name
from engine.motion.kinematics import kinematics
from engine.motion.recording import samples
from engine.wording import clock
from engine.workflows.reviewing import Review, decomposition
from engine.workflows.tracking import Curve

INK, REFERENCE, MOMENT = "#1c2630", "#2f9aa3", "#e69f00"
# What a channel shows well. Time, pauses and small movements show in the speed.
SHAPES = ("route", "posture", "turn", "reach", "rotation", "excursion")
AROUND_S = 2.0
SIZE_INCHES = (3.1, 1.35)


def moment_chart(review: Review, moment: Moment) -> str:
    """The channel that shows the moment best, against the reference; else the tools' speeds."""
    figure, axes = _blank()
    start, end = max(moment.start_s - AROUND_S, 0), moment.end_s + AROUND_S
    of_shape = any(lead.metric.partition(".")[2] in SHAPES for lead in moment.evidence[:1])
    coding = review.assessment.coding if review.assessment and of_shape else None
    if (
        coding
        and moment.channel in coding.channels
        and moment.repetition in range(len(coding.codes))
    ):
        found = decomposition(review, int(moment.repetition or 0), str(moment.channel))
        shown = (found.times_s >= start) & (found.times_s <= end)
        times, band = found.times_s[shown], found.reference
        axes.fill_between(
            times, band.low[shown], band.high[shown], color=REFERENCE, alpha=0.22, lw=0
        )
        axes.plot(times, found.trajectory[shown], color=INK, lw=1.1)
        title = f"{channel_name(found.channel)} ({found.unit}); green: the reference"
    else:
        recording, part = review.trial.analysed.recording, samples(start, end)
        for side, hand in kinematics(recording).items():
            dashes = "--" if side == "left" else "-"
            axes.plot(recording.times[part], hand.speed[part], dashes, color=INK, lw=0.9)
        title = "Speed (mm/s); the left tool is dashed"
    axes.axvspan(moment.start_s, moment.end_s, color=MOMENT, alpha=0.13, lw=0, zorder=0)
    axes.xaxis.set_major_formatter(lambda seconds, _: clock(seconds).removesuffix(".0"))
    return _svg(figure, axes, title, "Time in the trial (min:s)")


def trend_chart(curve: Curve) -> str:
    figure, axes = _blank()
    if curve.band:
        axes.axhspan(curve.band.low, curve.band.high, color=REFERENCE, alpha=0.22, lw=0)
    axes.plot(curve.values, "o-", color=INK, lw=1, ms=3.5)
    ticks = np.arange(len(curve.values))[:: -(-len(curve.values) // 10)]
    axes.set_xticks(ticks, [str(curve.trials[at].attempt) for at in ticks])
    return _svg(
        figure, axes, "Rated score" if curve.metric.kind == "score" else "Time (s)", "Attempt"
    )


def _blank() -> tuple[Figure, Axes]:
    figure = Figure(SIZE_INCHES)
    axes = figure.add_axes((0.13, 0.26, 0.85, 0.6))
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#aab3bd")
    axes.tick_params(labelsize=7, length=2, color="#aab3bd")
    axes.yaxis.set_major_locator(MaxNLocator(3))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.margins(x=0.02)
    return figure, axes


def _svg(figure: Figure, axes: Axes, title: str, across: str) -> str:
    axes.set_title(title, fontsize=7.5, loc="left", y=1, pad=3)
    axes.set_xlabel(across, fontsize=7, labelpad=1)
    text = io.StringIO()
    FigureCanvasSVG(figure).print_svg(text)
    return text.getvalue()
