"""Every page on the least that a mentor might bring: one trial of one hand, and nothing else."""

import re
from dataclasses import replace

import pytest

from engine.workflows import accounts, assessing, learning
from pages.shell.registry import PAGES
from tests.department.support import PASSWORD, application, page_text, signed_in
from tests.review.helpers import add_bare_trials

COMPARING = ("/review", "/code-space", "/biclustering", "/skill", "/progress", "/method")


@pytest.fixture
def trial(workspace):
    def one_hand(recording):
        return replace(recording, hands={"right": recording.hands["right"]})

    (only,), _ = add_bare_trials(workspace, 1, one_hand)
    accounts.add_account(workspace, "mentor", PASSWORD)
    return only


def test_without_scores_or_experts_no_page_offers_a_learning_that_must_fail(workspace, trial):
    with application(workspace) as server:
        client = signed_in(server, "mentor")
        for path in ("/", *COMPARING):
            text = page_text(client, path)
            assert "Choose the reference" in text and "Learn the reference" not in text, path


def test_one_trial_learned_on_itself_reads_well_on_every_page(workspace, trial):
    learning.learn(workspace, trial.task, reference_ids=[trial.id])
    assessing.assess_all(workspace, trial.task)
    with application(workspace) as server:
        client = signed_in(server, "mentor")
        texts = {page.path: page_text(client, page.path) for page in PAGES}
    slips = r"went wrong|cannot be shown|\bnan\b|-0\.0+%|\b1 (?:trials|repetitions)"
    assert {path: re.findall(slips, text) for path, text in texts.items()} == {p: [] for p in texts}
    assert "mark one repetition" in texts["/reference"]


def test_only_review_refuses_a_carried_trial_that_is_gone(workspace, trial):
    with application(workspace) as server:
        client = signed_in(server, "mentor")
        texts = {p.path: page_text(client, f"{p.path}?trial={trial.id + 1}") for p in PAGES}
    assert [path for path, text in texts.items() if "cannot be shown" in text] == ["/review"]
