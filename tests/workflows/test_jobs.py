import io
import threading
import time
from contextlib import closing

import pytest

from engine.errors import Refusal
from engine.workflows import jobs as module
from engine.workflows import uploading
from engine.workflows.jobs import JobKind, Jobs

halfway = threading.Event()
steps = []


def endless(workspace, progress):
    while True:
        progress(0.5, "Halfway")
        halfway.set()
        time.sleep(0.005)


def stepping(workspace, progress):
    for share in (0, 0.5):
        progress(share, "Stepping")
        steps.append(share)


def refusing(workspace, progress, **_):
    raise Refusal("It cannot be done; do something else.")


@pytest.fixture
def jobs(workspace, monkeypatch):
    halfway.clear()
    for work in ("endless", "stepping", "refusing"):
        monkeypatch.setitem(module.KINDS, work, JobKind(work, work, f"{__name__}:{work}"))
    with closing(Jobs(workspace)) as runner:
        yield runner


def ended(jobs, workspace, job_id):
    for _ in range(2000):
        job = next(job for job in jobs.list(workspace) if job.id == job_id)
        if not job.busy:
            return job
        time.sleep(0.005)
    pytest.fail("the job never ended")


def test_a_job_shows_its_progress_and_can_be_cancelled_without_holding_up_another(jobs, workspace):
    running = jobs.submit(workspace, "endless")
    assert halfway.wait(10)
    assert [(job.share, job.message) for job in jobs.list(workspace)] == [(0.5, "Halfway")]
    failed = ended(jobs, workspace, jobs.submit(workspace, "refusing"))
    assert (failed.state, failed.error) == ("failed", "It cannot be done; do something else.")
    jobs.cancel(workspace, running)
    assert ended(jobs, workspace, running).state == "cancelled"


@pytest.mark.parametrize("kind", ["video", "validate"])
def test_background_work_waits_for_learning_but_not_within_a_step(
    jobs, workspace, monkeypatch, kind
):
    monkeypatch.setitem(module.KINDS, "learn", module.KINDS["endless"])
    monkeypatch.setitem(module.KINDS, kind, module.KINDS["stepping"])
    steps.clear()
    learning = jobs.submit(workspace, "learn")
    waiting = jobs.submit(workspace, kind)
    while (job := jobs.list(workspace)[0]).busy and "learned" not in job.message:
        time.sleep(0.005)
    assert (job.id, job.busy, steps) == (waiting, True, [0])
    jobs.cancel(workspace, learning)
    assert (ended(jobs, workspace, waiting).state, steps) == ("done", [0, 0.5])


def test_trying_a_task_another_way_answers_its_failure(jobs, workspace):
    ids = [
        ended(jobs, workspace, jobs.submit(workspace, "refusing", **given)).id
        for given in ({"task": "Pegs"}, {"task": "Knots"}, {"task": "Pegs", "rule": "experts"})
    ]
    assert [job.id for job in jobs.list(workspace) if job.dismissed] == ids[:1]


def test_a_job_cut_off_by_closing_is_interrupted_and_runs_again(jobs, workspace):
    job_id = jobs.submit(workspace, "endless")
    assert halfway.wait(10)
    jobs.close()
    with closing(Jobs(workspace)) as later:
        assert ended(later, workspace, job_id).state == "interrupted"
        later.retry(workspace, job_id)
        assert [(job.busy, job.dismissed) for job in later.list(workspace)] == [
            (True, False),
            (False, True),
        ]


@pytest.mark.parametrize(
    "name", ["../../out.txt", "/etc/out.txt", "C:\\..\\out.txt", "a/./../out.txt"]
)
def test_an_uploads_name_cannot_lead_out_of_its_folder(workspace, name):
    uploading.receive_slice(workspace, "0" * 32, name, 0, 4, io.BytesIO(b"ab"))
    uploading.receive_slice(workspace, "0" * 32, name, 2, 4, io.BytesIO(b"cd"))
    (path,) = workspace.root.parent.rglob("out.txt")
    assert path.is_relative_to(workspace.files.scratch / f"upload-{'0' * 32}")
    assert path.read_bytes() == b"abcd"


def test_a_lost_slice_or_an_oversized_file_is_refused_at_once(workspace):
    with pytest.raises(Refusal, match="lost on the way"):
        uploading.receive_slice(workspace, "0" * 32, "a.csv", 2, 4, io.BytesIO(b"cd"))
    with pytest.raises(Refusal, match=r"huge\.zip"):
        uploading.receive_slice(
            workspace, "0" * 32, "huge.zip", 0, uploading.LARGEST_FILE + 1, io.BytesIO()
        )
    assert list(workspace.files.scratch.iterdir()) == []
