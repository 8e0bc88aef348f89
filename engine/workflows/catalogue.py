"""The trials that a viewer may see, under the names that they may see.

This is where access to trials is decided: everything that shows a trial gets it from here.
"""

import datetime as dt
import hashlib
import json
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any

from cachetools import LRUCache
from sqlalchemy import select
from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.motion.recording import Recording
from engine.motion.trial import Gesture, Level, Repetition, Score, Span, Trial
from engine.store.packing import converter
from engine.store.tables import RatingRow, TraineeRow, TrialRow, VideoRow
from engine.store.trials import get_recording, spelling
from engine.store.workspace import Workspace

REMEMBERED_SAMPLES = 600_000  # about 80 MB: a few JIGSAWS tasks


@dataclass(frozen=True)
class TrialInfo:
    """A trial as a viewer sees it. In a presentation the names are stand-ins."""

    id: int
    name: str
    task: str
    trainee: str
    trainee_id: int
    attempt: int
    level: Level | None
    date: dt.date | None
    score: Score | None  # on the rubric that most of its task's trials are rated on
    simulated: bool
    device: str
    duration_s: float
    signals: tuple[str, ...]
    repairs: tuple[str, ...]
    labelled: bool
    has_video: bool
    stamp: str  # changes with the motion, its labels and its trainee
    analysed: Trial  # what the mathematics gets; it holds no names


def list_trials(workspace: Workspace, task: str | None = None) -> list[TrialInfo]:
    """By task, trainee and attempt. Trials in the bin are left out."""
    return [trial for trial in _visible(workspace).values() if task in (None, trial.task)]


def list_tasks(workspace: Workspace) -> list[str]:
    """Real tasks come before simulated ones."""
    return list(dict.fromkeys(trial.task for trial in _visible(workspace).values()))


def trial_info(workspace: Workspace, trial_id: int) -> TrialInfo:
    try:
        return _visible(workspace)[trial_id]
    except KeyError:
        raise Refusal("That trial is not here, or not yours to open; choose another.") from None


def find_trial(workspace: Workspace, name: str) -> TrialInfo:
    trials = list_trials(workspace)
    found = [trial for trial in trials if trial.name == name] or [
        trial for trial in trials if spelling(trial.name) == spelling(name)
    ]
    if len(found) != 1:
        raise Refusal(f"There is no trial named “{name}”; `surgeme trials` lists the names.")
    return found[0]


def find_task(workspace: Workspace, name: str) -> str:
    tasks = list_tasks(workspace)
    for task in tasks:
        if spelling(task) == spelling(name):
            return task
    remedy = f"choose from {', '.join(tasks)}" if tasks else "import its trials first"
    raise Refusal(f"There is no task named “{name}”; {remedy}.")


def trial_summary(trial: TrialInfo) -> dict[str, Any]:
    fields = ("name", "task", "trainee", "attempt", "level", "date", "duration_s", "device")
    return {name: getattr(trial, name) for name in (*fields, "simulated", "repairs")} | {
        "score": trial.score.total if trial.score else None,
        "rubric": trial.score.rubric if trial.score else None,
    }


def digest_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def _visible(workspace: Workspace) -> dict[int, TrialInfo]:
    viewer = workspace.viewer

    def narrow() -> dict[int, TrialInfo]:
        trials = workspace.memory.recall("trials", workspace.revision(), partial(_read, workspace))
        if viewer.presenting:
            trials = _unnamed(trials)
        return {t.id: t for t in trials if viewer.is_mentor or t.trainee_id == viewer.trainee_id}

    return workspace.current("visible trials", narrow)


def _unnamed(trials: Sequence[TrialInfo]) -> list[TrialInfo]:
    # Numbered by their motion, because the order of names or ids would give people away.
    by_motion = sorted(trials, key=lambda trial: (trial.attempt, trial.stamp))
    people = dict.fromkeys(trial.trainee_id for trial in by_motion)
    numbers = {person: number for number, person in enumerate(people, 1)}
    hidden = [
        replace(
            trial,
            name=f"Trainee {numbers[trial.trainee_id]}, attempt {trial.attempt}",
            trainee=f"Trainee {numbers[trial.trainee_id]}",
            date=None,
            repairs=(),
        )
        for trial in trials
    ]
    return sorted(hidden, key=lambda t: (t.simulated, t.task, numbers[t.trainee_id], t.attempt))


