import zipfile

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from engine.workflows import accounts, erasing
from tests.browser.driving import open_page, serving, settle, visiting
from tests.department.support import PASSWORD, store_trial

NAME = "<i>Trainee</i> One"


def check_accessibility(page):
    # Notices fade by their own clock, and text in mid-fade has little contrast.
    page.add_style_tag(content="* { transition: none !important }")
    found = Axe().run(page).response["violations"]
    assert [one for one in found if one["impact"] in ("serious", "critical")] == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def poll_often(page):
    """So that a poll falls between a change of sign-in and the browser's learning of it."""
    page.evaluate("dash_clientside.set_props('job-clock', {interval: 100})")


def sign_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    settle(page)


def test_from_a_laptop_to_a_department(browser, workspace):
    store_trial(workspace, "first", NAME)
    store_trial(workspace, "second", "Trainee Two")
    with serving(workspace.root) as server, visiting(browser, server) as page:
        open_page(page, "People")
        page.get_by_label("Your name").fill("admin")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        press(page, "Create the admin account")
        expect(page.get_by_text("The two passwords differ")).to_be_visible()
        page.get_by_label("Password again").fill(PASSWORD)
        poll_often(page)
        press(page, "Create the admin account")

        press(page, "Add an account")
        dialog = page.get_by_role("dialog")
        dialog.get_by_label("Name", exact=True).fill("one")
        dialog.get_by_role("radio", name="Trainee").check()
        dialog.get_by_role("combobox", name="Whose trials").click()
        page.get_by_role("option", name=NAME).click()
        dialog.get_by_label("First password").fill(PASSWORD)
        press(page, "Add")
        expect(page.get_by_role("cell", name=f"Trials of {NAME}")).to_be_visible()
        press(page, "Manage admin")
        press(page, "Disable the account")
        expect(dialog.get_by_text("the last admin")).to_be_visible()
        check_accessibility(page)
        page.keyboard.press("Escape")

        with page.expect_download() as download:
            press(page, "Export the record")
        assert "files/1-first.csv" in zipfile.ZipFile(download.value.path()).namelist()
        page.get_by_label("Search the log").fill("exported")
        expect(page.locator("#people-log tbody tr")).to_have_count(1)
        check_accessibility(page)

        press(page, "Erase…")
        expect(dialog.get_by_text("Earlier backups")).to_be_visible()
        press(page, "Erase for good")
        expect(dialog.get_by_text("Nothing was erased")).to_be_visible()
        dialog.get_by_label("Type their name").fill(NAME)
        press(page, "Erase for good")
        expect(page.get_by_role("cell", name="erased: 1 trial")).to_be_visible()
        assert erasing.list_people(workspace) == ["Trainee Two"]

        press(page, "Sign out")
        page.goto(f"{server.origin}/people")
        check_accessibility(page)
        sign_in(page, "admin")
        expect(page.get_by_role("heading", name="Accounts")).to_be_visible()

        # Not through `visiting`, for which the refused request would be a fault.
        other = browser.new_context(storage_state=page.context.storage_state())
        page.close()
        tab = other.new_page()
        tab.goto(f"{server.origin}/people")
        settle(tab)
        accounts.reset_password(workspace, "admin", PASSWORD)
        tab.wait_for_url("**/sign-in?next=%2Fpeople")
        other.close()
