"""What a table's column names say: which tools it tracks, in what unit, and by what clock."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from engine.motion.recording import Side
from engine.readers.cells import words
from engine.readers.mapping import Tool

LENGTHS = {
    "m": r"m|met(er|re)s?",
    "cm": r"cm|centimet(er|re)s?",
    "mm": r"mm|millimet(er|re)s?",
    "in": r"in|inch(es)?",
}
DURATIONS = {
    "s": r"s|secs?|seconds?",
    "ms": r"ms|msecs?|millis|milliseconds?",
    "us": r"us|μs|usecs?|micros|microseconds?",
    "ns": r"ns|nsecs?|nanos|nanoseconds?",
    "min": r"mins?|minutes?",
}
ANGLES = {"degrees": r"deg|degrees?", "radians": r"rad|radians?"}
SIDE_WORDS: dict[str, Side] = {
    **dict.fromkeys(("left", "l", "lh", "psml", "lefthand"), "left"),
    **dict.fromkeys(("right", "r", "rh", "psmr", "righthand"), "right"),
}

_POSITION = {"pos", "position", "translation", "trans", "location", "loc", "p", "t"}
_QUATERNION = {"q", "quat", "quaternion"}
_TURN = {"orientation", "orient", "ori", "rotation", "rot", "euler", "matrix", "o"}
_GRIPPER = {"gripper", "grip", "jaw", "jaws", "grasper", "grasp", "opening"}
_STATUS = {"status", "state", "valid", "tracked", "visible"}
_EULER = {"roll": "x", "pitch": "y", "yaw": "z"}
_FILLER = {"field", "pose", "transform", "angle", "hand", "coordinate", "is", "tracking"}
_DERIVED = re.compile(
    r"v|a|f|vel.*|acc.*|force|torque|wrench|twist|linear|angular|effort|joint|speed|gyro?|mag|err.*"
)
_UNIT = re.compile("|".join([*LENGTHS.values(), *ANGLES.values()]))
_JOINED = re.compile(
    r"(left|right)?(pos|position|quat|rot|[lrptqvaf])?(roll|pitch|yaw|gripper|grip|[xyzw])"
)
_MATRIX_ENTRY = re.compile(r"\b(r|m|rot|rotation|matrix) ([0-3] ?[0-3]|\d)$")


def unit_in(names: Iterable[str], units: dict[str, str]) -> str | None:
    """The unit that all these names state, if they agree."""
    stated = {
        next(
            (u for u, spelt in units.items() for w in words(n)[1:] if re.fullmatch(spelt, w)), None
        )
        for n in names
    }
    return stated.pop() if len(stated) == 1 else None


def side_in(name: str) -> Side | None:
    sides = {SIDE_WORDS[word] for word in words(name) if word in SIDE_WORDS}
    return sides.pop() if len(sides) == 1 else None


def time_columns(names: Sequence[str]) -> list[str]:
    """The columns that may hold the time, the likeliest first."""
    ranked = []
    for name in names:
        parts = words(name)
        rest = [w for w in parts if not any(re.fullmatch(u, w) for u in DURATIONS.values())]
        if "stamp" in parts or "timestamp" in parts:
            ranked.append((0, name))
        elif rest in (["t"], ["time"]) or (parts and not rest and parts != ["min"]):
            ranked.append((1, name))
        elif {"time", "elapsed", "datetime", "date"} & set(parts) and "delta" not in parts:
            ranked.append((2, name))
    return [name for _, name in sorted(ranked, key=lambda pair: pair[0])]


def named_tools(names: Sequence[str]) -> list[Tool]:
    """Every group of columns that holds an x, a y and a z."""
    groups: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    has_lx = any(_parts(name)[:1] == ["l"] for name in names)
    for name in names:
        if role := _role(_parts(name), has_lx):
            tool, signal, part = role
            groups[tool][signal].setdefault(part, name)
    placed = [tool for tool, signals in groups.items() if set("xyz") <= set(signals["position"])]
    if len(placed) == 1:
        # With one tool, a "status" or a "qx" that names no tool can only be that one's.
        for signal, parts in groups[""].items():
            groups[placed[0]][signal] = groups[placed[0]][signal] or parts
    return [_tool(tool, groups[tool]) for tool in placed]


def _parts(name: str) -> list[str]:
    parts: list[str] = []
    for word in words(name):
        joined = _JOINED.fullmatch(word)
        parts += filter(None, joined.groups()) if joined else [word]
    return parts


def _role(parts: list[str], r_is_right: bool) -> tuple[str, str, str] | None:
    """The tool that a column belongs to, its signal, and its part of that signal."""
    if entry := _MATRIX_ENTRY.search(text := " ".join(parts)):
        owner = [p for p in text[: entry.start()].split() if p not in _TURN | _FILLER]
        return " ".join(owner), "matrix", entry[2].replace(" ", "")
    parts = [p for i, p in enumerate(parts) if not (i and _UNIT.fullmatch(p))]
    said = set(parts)
    if any(_DERIVED.fullmatch(p) for p in parts[1:] if len(p) > 1) or (
        len(parts) > 1
        and any(_DERIVED.fullmatch(p) for p in (parts[0], parts[-2]))
        and not ({"a", "f", "v"} & said and said & (_POSITION | _QUATERNION | {"tool", "sensor"}))
    ):
        return None
    # "rx" is a rotation, unless there is an "lx" beside it.
    turns = _TURN | ({"r"} if not r_is_right and parts[-2:-1] == ["r"] else set())
    axis = next((p for p in reversed(parts) if p in ("x", "y", "z", "w")), None)
    part: str | None
    if said & _GRIPPER and not axis:
        signal, part = "gripper", ""
    elif said & _STATUS and not axis:
        signal, part = "status", ""
    elif angle := next((p for p in parts if p in _EULER), None):
        signal, part = "euler", angle
    elif said & (_QUATERNION | turns):
        signal, part = "turn", axis or (parts[-1] if parts[-1].isdigit() else None)
    else:
        signal, part = "position", axis
    if part is None:
        return None
    if part:
        del parts[len(parts) - 1 - parts[::-1].index(part)]
    generic = _POSITION | _QUATERNION | turns | _STATUS | _FILLER | _GRIPPER
    return " ".join(p for p in parts if p not in generic), signal, part


def _tool(name: str, signals: dict[str, dict[str, str]]) -> Tool:
    turn, euler, matrix = signals["turn"], signals["euler"], signals["matrix"]
    scalar = turn.get("w") or turn.get("0")
    rotation = None
    if scalar and set("xyz") <= set(turn):
        orientation, rotation = [*(turn[axis] for axis in "xyz"), scalar], "xyzw"
    elif len(matrix) == 9:
        orientation = [matrix[entry] for entry in sorted(matrix)]
        rotation = "matrix" if len(min(matrix)) == 2 else None
    elif len(euler) == 3:
        orientation, rotation = [euler[angle] for angle in _EULER], "euler-xyz"
    else:
        orientation = [turn[part] for part in sorted(turn)] if len(turn) in (3, 4, 9) else []
    return Tool(
        re.sub(r"^(psm|mtm) ?(\w)$", lambda arm: (arm[1] + arm[2]).upper(), name) or "tool",
        tuple(signals["position"][axis] for axis in "xyz"),
        tuple(orientation),
        signals["gripper"].get(""),
        signals["status"].get(""),
        rotation,
    )


# Columns for one tool, as (orientation, gripper), where only their number is known.
_SHAPES = {3: (0, 0), 4: (0, 1), 6: (3, 0), 7: (4, 0), 8: (4, 1), 12: (9, 0), 13: (9, 1)}


def unnamed_tools(names: Sequence[str], count: int) -> list[Tool]:
    """`count` tools that share the columns evenly, if their number allows it."""
    width, spare = divmod(len(names), count)
    if spare or width not in _SHAPES:
        return []
    turns, grips = _SHAPES[width]
    blocks = [tuple(names[start : start + width]) for start in range(0, len(names), width)]
    return [
        Tool(f"tool {number}", block[:3], block[3 : 3 + turns], block[-1] if grips else None)
        for number, block in enumerate(blocks, 1)
    ]
