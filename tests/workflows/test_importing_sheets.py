"""Rosters, scores and labels find their trials."""

import pytest
from sqlalchemy import select

from engine.motion.trial import Gesture
from engine.store.tables import TrialRow
from engine.workflows import importing_questions as questions
from engine.workflows.catalogue import find_trial, list_trials
from engine.workflows.importing_questions import Answers
from engine.workflows.importing_templates import template, template_names
from tests.readers.files import ROSTER, plain, zipped


@pytest.mark.parametrize("sheets_first", [False, True])
def test_sheets_come_before_or_after(workspace, bring, sheets_first):
    sheets = {
        "roster.csv": ROSTER + "two,Bo,Pegs,N,,\n",
        "one_labels.csv": "start_frame,end_frame,gesture\n51,100,reach\n",
        "one.mp4": "film",
    }
    steps = [{"One.csv": plain(200, rate=100)}, sheets]
    for contents in reversed(steps) if sheets_first else steps:
        bring(contents)
    (trial,) = list_trials(workspace)
    assert (trial.trainee, trial.task, trial.level, trial.attempt) == (
        "Ann Lee",
        "Pegs",
        "expert",
        1,
    )
    assert (str(trial.date), trial.score.rubric, trial.has_video) == ("2024-03-14", "GEARS", True)
    assert trial.analysed.gestures == (Gesture(0.5, 1.0, "reach"),)
    assert [(row.line, row.trial) for row in questions.unmatched_rows(workspace)] == [(3, "two")]


def test_a_sheet_of_trainees_holds_for_later_trials_too(workspace, bring):
    bring({"Pegs_D001.csv": plain()})
    report = bring({"people.csv": "Name,Level\nd,Expert\nE,Novice\n"})
    assert "Line 3 is for E" in report.unmatched[0].reason
    bring({"Pegs_D002.csv": plain(seed=1), "Pegs_E001.csv": plain(seed=2)})
    assert [trial.level for trial in list_trials(workspace)] == ["expert", "expert", "novice"]
    bring({"people.csv": "Name,Level\nE,I\n"}, replace=True)
    assert not bring({"Pegs_E002.csv": plain(seed=3)}).waiting
    assert [trial.level for trial in list_trials(workspace)][2:] == ["intermediate"] * 2


def test_a_sheet_asks_before_it_replaces_and_spares_edits(workspace, bring):
    bring({"one.csv": plain(), "roster.csv": ROSTER})
    with workspace.write() as session:
        session.scalars(select(TrialRow)).one().edited = ["task"]
    changed = ROSTER.replace("Pegs,E", "Rings,N").replace("25", "12")
    (waiting,) = bring({"roster.csv": changed}).waiting
    assert "the level of one, the score of one" in waiting.reason
    assert find_trial(workspace, "one").level == "expert"
    questions.answer(workspace, waiting.id, Answers(replace=True))
    trial = find_trial(workspace, "one")
    assert (trial.level, trial.score.total, trial.task) == ("novice", 12, "Pegs")
    assert not questions.waiting_files(workspace)


def test_labels_that_outrun_their_trial_are_not_used(workspace, bring):
    report = bring({"one.csv": plain(), "one.txt": "1 900 G1"})
    assert "run to 30.0 s" in report.skipped[0].reason
    assert not find_trial(workspace, "one").labelled


@pytest.mark.parametrize(
    ("name", "code_page"),
    [("Łukasz Wiśniewski", "cp1250"), ("Иван Петров", "cp1251"), ("김민수", "cp949")],
)
def test_names_in_a_doubtful_code_page_are_asked_about(workspace, bring, name, code_page):
    bring({"one.csv": plain(), "roster.csv": ROSTER.replace("Ann Lee", name).encode(code_page)})
    (waiting,) = questions.waiting_files(workspace)
    assert waiting.kind == "roster" and f"“{name}” ({code_page})" in waiting.questions[0].labels
    questions.answer(workspace, waiting.id, Answers(encoding=code_page))
    assert find_trial(workspace, "one").trainee == name


