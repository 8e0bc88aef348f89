"""The words for moments and strengths. They describe the motion, and claim no cause or harm."""

import math
from dataclasses import dataclass

from engine.assessment.result import Evidence
from engine.assessment.survey import Row, feature_hand, feature_kind
from engine.motion.gestures import gesture_name
from engine.motion.metrics import METRICS
from engine.motion.trial import Structure


@dataclass(frozen=True)
class Wording:
    """One thing that can be said of one kind of figure."""

    kind: str
    sign: int  # +1 speaks of more than the reference, −1 of less, 0 of the same
    topic: str
    said: str  # of the trial
    usual: str  # of the reference
    least: float = 0.0  # the smallest difference from the typical figure that is worth a word


# The most telling first: a pause or a regrasp says more than the time that it cost.
# fmt: off
FINDINGS = (
    Wording("pause", +1, "Long pause",
            "{tools} stood still for {value}", "pauses for up to {high}", 1.5),
    Wording("grasps", +1, "Extra grasps",
            "the {hand} jaws closed {value}", "{closes}", 1.5),
    Wording("top_speed", +1, "Sudden fast movement",
            "the {hand} tool reached a speed of {value}", "peaks at {range}", 30),
    Wording("turn", -1, "Short wrist turn",
            "the {hand} wrist turned only {value}", "turns {range}", 25),
    Wording("reach", +1, "Wide movement",
            "the {hand} tool swept across {value}", "keeps within {high}", 15),
    Wording("excursion", +1, "Far from the working area",
            "the {hand} tool went {value} from the middle of its work", "stays within {high}", 20),
    Wording("submovements", +1, "Many small movements",
            "the {hand} tool made {value}", "makes {range}", 3),
    Wording("time", +1, "Slow",
            "{part} took {value}", "takes {range}", 2),
    Wording("path", +1, "Long path",
            "the {hand} tool travelled {value}", "travels {range}", 25),
    Wording("rotation", +1, "Wrist turning to and fro",
            "the {hand} wrist turned to and fro through {value} in all", "totals {range}", 60),
    Wording("turn", +1, "Wide wrist turn",
            "the {hand} wrist turned {value}", "turns {range}", 25),
    Wording("reach", -1, "Short movement",
            "the {hand} tool covered only {value}", "covers {range}", 15),
    Wording("route", +1, "Off the usual route",
            "the {hand} tool ran {value} from the usual route on average",
            "keeps within {high} of it", 5),
    # Made of angle channels, so it is spoken as a ratio and never as an angle.
    Wording("posture", +1, "Unusual wrist motion",
            "the {hand} wrist strayed {value} as far from the usual course as is normal",
            "strays at most {high} as far", 1),
)
STRENGTHS = (
    Wording("turn", 0, "Full wrist turn",
            "the {hand} wrist made the full turn, {value}", "turns {range}"),
    Wording("path", -1, "Economical path",
            "the {hand} tool kept its path to {value}", "travels {range}"),
    Wording("submovements", -1, "Fluent",
            "the {hand} tool moved fluently, in {value}", "makes {range}"),
    Wording("time", -1, "Good pace",
            "{part} went at a good pace, in {value}", "takes {range}"),
)
# fmt: on
RETRY, EXTRA_STEP, SKIPPED_STEP = "Repeated step", "Extra step", "Skipped step"


def unit_of(metric: str) -> str:
    if metric in METRICS:
        return METRICS[metric].unit
    return {"route": "mm", "posture": "times"}[feature_kind(metric)]


def place(row: Row, structure: Structure, task: str, nouns: tuple[str, str]) -> str:
    """Where in the trial: "Stitch 2, pushing the needle through"."""
    one, many = nouns
    parts = []
    if len(structure.repetitions) > 1:
        if row.repetition is not None:
            parts.append(f"{one} {row.repetition + 1}")
        elif row.start_s < structure.repetitions[0].start_s:
            parts.append(f"before the first {one}")
        elif row.end_s > structure.repetitions[-1].end_s:
            parts.append(f"after the last {one}")
        else:
            parts.append(f"between {many}")
    if row.scope == "gesture":
        parts.append(gesture_name(row.name, task))
    elif row.scope == "stretch":
        parts.append(f"from {_clock(math.floor(row.start_s))} to {_clock(math.ceil(row.end_s))}")
    text = ", ".join(parts) or "the whole trial"
    return text[0].upper() + text[1:]


def sentence(figures: list[tuple[Wording, Evidence]], row: Row, hands: int) -> str:
    """The leading figure against the reference; a second one follows with its range in brackets."""
    subjects = {
        "tools": "both tools" if hands == 2 else "the tool",
        "part": "the step" if row.scope == "gesture" else "this part",
    }
    (wording, evidence), *more = figures
    lead = f"{wording.said}, where the reference {wording.usual}"
    clauses = [lead.format(**subjects, **_words(evidence))]
    for wording, evidence in more:
        clauses.append(
            f"{wording.said} (reference {{range}})".format(**subjects, **_words(evidence))
        )
    return "; ".join(clauses) + "."


def with_peak(words: str, peak: Row) -> str:
    """A sentence about a long stretch, with where in it to look."""
    return f"{words[:-1]}; this shows most around {_clock(round((peak.start_s + peak.end_s) / 2))}."


def count_sentence(tries: int, matching: int, total: int, many: str) -> str:
    """A step done more or less often than usual; `matching` reference repetitions do likewise."""
    if tries == 0:
        return f"this step was left out, where the reference has it in all {total} such {many}."
    share = f"{f'only {matching}' if matching else 'none'} of the reference's {total} {many}"
    if tries == 1:
        return f"this was an extra step, found in {share}."
    return f"this step was done {_times(tries)}, which happens in {share}."


def _words(evidence: Evidence) -> dict[str, str]:
    kind, unit = feature_kind(evidence.metric), evidence.unit
    suffix = {"°": "°", "count": ""}.get(unit, f" {unit}")
    if unit == "count":
        ends = max(math.ceil(evidence.low), 0), math.floor(evidence.high)
        value, low, high = (f"{number:.0f}" for number in (evidence.value, min(ends), ends[1]))
    else:
        decimals = 1 if unit in ("s", "times") or evidence.high < 10 else 0
        value, low, high = (
            f"{number:.{decimals}f}" for number in (evidence.value, evidence.low, evidence.high)
        )
    words = {
        "hand": feature_hand(evidence.metric) or "",
        "value": value + suffix,
        "high": high + suffix,
        "range": (high if low == high else f"{low}–{high}") + suffix,
    }
    if kind == "grasps":
        words["value"] = _times(int(value))
        words["closes"] = (
            "does not close them" if high == "0" else f"closes them {_times(int(high))} at most"
        )
    elif kind == "submovements":
        words["value"] = "one movement" if value == "1" else f"{value} movements"
    return words


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _clock(seconds: int) -> str:
    return f"{seconds // 60}:{seconds % 60:02d}"
