import csv
import io
import shutil
import subprocess
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from engine.errors import Refusal
from engine.workflows import editing, exporting, feedback, feedback_notes, reporting, spreadsheets
from engine.workflows.catalogue import list_trials
from engine.workflows.reviewing import review_of
from tests.department.support import command, store_trial

needs_poppler = pytest.mark.skipif(
    not shutil.which("pdftotext"), reason="pdftotext is not installed"
)


def pages_of(pdf):
    text = subprocess.run(
        ["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True
    ).stdout
    return [" ".join(page.split()) for page in text.decode().split("\f")[:-1]]


@pytest.fixture
def review(demo_workspace):
    reviews = (review_of(demo_workspace, trial.id) for trial in list_trials(demo_workspace))
    return next(review for review in reviews if len(review.to_work_on) > 1)


@needs_poppler
def test_a_report_holds_the_mentors_word_and_keeps_text_as_text(demo_workspace, review, tmp_path):
    trial, name, note = review.trial, "Ольга Ζήση #panic()", '*not bold* $x$ #read("/etc/passwd")'
    editing.edit_trials(demo_workspace, "trainee", name, {trial.id: trial.trainee})
    feedback_notes.add_note(demo_workspace, trial.id, note, 3.0)
    kept, dismissed = review.to_work_on[:2]
    feedback.judge(demo_workspace, trial.id, dismissed, "dismissed")
    assert (
        command(demo_workspace.root, "report", trial.name, "-o", tmp_path / "r.pdf").exit_code == 0
    )
    pages = pages_of((tmp_path / "r.pdf").read_bytes())
    text = " ".join(pages)
    assert len(pages) <= 2
    for expected in (
        name,
        note,
        kept.text[:30],
        "on OSATS",
        "Path length",
        "best-rated",
        "Simulated data",
    ):
        assert expected in text
    assert dismissed.text not in text
    assert "suggests" not in text  # four trainees support no verdict


@needs_poppler
def test_long_notes_give_way_to_two_pages_and_the_report_says_so(demo_workspace, review):
    for _ in range(4):
        feedback_notes.add_note(demo_workspace, review.trial.id, "Slow down. " * 300)
    pages = pages_of(reporting.make_report(demo_workspace, review.trial.id))
    assert len(pages) == 2
    assert "did not fit" in pages[1]


@needs_poppler
def test_a_name_is_printed_or_refused_but_never_shown_as_boxes(workspace):
    with pytest.raises(Refusal, match="no font"):
        reporting.make_report(workspace, store_trial(workspace, "first", "\U0010fffd"))
    if not any("CJK" in family for family in reporting._fonts().families()):
        pytest.skip("no Noto CJK font is installed")
    (page,) = pages_of(reporting.make_report(workspace, store_trial(workspace, "second", "王伟")))
    assert "王伟" in page
    assert "not compared with a reference" in page


def test_every_exported_row_names_its_trial_trainee_and_model(demo_workspace, review):
    trial, formula = review.trial, "=HYPERLINK(1)"
    editing.edit_trials(demo_workspace, "trainee", formula, {trial.id: trial.trainee})
    exporting.export(demo_workspace, file := io.BytesIO(), "zip", task=trial.task)
    with zipfile.ZipFile(file) as archive:
        tables = {
            name: list(csv.DictReader(io.StringIO(archive.read(f"{name}.csv").decode("utf-8-sig"))))
            for name in exporting.TABLES
        }
    for rows in tables.values():
        assert all(row["trial"] and row["trainee"] and "#" in row["model"] for row in rows)
        assert {row["trainee"] for row in rows if row["trial"] == trial.name} == {f"'{formula}"}
    codes = [
        r
        for r in tables["codes"]
        if (r["trial"], r["repetition"], r["channel"]) == (trial.name, "1", "right.roll")
    ]
    expected = review.assessment.coding.by_channel(0)["right.roll"]["codes"]
    assert [float(row["code"]) for row in codes] == pytest.approx(expected)
    # Four trainees cannot show that a level can be told.
    assert {row["verdict"] for row in tables["skill"] if row["estimate"] == "level"} == {""}


def test_a_workbook_holds_no_formula_and_loses_no_row(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "EXCEL_ROWS", 3)
    rows = [["text", "number"], ["=1+1", -1.5], ["{=1+1}", 2], ["http://example.org", float("nan")]]
    spreadsheets.write_workbook(file := io.BytesIO(), {"table": rows}, tmp_path)
    file.seek(0)
    workbook = CalamineWorkbook.from_filelike(file)
    sheets = [
        workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in workbook.sheet_names
    ]
    assert sheets == [rows[:3], [rows[0], ["http://example.org", ""]]]
