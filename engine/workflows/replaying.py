"""What plays beside a trial, and the alignment that keeps the two in step."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.errors import Refusal
from engine.motion.alignment import even_warp, gesture_warp, time_map, usual_steps
from engine.motion.recording import Recording
from engine.workflows.catalogue import TrialInfo, list_trials
from engine.workflows.opening import Workspace
from engine.workflows.reviewing import Review, review_of

Choice = Literal["reference", "earlier"]


@dataclass(frozen=True)
class Companion:
    """Another trial to replay alongside. Its time at `own_s[i]` is `other_s[i]`."""

    choice: Choice
    trial: TrialInfo | None  # None where the viewer may see its motion, but not whose it is
    recording: Recording
    own_s: Floats  # never decreasing
    other_s: Floats


def companions(workspace: Workspace, review: Review) -> dict[Choice, int]:
    """The trial behind each choice that there is, the default first."""
    trial, found = review.trial, dict[Choice, int]()
    alike = {
        other.analysed.key: other
        for other in list_trials(workspace.unrestricted(), trial.task)
        if other.device == trial.device and other.id != trial.id
    }
    if review.learned and not review.unscored:
        reference = review.learned.model.reference
        for key in (reference.typical_trial, *reference.trial_keys):
            if key in alike:
                found.setdefault("reference", alike[key].id)
    earlier = [
        other
        for other in alike.values()
        if other.trainee_id == trial.trainee_id and other.attempt < trial.attempt
    ]
    if earlier:
        found["earlier"] = max(earlier, key=lambda other: other.attempt).id
    return found


def companion(workspace: Workspace, review: Review, choice: Choice) -> Companion:
    other_id = companions(workspace, review).get(choice)
    if other_id is None:
        raise Refusal("There is no such trial to play beside this one; choose another.")
    other = review_of(workspace.unrestricted(), other_id)
    seen = next((t for t in list_trials(workspace, review.trial.task) if t.id == other_id), None)
    return Companion(choice, seen, other.trial.analysed.recording, *_in_step(review, other))


def _in_step(own: Review, other: Review) -> tuple[Floats, Floats]:
    """Repetition by repetition; what comes before the first and after the last is stretched."""
    own_warps, other_warps = _warps(own, other)
    pieces = [np.zeros((2, 1))]
    for index, warp in enumerate(own_warps):
        # The last repetition lacks the hand-over to the next, so it only stands in for a last one.
        is_last = index == len(own_warps) - 1
        partner = min(index, max(len(other_warps) - (1 if is_last else 2), 0))
        pieces.append(np.array(time_map(warp, other_warps[partner])))
    reached = other.structure.repetitions[partner].end_s
    finished = partner == len(other_warps) - 1
    pieces.append(
        np.array([[own.trial.duration_s], [other.trial.duration_s if finished else reached]])
    )
    own_s, other_s = np.hstack(pieces)
    return np.maximum.accumulate(own_s), other_s


def _warps(*reviews: Review) -> list[list[Floats]]:
    """The reference's own alignment where both trials have one; else by gestures, else evenly."""
    codings = [r.assessment.coding for r in reviews if r.assessment and r.assessment.coding]
    if len(codings) == len(reviews):
        return [list(coding.warps) for coding in codings]
    repetitions = [review.structure.repetitions for review in reviews]
    steps = usual_steps([one for each in repetitions for one in each])
    return [
        [even_warp(one) if (warp := gesture_warp(steps, one)) is None else warp for one in each]
        for each in repetitions
    ]
