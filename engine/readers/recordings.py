"""Reading a source under a plan: from columns to recordings in seconds and millimetres."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats
from engine.errors import Refusal
from engine.motion import glitches
from engine.motion.cleaning import clean_together, without_flips
from engine.motion.clock import counted, mend_clock
from engine.motion.recording import SIDES, Hand, Recording, Side
from engine.readers import cells
from engine.readers.mapping import MILLIMETRES, NONE, SECONDS, Source, Tool
from engine.readers.rotations import quaternions
from engine.readers.settling import Plan, is_text_time

# How far a hand-held tool ranges; outside this, the unit is wrong.
PLAUSIBLE_RANGE_MM = (0.5, 3000.0)
LOST_STATUS = re.compile(
    r"0([.,]0*)?|false|no|nok|.*(invalid|missing|lost|few|out.?of|disabled|bad|error|fail|not|"
    r"occluded|untracked|timeout|off.?angle).*"
)
DAY_S = 86_400


@dataclass(frozen=True, eq=False)
class Reading:
    """A file's samples as they are. Hands on separate clocks are separate parts."""

    parts: tuple[Recording, ...]  # their times are the file's own, not yet from zero

    @property
    def samples(self) -> int:
        return max(len(part.times) for part in self.parts)

    def path_mm(self) -> dict[Side, float]:
        """Each hand's distances between valid samples, summed."""
        hands = {side: hand for part in self.parts for side, hand in part.hands.items()}
        valid = {s: h.position[~np.isnan(h.position[:, 0])] for s, h in sorted(hands.items())}
        return {s: float(glitches.lengths(np.diff(p, axis=0)).sum()) for s, p in valid.items()}

    def span(self) -> tuple[float, float]:
        """The first and the last sound time, on the file's own clock."""
        times = [mend_clock(part.times).times for part in self.parts]
        return float(min(t[0] for t in times)), float(max(t[-1] for t in times))

    def row_times(self) -> Floats:
        """Seconds from the start for each row, and for one more after the last."""
        part = max(self.parts, key=lambda part: len(part.times))
        clock = mend_clock(part.times)
        times = np.interp(np.arange(len(part.times)), np.sort(clock.rows), clock.times)
        return np.append(times, times[-1] + np.median(np.diff(clock.times))) - self.span()[0]

    def cleaned(self) -> Recording:
        """The recording as it is stored. Its repairs end with what the file does not hold."""
        recording = clean_together(self.parts)
        absent = [
            f"There is no {side} hand, so its channels and the measures of both hands are left out."
            for side in SIDES
            if side not in recording.hands
        ]
        for signal, cost in (("orientation", "roll, pitch and yaw"), ("gripper", "grasps")):
            lacking = [s for s, hand in recording.hands.items() if getattr(hand, signal) is None]
            whose = (
                "" if len(lacking) == len(recording.hands) else f" for the {''.join(lacking)} hand"
            )
            if lacking:
                absent.append(f"There is no {signal}{whose}, so {cost} are left out.")
        return replace(recording, repairs=(*recording.repairs, *absent))

    def beside(self, other: "Reading") -> "Reading":
        """This hand with the other, from a file of its own."""
        (start, end), (other_start, other_end) = self.span(), other.span()
        overlap = min(end, other_end) - max(start, other_start)
        if overlap < 0.5 * min(end - start, other_end - other_start):
            raise Refusal(
                "Its times hardly overlap those of the other hand's file, so the two cannot be "
                "one trial; rename it, or export both on one clock."
            )
        note = "The hands came in two files, and were joined by their times."
        last = other.parts[-1]
        return Reading(
            (*self.parts, *other.parts[:-1], replace(last, repairs=(*last.repairs, note)))
        )


def read_source(source: Source, plan: Plan) -> Reading:
    answers, hands = plan.answers, plan.hands
    clock = source.counter if answers.time == NONE else answers.time
    is_text = clock is not None and is_text_time(source, clock)
    numbers = [n for t in hands.values() for n in (*t.position, *t.orientation, t.gripper, t.time)]
    texts = [tool.status for tool in hands.values()]
    (texts if is_text else numbers).append(clock)
    if both := set(filter(None, numbers)) & set(texts):
        raise Refusal(f"The column {cells.shown(both.pop())} is given two uses; choose again.")
    values = source.read(*([*dict.fromkeys(filter(None, group))] for group in (numbers, texts)))
    notes = list(plan.notes)
    positions = {side: _position(tool, values) for side, tool in hands.items()}
    scale = _scale(list(positions.values()), answers.units or "", source.settled.units, notes)
    frames = sorted({tool.frame for tool in hands.values()} - {""})
    device = f"{answers.device}{', frame ' if frames else ''}{' and '.join(frames)}"
    by_clock: dict[str | None, dict] = {}
    for side, tool in hands.items():
        lost = np.isnan(positions[side][:, 0])
        if lost.any():
            notes.append(f"{side.capitalize()} hand: {counted(int(lost.sum()), 'sample')} lost.")
        hand = _hand(tool, values, positions[side] * scale, lost, answers.angles == "degrees")
        by_clock.setdefault(tool.time, {})[side] = hand
    parts = []
    for own_clock, group in by_clock.items():
        rows = len(next(iter(group.values())).position)
        if own_clock:
            times = values[own_clock]
        elif answers.rate:
            times = _row_numbers(values.get(clock or ""), rows, notes) / answers.rate
        elif is_text:
            times = _clock_seconds(values[clock or ""])
        else:
            times = values[clock or ""] * SECONDS[answers.time_unit or ""]
        times = np.where(np.abs(times) < 1e12, times, np.nan)
        parts.append(Recording(times, group, device, tuple(notes)))
    return Reading(tuple(parts))


