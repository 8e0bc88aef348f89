"""Small workspaces, the command line, and browsers without a browser."""

import io
from contextlib import contextmanager

import numpy as np
from click.testing import CliRunner

from engine.motion.recording import Hand, Recording
from engine.store.tables import TrialRow
from engine.store.trials import add_upload, next_attempt, put_recording, trainee_named
from engine.workflows.jobs import Jobs
from pages.shell.command import surgeme
from pages.shell.factory import create_app
from pages.shell.site import Site

PASSWORD = "needle driver tuesday"
LAPTOP = Site("127.0.0.1", 80)
AS_PAGE = {"Accept": "text/html"}


def store_file(workspace, session, name, content, kind, trials=()):
    with workspace.files.stage(io.BytesIO(content)) as staged:
        upload = add_upload(session, workspace.files, staged, name, kind)
    upload.trials = list(trials)
    session.flush()
    return upload


def store_trial(workspace, name, trainee, task="Suturing"):
    """A trial of random motion, with a file that names it. Returns its id."""
    position = np.random.default_rng(list(name.encode())).normal(size=(90, 3)).cumsum(axis=0)
    with workspace.write() as session:
        person = trainee_named(session, trainee)
        attempt = next_attempt(session, task, person.id)
        trial = TrialRow(name=name, task=task, trainee=person, attempt=attempt)
        put_recording(session, trial, Recording(np.arange(90) / 30, {"left": Hand(position)}))
        store_file(workspace, session, f"{name}.csv", name.encode(), "recording", [trial])
        workspace.log(session, "imported", trial)
    return trial.id


def command(root, *words, typed=None):
    return CliRunner().invoke(surgeme, [*map(str, words), "--workspace", str(root)], input=typed)


@contextmanager
def application(workspace, site=LAPTOP):
    """The Flask server. Its `test_client()` is a browser that has no cookie yet."""
    jobs = Jobs(workspace)
    try:
        yield create_app(workspace, jobs, site).server
    finally:
        jobs.close()


def sign_in(client, name, password=PASSWORD, address="/sign-in", **options):
    return client.post(address, data={"name": name, "password": password}, **options)


def signed_in(server, name):
    client = server.test_client()
    assert sign_in(client, name).status_code == 303
    return client


def is_admitted(client):
    return client.get("/signed-in").status_code == 204


def page_text(client, url):
    """All that the server sends to build the page at `url`."""
    asked = {
        "output": "page.children",
        "outputs": {"id": "page", "property": "children"},
        "inputs": [{"id": "route", "property": "data", "value": {"url": url}}],
        "changedPropIds": ["route.data"],
    }
    return client.post("/_dash-update-component", json=asked).text
