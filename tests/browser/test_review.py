import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from engine.motion.recording import Hand
from engine.workflows import learning
from engine.workflows.catalogue import trial_info
from engine.workflows.reviewing import review_of
from tests.browser.driving import choose, settle
from tests.review.helpers import BAR, BITS, add_bare_trials, film, with_most_moments

FRAME_S = 1 / 30
# The number that the picture on the screen bears, whatever the video says its time is.
SHOWN_FRAME = f"""async () => {{
    const video = document.querySelector(".pane-film video");
    while (video.seeking || video.readyState < 2) await new Promise(requestAnimationFrame);
    await new Promise((done) => setTimeout(done, 100));
    const pen = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext("2d");
    pen.drawImage(video, 0, 0);
    const bit = (k) => pen.getImageData((k + 0.5) * {BAR}, 24, 1, 1).data[0] > 127;
    return Array.from({{length: {BITS}}}, (_, k) => bit(k) << k).reduce((a, b) => a + b);
}}"""


def open_review(page, server, trial):
    page.goto(f"{server.origin}/review?trial={trial.id}")
    settle(page)
    page.wait_for_selector(".timeline-cursor[aria-valuenow]")


def reload(page):
    page.reload()
    settle(page)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def cursor_s(page, trial):
    """Where the cursor is drawn, which is what a mentor goes by."""
    cursor, track = (
        page.locator(f".timeline-{part}").bounding_box() for part in ("cursor", "track")
    )
    return (cursor["x"] + cursor["width"] / 2 - track["x"]) / track["width"] * trial.duration_s


def on_lane(page, trial, lane, seconds):
    page.locator(".timeline").scroll_into_view_if_needed()
    box = page.locator(f".lane-{lane}").bounding_box()
    return box["x"] + box["width"] * seconds / trial.duration_s, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def picture(page, pane):
    return page.locator(f".pane-{pane} canvas").evaluate("canvas => canvas.toDataURL()")


def test_one_timeline_drives_the_video_the_replays_and_the_plots(
    page, server, demo_workspace, tmp_path
):
    review = with_most_moments(demo_workspace)
    trial, moment = review.trial, review.to_work_on[0].moment
    open_review(page, server, trial)
    expect(page.locator(".point").first).to_contain_text(moment.text)
    page.locator("summary", has_text="Video").click()
    with page.expect_file_chooser() as chooser:
        press(page, "Attach a video")
    chooser.value.set_files(film(tmp_path / "a.avi", trial.duration_s + 3))
    expect(page.locator(".pane-film")).to_be_visible()
    expect(page.get_by_text("longer than the motion")).to_be_visible()
    source = server.origin + page.locator(".pane-film video").get_attribute("src")
    part = page.request.get(source, headers={"Range": "bytes=10-19"})
    assert (part.status, len(part.body())) == (206, 10)

    def in_step(seconds, offset_s=0.0):
        assert page.evaluate(SHOWN_FRAME) * FRAME_S - offset_s == pytest.approx(
            cursor_s(page, trial), abs=2 * FRAME_S
        )
        assert cursor_s(page, trial) == pytest.approx(seconds, abs=0.2)

    in_step(moment.start_s)
    before = picture(page, "own"), picture(page, "other")
    gesture = review.structure.gestures[4]
    page.locator(".lane-gestures .block").nth(4).click()
    in_step(gesture.start_s)
    assert picture(page, "own") != before[0] and picture(page, "other") != before[1]
    page.mouse.click(*on_lane(page, trial, "ruler", 31.4))
    in_step(31.4)
    page.keyboard.press("ArrowRight")
    frame = page.evaluate(SHOWN_FRAME)
    page.keyboard.press(",")
    assert page.evaluate(SHOWN_FRAME) == frame - 1
    page.locator(".pane-own").scroll_into_view_if_needed()
    still, canvas = picture(page, "other"), page.locator(".pane-own canvas").bounding_box()
    drag(page, (canvas["x"] + 40, canvas["y"] + 60), (canvas["x"] + 120, canvas["y"] + 60))
    assert picture(page, "other") != still

    asked = []
    page.on("request", lambda request: asked.append(request.post_data or ""))
    for key in "]] ":
        page.keyboard.press(key)
    page.wait_for_function("() => surgeme.review.player.time > 33.4")
    assert page.locator(".pane-film video").evaluate("video => video.playbackRate") == 2
    page.keyboard.press(" ")
    in_step(cursor_s(page, trial))
    assert not [body for body in asked if "review-" in body]
    drag(page, on_lane(page, trial, "speed", 10), on_lane(page, trial, "speed", 11.5))
    for key in "l ":
        page.keyboard.press(key)
    for crossing in ("< 10.7", "> 10.9", "< 10.7"):
        page.wait_for_function(f"() => surgeme.review.player.time {crossing}")
    for key in " l":
        page.keyboard.press(key)

    page.locator("summary", has_text="Video").click()
    page.get_by_label("Offset (s)").fill("2")
    expect(page.get_by_text("longer than the motion")).to_have_count(0)
    reload(page)
    in_step(cursor_s(page, trial), offset_s=2)

    choose(page, "Repetition", f"{review.noun.capitalize()} {2 if moment.repetition != 1 else 1}")
    press(page.locator(".point").first, "Show the atoms")
    expect(page).to_have_url(re.compile(f"repetition={moment.repetition}"))
    expect(page.locator(".evidence .finding")).to_contain_text(f" {moment.repetition + 1}, ")
    for tab in ("Atoms", "Timing"):
        page.get_by_role("tab", name=tab).click()
        expect(page.locator(f"[data-tab={tab.lower()}] .plot-cursor")).to_be_attached()
        settle(page)
        area = page.locator(".evidence .nsewdrag").first
        area.click()
        ends = page.locator(".evidence .js-plotly-plot").evaluate("p => p.layout.xaxis.range")
        in_step(np.mean(ends), offset_s=2)
        box, cursor = area.bounding_box(), page.locator(".plot-cursor").bounding_box()
        assert cursor["x"] == pytest.approx(box["x"] + box["width"] / 2, abs=3)
    expect(page.locator(".pane-film")).to_be_in_viewport()


