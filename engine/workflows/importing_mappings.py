"""Saved mappings: the answers for one file, applied to the next of its kind."""

from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.readers.mapping import Answers, Source, Tool, option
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
                _summary(Answers.of(row.content["answers"])),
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


def plan_with_saved(
    workspace: Workspace | None, source: Source, given: Answers, file_name: str
) -> Plan:
    """What is given comes first, then what was saved, then what the file settles."""
    saved = Answers()
    if workspace is not None:
        with workspace.read() as session:
            saved = _saved(session, source)
    if saved.names_hands and not side_of_file(file_name) and _sided_by_name(saved):
        saved = replace(saved, left=None, right=None)
    plan = settle(source, given.over(saved), file_name)
    used = {k: v for k, v in vars(given.over(saved)).items() if getattr(given, k) is None}
    if side_of_file(file_name) and len(plan.hands) == 1:
        used.update(left=None, right=None)
    if summary := _summary(Answers(**used)):
        note = f"Read with the mapping saved for this kind of file ({summary})."
        return replace(plan, notes=(*plan.notes, note))
    return plan


def save_mapping(
    session: Session, source: Source, given: Answers, file_name: str, plan: Plan
) -> None:
    """Keep the answers that this file needed. An option that it did not need is not its mapping."""
    if not given.mapping().given():
        return
    before = _saved(session, source)
    merged = given.mapping().over(before)
    unaided = settle(source, Answers(), file_name)
    if not (unaided.questions or before.given()):
        return
    if plan.answers.rate != merged.rate:
        merged = replace(merged, rate=None)
    if source.settled.units:
        merged = replace(merged, units=None)
    hands: dict = plan.hands
    if given.names_hands and side_of_file(file_name) and len(hands) == 1:
        hands = {side: replace(tool, name=_BY_FILE_NAME) for side, tool in hands.items()}
        merged = Answers(**hands).over(merged)
    content = {"layout": source.layout, "columns": source.columns, "answers": merged.given()}
    session.merge(SettingRow(kind=KIND, name=source.kind, content=content))


# Marks columns whose hand came from a file's name, and so says nothing of the next file's hand.
_BY_FILE_NAME = "the hand in the file's name"


def _sided_by_name(saved: Answers) -> bool:
    return any(isinstance(t, Tool) and t.name == _BY_FILE_NAME for t in (saved.left, saved.right))


def _saved(session: Session, source: Source) -> Answers:
    row = session.get(SettingRow, (KIND, source.kind))
    return Answers.of(row.content["answers"] if row else {})


def _summary(answers: Answers) -> str:
    said = {name: value for name, value in vars(answers).items() if value is not None}
    return ", ".join(
        f"{option(name)[2:].replace('-', ' ')}: "
        + (" ".join(v.position) if isinstance(v, Tool) else f"{v:g} Hz" if name == "rate" else v)
        for name, v in said.items()
    )
