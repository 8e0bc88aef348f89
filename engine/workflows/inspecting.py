"""Reading one file to see what is in it, without keeping anything."""

from pathlib import Path
from typing import Any

from engine.errors import Refusal
from engine.readers import limits
from engine.readers.formats import open_file
from engine.readers.mapping import Answers, Source, Unanswered
from engine.readers.recordings import read_source
from engine.readers.settling import Plan
from engine.store.workspace import Workspace
from engine.workflows.importing_mappings import plan_with_saved

# These change no figure that is reported here, so a proposal will do if it is said aloud.
WITHOUT_BEARING = {"hands", "orientation", "angles"}


def inspect_file(
    path: Path, answers: Answers, workspace: Workspace | None = None
) -> dict[str, Any]:
    """The figures of a recording as it stands in the file. `workspace` lends its saved mappings."""
    try:
        return _inspect(_storage_of(path), answers, workspace)
    except Refusal as refusal:
        raise Refusal(f"{path.name}: {refusal}") from refusal


def _storage_of(path: Path) -> Path:
    """A ROS 2 bag is a folder around the file that holds its messages."""
    inside = [*path.glob("*.db3"), *path.glob("*.mcap")] if path.is_dir() else []
    if len(inside) == 1:
        return inside[0]
    if path.is_dir() or path.suffix.lower() == ".zip":
        raise Refusal("It may hold many files; inspect one of them, or use `surgeme import`.")
    if not path.is_file():
        raise Refusal("There is no such file; check the path.")
    return path


def _inspect(path: Path, answers: Answers, workspace: Workspace | None) -> dict[str, Any]:
    limits.check_size(path.stat().st_size, limits.FILE_BYTES)
    source = open_file(path, path.name)
    if not isinstance(source, Source):
        raise Refusal("It is a roster or a label file, not a recording; use `surgeme import`.")
    plan = plan_with_saved(workspace, source, answers, path.name)
    if not plan.hands or {question.field for question in plan.questions} - WITHOUT_BEARING:
        raise Unanswered(plan.questions)
    if source.tools_are_guessed and any(q.field == "hands" for q in plan.questions):
        raise Unanswered(plan.questions)
    reading = read_source(source, plan)
    recording, (start, end) = reading.cleaned(), reading.span()
    return {
        "layout": source.layout,
        "device": recording.device,
        "samples": reading.samples,
        "duration_s": end - start,
        "hands": {
            side: {
                "path_mm": path_mm,
                "tool": plan.hands[side].name,
                "orientation": recording.hands[side].orientation is not None,
                "gripper": recording.hands[side].gripper is not None,
            }
            for side, path_mm in reading.path_mm().items()
            if side in recording.hands
        },
        "tools": [tool.name for tool in source.tools],
        "warnings": [*_open_questions(plan), *recording.repairs],
    }


def _open_questions(plan: Plan) -> list[str]:
    shown = " and ".join(f"{tool.name} as the {side} hand" for side, tool in plan.hands.items())
    return [
        f"{question.text} The file does not say"
        + (f", so this shows {shown}" if question.field == "hands" else "")
        + f"; to import it, give {question.option}."
        for question in plan.questions
    ]
