"""Writing and finding trials' rows, inside the caller's transaction."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from sqlalchemy import Row, Select, delete, func, select
from sqlalchemy.orm import Session

from engine.errors import Refusal
from engine.motion.recording import Recording
from engine.motion.trial import Span
from engine.store.files import FileStore, Staged
from engine.store.packing import pack, unpack
from engine.store.tables import LogRow, RecordingRow, TraineeRow, TrialRow, UploadRow, UserRow


def spelling(name: str) -> str:
    """What stays of a name when letter case, underscores and spacing are set aside."""
    return " ".join(name.replace("_", " ").casefold().split())


def trainee_named(session: Session, name: str, simulated: bool = False) -> TraineeRow:
    """The trainee with this name, however it is spelt; a new one if there is none."""
    wanted, people = spelling(name), select(TraineeRow.id, TraineeRow.name)
    for known in _exact_then_all(session, people.filter_by(simulated=simulated), name=name):
        if spelling(known.name) == wanted:
            return session.get_one(TraineeRow, known.id)
    trainee = TraineeRow(name=" ".join(name.split()), simulated=simulated)
    session.add(trainee)
    session.flush()
    return trainee


def drop_unused_trainees(session: Session) -> None:
    session.flush()
    with_account = select(UserRow.trainee_id).where(UserRow.trainee_id.is_not(None))
    # A person whom the log still names must stay, or they could never be erased from it.
    logged = select(LogRow.trainee_id).where(LogRow.trainee_id.is_not(None))
    session.execute(
        delete(TraineeRow).where(
            TraineeRow.id.not_in(select(TrialRow.trainee_id)),
            TraineeRow.id.not_in(with_account),
            TraineeRow.simulated | TraineeRow.id.not_in(logged),
        )
    )


def task_named(session: Session, name: str, simulated: bool = False) -> str:
    """The workspace's spelling of a task. Real and simulated trials never share one."""
    tasks = select(TrialRow.task, TrialRow.simulated).distinct()
    for task, of_demo in _exact_then_all(session, tasks, task=name):
        if spelling(task) == spelling(name):
            if of_demo != simulated:
                raise Refusal(
                    f"The task “{task}” holds {'simulated' if of_demo else 'real'} trials, and "
                    "the two kinds are never mixed; choose another name for the task."
                )
            return task
    return " ".join(name.split())


def _exact_then_all(session: Session, rows: Select, **exact: str) -> Iterator[Row]:
    """An index finds most names, which spares a long roster a search for each of its rows."""
    yield from session.execute(rows.filter_by(**exact).limit(1)).all()
    yield from session.execute(rows).all()


def next_attempt(session: Session, task: str, trainee_id: int) -> int:
    latest = select(func.max(TrialRow.attempt)).filter_by(task=task, trainee_id=trainee_id)
    return (session.scalar(latest) or 0) + 1


def add_upload(
    session: Session,
    files: FileStore,
    staged: Staged,
    name: str,
    kind: str,
    simulated: bool = False,
) -> UploadRow:
    files.keep(staged)
    upload = UploadRow(
        name=name, digest=staged.digest, size=staged.size, kind=kind, simulated=simulated
    )
    session.add(upload)
    return upload


def motion_digest(recording: Recording) -> str:
    """Equal for two recordings of the same motion, whatever files they came from."""
    digest = hashlib.sha256()
    for name, values in signals(recording).items():
        digest.update(name.encode())
        digest.update(values.tobytes())
    return digest.hexdigest()


def signals(recording: Recording) -> dict:
    return {
        f"{side}.{name}": values
        for side, hand in sorted(recording.hands.items())
        for name, values in vars(hand).items()
        if values is not None
    }


def put_recording(session: Session, trial: TrialRow, recording: Recording) -> None:
    """Give a trial its cleaned recording, adding the trial if it is new."""
    trial.motion_digest = motion_digest(recording)
    trial.device = recording.device
    trial.duration_s = recording.duration_s
    trial.signals = list(signals(recording))
    trial.repairs = list(recording.repairs)
    session.add(trial)
    session.flush()
    session.merge(RecordingRow(trial_id=trial.id, packed=pack(recording)))


def get_recording(session: Session, trial_id: int) -> Recording:
    packed = session.scalar(select(RecordingRow.packed).filter_by(trial_id=trial_id))
    if packed is None:
        raise Refusal("A trial was deleted meanwhile; try again.")
    return unpack(packed, Recording)


def as_rows(spans: Iterable[Span]) -> list[dict]:
    """Gestures or repetitions in the form that a trial's columns hold."""
    return [asdict(span) for span in spans]


def require_trials(session: Session, ids: Iterable[int]) -> None:
    """Before a model is stored: it must not outlive a trial that was erased while it was fitted."""
    if not set(ids) <= set(session.scalars(select(TrialRow.id))):
        raise Refusal("A trial was removed while this ran; run it again.")
