"""Reading a source under a plan: from columns to recordings in seconds and millimetres."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats
from engine.errors import Refusal
from engine.motion import glitches
from engine.motion.cleaning import clean_together, without_flips
from engine.motion.clock import mend_clock
from engine.motion.recording import SIDES, Hand, Recording, Side
from engine.readers import cells
from engine.readers.mapping import MILLIMETRES, NONE, SECONDS, Answers, Source, Tool
from engine.readers.rotations import quaternions
from engine.readers.settling import Plan, is_text_time
from engine.wording import counted

# How far a hand-held tool ranges; outside this, the unit is wrong.
PLAUSIBLE_RANGE_MM = (0.5, 3000.0)
LOST_STATUS = re.compile(
    r"0([.,]0*)?|no|nok|false|falsch|faux|fals[oek]+|onwaar|fałsz|ложь|"  # Excel translates FALSE
    r".*(invalid|missing|lost|few|out.?of|disabled|bad|(?<!no)(?<!no.)error|fail|(?<!k)not|"
    r"occluded|untracked|timeout|off.?angle).*"
)
CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):(\d+(?:[.,]\d*)?)\s*([AaPp](?=\.?[Mm]))?")
DAY_S = 86_400
LATEST_S = 1e12  # anything beyond is a sentinel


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


def read_source(source: Source, plan: Plan) -> Reading:
    answers, hands = plan.answers, plan.hands
    clock = source.counter if answers.time == NONE else answers.time
    is_text = clock is not None and is_text_time(source, clock)
    numbers = [n for t in hands.values() for n in (*t.position, *t.orientation, t.gripper, t.time)]
    texts = [name for tool in hands.values() for name in (tool.status, tool.turn_column)]
    (texts if is_text else numbers).append(clock)
    if both := set(filter(None, numbers)) & set(texts):
        raise Refusal(f"The column {cells.shown(both.pop())} is given two uses; choose again.")
    read = source.read(*([*dict.fromkeys(filter(None, group))] for group in (numbers, texts)))
    own = {side: _own_rows(tool, read) for side, tool in hands.items()}
    positions = {side: _position(tool, own[side]) for side, tool in hands.items()}
    notes = list(plan.notes)
    scale = _scale(list(positions.values()), answers.units or "", source.settled.units, notes)
    frames = sorted({tool.frame for tool in hands.values()} - {""})
    device = f"{answers.device}{', frame ' if frames else ''}{' and '.join(frames)}"
    parts: dict[object, Recording] = {}
    for side, tool in hands.items():
        values, position = own[side], positions[side]
        lost = np.isnan(position[:, 0])
        if lost.any():
            notes.append(f"{side.capitalize()} hand: {counted(int(lost.sum()), 'sample')} lost.")
        position *= scale
        if (shared := (tool.time, tool.turn_column and tool.name)) not in parts:
            stamps = values.get(tool.time or clock or "")
            parts[shared] = Recording(_times(stamps, len(lost), answers, notes), {}, device)
        parts[shared].hands[side] = _hand(tool, values, position, lost, answers.angles == "degrees")
    return Reading(tuple(replace(part, repairs=tuple(notes)) for part in parts.values()))


def _own_rows(tool: Tool, values: dict[str, Any]) -> dict[str, Any]:
    if tool.turn_column is None:
        return values
    marks = values[tool.turn_column]
    is_own = {mark: cells.key(mark) == cells.key(tool.name) for mark in set(marks)}
    if not any(is_own.values()):
        raise Refusal(f"No row is about {cells.shown(tool.name)}; choose a tool by its name.")
    rows = np.array([is_own[mark] for mark in marks])
    return {name: column[rows] for name, column in values.items()}


def _times(stamps: Any, rows: int, answers: Answers, notes: list[str]) -> Floats:
    if answers.rate:
        return _row_numbers(stamps, rows, notes) / answers.rate
    if stamps.dtype == object:
        return _clock_seconds(stamps)
    seconds = stamps * SECONDS[answers.time_unit or ""]
    seconds = np.where(np.abs(seconds) < LATEST_S, seconds, np.nan)
    return _unpacked(seconds) if answers.time_unit == "s" else seconds


def _position(tool: Tool, values: dict[str, Any]) -> Floats:
    if len({len(values[name]) for name in (*tool.position, *tool.orientation)}) > 1:
        raise Refusal("One hand's columns come from different topics; choose them from one.")
    position = np.column_stack([values[name] for name in tool.position])
    if tool.status:
        position[_lost_by_status(tool.status, values[tool.status], position)] = np.nan
    if not position.any():  # the columns of a tool that was not plugged in
        position[:] = np.nan
    position[glitches.sentinels(position)] = np.nan
    if glitches.alternates(position):
        raise Refusal(
            "Its rows alternate between places, as if several tools took turns; "
            "add a column named tool that says whose each row is."
        )
    return position


def _lost_by_status(name: str, status: Any, position: Floats) -> Bools:
    is_lost = {word: bool(LOST_STATUS.fullmatch(word.lower())) for word in set(status)}
    lost = np.array([is_lost[word] for word in status])
    # Zero throughout, or a state of zero in which the tool mostly moves, means "no error".
    if all(map(cells.is_number, filter(None, is_lost))):
        moves = glitches.lengths(np.diff(position, axis=0)) > 0
        if lost.all() or ("stat" in name.lower() and 2 * (lost[1:] & moves).sum() > len(moves)):
            lost[:] = False
    return lost


def _scale(positions: list[Floats], units: str, stated: str | None, notes: list[str]) -> float:
    """Millimetres in the file's unit. A unit that makes the motion absurd is refused."""
    seen = [np.flatnonzero(~np.isnan(p[:, 0])) for p in positions]
    tracked = [p[rows[:: len(rows) // 1000 + 1]] for p, rows in zip(positions, seen, strict=True)]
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
    is_sound = counter is not None and counter.dtype != object and np.isfinite(counter).all()
    if counter is None or not is_sound or rows < 3 or (step := np.median(np.diff(counter))) <= 0:
        return np.arange(rows, dtype=float)
    places = (counter - counter[0]) / step
    if places[1] > 1.5:
        notes.append("The first row is older than the rest; it was kept as the row before them.")
        places[1:] -= places[1] - 1
    return places


def _clock_seconds(stamps: Any) -> Floats:
    """Seconds from dates with times, or from times alone."""
    times, has_hours = np.full(len(stamps), np.nan), False
    for row, stamp in enumerate(stamps):
        # Only the time of day matters within a recording, so no order of day and month is guessed.
        if found := CLOCK.search(stamp):
            hours, minutes, seconds, half = found.groups()
            hour = int(hours or 0) % 12 + 12 * (half in "Pp") if half else int(hours or 0)
            times[row] = 3600 * hour + 60 * int(minutes) + float(seconds.replace(",", "."))
            has_hours |= bool(hours)
    known = np.isfinite(times)
    # Past midnight the clock starts again; Excel's minutes and seconds do so every hour.
    times[known] = np.unwrap(times[known], period=DAY_S if has_hours else 3600)
    return times


def _unpacked(stamps: Floats) -> Floats:
    """Seconds from a clock without its colons, known by going from 1259.9 to 1300.0 each minute."""
    minutes, seconds = np.divmod(stamps, 100)
    turns = np.flatnonzero(np.abs(np.diff(minutes)) > 0)
    if not len(turns) or (seconds >= 60).any() or (seconds[turns] - seconds[turns + 1] < 58).any():
        return stamps
    hours, minutes = np.divmod(minutes, 100)
    return 3600 * hours + 60 * minutes + seconds
