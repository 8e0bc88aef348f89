"""Templates for rosters, scores and labels, already listing the workspace's trials."""

from engine.errors import Refusal
from engine.readers import templates
from engine.store.workspace import Workspace
from engine.workflows.catalogue import TrialInfo, list_trials
from engine.workflows.importing_sheets import scales
from engine.workflows.importing_trials import UNASSIGNED_TASK, UNKNOWN_TRAINEE


def template_names(workspace: Workspace) -> list[str]:
    return list(templates.headers(scales(workspace)))


def template(workspace: Workspace, name: str, suffix: str = ".xlsx") -> bytes:
    """The file's bytes, as ".xlsx" or ".csv"."""
    workspace.require_editor()
    headers = templates.headers(scales(workspace))
    found = [known for known in headers if known.casefold() == name.casefold()]
    if not found:
        raise Refusal(f"There is no template named “{name}”; choose from {', '.join(headers)}.")
    if suffix.lower() not in (".xlsx", ".csv"):
        raise Refusal("A template is an Excel or a CSV file; end its name with .xlsx or .csv.")
    trials = [trial for trial in list_trials(workspace) if not trial.simulated]
    rows: templates.Rows = [headers[found[0]]]
    if found[0] == "roster":
        rows += map(_roster_row, trials)
    elif found[0].startswith("scores-"):
        rows += [[trial.name, "", found[0].removeprefix("scores-")] for trial in trials]
    rows = [[*row, *[""] * (len(rows[0]) - len(row))] for row in rows]
    return templates.as_csv(rows) if suffix.lower() == ".csv" else templates.as_workbook(rows)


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
