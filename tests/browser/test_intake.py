"""The ways in which files reach the Trials page."""

import datetime as dt

from playwright.sync_api import expect

from engine.resources import DATA
from engine.workflows import demo
from engine.workflows.catalogue import list_trials
from tests.browser.driving import serving, settle, visiting, wait_for_jobs


def drop(page, *paths):
    """A drag from the desktop, which a script in the page cannot imitate for a folder."""
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 700, "y": 200, "data": data})


def test_dropping_choosing_a_folder_and_answering_for_a_roster(browser, workspace, tmp_path):
    demo.remove_demo(workspace)
    lines = (DATA / "samples" / "practice_1.csv").read_text().splitlines()
    for folder, number in (("dropped/week 1", 1), ("chosen/week 2", 2)):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / f"practice_{number}.csv").write_text("\n".join(lines[:-number]))
    roster = tmp_path / "roster.csv"
    roster.write_text("trial,trainee,date\npractice_1,A,03/04/2026\npractice_2,B,05/06/2026\n")

    with serving(workspace.root) as server, visiting(browser, server) as page:
        settle(page)
        drop(page, tmp_path / "dropped", roster)
        expect(page.get_by_role("link", name="practice_1")).to_be_visible()
        wait_for_jobs(page)
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a folder").click()
        chooser.value.set_files(tmp_path / "chosen")
        expect(page.get_by_role("link", name="practice_2")).to_be_visible()
        wait_for_jobs(page)
        page.get_by_role("button", name="Day-first").click()
        expect(page.locator(".ag-row [col-id=trainee]")).to_have_text(["A", "B"])
    assert [trial.date for trial in list_trials(workspace)] == [
        dt.date(2026, 4, 3),
        dt.date(2026, 6, 5),
    ]
