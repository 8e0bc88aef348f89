import datetime as dt
from dataclasses import replace

import pytest

from engine.assessment.result import Moment
from engine.errors import Forbidden, Refusal
from engine.viewer import Viewer
from engine.workflows import deleting
from engine.workflows.catalogue import trial_info
from engine.workflows.feedback import judge, points_of, reword
from engine.workflows.feedback_drafts import keep_draft, latest_drafts, new_sheet
from engine.workflows.feedback_notes import add_note, edit_note, list_notes
from engine.workflows.rating import list_ratings, rate, rubric_from_lines
from engine.workflows.rubrics import add_rubric, rubrics
from tests.review.helpers import PRESENTER, add_bare_trials, as_trainee

PAUSE = Moment(4.0, 6.0, "moment/1/G3/1", "A pause.", "Long pause", 3.0, 0, "G3", None, None, ())


@pytest.fixture
def trial(workspace):
    return add_bare_trials(workspace, 1)[0][0]


def all_marks(workspace, rubric, mark):
    return {item.key: mark for item in rubrics(workspace)[rubric].items}


def test_notes_come_in_the_order_of_the_trial(workspace, trial):
    add_note(workspace, trial.id, "span", 9.0, 5.0)
    add_note(workspace, trial.id, " <b>time</b>\n", 2.0)
    add_note(workspace, trial.id, "whole")
    assert [(n.text, n.start_s, n.end_s) for n in list_notes(workspace, trial.id)] == [
        ("whole", None, None),
        ("<b>time</b>", 2.0, None),
        ("span", 5.0, 9.0),
    ]


@pytest.mark.parametrize(
    "note", [(" ",), ("x" * 5001,), ("x", -1), ("x", 1e6), ("x", float("nan"))]
)
def test_a_note_needs_words_and_a_time_within_the_trial(workspace, trial, note):
    with pytest.raises(Refusal):
        add_note(workspace, trial.id, *note)


def test_two_tabs_that_edit_one_note_both_keep_their_words(workspace, trial):
    note = add_note(workspace, trial.id, "first")
    assert edit_note(workspace, trial.id, note, 1, "from one tab") == note
    assert edit_note(workspace, trial.id, note, 1, "from the other") != note
    assert [n.text for n in list_notes(workspace, trial.id)] == ["from one tab", "from the other"]
    deleting.move_to_bin(workspace, "note", [note])
    edit_note(workspace, trial.id, note, 2, "after it was deleted")
    assert list_notes(workspace, trial.id)[-1].text == "after it was deleted"


def test_two_tabs_never_write_over_each_others_draft(workspace, trial):
    one = new_sheet(trial.id, "note")
    keep_draft(workspace, one, {"text": "Mind"})
    other = new_sheet(trial.id, "note", latest_drafts(workspace, trial.id)["note"])
    keep_draft(workspace, one, {"text": "Mind the wrist"})
    keep_draft(workspace, other, {"text": "Mind the thread"})
    keep_draft(workspace, other, {})
    assert latest_drafts(workspace, trial.id) == {"note": {"text": "Mind the wrist"}}
    assert latest_drafts(workspace.seen_by(Viewer("Other", "mentor")), trial.id) == {}
    reloaded = new_sheet(trial.id, "note", {"text": "Mind the wrist"})
    keep_draft(workspace, reloaded, {})
    assert latest_drafts(workspace, trial.id) == {}


def test_drafts_stand_in_the_order_of_typing_whichever_arrives_first(workspace, trial):
    note, rating = new_sheet(trial.id, "note"), new_sheet(trial.id, "rating")
    first, second, third = (dt.datetime(2027, 1, 1, 9, 0, second) for second in range(3))
    keep_draft(workspace, note, {"text": "Mind the wrist"}, third)
    keep_draft(workspace, note, {"text": "Mind"}, first)
    keep_draft(workspace, rating, {"rater": "A"}, second)
    keep_draft(workspace, new_sheet(trial.id, "note"), {"text": "Another tab"}, first)
    assert list(latest_drafts(workspace, trial.id).items()) == [
        ("rating", {"rater": "A"}),
        ("note", {"text": "Mind the wrist"}),
    ]


def test_a_mentors_word_follows_its_moment_into_a_new_model(workspace, trial):
    [point] = points_of(workspace, trial.id, [PAUSE])
    kept = judge(workspace, trial.id, point, "kept")
    assert reword(workspace, trial.id, kept, "Plan the next bite.", None)
    moved = replace(PAUSE, start_s=4.2, key="moment/2/G3/1", text="A longer pause.")
    [found] = points_of(workspace, trial.id, [moved])
    assert (found.moment, found.text, found.outdated) == (moved, "Plan the next bite.", False)

    new, old = points_of(workspace, trial.id, [replace(PAUSE, topic="Fumble")])
    assert new.verdict is None
    assert (old.moment, old.text, old.outdated) == (PAUSE, "Plan the next bite.", True)