def test_nothing_typed_is_lost(page, server, demo_workspace):
    review = with_most_moments(demo_workspace)
    trial = review.trial
    open_review(page, server, trial)
    first, second = (page.locator("#review-feedback > .point").nth(n) for n in (0, 1))
    press(second, "Dismiss")
    expect(page.get_by_text("Dismissed (1)")).to_be_visible()
    press(first, "Reword")
    page.get_by_label("In your own words").fill("Turn the wrist.")
    drag(page, on_lane(page, trial, "speed", 10), on_lane(page, trial, "speed", 14))
    page.keyboard.press("n")
    expect(page.get_by_label("New note")).to_be_focused()
    page.keyboard.type("<i>Look</i> here")
    reload(page)
    expect(page.get_by_label("New note")).to_have_value("<i>Look</i> here")

    other = page.context.new_page()
    open_review(other, server, trial)
    page.get_by_label("New note").fill("<i>Look</i> here, first tab")
    other.get_by_label("New note").fill("Second tab")
    with other.expect_response("**/review/draft"):
        other.get_by_label("New note").press("!")
    other.close()
    press(page, "Add note")
    expect(page.locator(".note .typed")).to_have_text("<i>Look</i> here, first tab")
    expect(page.get_by_label("New note")).to_have_value("Second tab!")
    press(page.locator(".note"), "Delete")
    press(page, "Undo")
    expect(page.locator(".mark-note")).to_have_count(1)
    [note] = review_of(demo_workspace, trial.id).notes
    assert (note.start_s, note.end_s) == pytest.approx((10, 14), abs=0.2)

    learning.learn(demo_workspace, trial.task, rule="experts")
    reload(page)
    page.get_by_role("tab", name="Feedback").click()
    press(page, "Save")
    expect(page.locator(".point .typed", has_text="Turn the wrist.")).to_be_visible()

    page.get_by_role("tab", name="Measures").click()
    expect(page.locator(".estimate")).to_be_visible()
    page.get_by_role("tab", name="Rating").click()
    press(page, "Rate on GEARS")
    expect(page.locator(".estimate")).to_be_hidden()
    items = page.locator(".rating-form .item")
    for index in range(5):
        items.nth(index).get_by_text("4", exact=True).click()
    page.get_by_label("Rater").fill("Lind")
    press(page, "Save rating")
    expect(page.get_by_text("for: Robotic control")).to_be_visible()
    reload(page)
    items.nth(5).get_by_text("1", exact=True).click()
    press(page, "Save rating")
    expect(page.locator(".rating").last).to_contain_text(re.compile("GEARS21 of 30Lind"))
    expect(page.locator(".estimate")).to_be_visible()
    press(page, "Add a rubric")
    page.get_by_label("Name", exact=True).fill("Knots")
    page.get_by_label("Items, one a line").fill("Lies flat | Twisted | Flat\nHolds")
    press(page, "Add rubric")
    press(page, "Rate on Knots")
    expect(items).to_have_count(2)


def test_a_centres_own_exercise_is_marked_and_corrected(page, server, demo_workspace):
    def poorly_tracked(recording):
        position = recording.hands["left"].position.copy()
        position[-40:-10] = np.nan
        return replace(recording, hands={**recording.hands, "left": Hand(position)})

    (trial, other), made = add_bare_trials(demo_workspace, 2, poorly_tracked)
    start_s, end_s = [g.end_s for g in made[0].gestures if g.label == "G15"][:2]
    open_review(page, server, trial)
    page.get_by_role("tab", name="Recording").click()
    expect(page.locator(".evidence")).to_contain_text("The tool was not tracked here")
    expect(page.locator(".lane .gap")).to_have_count(1)

    press(page, "Mark one repetition")
    expect(page.get_by_role("button", name="Make it the example")).to_be_disabled()
    drag(page, on_lane(page, trial, "speed", start_s), on_lane(page, trial, "speed", end_s))
    press(page, "Make it the example")
    page.mouse.click(*on_lane(page, trial, "ruler", (start_s + end_s) / 2))
    press(page, "Split at the cursor")
    page.keyboard.type("Pull")
    reload(page)
    press(page, "Find the rest")
    expect(page.get_by_text("Found from the marked example")).to_be_visible()
    choose(page, "Trial", other.name)
    expect(page.locator(".pane-other")).to_contain_text(f"Earlier attempt: {trial.name}")
    expect(page.locator(".lane-gestures.found .block", has_text="Pull")).to_have_count(3)

    found = review_of(demo_workspace, other.id).structure.gestures
    press(page, "Correct boundaries")
    handle = page.get_by_role("slider", name="Boundary of a step").nth(1)
    expect(handle).to_be_visible()
    edge_s = found[0].end_s
    drag(
        page, on_lane(page, other, "gestures", edge_s), on_lane(page, other, "gestures", edge_s - 2)
    )
    page.keyboard.press("Shift+ArrowRight")
    press(page, "Save boundaries")
    expect(page.get_by_text("Corrected by a mentor")).to_be_visible()
    corrected = trial_info(demo_workspace, other.id).analysed.gestures
    assert corrected[0].end_s == corrected[1].start_s == pytest.approx(edge_s - 1, abs=0.15)
    assert corrected[2:] == found[2:]
