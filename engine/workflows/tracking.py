"""A trainee's progress at a task, and the proficiency marks that a mentor sets."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import median

from sqlalchemy import select

from engine.assessment import progress
from engine.assessment.progress import Band, Mark, Trend
from engine.assessment.result import Reading
from engine.errors import Refusal
from engine.motion.metrics import METRICS, Metric
from engine.store.tables import SettingRow
from engine.store.workspace import Workspace
from engine.wording import counted
from engine.workflows.assessing import Assessed, Cohort, assessed_already
from engine.workflows.catalogue import TrialInfo, find_task, list_trials
from engine.workflows.models import recorded_with

DEVIATION = Metric(
    "deviation", None, "Distance from the reference", "unitless", 2, "lower",
    "All measures taken together; the reference's own trials lie at about 0.7.",
)  # fmt: skip


@dataclass(frozen=True)
class Curve:
    """One measure over one trainee's attempts, in their order."""

    key: str
    metric: Metric
    trials: list[TrialInfo]
    values: list[float]
    band: Band | None
    mark: Mark | None
    is_own_mark: bool  # a mentor set it

    @property
    def met(self) -> list[bool]:
        return [self.mark.is_met(value) for value in self.values] if self.mark else []

    @property
    def trend(self) -> Trend:
        return progress.trend(self.values, self.metric.better, self.band)

    @property
    def standing(self) -> str:
        """Where the trainee is with the mark."""
        if self.mark is None:
            return "No mark"
        runs = progress.streaks(self.met)
        if runs[-1] >= self.mark.running:
            return f"Reached at attempt {self.trials[self.mark.running - runs[-1] - 1].attempt}"
        lapsed = "Reached earlier, not now" if max(runs) >= self.mark.running else "Not yet"
        return f"{lapsed} ({runs[-1]} of {self.mark.running} running)"

    @property
    def sentence(self) -> str:
        name, attempts = self.metric.title, counted(len(self.values), "attempt")
        return {
            "improving": f"{name} has improved steadily over {attempts}.",
            "worsening": f"{name} has worsened steadily over {attempts}.",
            "unclear": f"{name} shows no clear trend over {attempts}.",
            "too few": f"With {attempts}, it is too early to speak of a trend; that takes "
            f"{progress.FEWEST_FOR_A_TREND} or more.",
        }[self.trend]


def attempts_of(cohort: Cohort, trainee_id: int) -> list[Assessed]:
    return [one for one in cohort.assessed if one.trial.trainee_id == trainee_id]


def learning_curves(
    workspace: Workspace, cohort: Cohort, attempts: Sequence[Assessed]
) -> dict[str, Curve]:
    """The distance from the reference, the rated score, then each metric that the attempts have."""
    marks = _marks(workspace, cohort.learned.record.task)
    curves = {}

    def add(
        key: str, metric: Metric, points: list[tuple[TrialInfo, float]], band: Band | None
    ) -> None:
        if points:
            # A mean over all measures is within its range for nearly anyone, so it is no mark.
            standard = (
                band and metric is not DEVIATION and progress.default_mark(band, metric.better)
            )
            mark = marks.get(key) or standard or None
            trials, values = [trial for trial, _ in points], [value for _, value in points]
            curves[key] = Curve(key, metric, trials, values, band, mark, key in marks)

    distances = [(one.trial, one.assessment.trial.deviation()) for one in attempts]
    known = [(trial, distance) for trial, distance in distances if distance is not None]
    add("deviation", DEVIATION, known, _deviation_band(workspace, cohort))
    if rated := [(one.trial, one.trial.score) for one in attempts if one.trial.score]:
        rubric, direction = rated[0][1].rubric, rated[0][1].direction
        metric = Metric(
            "score",
            None,
            f"Rated score on {rubric}",
            "points",
            1,
            "higher" if direction > 0 else "lower",
            "The mean of its raters' totals.",
        )
        add(
            f"score {rubric}",
            metric,
            [(t, score.total) for t, score in rated],
            _score_band(workspace, cohort),
        )
    readings = [
        (one.trial, {r.key: r for r in one.assessment.trial.readings()}) for one in attempts
    ]
    for key, metric in METRICS.items():
        found = [(trial, each[key]) for trial, each in readings if key in each]
        # A reading with a range and no verdict spans a gap in the tracking, and would mislead.
        found = [(trial, r) for trial, r in found if r.verdict or r.low is None]
        add(key, metric, [(trial, r.value) for trial, r in found], _band([r for _, r in found]))
    return curves


def set_mark(
    workspace: Workspace, task: str, key: str, mark: Mark | None, was: Mark | None
) -> None:
    """Set a measure's mark for everyone, or with None go back to the reference's range."""
    task = find_task(workspace, task)
    with workspace.write() as session:
        marks = _marks(workspace, task)
        if marks.get(key) not in (was, mark):
            raise Refusal("Someone changed this mark meanwhile; reload the page to see it.")
        content = {name: asdict(each) for name, each in {**marks, key: mark}.items() if each}
        session.merge(SettingRow(kind="marks", name=task, content=content))
        workspace.log(session, "changed a proficiency mark", task, key)


def _marks(workspace: Workspace, task: str) -> dict[str, Mark]:
    with workspace.unrestricted().read() as session:
        content = session.scalar(select(SettingRow.content).filter_by(kind="marks", name=task))
    return {key: Mark(**each) for key, each in (content or {}).items()}


def _band(readings: Sequence[Reading]) -> Band | None:
    """Each reference trial has a range made without it, so the attempts' ranges can differ."""
    ranges = [(r.low, r.typical, r.high) for r in readings if r.verdict]
    return Band(*map(median, zip(*ranges, strict=True))) if ranges else None


def _deviation_band(workspace: Workspace, cohort: Cohort) -> Band | None:
    """As far as the reference's own trials lie from the rest of it."""
    owner, record = workspace.unrestricted(), cohort.learned.record
    trials = recorded_with(list_trials(owner, record.task), record.device)
    used = [trial for trial in trials if trial.analysed.key in cohort.learned.model.norms.keys]
    assessed = assessed_already(owner, cohort.learned, used)
    if len(assessed) < len(used):  # the background job is at them; doing it here would take long
        return None
    found = [assessment.trial.deviation() for assessment in assessed]
    distances = [distance for distance in found if distance is not None]
    return Band(0.0, median(distances), max(distances)) if len(distances) > 1 else None


def _score_band(workspace: Workspace, cohort: Cohort) -> Band | None:
    record = cohort.learned.record
    reference = set(record.reference_ids)
    trials = list_trials(workspace.unrestricted(), record.task)
    totals = [trial.score.total for trial in trials if trial.score and trial.id in reference]
    return Band(min(totals), median(totals), max(totals)) if len(totals) > 1 else None
