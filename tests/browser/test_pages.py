"""The pages other than Review and People, on the simulated cohort."""

import re
import zipfile

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from engine.workflows import feedback_notes, models
from engine.workflows.catalogue import list_trials, trial_info
from pages.shell.presenting import TOUR
from pages.shell.registry import PAGES
from tests.browser.driving import choose, open_page, settle, traces, visiting

MARKUP = '<a href="https://example.org">%{x}</a>'
# Chromium goes on listing a finished transition inside a closed panel.
AT_REST = "() => document.getAnimations().every((one) => one.playState === 'finished')"
# Where on the screen the first point of a 3D chart's named trace is drawn.
ON_SCREEN = """(plot, name) => {
    const { glplot, dataScale } = plot._fullLayout.scene._scene;
    const { model, view, projection } = glplot.cameraParams;
    const trace = plot._fullData.find((one) => one.name === name);
    const times = (v, m) => v.map((_, i) => v.reduce((sum, x, j) => sum + m[4 * j + i] * x, 0));
    const point = [..."xyz"].map((axis, at) => trace[axis][0] * dataScale[at]);
    const [x, y, , w] = [model, view, projection].reduce(times, [...point, 1]);
    const box = glplot.canvas.getBoundingClientRect();
    return [box.x + (box.width * (1 + x / w)) / 2, box.y + (box.height * (1 - y / w)) / 2];
}"""


def test_every_page_fits_a_tablet_and_axe_finds_nothing_serious(browser, server):
    found = []
    checks = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
    with visiting(browser, server, viewport={"width": 1024, "height": 768}) as page:
        settle(page)
        for each in PAGES:
            open_page(page, each.title)
            assert page.evaluate("document.documentElement.scrollWidth") <= 1024, each.title
            for scheme, rules in checks.items():
                page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
                page.wait_for_selector(f"html[data-mantine-color-scheme={scheme}]")
                page.wait_for_function(AT_REST)
                report = Axe().run(page, options={"resultTypes": ["violations"], **rules})
                found += [
                    (each.title, scheme, violation["id"], violation["nodes"][0]["html"])
                    for violation in report.response["violations"]
                    if violation["impact"] in ("serious", "critical")
                ]
    assert found == []


def test_a_click_opens_a_point_inside_the_region_and_a_turn_does_not(page, server):
    page.goto(f"{server.origin}/code-space?colour=level")
    assert "Reference's region" in [trace["name"] for trace in traces(page, "#space-solid")]
    plot = page.locator("#space-solid .js-plotly-plot")

    def point_at_an_expert():
        x, y = plot.evaluate(ON_SCREEN, "Expert")
        page.mouse.move(x + 200, y)  # Plotly looks for a point only when the pointer moves
        expect(plot).not_to_have_class(re.compile("pointing"))
        page.mouse.move(x + 1, y)
        expect(plot).to_have_class(re.compile("pointing"))
        return x + 1, y

    x, y = point_at_an_expert()
    assert plot.locator(".modebar-btn svg").first.evaluate(
        "icon => getComputedStyle(icon).backgroundColor == 'rgba(0, 0, 0, 0)'"
    )
    page.mouse.down()
    page.mouse.move(x + 30, y)
    page.mouse.move(x, y)
    page.mouse.up()
    settle(page)
    assert "/code-space" in page.url
    page.mouse.click(*point_at_an_expert())
    expect(page.get_by_role("heading", name="Review")).to_be_visible()
    assert "repetition=" in page.url
    page.go_back()
    expect(page.get_by_role("heading", name="Code space")).to_be_visible()


def test_editing_the_grid_and_the_bin(page, demo_workspace):
    trial = list_trials(demo_workspace)[0]
    row = page.locator(f".ag-row[row-id='{trial.id}']")
    row.locator("[col-id=trainee]").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#trials-tasks")).to_contain_text("out of date")
    assert trial_info(demo_workspace, trial.id).trainee == MARKUP
    page.get_by_label("Search the trials").fill("example.org")
    expect(page.locator(".ag-row [col-id=trainee]")).to_have_text([MARKUP])

    row.get_by_role("checkbox").check()
    page.get_by_role("button", name="Move to the bin").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.locator("#bin")).to_have_count(0)

    page.get_by_text("Export metrics").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV files").first.click()
    assert "metrics.csv" in zipfile.ZipFile(download.value.path()).namelist()

    open_page(page, "Progress")
    expect(page.locator(".ytick", has_text="example.org")).to_have_text(MARKUP)
    assert page.locator("a[*|href*='example.org']").count() == 0

    open_page(page, "Trials")
    page.get_by_role("button", name="Remove the demo").click()
    expect(page.get_by_role("button", name="Show the demo")).to_be_visible()
    assert list_trials(demo_workspace) == []


def test_marks_figures_and_the_methods_settings(page, demo_workspace):
    open_page(page, "Progress")
    choose(page, "Measure", "Time")
    expect(page.locator("#progress-finding")).to_contain_text("too early to speak of a trend")
    page.get_by_text("Set this measure's mark").click()
    page.get_by_label("At most").fill("1")
    page.get_by_role("button", name="Save the mark").click()
    expect(page.get_by_role("row", name="Time")).to_contain_text(
        re.compile("At most 1.0 s .*Not yet")
    )
    for kind, start in (("png", b"\x89PNG"), ("svg", b"<svg")):
        with page.expect_download() as download:
            page.locator(f"[data-save={kind}]").first.click()
        assert download.value.path().read_bytes().startswith(start)

    open_page(page, "Method")
    page.get_by_role("textbox", name="Atoms").fill("2")
    expect(page.locator("#method-finding")).to_contain_text("not saved")
    assert len(traces(page, "#method-atoms")) == 2
    page.get_by_role("button", name="Measure stability").click()
    expect(page.locator("#method-stability")).to_contain_text("Ten other starts")
    page.get_by_role("button", name="Save as the reference").click()
    expect(page.locator("#method-finding")).to_contain_text(re.compile("2 atoms.*the saved atoms"))
    (settings,) = (
        r.settings for r in models.model_records(demo_workspace).values() if r.settings.channels
    )
    assert [channel.n_atoms for channel in settings.channels.values()] == [2]
    page.get_by_role("button", name="Measure alignment").click()
    expect(page.locator("#method-alignment")).to_contain_text("in use")


def test_a_presentation_tours_the_pages_and_no_name_reaches_the_browser(page, demo_workspace):
    trial = list_trials(demo_workspace)[0]
    feedback_notes.add_note(demo_workspace, trial.id, "Sim A should slow down")
    page.get_by_role("link", name=trial.name).click()
    settle(page)
    page.get_by_role("button", name="Present").click()
    page.wait_for_url("**/reference?*")
    answers = []
    page.on("response", lambda answer: "_dash-update" in answer.url and answers.append(answer))
    for path, _, caption in TOUR:
        expect(page.locator("#tour-caption")).to_have_text(caption)
        settle(page)
        assert path in page.url
        assert "Sim A" not in page.content() + page.url + page.title()
        expect(page.locator("#page :is(input, textarea):visible")).to_have_count(0)
        page.keyboard.press("ArrowRight")
    sent = " ".join(answer.text() for answer in answers if answer.status == 200)
    assert "Trainee 1" in sent
    assert re.findall(r"Sim[ _][A-D]", sent) == []
    assert page.evaluate("getComputedStyle(document.documentElement).fontSize") == "20px"
    page.get_by_role("button", name="Leave").click()
    expect(page.get_by_role("link", name=trial.name)).to_be_visible()