def _read(workspace: Workspace) -> list[TrialInfo]:
    owner = workspace.unrestricted()
    with owner.read() as session:
        rows = session.execute(
            select(TrialRow.__table__, TraineeRow.name.label("trainee"))
            .join(TraineeRow)
            .where(TrialRow.binned_at.is_(None))
        ).all()
        scores = _scores(session, {row.id: row.task for row in rows})
        filmed = set(session.scalars(select(VideoRow.trial_id).filter_by(binned_at=None)))
    # A change seldom touches more than a few trials, so the rest are not built again.
    built: dict[int, tuple[Any, TrialInfo]] = workspace.memory.recall("built trials", None, dict)
    sources = {row.id: (row, scores.get(row.id), row.id in filmed) for row in rows}
    for trial_id in built.keys() - sources.keys():
        del built[trial_id]
    for trial_id, source in sources.items():
        if trial_id not in built or built[trial_id][0] != source:
            built[trial_id] = source, _describe(owner, *source)
    trials = [trial for _, trial in built.values()]
    return sorted(trials, key=lambda t: (t.simulated, t.task, t.trainee, t.attempt, t.name))


def _describe(owner: Workspace, row: Any, score: Score | None, has_video: bool) -> TrialInfo:
    gestures = row.gestures if row.corrected_gestures is None else row.corrected_gestures
    structure = (gestures, row.corrected_repetitions, row.example)
    analysed = Trial(
        key=str(row.id),
        task=row.task,
        trainee=str(row.trainee_id),
        attempt=row.attempt,
        load=partial(_recording, owner, row.id, row.motion_digest),
        level=row.level,
        score=score,
        gestures=tuple(Gesture(**gesture) for gesture in gestures or ()),
        repetitions=tuple(converter.structure(row.corrected_repetitions or (), list[Span])),
        corrected=row.corrected_gestures is not None or row.corrected_repetitions is not None,
        example=row.example and converter.structure(row.example, Repetition),
    )
    return TrialInfo(
        id=row.id,
        name=row.name,
        task=row.task,
        trainee=row.trainee,
        trainee_id=row.trainee_id,
        attempt=row.attempt,
        level=row.level,
        date=row.date,
        score=score,
        simulated=row.simulated,
        device=row.device,
        duration_s=row.duration_s,
        signals=tuple(row.signals),
        repairs=tuple(row.repairs),
        labelled=bool(gestures),
        has_video=has_video,
        stamp=digest_of(row.motion_digest, row.device, row.trainee_id, structure),
        analysed=analysed,
    )


def _scores(session: Session, tasks: dict[int, str]) -> dict[int, Score]:
    """Each trial's mean over its raters, on its task's commonest rubric: scales are never mixed."""
    ratings: dict[tuple[int, str], list[Any]] = defaultdict(list)
    columns = select(RatingRow.trial_id, RatingRow.rubric, RatingRow.total, RatingRow.items)
    for trial_id, rubric, total, items in session.execute(
        columns.where(RatingRow.binned_at.is_(None)).order_by(RatingRow.id)
    ):
        if trial_id in tasks:
            ratings[trial_id, rubric].append((total, items))
    commonest: dict[str, str] = {}
    for (task, rubric), _ in Counter((tasks[i], rubric) for i, rubric in ratings).most_common():
        commonest.setdefault(task, rubric)
    scores = {}
    for (trial_id, rubric), given in ratings.items():
        if rubric == commonest[tasks[trial_id]]:
            keys = dict.fromkeys(key for _, items in given for key in items)
            means = {key: fmean(items[key] for _, items in given if key in items) for key in keys}
            scores[trial_id] = Score(rubric, fmean(total for total, _ in given), means)
    return scores


def _recording(owner: Workspace, trial_id: int, digest: str) -> Recording:
    # Held in the workspace's memory, so that erasing a trainee clears them too.
    lock, recent = owner.memory.recall("recordings", None, _recent_recordings)
    with lock:
        recording = recent.get((trial_id, digest))
    if recording is None:
        with owner.read() as session:
            recording = get_recording(session, trial_id)
        if len(recording.times) <= REMEMBERED_SAMPLES:
            with lock:
                recent[trial_id, digest] = recording
    return recording


def _recent_recordings() -> tuple[threading.Lock, LRUCache]:
    return threading.Lock(), LRUCache(REMEMBERED_SAMPLES, lambda recording: len(recording.times))
