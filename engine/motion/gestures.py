"""Plain words for gestures and repetitions."""

import json
from functools import cache
from typing import TYPE_CHECKING, Any

from engine.resources import DATA

if TYPE_CHECKING:
    from engine.motion.structure import StructureModel


@cache
def _vocabulary(task: str) -> dict[str, Any]:
    """Empty for an exercise that JIGSAWS's words cannot be about: its G3 is a centre's own."""
    words = json.loads((DATA / "gestures.json").read_text(encoding="utf-8"))
    return words if any(part in task.casefold() for part in words["tasks"]) else {}


def gesture_name(label: str, task: str) -> str:
    """What a surgeon calls the gesture. A label outside the vocabulary is its own name."""
    return _vocabulary(task).get("names", {}).get(label, label)


def repetition_noun(model: "StructureModel", task: str, plural: bool = False) -> str:
    """What one cycle of the task is called: "stitch", "throw", or else "repetition"."""
    nouns = _vocabulary(task).get("repetitions", {})
    # From very few labelled trials, a neighbour of the true core step may be taken for it.
    for step in (model.cycle.core, *model.cycle.steps) if model.cycle else ():
        if step in nouns:
            return nouns[step]["many" if plural else "one"]
    return "repetitions" if plural else "repetition"
