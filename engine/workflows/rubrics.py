"""The rubrics that trials are rated on: those that ship, and a centre's own."""

import json
from dataclasses import asdict, dataclass

from sqlalchemy import select

from engine.errors import Refusal
from engine.resources import DATA
from engine.store.packing import converter
from engine.store.tables import SettingRow
from engine.store.trials import spelling
from engine.store.workspace import Workspace


@dataclass(frozen=True)
class RubricItem:
    key: str
    name: str
    low: str = ""
    middle: str = ""
    high: str = ""


@dataclass(frozen=True)
class Rubric:
    """Each item is marked from `lowest` to `highest`, and the total is their sum."""

    title: str
    lowest: int
    highest: int
    items: tuple[RubricItem, ...]

    @property
    def total_range(self) -> tuple[int, int]:
        return self.lowest * len(self.items), self.highest * len(self.items)


def rubrics(workspace: Workspace) -> dict[str, Rubric]:
    """Every defined rubric by name. An imported total may name a scale that is not among them."""

    def read() -> dict[str, Rubric]:
        definitions = json.loads((DATA / "rubrics.json").read_text(encoding="utf-8"))
        with workspace.unrestricted().read() as session:
            for row in session.scalars(select(SettingRow).filter_by(kind="rubric")):
                definitions[row.name] = row.content
        return converter.structure(definitions, dict[str, Rubric])

    return workspace.current("rubrics", read)


def add_rubric(workspace: Workspace, rubric: Rubric) -> None:
    """Add a centre's own rubric under its title. It is never changed, since ratings rest on it."""
    name = " ".join(rubric.title.split())
    keys = [spelling(item.key) for item in rubric.items]
    if not name or not keys or not all(keys) or len(set(keys)) < len(keys):
        raise Refusal("A rubric needs a name and one or more items, each with a name of its own.")
    if not 0 <= rubric.lowest < rubric.highest <= 10:
        raise Refusal("A rubric's marks must rise from the lowest to the highest, within 0 to 10.")
    with workspace.write() as session:
        if spelling(name) in map(spelling, rubrics(workspace)):
            raise Refusal(f"There is already a rubric named “{name}”; choose another name.")
        session.add(SettingRow(kind="rubric", name=name, content=asdict(rubric)))
        workspace.log(session, "added rubric", name)
