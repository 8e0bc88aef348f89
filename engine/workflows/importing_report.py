"""What an import did, file by file."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Remark:
    file: str
    reason: str


@dataclass(frozen=True)
class Skipped(Remark):
    harmless: bool = False  # it was here already, or is a readme or the like


@dataclass(frozen=True)
class Waiting(Remark):
    id: int = 0  # for the functions in importing_questions


@dataclass
class ImportReport:
    imported: list[str] = field(default_factory=list)  # trials' names
    skipped: list[Skipped] = field(default_factory=list)
    waiting: list[Waiting] = field(default_factory=list)  # kept until a question is answered
    applied: list[Remark] = field(default_factory=list)  # rosters, labels and videos
    unmatched: list[Remark] = field(default_factory=list)  # rows that matched no trial
    repairs: dict[str, list[str]] = field(default_factory=dict)  # by trial

    def as_json(self) -> dict[str, Any]:
        return asdict(self)
