"""Videos whose every frame shows its own number, and trials to review."""

import av
import numpy as np

from engine.motion.simulator import simulate_cohort
from engine.store.tables import TrialRow
from engine.store.trials import put_recording, trainee_named
from engine.viewer import Viewer
from engine.workflows.catalogue import list_trials
from engine.workflows.reviewing import review_of

BITS, BAR = 12, 16
PRESENTER = Viewer("Mentor", "admin", presenting=True)


def film(path, seconds, rate=30, codec="mpeg4", title="", rotation=0):
    """Bar k, from the left, is white where bit k of the frame's number is set."""
    with av.open(str(path), "w") as container:
        container.metadata["title"] = title
        stream = container.add_stream(codec, rate=rate, options={"bf": "2"})
        stream.width, stream.height = BITS * BAR, 48
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(round(seconds * rate)):
            bars = np.repeat(255 * ((number >> np.arange(BITS)) & 1), BAR).astype(np.uint8)
            frame = av.VideoFrame.from_ndarray(np.tile(bars, (48, 1)), "gray")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def frame_numbers(path):
    with av.open(str(path)) as container:
        rows = [frame.to_ndarray(format="gray")[24] for frame in container.decode(video=0)]
    return [int((row[BAR // 2 :: BAR] > 127) @ 2 ** np.arange(BITS)) for row in rows]


def add_bare_trials(workspace, count=3, change=lambda recording: recording):
    """One person's attempts at a task of their centre's own: no labels, scores or reference."""
    made = simulate_cohort(people=1, attempts=count, tasks=["Simulated knot tying"], faults=False)
    with workspace.write() as session:
        for trial in made:
            trainee = trainee_named(session, "Okafor")
            row = TrialRow(
                name=f"Okafor_{trial.attempt}", task="Pegs", trainee=trainee, attempt=trial.attempt
            )
            put_recording(session, row, change(trial.recording))
    return list_trials(workspace, "Pegs"), made


def with_most_moments(workspace):
    reviews = [review_of(workspace, trial.id) for trial in list_trials(workspace)]
    return max(reviews, key=lambda r: (r.trial.attempt > 1, bool(r.strengths), len(r.moments)))


def as_trainee(workspace, trial):
    return workspace.seen_by(Viewer("Trainee", "trainee", trial.trainee_id))
