"""Every route and every callback, as each role and as nobody.

The requests are those that an admin's own pages would send about someone else's trial.
"""

import inspect
import json
import re
from urllib.parse import urlencode

import pytest
from sqlalchemy import select

from engine.store.tables import Base
from engine.workflows import accounts, feedback_notes, rating, videos
from engine.workflows.catalogue import list_trials
from engine.workflows.jobs import Jobs
from engine.workflows.rubrics import rubrics
from pages.review.actions import HANDLERS
from pages.shell.registry import PAGES
from tests.department.support import PASSWORD, application, page_text, signed_in
from tests.review.helpers import film

NOTE, RATER = "A private remark", "Rater Zero"
OTHERS = re.compile(rf"Sim[ _]?[B-D]\b|Sim[ _]?[B-D][_0]|{NOTE}|{RATER}")
ANYONE = re.compile(rf"Sim[ _]?A\b|Sim[ _]?A[_0]|{OTHERS.pattern}")
UNGUARDED_TABLES = {"assessments", "sign_ins", "log"}  # written by merely looking


@pytest.fixture
def theirs(demo_workspace, quick_hashes, tmp_path):
    """Another trainee's trial, with a note, a rating and a video."""
    workspace = demo_workspace
    accounts.add_account(workspace, "admin", PASSWORD)
    accounts.add_account(workspace, "mentor", PASSWORD)
    accounts.add_account(workspace, "learner", PASSWORD, trainee="Sim A")
    trial = next(trial for trial in list_trials(workspace) if trial.trainee == "Sim B")
    feedback_notes.add_note(workspace, trial.id, NOTE)
    marks = {item.key: 3 for item in rubrics(workspace)["OSATS"].items}
    rating.rate(workspace, trial.id, "OSATS", marks, RATER)
    film(tmp_path / "film.avi", 1)
    videos.attach_video(workspace, trial.id, tmp_path / "film.avi", "film.avi")
    videos.convert_waiting(workspace, lambda share, message: None)
    return trial


@pytest.fixture
def server(demo_workspace, monkeypatch):
    monkeypatch.setattr(Jobs, "_serve", lambda self, lane: None)  # jobs are recorded, and not run
    with application(demo_workspace) as built:
        yield built


def records(workspace):
    with workspace.read() as session:
        tables = (t for t in Base.metadata.sorted_tables if t.name not in UNGUARDED_TABLES)
        return {table.name: session.execute(select(table)).all() for table in tables}


def page_urls(trial):
    about = urlencode({"task": trial.task, "trial": trial.id, "trainee": trial.trainee_id})
    return [
        f"{page.path}?{query}"
        for page in PAGES
        for query in (about, urlencode({"task": trial.task, "trainee": trial.trainee_id}))
    ]


def route_requests(server, trial):
    values = {
        "trial_id": trial.id,
        "video_id": 1,
        "trainee_id": trial.trainee_id,
        "form": "csv",
        "batch": "a" * 32,
        "offset": 0,
        "size": 1,
    }
    query = {"name": "Sim B", "trainee": "Sim B", "trial": trial.id, "task": trial.task}
    for rule in server.url_map.iter_rules():
        path = rule.build({name: values.get(name, "x") for name in rule.arguments})[1]
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield {"path": path, "method": method, "query_string": query}


def components(node):
    if isinstance(node, dict):
        if "id" in node.get("props", ()):
            yield node["props"]
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from components(child)