def test_a_rubric_counts_before_another_scale_in_any_order_of_columns(workspace, bring):
    bring({"one.csv": plain(), "scores.csv": "trial,Economy score,OSATS\none,80,21\n"})
    assert find_trial(workspace, "one").score.total == 21


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_roster_template_comes_back_unchanged(workspace, bring, suffix):
    bring({"one.csv": plain(), "roster.csv": ROSTER.replace("Ann Lee", "=1+1")})
    content = template(workspace, "roster", suffix)
    assert b",=1+1" not in content
    report = bring({f"back{suffix}": content})
    assert (report.waiting, report.unmatched) == ([], [])
    assert [skipped.harmless for skipped in report.skipped] == [True]


def test_each_template_can_be_filled_in(workspace, bring):
    bring({"one.csv": plain()})
    rows = {
        "roster": "one,Bo,Pegs,2,N,",
        "labels-seconds": "one,0,1,G1",
        "labels-frames": "one,1,9,G1",
    }
    for name in template_names(workspace):
        header = template(workspace, name, ".csv").decode().splitlines()[0]
        row = rows.get(name, f"one,Kim,{name[7:]},1,2,3,4,5,5,")
        report = bring({f"{name}.csv": f"{header}\n{row}\n"}, replace=True)
        assert [each.reason[:4] for each in report.applied] == ["Gave"], name
    assert find_trial(workspace, "one").score.total == 20


@pytest.mark.parametrize("order", ["together", "sheets first", "sheets last"])
def test_namesakes_in_folders_get_their_own_sheets(workspace, bring, order):
    recordings = {"motion/Ann/run.csv": plain(), "motion/Bo/run.csv": plain(seed=1)}
    sheets = {
        "labels/Bo/run.txt": "1 30 G2",
        "roster.csv": "file,level\nBo\\run.csv,N\nAnn/run.csv,E\n",
    }
    steps = {"together": [recordings | sheets], "sheets first": [sheets, recordings]}
    for step in steps.get(order, [recordings, sheets]):
        assert not bring({"course.zip": zipped(step)}).waiting
    found = [(trial.name, trial.level, trial.labelled) for trial in list_trials(workspace)]
    assert found == [("run", "expert", False), ("run (2)", "novice", True)]


@pytest.mark.parametrize("sheet_first", [True, False])
@pytest.mark.parametrize(
    "rows",
    [
        ("Bo/run.csv,Bo,28", "Ann/run.csv,Ann,10"),
        ("C:/Bo/data/run.csv,Bo,28", "C:/Ann/data/run.csv,Ann,10"),
        ("run,Bo,28", "run,Ann,10"),
    ],
)
def test_a_row_waits_for_the_recording_in_its_own_folder(workspace, bring, rows, sheet_first):
    sheet = {"roster.csv": "\n".join(["file,trainee,OSATS", *rows])}
    ann, bo = (
        {f"{who}.zip": zipped({"data/run.csv": plain(seed=seed)})}
        for seed, who in enumerate(["Ann", "Bo"])
    )
    for step in [sheet, ann, bo] if sheet_first else [ann, sheet, bo]:
        assert not bring(step).waiting
    found = [(trial.name, trial.trainee, trial.score.total) for trial in list_trials(workspace)]
    assert found == [("run", "Ann", 10), ("run (2)", "Bo", 28)]


def test_a_lone_row_for_another_folder_says_which(workspace, bring):
    report = bring({"Ann/run.csv": plain(), "roster.csv": "file,OSATS\nBo/run.csv,28"})
    assert "is for Bo/run, not here yet" in report.unmatched[0].reason
    assert list_trials(workspace)[0].score is None


@pytest.mark.parametrize("title", ["Error score", "Penalty score", "Total time"])
def test_a_column_in_which_more_is_worse_is_no_score(workspace, bring, title):
    report = bring({"run.csv": plain(), "roster.csv": f"trial,level,{title}\nrun,N,9"})
    assert list_trials(workspace)[0].score is None
    assert any(f"not used: {title}" in remark.reason for remark in report.applied)


def test_attempts_follow_the_numbers_in_names(workspace, bring):
    recordings = {f"Run_{number}.csv": plain(seed=number) for number in (1, 10, 2)}
    bring(recordings | {"roster.csv": "trial,trainee\nrun10,Ann\nrun-02,Ann\nRUN 1,Ann\n"})
    found = [(trial.name, trial.trainee, trial.attempt) for trial in list_trials(workspace)]
    assert found == [("Run_1", "Ann", 1), ("Run_2", "Ann", 2), ("Run_10", "Ann", 3)]
