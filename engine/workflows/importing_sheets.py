"""Rosters and label files as facts about trials."""

from collections import defaultdict

from engine.readers.labels import LabelSheet
from engine.readers.mapping import Answers
from engine.readers.names import loosely, surroundings
from engine.readers.rosters import Entry, RosterSheet, Scale
from engine.store.workspace import Workspace
from engine.workflows.importing_facts import Fact
from engine.workflows.importing_report import ImportReport, Remark, Skipped
from engine.workflows.rubrics import rubrics


def scales(workspace: Workspace) -> dict[str, Scale]:
    return {
        name: Scale({item.key: item.name for item in rubric.items}, rubric.lowest, rubric.highest)
        for name, rubric in rubrics(workspace).items()
    }


def sheet_facts(
    workspace: Workspace,
    found: RosterSheet | LabelSheet,
    file_name: str,
    answers: Answers,
    report: ImportReport,
) -> list[Fact]:
    """The rows that can be used. The report is told of the others."""
    remarks = list(found.sheet.notes)
    if isinstance(found, LabelSheet):
        facts = [
            Fact("labels", own.trial, {"in_frames": own.in_frames, "spans": own.spans}, own.line)
            for own in found.read(file_name, answers)
        ]
    else:
        roster = found.read(answers, scales(workspace))
        report.skipped += [Skipped(file_name, problem) for problem in roster.problems]
        if roster.loose_scores:
            remarks.append(
                "Scores in rows that name neither a trial nor an attempt were not used; add one."
            )
        if roster.unused:
            remarks.append(f"These columns were not used: {', '.join(roster.unused)}.")
        facts = [
            Fact(
                "roster",
                row.trial,
                {"facts": row.facts, "scores": row.scores, "folders": row.folders, "only_in": own},
                row.line,
            )
            for row, own in zip(roster.entries, _own_places(roster.entries), strict=True)
        ]
    report.applied += [Remark(file_name, remark) for remark in remarks]
    return facts


def _own_places(rows: list[Entry]) -> list[list[str]]:
    """For each row, the folders, or else the trainee, that tell it from rows of the same name."""
    places = [row.folders or (row.facts.get("trainee", ""),) for row in rows]
    namesakes: dict[str, list[set[str]]] = defaultdict(list)
    for row, own in zip(rows, places, strict=True):
        if row.trial and (compared := surroundings(*own)):
            namesakes[loosely(row.trial)].append(compared)
    shared = {name: set.intersection(*each) for name, each in namesakes.items()}
    return [
        [place for place in own if surroundings(place) - shared[loosely(row.trial)]]
        if row.trial and surroundings(*own)
        else []
        for row, own in zip(rows, places, strict=True)
    ]