def callback_requests(admin, trial):
    """One request for each callback, and for each button or action that can set it off."""
    shown = [
        props for url in page_urls(trial) for props in components(json.loads(page_text(admin, url)))
    ]
    typed = {
        "route.data": {"url": f"/review?trial={trial.id}"},
        "jobs-seen.data": {},
        "jobs-ended.data": {"kinds": ["alignment", "video", "learn"], "ids": []},
        "trials-grid.selectedRows": [{"id": trial.id, "task": trial.task}],
        "trials-value.value": "Another",
        "trials-grid.cellValueChanged": [
            {"data": {"id": trial.id}, "colId": "attempt", "value": 9, "oldValue": trial.attempt}
        ],
        "reference-chosen.value": [f"trial {trial.id}"],
        "mapping-file.data": {"id": 1, "proposed": {}, "asked": []},
    }

    def filled(identity, name):
        props = next((props for props in shown if props["id"] == identity), {})
        value = 1 if name == "n_clicks" else typed.get(f"{identity}.{name}", props.get(name))
        return {"id": identity, "property": name, "value": value}

    def expanded(identity, name):
        if not identity.startswith("{"):
            return filled(identity, name)
        keys = json.loads(identity).keys()
        ids = [p["id"] for p in shown if isinstance(p["id"], dict) and p["id"].keys() == keys]
        return [filled(each, name) for each in ids or [dict.fromkeys(keys, "1")]]

    for callback in admin.get("/_dash-dependencies").json:
        if callback["clientside_function"]:
            continue
        inputs, state = (
            [expanded(each["id"], each["property"]) for each in callback[part]]
            for part in ("inputs", "state")
        )
        named = [] if callback["no_output"] else callback["output"].strip(".").split("...")
        outputs = [expanded(*each.split("@")[0].rsplit(".", 1)) for each in named]
        outputs = outputs[0] if named and not callback["output"].startswith("..") else outputs
        asked = {"output": callback["output"], "outputs": outputs, "inputs": inputs, "state": state}
        for pressed in inputs[0] if isinstance(inputs[0], list) else inputs[:1]:
            identity = pressed["id"]
            identity = (
                identity
                if isinstance(identity, str)
                else json.dumps(identity, sort_keys=True, separators=(",", ":"))
            )
            for variant in review_actions(trial) if identity == "review-action" else [None]:
                changed = {"inputs": [{**pressed, "value": variant}]} if variant else {}
                body = asked | changed | {"changedPropIds": [f"{identity}.{pressed['property']}"]}
                yield {"path": "/_dash-update-component", "method": "POST", "json": body}


def review_actions(trial):
    likely = {
        "kind": "note",
        "stamp": trial.stamp,
        "verdict": "dismissed",
        "rubric": "OSATS",
        "key": "x",
    }
    for name, handle in HANDLERS.items():
        arguments = {
            each: likely.get(each, 1) for each in list(inspect.signature(handle).parameters)[1:]
        }
        yield {"name": name, "arguments": arguments, "content": {"text": "x", "span": ","}}


def everything_sent(client, requests, urls):
    answers = [client.open(**request) for request in requests]
    texts = [f"{answer.headers}{answer.get_data().decode(errors='replace')}" for answer in answers]
    return "\n".join([*texts, *(page_text(client, url) for url in urls)])


def test_every_route_and_callback_as_each_role_and_as_nobody(demo_workspace, theirs, server):
    routes = list(route_requests(server, theirs))
    callbacks = list(callback_requests(signed_in(server, "admin"), theirs))
    assert len(routes) > 20
    assert len(callbacks) > 50
    before, urls = records(demo_workspace), page_urls(theirs)

    nobody = server.test_client()
    for request in [*routes, *callbacks]:
        expected = 200 if (request["path"], request["method"]) == ("/sign-in", "GET") else 401
        assert nobody.open(**request).status_code == expected, request

    # These would end the role that is being walked.
    staying = [
        r
        for r in [*routes, *callbacks]
        if r["path"] not in ("/sign-out", "/present", "/present/leave")
    ]
    trainee, presenter = signed_in(server, "learner"), signed_in(server, "mentor")
    presenter.post("/present")
    assert OTHERS.findall(everything_sent(trainee, staying, urls)) == []
    assert ANYONE.findall(everything_sent(presenter, staying, urls)) == []
    for path in (f"/media/{theirs.id}/1.mp4", f"/report/{theirs.id}.pdf", "/export.csv"):
        assert trainee.get(path).status_code in (403, 404, 422)
    assert presenter.get("/export.csv").status_code == 403
    assert records(demo_workspace) == before

    # The same requests do show and change things for those who may.
    mentor = signed_in(server, "mentor")
    assert mentor.get(f"/media/{theirs.id}/1.mp4").status_code == 200
    for client in (mentor, signed_in(server, "admin")):
        assert {"Sim B", NOTE, RATER} <= set(OTHERS.findall(everything_sent(client, [], urls)))
    everything_sent(mentor, staying, urls)
    after = records(demo_workspace)
    assert after["trials"] != before["trials"]
    assert after["users"] == before["users"]
    everything_sent(signed_in(server, "admin"), staying, urls)


def test_no_two_callbacks_share_an_identity(department, workspace):
    """Dash names a callback without outputs by its inputs, and runs only one of two such."""
    with application(workspace) as server:
        callbacks = signed_in(server, "admin").get("/_dash-dependencies").json
    assert len({callback["output"] for callback in callbacks}) == len(callbacks)