def _position(tool: Tool, values: dict[str, Any]) -> Floats:
    if len({len(values[name]) for name in (*tool.position, *tool.orientation)}) > 1:
        raise Refusal("One hand's columns come from different topics; choose them from one.")
    position = np.column_stack([values[name] for name in tool.position])
    if tool.status:
        position[_lost_by_status(values[tool.status])] = np.nan
    position[glitches.sentinels(position)] = np.nan
    return position


def _lost_by_status(status: Any) -> Bools:
    lost = {word: bool(LOST_STATUS.fullmatch(word.lower())) for word in set(status)}
    # Zero throughout is a code for "no error", not a recording with nothing in it.
    if all(cells.is_number(word) and is_lost for word, is_lost in lost.items()):
        return np.zeros(len(status), bool)
    return np.array([lost[word] for word in status])


def _scale(positions: list[Floats], units: str, stated: str | None, notes: list[str]) -> float:
    """Millimetres in the file's unit. A unit that makes the motion absurd is refused."""
    tracked = [p[~np.isnan(p[:, 0])] for p in positions]
    ranges = [np.ptp(np.percentile(p, [5, 95], axis=0), axis=0).max() for p in tracked if len(p)]
    extent, (least, most) = max(ranges, default=0), PLAUSIBLE_RANGE_MM
    if stated and stated != units and least < extent * MILLIMETRES[stated] < most:
        notes.append(f"Its positions are in {stated}, so the unit that was given was not used.")
        units = stated
    extent *= MILLIMETRES[units]
    if extent > most:
        raise Refusal(
            f"Read in {units}, the tool would range over {extent / 1000:,.0f} metres; "
            "give the right unit with --units."
        )
    if ranges and extent < least and not stated:
        notes.append(f"Read in {units}, the tool stays within {extent:.2g} mm; check the unit.")
    return MILLIMETRES[units]


def _hand(tool: Tool, values: dict[str, Any], position: Floats, lost: Bools, degrees: bool) -> Hand:
    orientation = gripper = None
    if tool.rotation:
        columns = np.column_stack([values[name] for name in tool.orientation])
        orientation = quaternions(columns, tool.rotation, degrees)
        orientation[lost] = np.nan
        if len(tool.orientation) != 4:  # the signs are ours, and no fault of the file's
            orientation = without_flips(orientation)[0]
    if tool.gripper:
        if len(values[tool.gripper]) != len(lost):
            raise Refusal("The gripper's column belongs to another topic; choose again.")
        gripper = np.where(lost, np.nan, values[tool.gripper])
    return Hand(position, orientation, gripper)


def _row_numbers(counter: Floats | None, rows: int, notes: list[str]) -> Floats:
    """Each row's place in time, counted in rows. A frame counter shows which are missing."""
    steps = np.diff(counter) if counter is not None and rows > 2 else np.zeros(1)
    if counter is None or not np.isfinite(counter).all() or not np.median(steps) > 0:
        return np.arange(rows, dtype=float)
    places = (counter - counter[0]) / np.median(steps)
    if places[1] > 1.5:
        notes.append("The first row is older than the rest; it was kept as the row before them.")
        places[1:] -= places[1] - 1
    return places


def _clock_seconds(stamps: Any) -> Floats:
    """Seconds from dates with times, or from times alone."""
    import pandas as pd

    text = pd.Series(stamps, dtype=str).str.strip('" ').str.replace(",", ".")
    # Within one recording only the time of day matters, so no order of day and month is guessed.
    parts = text.str.extract(r"(?:(\d+):)?(\d+):(\d+(?:\.\d*)?)\s*([AaPp](?=\.?[Mm]))?")
    hours, minutes, seconds = (parts[i].astype(float).to_numpy() for i in range(3))
    half = parts[3].str.lower()
    hours = np.where(half.notna(), hours % 12 + 12 * (half == "p"), np.nan_to_num(hours))
    times = 3600 * hours + 60 * minutes + seconds
    known = np.isfinite(times)
    # Past midnight the clock starts again; Excel's minutes and seconds do so every hour.
    times[known] = np.unwrap(times[known], period=DAY_S if parts[0].notna().any() else 3600)
    return times
