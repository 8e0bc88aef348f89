"""Turning a recording's file into a trial, without overwriting or repeating one."""

import re
from dataclasses import replace

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from engine.arrays import Floats
from engine.errors import Refusal
from engine.motion.recording import RATE_HZ, Recording
from engine.readers import names
from engine.readers.formats import open_file
from engine.readers.joining import Piece, are_parts, joined
from engine.readers.mapping import Answers, Source
from engine.readers.names import UNASSIGNED_TASK, UNKNOWN_TRAINEE
from engine.readers.recordings import Reading, read_source
from engine.readers.settling import Plan
from engine.store.tables import TrialRow, UploadRow
from engine.store.trials import (
    motion_digest,
    next_attempt,
    put_recording,
    spelling,
    task_named,
    trainee_named,
)
from engine.store.workspace import Workspace


class AlreadyHere(Refusal):
    def __init__(self, trial: TrialRow) -> None:
        self.trial_id = trial.id
        where = "in the bin; restore it from there" if trial.binned_at else "already here"
        super().__init__(f"The same recording is {where}, as {trial.name}.")


def add_trial(
    session: Session, name: str, recording: Recording, answers: Answers, simulated: bool
) -> TrialRow:
    same = select(TrialRow).filter_by(motion_digest=motion_digest(recording), simulated=simulated)
    if known := session.scalars(same).first():
        raise AlreadyHere(known)
    said = names.identity(name, recording.device)
    taken = set(map(spelling, session.scalars(select(TrialRow.name))))
    free, copy = name, 1
    while spelling(free) in taken:
        copy += 1
        free = f"{name} ({copy})"
    if copy > 1:
        note = f"Another recording is already called {name}, so this one is {free}."
        recording = replace(recording, repairs=(note, *recording.repairs))
    unassigned = f"{UNASSIGNED_TASK}, simulated" if simulated else UNASSIGNED_TASK
    task = task_named(session, answers.task or said.task or unassigned, simulated)
    trainee = trainee_named(session, answers.trainee or said.trainee or UNKNOWN_TRAINEE, simulated)
    trial = TrialRow(
        name=free,
        task=task,
        trainee=trainee,
        attempt=(copy == 1 and said.attempt) or next_attempt(session, task, trainee.id),
        simulated=simulated,
        uploads=[],
    )
    put_recording(session, trial, recording)
    return trial


def link(upload: UploadRow, trial: TrialRow) -> None:
    if upload not in trial.uploads:
        trial.uploads.append(upload)


def other_hand(session: Session, name: str, file_name: str, simulated: bool) -> UploadRow | None:
    """The file of the trial that has this name and only the hand that `file_name` does not name."""
    numbered = re.compile(rf"{re.escape(spelling(name))}( \(\d+\))?")
    listed = select(TrialRow.id, TrialRow.name).filter_by(simulated=simulated, binned_at=None)
    files = [
        recording_files(session.get_one(TrialRow, trial_id))
        for trial_id, trial_name in session.execute(listed).all()
        if numbered.fullmatch(spelling(trial_name))
    ]
    wanted = {"left", "right"} - {names.side_of_file(file_name)}
    halves = [
        own[0]
        for own in files
        if {names.side_of_file(upload.name) for upload in own} == wanted
        and {signal.split(".")[0] for signal in own[0].trials[0].signals} == wanted
    ]
    # Ann/run1_left.csv is no half of Bo/run1_right.csv.
    here = names.surroundings(*names.folders(file_name))
    places = {half: names.surroundings(*names.folders(half.name)) for half in halves}
    near = [half for half, there in places.items() if there <= here or here <= there]
    return max(near, key=lambda half: (places[half] == here, half.id), default=None)


def other_part(
    session: Session, file_name: str, reading: Reading, simulated: bool
) -> UploadRow | None:
    """A file of the trial that holds other parts of the same split bag."""
    if not (part := names.bag_part(file_name)):
        return None
    alike = select(UploadRow).filter_by(simulated=simulated)
    for upload in session.scalars(alike.where(UploadRow.name.startswith(part[0], autoescape=True))):
        if not (upload.reading and upload.trials) or upload.trials[0].binned_at:
            continue
        span = upload.reading.get("span")
        if span and are_parts(file_name, reading.span(), upload.name, span):
            return upload
    return None


def recording_files(trial: TrialRow) -> list[UploadRow]:
    return sorted((upload for upload in trial.uploads if upload.reading), key=lambda u: u.id)


def how_read(plan: Plan, reading: Reading, file_name: str) -> dict:
    """What it takes to read a file again, join it and time its rows, for UploadRow.reading."""
    times = reading.parts[0].times
    rate = plan.answers.rate
    is_even = rate and np.allclose(times, np.arange(len(times)) / rate, rtol=0, atol=1e-6)
    return {
        "answers": plan.answers.mapping().given(),
        "notes": plan.notes,
        "span": reading.span() if names.bag_part(file_name) else None,
        "even_rows": len(times) if is_even else None,
    }


def pieces(workspace: Workspace, trial: TrialRow) -> list[Piece]:
    """A trial's files, read again as they were the first time."""
    return [(upload.name, _read_again(workspace, upload)) for upload in recording_files(trial)]


def _read_again(workspace: Workspace, upload: UploadRow) -> Reading:
    source = open_file(workspace.files.path(upload.digest), upload.name)
    assert isinstance(source, Source)
    assert upload.reading
    plan = Plan(Answers.of(upload.reading["answers"]), (), tuple(upload.reading["notes"]))
    return read_source(source, plan)


def row_times(workspace: Workspace, trial: TrialRow) -> Floats:
    """When each row of a trial's file was recorded, which is what labels in frames count."""
    files = recording_files(trial)
    if not files:
        return np.arange(round(trial.duration_s * RATE_HZ) + 2) / RATE_HZ
    how = files[0].reading or {}
    if how["even_rows"]:
        return np.arange(how["even_rows"] + 1) / how["answers"]["rate"]
    return joined(pieces(workspace, trial)).row_times()
