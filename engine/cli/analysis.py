"""Commands that list, learn, assess and validate."""

from typing import TYPE_CHECKING, Any

import click

from engine.cli import wording
from engine.cli.common import Command, answer, open_workspace, progress_bar

if TYPE_CHECKING:
    from engine.store.workspace import Workspace


def run_job(workspace: "Workspace", kind: str, **arguments: Any) -> Any:
    """Run a job here and now. Its record tells the dashboard if it was interrupted."""
    from contextlib import closing

    from engine.workflows.jobs import Jobs, job_title

    with closing(Jobs(workspace)) as jobs, progress_bar(job_title(kind, arguments)) as progress:
        return jobs.run(workspace, kind, progress, **arguments)


@click.command(cls=Command)
@click.argument("task", required=False)
def trials(task: str | None) -> None:
    """List the trials, or those of one task."""
    from engine.workflows.catalogue import find_task, list_trials, trial_summary

    workspace = open_workspace()
    found = [trial_summary(t) for t in list_trials(workspace, task and find_task(workspace, task))]
    answer(found, lambda: wording.trials(found))


@click.command(cls=Command)
@click.argument("task")
@click.option(
    "--reference",
    "trainees",
    multiple=True,
    metavar="TRAINEE",
    help="Take this trainee's trials as the reference. May be repeated.",
)
@click.option("--experts", is_flag=True, help="Take the trials marked expert as the reference.")
@click.option(
    "--automatic",
    is_flag=True,
    help="Drop the last choice of reference, and the settings saved on the Method page.",
)
def learn(task: str, trainees: tuple[str, ...], experts: bool, automatic: bool) -> None:
    """Learn a task's reference, assess its trials, and validate the skill estimates.

    The last choice of reference is kept. Until one is made, it is the best-rated quarter or,
    without scores, the experts.
    """
    from engine.workflows.catalogue import find_task
    from engine.workflows.learning import trials_by
    from engine.workflows.models import same_choice
    from engine.workflows.summaries import model_summary

    if trainees and experts:
        raise click.UsageError("Give --reference or --experts, not both.")
    workspace = open_workspace()
    task = find_task(workspace, task)
    choice: dict[str, Any]
    if trainees:
        choice = {"reference_ids": trials_by(workspace, task, trainees)}
    elif experts:
        choice = {"rule": "experts"}
    else:
        choice = {} if automatic else same_choice(workspace, task)
    run_job(workspace, "learn", task=task, settings={} if automatic else None, **choice)
    run_job(workspace, "assess", task=task)
    run_job(workspace, "validate", task=task)
    summary = model_summary(workspace, task)
    answer(summary, lambda: wording.model(summary))


@click.command(cls=Command)
@click.argument("names", metavar="TRIAL...", nargs=-1, required=True)
def assess(names: tuple[str, ...]) -> None:
    """Compare trials with their task's reference."""
    from engine.workflows import models, skill
    from engine.workflows.catalogue import find_trial
    from engine.workflows.summaries import assessment_summary

    workspace = open_workspace()
    chosen = [find_trial(workspace, name) for name in names]
    for task in dict.fromkeys(trial.task for trial in chosen):
        record = models.model_records(workspace).get(task)
        if record is None:
            raise models.NotLearned(task)
        if not record.usable:
            run_job(workspace, "learn", task=task, **models.same_choice(workspace, task))
        if skill.load_skill(workspace, task) is None:
            run_job(workspace, "validate", task=task)
    summaries = [assessment_summary(workspace, trial) for trial in chosen]
    answer(summaries, lambda: "\n\n".join(map(wording.assessment, summaries)))


@click.command(cls=Command)
@click.argument("task")
@click.option(
    "--hold-out",
    type=click.Choice(["trainee", "attempt"]),
    default="trainee",
    show_default=True,
    help="Whose predictions --json lists. Leaving out a trainee is the test that counts.",
)
def validate(task: str, hold_out: Any) -> None:
    """Test the level and score estimates on trials that were left out."""
    from engine.workflows import skill
    from engine.workflows.catalogue import find_task
    from engine.workflows.summaries import validation_summary

    workspace = open_workspace()
    task = find_task(workspace, task)
    if not skill.is_current(workspace, task):
        run_job(workspace, "validate", task=task)
    summary = validation_summary(workspace, task, hold_out)
    answer(summary, lambda: wording.validation(summary))


COMMANDS = [trials, learn, assess, validate]
