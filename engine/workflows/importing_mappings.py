"""Saved mappings: the answers for one file, applied to the next of its kind."""

import re
from dataclasses import asdict, dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.motion.recording import SIDES
from engine.readers.mapping import Answers, Source, Tool
from engine.readers.names import side_of_file
from engine.readers.settling import Plan, settle
from engine.store.tables import SettingRow
from engine.store.workspace import Workspace

KIND = "mapping"


@dataclass(frozen=True)
class SavedMapping:
    kind: str
    layout: str
    columns: tuple[str, ...]
    summary: str


def saved_mappings(workspace: Workspace) -> list[SavedMapping]:
    with workspace.read() as session:
        return [
            SavedMapping(
                row.name,
                row.content["layout"],
                tuple(row.content["columns"]),
                _summary(*_unpacked(row)),
            )
            for row in session.scalars(select(SettingRow).filter_by(kind=KIND))
        ]


def forget_mapping(workspace: Workspace, kind: str) -> None:
    """The next file of this kind asks again. Trials that were read with it stay as they are."""
    with workspace.write() as session:
        if (row := session.get(SettingRow, (KIND, kind))) is None:
            raise Refusal(f"No mapping is saved as “{kind}”; `surgeme mappings` lists them.")
        session.delete(row)
        workspace.log(session, "forgot a mapping", kind)


def plan_with_saved(workspace: Workspace, source: Source, given: Answers, file_name: str) -> Plan:
    """What is given comes first, then what was saved, then what the file settles."""
    with workspace.read() as session:
        saved, tool = _unpacked(session.get(SettingRow, (KIND, source.kind)))
    if tool:
        tools = [tool, *(other for other in source.tools if other.name != tool.name)]
        source = replace(source, tools=tools, moving=1, likely={}, tools_are_guessed=False)
    plan = settle(source, given.over(saved), file_name)
    used = {k: v for k, v in vars(given.over(saved)).items() if getattr(given, k) is None}
    if side_of_file(file_name) and len(plan.hands) == 1:
        used.update(left=None, right=None)
    if summary := _summary(Answers(**used), None if given.names_hands else tool):
        note = f"Read with the mapping saved for this kind of file ({summary})."
        return replace(plan, notes=(*plan.notes, note))
    return plan


def save_mapping(
    session: Session, source: Source, given: Answers, file_name: str, plan: Plan
) -> None:
    """Keep the answers that this file needed. An option that it did not need is not its mapping."""
    if not given.mapping().given():
        return
    before, tool = _unpacked(session.get(SettingRow, (KIND, source.kind)))
    merged = given.mapping().over(before)
    unaided = settle(source, Answers(), file_name)
    if not (unaided.questions or before.given() or tool):
        return
    if plan.answers.rate != merged.rate:
        merged = replace(merged, rate=None)
    if source.settled.units:
        merged = replace(merged, units=None)
    if given.names_hands:
        tool = _for_either_hand(source, plan, file_name)
    if tool:
        merged = replace(merged, left=None, right=None)
        if not tool.rotation:
            merged = replace(merged, orientation=merged.orientation or plan.answers.orientation)
    content = {
        "layout": source.layout,
        "columns": source.columns,
        "answers": merged.given(),
        "tool": tool and asdict(tool),
    }
    session.merge(SettingRow(kind=KIND, name=source.kind, content=content))


def _for_either_hand(source: Source, plan: Plan, file_name: str) -> Tool | None:
    """A lone tool's columns, if the next file may hold the other hand in them.

    A numbered arm or port stays in its hand, but `x,y,z` is what both hands' files look like.
    """
    if len(plan.hands) > 1 or source.settled.names_hands:
        return None
    (tool,), offered = plan.hands.values(), source.tools[: source.moving]
    is_numbered = not source.tools_are_guessed and any(re.search(r"\d", t.name) for t in offered)
    if len(offered) > 1 or (is_numbered and not side_of_file(file_name)):
        return None
    # An order that was an answer is saved as one, so that a later answer can correct it.
    named = next((t.rotation for t in offered if t.orientation == tool.orientation), None)
    return replace(tool, name="tool" if tool.name in SIDES else tool.name, rotation=named)


def _unpacked(row: SettingRow | None) -> tuple[Answers, Tool | None]:
    if row is None:
        return Answers(), None
    tool = row.content.get("tool")
    return Answers.of(row.content["answers"]), tool and Tool.of(tool)


def _summary(answers: Answers, tool: Tool | None) -> str:
    said = {"either_hand": tool, **vars(answers)}
    return ", ".join(
        f"{name.replace('_', ' ')}: "
        + (" ".join(v.position) if isinstance(v, Tool) else f"{v:g} Hz" if name == "rate" else v)
        for name, v in said.items()
        if v is not None
    )
