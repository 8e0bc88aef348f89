"""All that is said about one trial, by the model and by people: for the page and the report."""

from dataclasses import dataclass, replace

from engine.assessment import coding
from engine.assessment.coding_result import Coding, Decomposition, Timing
from engine.assessment.reference_model import Reference
from engine.assessment.result import Assessment, Reading, Table
from engine.assessment.task_model import without_moments
from engine.errors import Refusal
from engine.motion.gestures import repetition_noun
from engine.motion.metrics import METRICS, Meter, as_dict
from engine.motion.structure import StructureModel, find_structure, learn_structure
from engine.motion.trial import Repetition, Span, Structure
from engine.workflows import models
from engine.workflows.assessing import assess_trial
from engine.workflows.catalogue import TrialInfo, list_trials, trial_info
from engine.workflows.feedback import Point, points_of
from engine.workflows.feedback_notes import Note, list_notes
from engine.workflows.models import Learned
from engine.workflows.opening import Workspace
from engine.workflows.rating import Rating, list_ratings

MOST_TO_WORK_ON = 3


@dataclass(frozen=True)
class Review:
    """Safe to show to its viewer as it stands. It exists for every trial, assessed or not."""

    trial: TrialInfo
    structure: Structure
    noun: str  # what a repetition is called: "stitch"
    learned: Learned | None  # None, as is `assessment`, until the trial has a reference to meet
    assessment: Assessment | None
    unscored: str | None  # why there are no moments or ranges: no reference, or unlike the task
    moments: tuple[Point, ...]  # the largest deviation first; dismissed ones are not among them
    strengths: tuple[Point, ...]
    dismissed: tuple[Point, ...]
    notes: tuple[Note, ...]
    ratings: tuple[Rating, ...]

    @property
    def to_work_on(self) -> tuple[Point, ...]:
        return _foremost(self.moments, MOST_TO_WORK_ON)

    @property
    def done_well(self) -> tuple[Point, ...]:
        return _foremost(self.strengths, 1)

    @property
    def instead_of_moments(self) -> str:
        """What to say where there is nothing to work on."""
        if self.unscored or not (self.learned and self.assessment):
            return f"This trial was not compared with a reference. {self.unscored}"
        if any(not point.is_strength for point in self.dismissed):
            return "Nothing is left to work on: what stood out has been dismissed."
        return without_moments(self.learned.model, self.trial.analysed.key, self.assessment)

    @property
    def in_reference(self) -> bool:
        """Whether the trial is one of the reference's own, and so judged against the others."""
        return bool(self.learned and self.trial.analysed.key in self.learned.model.reference_keys)

    def point(self, key: str, verdict_id: int | None) -> Point:
        """The point that a page showed, by its verdict if it had one, else by its moment's key."""
        points = (*self.moments, *self.strengths, *self.dismissed)
        judged = [point for point in points if verdict_id and point.verdict_id == verdict_id]
        found = judged or [p for p in points if p.moment.key == key and not p.outdated]
        if not found:
            raise Refusal("That moment has changed since the page was opened; reload the page.")
        return found[0]

    def readings(self, scope: str = "trial", part: int = 0) -> list[Reading]:
        """The metrics of the "trial", or of one of its "repetitions" or "gestures"."""
        if self.assessment:
            table: Table = getattr(self.assessment, scope)
            return table.readings(part)
        spans = [*self.structure.gestures, *self.structure.repetitions]
        whole = Span(min(span.start_s for span in spans), max(span.end_s for span in spans))
        span = whole if scope == "trial" else getattr(self.structure, scope)[part]
        steps = self.structure.gestures if scope == "trial" else getattr(span, "gestures", ())
        values = as_dict(Meter(self.trial.analysed.recording).measure(span, steps))
        return [Reading(key, METRICS[key], v, None, None, None, None) for key, v in values.items()]


def review_of(workspace: Workspace, trial_id: int) -> Review:
    trial = trial_info(workspace, trial_id)
    learned: Learned | None
    try:
        assessment = assess_trial(workspace, trial_id)
        learned = models.load_model(workspace, trial.task)
        unscored = assessment.unlike.text if assessment.unlike else None
        structure_model, structure = learned.model.structure, assessment.structure
    except Refusal as refusal:
        learned, assessment, unscored = None, None, str(refusal)
        structure_model = _structure_without_reference(workspace, trial)
        structure = find_structure(structure_model, trial.analysed)
    found = [*assessment.moments, *assessment.strengths] if assessment else []
    points = points_of(workspace, trial_id, found)
    standing = [point for point in points if point.verdict != "dismissed"]
    return Review(
        trial,
        structure,
        repetition_noun(structure_model, trial.task),
        learned,
        assessment,
        unscored,
        moments=tuple(point for point in standing if not point.is_strength),
        strengths=tuple(point for point in standing if point.is_strength),
        dismissed=tuple(point for point in points if point.verdict == "dismissed"),
        notes=tuple(list_notes(workspace, trial_id)),
        ratings=tuple(list_ratings(workspace, trial_id)),
    )


def decomposition(review: Review, repetition: int, channel: str) -> Decomposition:
    """One channel of one repetition, counted from 0, taken apart into its atoms."""
    reference, _ = _coded(review)
    return coding.decompose(reference, review.trial.analysed, review.structure, repetition, channel)


def timing(review: Review, repetition: int) -> Timing:
    reference, coded = _coded(review)
    return coding.timing(reference, review.trial.analysed.key, coded, repetition)


def check_example(review: Review, example: Repetition) -> None:
    """Refuse an example from which no other repetition could be found, before it is saved."""
    unmarked = replace(review.trial.analysed, gestures=(), repetitions=(), corrected=False)
    learn_structure([replace(unmarked, example=example)])


def _coded(review: Review) -> tuple[Reference, Coding]:
    if not (review.learned and review.assessment and review.assessment.coding):
        raise Refusal(str(review.unscored))
    return review.learned.model.reference, review.assessment.coding


def _structure_without_reference(workspace: Workspace, trial: TrialInfo) -> StructureModel:
    """Labels and a marked example take effect at once, with no reference needed."""
    alike = models.recorded_with(list_trials(workspace.unrestricted(), trial.task), trial.device)

    def learn() -> StructureModel:
        try:
            return learn_structure([other.analysed for other in alike])
        except Refusal:  # the page must still open, since that is where the marks are mended
            return StructureModel()

    stamps = models.model_inputs(alike, ())
    return workspace.memory.recall(("structure", trial.task, trial.device), stamps, learn)


def _foremost(points: tuple[Point, ...], most: int) -> tuple[Point, ...]:
    """Every point that the mentor kept, then the first of the rest up to `most`, in their order."""
    kept = [point for point in points if point.verdict == "kept"]
    rest = [point for point in points if point.verdict is None][: max(most - len(kept), 0)]
    return tuple(point for point in points if point in kept or point in rest)
