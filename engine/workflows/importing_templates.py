"""Templates for rosters, scores and labels, already listing the workspace's trials."""

import io

from engine.errors import Refusal
from engine.readers.names import UNASSIGNED_TASK, UNKNOWN_TRAINEE
from engine.store.workspace import Workspace
from engine.workflows.catalogue import TrialInfo, list_trials
from engine.workflows.rubrics import rubrics
from engine.workflows.spreadsheets import write_csv, write_workbook


def template_names(workspace: Workspace) -> list[str]:
    return list(_headers(workspace))


def template(workspace: Workspace, name: str, suffix: str = ".xlsx") -> bytes:
    """The file's bytes, as ".xlsx" or ".csv"."""
    workspace.require_editor()
    headers = _headers(workspace)
    found = [known for known in headers if known.casefold() == name.casefold()]
    if not found:
        raise Refusal(f"There is no template named “{name}”; choose from {', '.join(headers)}.")
    if suffix.lower() not in (".xlsx", ".csv"):
        raise Refusal("A template is an Excel or a CSV file; end its name with .xlsx or .csv.")
    trials = [trial for trial in list_trials(workspace) if not trial.simulated]
    rows: list[list] = [headers[found[0]]]
    if found[0] == "roster":
        rows += map(_roster_row, trials)
    elif found[0].startswith("scores-"):
        rows += [[trial.name, "", found[0].removeprefix("scores-")] for trial in trials]
    rows = [[*row, *[""] * (len(rows[0]) - len(row))] for row in rows]
    content = io.BytesIO()
    if suffix.lower() == ".csv":
        write_csv(content, rows)
    else:
        with workspace.files.scratch_folder() as scratch:
            write_workbook(content, {found[0].split("-")[0]: rows}, scratch)
    return content.getvalue()


def _headers(workspace: Workspace) -> dict[str, list[str]]:
    """Each template's columns, by the template's name."""
    return {
        "roster": ["trial", "trainee", "task", "attempt", "level", "date"],
        **{
            f"scores-{name}": ["trial", "rater", "rubric", *(i.name for i in rubric.items), "total"]
            for name, rubric in rubrics(workspace).items()
        },
        "labels-seconds": ["trial", "start_s", "end_s", "gesture"],
        "labels-frames": ["trial", "start_frame", "end_frame", "gesture"],
    }


def _roster_row(trial: TrialInfo) -> list[object]:
    is_known = trial.trainee != UNKNOWN_TRAINEE
    return [
        trial.name,
        trial.trainee if is_known else "",
        "" if trial.task == UNASSIGNED_TASK else trial.task,
        trial.attempt if is_known else "",
        trial.level or "",
        trial.date.isoformat() if trial.date else "",
    ]
