"""The table layouts that are recognised, and a proposal for any other."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.motion.recording import Side
from engine.readers import cells, columns
from engine.readers.mapping import NONE, Answers, Source, Tool, fingerprint
from engine.readers.names import JIGSAWS
from engine.readers.tables import Table

JIGSAWS_COLUMNS = 76
JIGSAWS_SPARE = 4
JIGSAWS_RATE_HZ = 30.0
# The release's readme gives these sides the other way round; the masters' speeds show it wrong.
JIGSAWS_TOOLS = {"left": 57, "right": 38}
# PSM1 is the right hand on most rigs, so it is proposed, but never assumed.
USUAL_ARMS: dict[Side, str] = {"right": "PSM1", "left": "PSM2"}
MOST_TOOLS = 8
# As Excel saves a date and time, with the seconds gone.
_TO_THE_MINUTE = re.compile(r"\d[ T]\d\d?:\d\d( ?[AP]M)?$", re.IGNORECASE)
_WHOSE_ROW = re.compile(r"(hand|side|tool|arm|sensor|instrument|port|tracker)(id|name|number)?")


def table_source(table: Table) -> Source:
    """The table under the first layout that fits it."""
    tools = columns.named_tools(table.names) if table.has_header else []
    source = Source("Table", table.names, tools, table.read, table.sample, notes=table.sheet.notes)
    source = _with_whole_stamps(source)
    names = {cells.key(name) for name in table.names}
    if jigsaws := _jigsaws(table, source):
        return jigsaws
    if {"q0", "qx", "tx", "state", "frame"} <= names and any(map(_is_port, table.names)):
        return _ndi(source)
    if {"date", "psm1positionx", "mtmlpositionx"} <= names:
        return _rosma(source)
    if names & {"psmlpositionx", "psmrpositionx"}:
        return _of_device(source, "COMPASS")
    if names & {f"psm{arm}posepositionx" for arm in "123"}:
        return _of_device(source, "dVRK recorder")
    if "%time" in map(str.lower, table.names) and tools:
        return _rostopic(source)
    return _any_table(table, source)


def sides_by_name(tools: list[Tool]) -> Answers:
    """The hands, where exactly one tool is named for each side that is named at all."""
    arms = [tool for tool in tools if "mtm" not in tool.name.lower()]
    named = [(side, tool.name) for tool in arms if (side := columns.side_in(tool.name))]
    sides: dict = dict(named)
    return Answers(**sides) if len(sides) == len(named) else Answers()


def usual_arms(tools: list[Tool]) -> dict[Side, str]:
    likely: dict[Side, str] = {}
    for side, arm in USUAL_ARMS.items():
        if found := [tool.name for tool in tools if arm.lower() in cells.key(tool.name)]:
            likely[side] = found[0]
    return likely


def _with_whole_stamps(source: Source) -> Source:
    """ROS splits a stamp into seconds and nanoseconds. The first column is given both."""
    by_key = {cells.key(name): name for name in source.columns}
    pairs = [
        (by_key[found[1] + "sec" + found[2]], name)
        for key, name in by_key.items()
        if (found := re.fullmatch("(.*?)n(?:ano)?sec(s?)", key))
        and found[1] + "sec" + found[2] in by_key
    ]
    if not pairs:
        return source
    seconds, fraction = pairs[0]
    # The same time may also be given twice, in two units.
    if not all(map(str.isdecimal, source.sample(seconds))) or any(
        len(cell) > 9 for cell in source.sample(fraction)
    ):
        return source

    def read(numbers: Sequence[str], texts: Sequence[str]) -> dict[str, Any]:
        if seconds not in numbers:
            return source.read(numbers, texts)
        values = source.read([*numbers, fraction], texts)
        return values | {seconds: values[seconds] + 1e-9 * values[fraction]}

    def sample(name: str) -> list[str]:
        if name != seconds:
            return source.sample(name)
        return [f"{s}.{n:0>9}" for s, n in zip(*map(source.sample, pairs[0]), strict=False)]

    columns = [name for name in source.columns if name != fraction]
    return replace(source, columns=columns, read=read, sample=sample)


def _jigsaws(table: Table, source: Source) -> Source | None:
    # A re-saved copy may have row numbers or times in front, and labels behind.
    spare = len(table.names) - JIGSAWS_COLUMNS
    starts = range(spare, -1, -1) if spare <= JIGSAWS_SPARE else ()
    start = next((at for at in starts if _has_matrix(table, at + JIGSAWS_TOOLS["left"] + 3)), None)
    if start is None:
        return None
    names = table.names[start:]
    tools = [
        Tool(
            side,
            tuple(names[first : first + 3]),
            tuple(names[first + 3 : first + 12]),
            names[first + 18],
            rotation="matrix",
        )
        for side, first in JIGSAWS_TOOLS.items()
    ]
    settled = Answers("left", "right", "m", NONE, rate=JIGSAWS_RATE_HZ, device=JIGSAWS)
    # Times that someone added count only if they show another pace, as in a thinned copy.
    if (time := _time_column(source)) and len(steps := np.diff(table.sample_numbers(time))):
        usual = (1 / JIGSAWS_RATE_HZ, 1000 / JIGSAWS_RATE_HZ)  # seconds or milliseconds
        if not np.isclose(steps.mean(), usual, rtol=0.1).any():
            settled = replace(settled, time=time, rate=None)
    return replace(source, layout=JIGSAWS, tools=tools, settled=settled)


def _has_matrix(table: Table, first: int) -> bool:
    """Whether the nine columns from this one on hold three rows of unit length."""
    entries = (
        [cells.number(cell, table.sheet.decimal_comma) or 0.0 for cell in row[first : first + 9]]
        for _, row in table.samples
    )
    return any(
        all(abs(math.hypot(*row[at : at + 3]) - 1) < 0.012 for at in (0, 3, 6)) for row in entries
    )


def _of_device(source: Source, layout: str) -> Source:
    tools = sorted(source.tools, key=lambda tool: not tool.name.startswith("PSM"))
    settled = replace(sides_by_name(tools), units="m", time=_time_column(source), device=layout)
    return replace(source, layout=layout, tools=tools, settled=settled, likely=usual_arms(tools))


def _rosma(source: Source) -> Source:
    source = _of_device(source, "ROSMA")
    tools = {tool.name: tool for tool in source.tools}
    if not tools.keys() >= {"PSM1", "PSM2", "MTML", "MTMR"}:
        return source
    # Each tool follows its master, so the file itself shows which hand drives which.
    arms = [tools[name].position for name in ("PSM1", "PSM2", "MTML", "MTMR")]
    values = source.read([name for arm in arms for name in arm], ())
    first, second, left, right = (_pace(np.column_stack([values[n] for n in a])) for a in arms)
    lead = float((first - second) @ (right - left)) / 2
    sides = ("PSM1", "PSM2") if lead < -0.1 else ("PSM2", "PSM1")
    why = "since they follow those masters" if abs(lead) > 0.1 else "as is usual on that robot"
    note = f"{sides[0]} is taken as the left hand and {sides[1]} as the right, {why}."
    settled = replace(source.settled, left=sides[0], right=sides[1])
    return replace(source, settled=settled, hands_note=note)


def _pace(position: Floats) -> Floats:
    """Speeds without their spikes, scaled so that a dot product is a correlation."""
    speed = np.nan_to_num(np.linalg.norm(np.diff(position, axis=0), axis=1), posinf=0)
    if not len(speed):
        return speed
    speed = speed.clip(0, np.percentile(speed, 90))
    speed -= speed.mean()
    return speed / (np.linalg.norm(speed) or 1)


def _is_port(name: str) -> bool:
    return cells.words(name)[:1] == ["port"]


def _ndi(source: Source) -> Source:
    """Each tool's columns follow the one that names its port, under the same names each time."""
    ports = [name for name in source.columns if _is_port(name)]
    by_key = {cells.key(name): name for name in source.columns}
    tools = []
    for copy, port in enumerate(ports, 1):
        own = [
            by_key.get(f"{name}{copy if copy > 1 else ''}", "")
            for name in ("tx", "ty", "tz", "q0", "qx", "qy", "qz", "state")
        ]
        if all(own):
            name = port.split(":")[0].strip()
            tools.append(Tool(name, tuple(own[:3]), tuple(own[3:7]), None, own[7], "wxyz"))
    settled = Answers(units="mm", time=_time_column(source), device="NDI Track")
    return replace(
        source, layout="NDI Track", tools=tools, settled=settled, counter=by_key["frame"]
    )


