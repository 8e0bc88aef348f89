import re

import pytest
from flask import Flask, g
from plotly.io.json import to_json_plotly

from engine.workflows import videos
from engine.workflows.catalogue import list_trials
from engine.workflows.feedback import judge, reword
from engine.workflows.feedback_notes import add_note
from engine.workflows.rating import rate
from engine.workflows.rubrics import rubrics
from pages.review import PAGE
from pages.shell.page import View
from tests.review.helpers import PRESENTER, as_trainee, film, with_most_moments

TABS = ("atoms", "timing", "measures", "recording")


def sent(workspace, **query):
    """All that the browser gets, less the motion's base64, in which any letters may turn up."""
    with Flask(__name__).app_context():
        g.workspace = workspace
        page = PAGE.layout(View.of(workspace, {name: str(value) for name, value in query.items()}))
    return re.sub(r'"(position|orientation|openness|bdata)":"[^"]*"', "", to_json_plotly(page))


@pytest.fixture
def trial(demo_workspace, tmp_path):
    """With a name in everything that a mentor can add. Every trial of its task has a video."""
    review = with_most_moments(demo_workspace)
    trial, source = review.trial, film(tmp_path / "a.avi", 0.2)
    add_note(demo_workspace, trial.id, "Okafor hesitates", 3.0)
    kept = judge(demo_workspace, trial.id, review.to_work_on[0], "kept")
    reword(demo_workspace, trial.id, kept, "Okafor waits", None)
    marks = {item.key: 3 for item in rubrics(demo_workspace)["GEARS"].items}
    rate(demo_workspace, trial.id, "GEARS", marks, "Okafor")
    for each in list_trials(demo_workspace, trial.task):
        videos.attach_video(demo_workspace, each.id, source, "Okafor.avi")
    videos.convert_waiting(demo_workspace)
    return trial


def test_each_viewer_gets_only_what_is_theirs(demo_workspace, trial):
    def filmed(page):
        return set(map(int, re.findall(r"media(?:/|\\u002f)(\d+)", page)))

    everyone = list_trials(demo_workspace)
    full = sent(demo_workspace, trial=trial.id)
    assert "Okafor hesitates" in full and "data-do" in full and len(filmed(full)) == 2
    for tab in TABS:
        shown = sent(demo_workspace.seen_by(PRESENTER), trial=trial.id, evidence=tab)
        names = ["Okafor", *(t.name for t in everyone), *(t.trainee for t in everyone)]
        assert [name for name in names if name in shown] == []
        assert not filmed(shown) and "data-do" not in shown

        own = sent(as_trainee(demo_workspace, trial), trial=trial.id, evidence=tab)
        others = [t for t in everyone if t.trainee_id != trial.trainee_id]
        assert [t for t in others if t.name in own or t.trainee in own] == []
        assert "Okafor waits" in own and filmed(own) == {trial.id} and "data-do" not in own


def test_a_mangled_address_still_opens_on_something_to_work_on(demo_workspace):
    for at in ("nan", "-4", "soon", "1e999"):
        page = sent(demo_workspace, at=at, repetition=99, channel="nose", part="x", beside="y")
        assert "to work on:" in page and "Show the atoms" in page