def test_dismissing_and_bringing_back_keeps_the_wording(workspace, trial):
    def point():
        return points_of(workspace, trial.id, [PAUSE])[0]

    judge(workspace, trial.id, point(), "dismissed")
    assert point().verdict == "dismissed" and points_of(workspace, trial.id, []) == []
    judge(workspace, trial.id, point(), None)
    assert point().verdict is None
    reword(workspace, trial.id, judge(workspace, trial.id, point(), "kept"), "Mine", None)
    judge(workspace, trial.id, point(), "dismissed")
    judge(workspace, trial.id, point(), None)
    assert point().text == "Mine"
    reword(workspace, trial.id, point().verdict_id, "", "Mine")
    assert point().text == PAUSE.text


def test_a_wording_that_comes_second_becomes_a_note(workspace, trial):
    kept = judge(workspace, trial.id, points_of(workspace, trial.id, [PAUSE])[0], "kept")
    reword(workspace, trial.id, kept, "One tab", None)
    assert not reword(workspace, trial.id, kept, "The other", None)
    assert points_of(workspace, trial.id, [PAUSE])[0].text == "One tab"
    assert [(n.text, n.start_s) for n in list_notes(workspace, trial.id)] == [("The other", 4.0)]


def test_several_raters_each_count_once(workspace, trial):
    assert not rate(workspace, trial.id, "OSATS", all_marks(workspace, "OSATS", 1), "Lind")
    assert rate(workspace, trial.id, "OSATS", all_marks(workspace, "OSATS", 2), " lind ")
    rate(workspace, trial.id, "OSATS", all_marks(workspace, "OSATS", 4), "Mbeki")
    ratings = list_ratings(workspace, trial.id)
    assert [(r.rater, r.total, r.highest) for r in ratings] == [("lind", 12, 30), ("Mbeki", 24, 30)]
    assert ratings[0].created_at and ratings[0].marks["Respect for tissue"] == 2
    assert trial_info(workspace, trial.id).score.total == 18
    assert [binned.kind for binned in deleting.list_bin(workspace)] == ["rating"]


def test_a_rating_names_what_it_lacks(workspace, trial):
    marks = all_marks(workspace, "GEARS", 3)
    with pytest.raises(Refusal, match=r"for: Efficiency\.$"):
        rate(workspace, trial.id, "GEARS", marks | {"efficiency": 6}, "Lind")
    with pytest.raises(Refusal, match="rater"):
        rate(workspace, trial.id, "GEARS", marks, " ")


def test_a_centre_rates_on_a_rubric_of_its_own(workspace, trial):
    add_rubric(
        workspace, rubric_from_lines("Knots", 0, 2, "Lies flat | Twisted | Flat\r\n\nHolds\n")
    )
    assert rubrics(workspace)["Knots"].items[0].high == "Flat"
    rate(workspace, trial.id, "Knots", {"lies_flat": 0, "holds": 2}, "Lind")
    assert list_ratings(workspace, trial.id)[0].marks == {"Lies flat": 0, "Holds": 2}
    with pytest.raises(Refusal, match="Holds"):
        rubric_from_lines("Knots", 0, 2, "Holds | well")


def test_a_trainee_reads_and_a_presentation_gets_no_typed_word(workspace, trial):
    add_note(workspace, trial.id, "Well done, Okafor")
    rate(workspace, trial.id, "OSATS", all_marks(workspace, "OSATS", 3), "Lind")
    [point] = points_of(workspace, trial.id, [PAUSE])
    reword(workspace, trial.id, judge(workspace, trial.id, point, "kept"), "Okafor waits", None)
    trainee, shown = as_trainee(workspace, trial), workspace.seen_by(PRESENTER)
    assert list_notes(trainee, trial.id)[0].text == "Well done, Okafor"
    assert list_notes(shown, trial.id) == []
    assert points_of(shown, trial.id, [PAUSE])[0].text == PAUSE.text
    assert [(r.rater, r.created_at) for r in list_ratings(shown, trial.id)] == [("Rater 1", None)]
    for viewer in (trainee, shown):
        with pytest.raises(Forbidden):
            add_note(viewer, trial.id, "No")
        with pytest.raises(Forbidden):
            judge(viewer, trial.id, point, "dismissed")
        with pytest.raises(Forbidden):
            keep_draft(viewer, new_sheet(trial.id, "note"), {"text": "No"})