def _rostopic(source: Source) -> Source:
    frames = [name for name in source.columns if cells.key(name) == "fieldheaderframeid"]
    frame = next(iter(source.sample(frames[0])), "") if frames else ""
    tools = [replace(tool, frame=frame) for tool in source.tools]
    settled = Answers(units="m", time=_time_column(source), device="ROS")
    # Excel and scripts sometimes turn the nanoseconds into seconds.
    in_figures = settled.time and all(map(str.isdecimal, source.sample(settled.time)))
    settled = replace(settled, time_unit="ns" if in_figures else None)
    return replace(source, layout="rostopic", tools=tools, settled=settled)


def _any_table(table: Table, source: Source) -> Source:
    if source.tools:
        source = replace(source, tools=_taking_turns(source))
        positions = [name for tool in source.tools for name in tool.position]
        # Alike for a file of one hand and a file of the other, or of both.
        aside = columns.SIDE_WORDS.keys() | cells.UNIT_WORDS
        shape = {
            " ".join(word for word in cells.words(name) if word not in aside) for name in positions
        }
        settled = replace(
            sides_by_name(source.tools),
            units=columns.unit_in(positions, columns.LENGTHS),
            time=_time_column(source),
            device=f"Table {fingerprint(sorted(shape))[:4]}",
        )
        counters = (n for n in source.columns if cells.key(n) in ("frame", "framenumber"))
        likely = usual_arms(source.tools)
        return replace(source, settled=settled, likely=likely, counter=next(counters, None))
    numeric = [name for name in table.names if len(table.sample_numbers(name))]
    time = _time_column(source)
    if time is None and numeric and _is_clock(table.sample_numbers(numeric[0])) and numeric[3:]:
        time = numeric[0]
    rest = [name for name in numeric if name != time]
    # Six columns are more often two positions than one with Euler angles.
    tools = columns.unnamed_tools(rest, 2 if len(rest) == 6 else 1) or columns.unnamed_tools(
        rest, 2
    )
    settled = Answers(time=time, device=f"Table {source.kind[:4]}")
    return replace(source, tools=tools, settled=settled, tools_are_guessed=True)


def _taking_turns(source: Source) -> list[Tool]:
    """Several tools in place of one, if a column says which each row is about."""
    for name in source.columns:
        if len(source.tools) == 1 and _WHOSE_ROW.fullmatch(cells.key(name)):
            # The whole column, since the second tool's rows may come late.
            found = map(cells.tidy, dict.fromkeys(source.read((), [name])[name]))
            marks = sorted({cells.key(m): m for m in found if not cells.is_missing(m)}.values())
            if 1 < len(marks) <= MOST_TOOLS:
                return [replace(source.tools[0], name=mark, turn_column=name) for mark in marks]
    return source.tools


def _is_clock(values: Floats) -> bool:
    steps = np.diff(values)
    usual = np.median(steps) if len(steps) else 0
    return bool(usual > 0 and (np.abs(steps / usual - 1) < 0.5).mean() > 0.9)


def _time_column(source: Source) -> str | None:
    """The likeliest column that changes: stamps are zero where a driver never set them."""
    samples = {name: source.sample(name) for name in columns.time_columns(source.columns)}
    changing = (name for name, sample in samples.items() if len(set(sample)) > 1)
    return next((name for name in changing if not _TO_THE_MINUTE.search(samples[name][0])), None)
