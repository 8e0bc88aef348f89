"""Reading one file to see what is in it, without keeping anything."""

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import Refusal
from engine.readers import limits, names
from engine.readers.formats import open_file
from engine.readers.joining import are_parts, joined
from engine.readers.mapping import Answers, Source, Unanswered
from engine.readers.recordings import Reading, read_source
from engine.readers.settling import Plan, settle

if TYPE_CHECKING:
    from engine.store.workspace import Workspace

MANY_FILES = "It may hold many recordings; inspect one of them, or use `surgeme import`."
# These change no figure that is reported here, so a proposal will do if it is said aloud.
WITHOUT_BEARING = {"hands", "orientation", "angles"}


def inspect_file(
    path: Path, answers: Answers, workspace: "Workspace | None" = None
) -> dict[str, Any]:
    """The figures of a recording as it stands in the file. `workspace` lends its saved mappings."""
    try:
        return _inspect(_storage_of(path), answers, workspace)
    except Refusal as refusal:
        raise Refusal(f"{path.name}: {refusal}") from refusal


def _storage_of(path: Path) -> list[Path]:
    """A ROS 2 bag is a folder around the files that hold its messages."""
    if inside := [*path.glob("*.db3"), *path.glob("*.mcap")] if path.is_dir() else []:
        return sorted(inside, key=lambda file: names.bag_part(file.name) or (file.name, 0))
    if path.is_dir() or path.suffix.lower() == ".zip":
        raise Refusal(MANY_FILES)
    if not path.is_file():
        raise Refusal("There is no such file; check the path.")
    return [path]


def _read(
    path: Path, answers: Answers, workspace: "Workspace | None"
) -> tuple[Source, Plan, Reading]:
    limits.check_size(path.stat().st_size, limits.FILE_BYTES)
    source = open_file(path, path.name)
    if not isinstance(source, Source):
        raise Refusal("It is a roster or a label file, not a recording; use `surgeme import`.")
    if workspace is None:  # then the database's libraries need not be loaded
        plan = settle(source, answers, path.name)
    else:
        from engine.workflows.importing_mappings import plan_with_saved

        plan = plan_with_saved(workspace, source, answers, path.name)
    if not plan.hands or {question.field for question in plan.questions} - WITHOUT_BEARING:
        raise Unanswered(plan.questions)
    if source.tools_are_guessed and any(q.field == "hands" for q in plan.questions):
        raise Unanswered(plan.questions)
    return source, plan, read_source(source, plan)


def _inspect(paths: list[Path], answers: Answers, workspace: "Workspace | None") -> dict[str, Any]:
    sources, plans, readings = zip(*(_read(p, answers, workspace) for p in paths), strict=True)
    pieces = [(path.name, reading) for path, reading in zip(paths, readings, strict=True)]
    if not all(are_parts(a, one.span(), b, two.span()) for (a, one), (b, two) in pairwise(pieces)):
        raise Refusal(MANY_FILES)
    source, plan, reading = sources[0], plans[0], joined(pieces)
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
