"""PLUS sequence files: a text header with each frame's transforms, then images, not read."""

import re
from array import array
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import Refusal
from engine.readers import limits
from engine.readers.layouts import sides_by_name
from engine.readers.mapping import Answers, Source, Tool

_FIELD = re.compile(r"Seq_Frame(\d{1,9})_(\w+)\s*=\s*(.*)")
_POSITION = {"x": 3, "y": 7, "z": 11}
_ROTATION = {f"r{row + 1}{column + 1}": 4 * row + column for row in range(3) for column in range(3)}


def plus_source(path: Path) -> Source:
    numbers, statuses = _read_header(path)
    if "Timestamp" not in numbers or len(numbers) < 2:
        raise Refusal("It holds no tracked transforms with times; export a tracked sequence.")
    frames = np.array(numbers.pop("Timestamp")).reshape(-1, 2)
    row_of = {int(frame): row for row, frame in enumerate(frames[:, 0])}
    values: dict[str, Any] = {"Timestamp": frames[:, 1]}
    tools = []
    # A transform with a status is a tracked tool; the others are fixed or derived.
    for name in sorted(numbers, key=lambda name: name not in statuses):
        entries = np.array(numbers[name]).reshape(-1, 17)
        rows = np.array([row_of.get(int(frame), -1) for frame in entries[:, 0]])
        matrices = np.full((len(frames), 16), np.nan)
        matrices[rows[rows >= 0]] = entries[rows >= 0, 1:]
        matrices[[row_of[frame] for frame in statuses.get(name, ()) if frame in row_of]] = np.nan
        for part, place in (_POSITION | _ROTATION).items():
            values[f"{name}.{part}"] = matrices[:, place]
        position, rotation = (tuple(f"{name}.{p}" for p in ps) for ps in (_POSITION, _ROTATION))
        frame = re.split(r"(?<=\w)To(?=[A-Z])", name)[1:]
        tools.append(Tool(name, position, rotation, rotation="matrix", frame="".join(frame[-1:])))
    tracked = [t for t in tools if t.name in statuses and not t.name.startswith("Reference")]
    settled = Answers(units="mm", time="Timestamp", time_unit="s", device="PLUS")
    candidates = tracked or tools[:1]
    sides: Any = ("right",) if len(candidates) == 1 else ("left", "right")
    return Source(
        "PLUS sequence",
        list(values),
        tools,
        lambda numbers, texts: {name: values[name] for name in numbers},
        lambda name: [repr(value) for value in values[name][:100].tolist()],
        sides_by_name(tracked).over(settled),
        {side: tool.name for side, tool in zip(sides, candidates, strict=False)},
        moving=len(candidates),
    )


def _read_header(path: Path) -> tuple[dict[str, array], dict[str, list[int]]]:
    """Each field's numbers after their frame's, and the frames in which each tool is invalid."""
    numbers: dict[str, array] = defaultdict(lambda: array("d"))
    invalid: dict[str, list[int]] = {}
    with path.open(encoding="latin-1") as text:
        for line_number, line in enumerate(
            iter(lambda: text.readline(limits.LINE_CHARACTERS), ""), 1
        ):
            if line.startswith("ElementDataFile"):
                return numbers, invalid
            if not (field := _FIELD.match(line.strip())):
                continue
            frame, key, content = int(field[1]), field[2], field[3].split()
            name = re.sub(r"Transform(Status)?$", "", key)
            if key.endswith("TransformStatus"):
                invalid.setdefault(name, []).extend([frame] * ("".join(content).upper() != "OK"))
            elif key == "Timestamp" or key.endswith("Transform") or len(content) == 16:
                width = 1 if key == "Timestamp" else 16
                try:
                    (*row,) = map(float, content)
                except ValueError:
                    row = []
                if len(row) != width:
                    raise Refusal(f"Line {line_number} is damaged; export the sequence again.")
                numbers[name].extend([frame, *row])
                limits.check_rows(len(numbers[name]) // (width + 1), limits.ROWS)
    raise Refusal("It is cut short, or is no PLUS sequence; copy or export it again.")
