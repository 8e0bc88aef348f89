"""From an empty workspace to a trainee's report, on the real recordings."""

import re

from playwright.sync_api import expect

from engine.workflows import demo
from engine.workflows.catalogue import find_trial, list_trials
from tests.browser.driving import (
    choose,
    open_page,
    serving,
    settle,
    traces,
    upload,
    visiting,
    wait_for_jobs,
)


def test_the_main_job(browser, real_data, workspace):
    demo.remove_demo(workspace)
    with serving(workspace.root) as server, visiting(browser, server) as page:
        upload(
            page, *(real_data / "jigsaws" / f"{task}.zip" for task in ("Suturing", "Knot_Tying"))
        )
        report = page.locator("#import-report")
        expect(report).to_contain_text("Imported 78 trials")
        expect(report).to_contain_text(re.compile(r"Knot_Tying_H002\.txt: .*empty"))

        card = page.locator(".task-cards .card", has_text="Knot Tying")
        card.get_by_role("button", name="Learn the reference").click()
        expect(card).to_contain_text("Reference learned", timeout=180_000)
        settle(page)
        page.get_by_role("link", name="Knot_Tying_B002").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Report").click()
        assert download.value.suggested_filename == "Knot_Tying_B002.pdf"
        assert download.value.path().read_bytes().startswith(b"%PDF")
        assert {"This trial", "Rebuilt from atoms", "Trend"} <= {
            t["name"] for t in traces(page, ".evidence")
        }

        open_page(page, "Reference")
        expect(page.locator(".finding").first).to_contain_text("best-rated quarter")
        expect(page.get_by_role("button", name="Use the experts")).to_be_visible()
        overview = traces(page, "[aria-label='Atoms of every channel']")
        assert sum(trace["name"] == "Trend" for trace in overview) == 12

        open_page(page, "Code space")
        drawn = {trace["name"]: trace["type"] for trace in traces(page, "#space-solid")}
        assert drawn["Novice"] == drawn["Expert"] == "scatter3d"
        assert drawn["Reference's region"] == "scatter3d"
        choose(page, "Channel", "All channels together")
        choose(page, "Axis z", "Direction 5")
        page.reload()
        settle(page)
        expect(page.get_by_role("combobox", name="Axis z")).to_have_value("Direction 5")
        page.locator("#space-flat .scatterlayer .point").first.click(force=True)
        page.wait_for_url("**/review?trial=*")
        page.go_back()
        expect(page.get_by_role("combobox", name="Channel")).to_have_value("All channels together")

        open_page(page, "Bi-clustering")
        assert traces(page, "#blocks-map")[0]["type"] == "heatmap"
        page.get_by_text("Found from the codes").click()
        expect(page.locator("#blocks-finding")).to_contain_text("groups found")

        open_page(page, "Skill")
        wait_for_jobs(page)
        level = page.locator(".card", has=page.get_by_role("heading", name="Level", exact=True))
        for evidence in ("No verdict", "A new trainee", "known trainee", "commonest level"):
            expect(level).to_contain_text(evidence)
        assert len(traces(page, "[aria-label='Codes by level']")) == 3


def test_every_device_file_imports_by_page(browser, real_data, workspace):
    demo.remove_demo(workspace)
    paths = {
        "dvrk_psm2.bag": "2,358",
        "ndi_electromagnetic.tsv": None,
        "ndi_optical_dropouts.tsv": "1,223",
        "plus_tracking.igs.mha": "47",
        "dvrk_psm2_rostopic.csv": "2,358",
    }
    with serving(workspace.root) as server, visiting(browser, server) as page:
        for name, path_mm in paths.items():
            upload(page, real_data / "devices" / name)
            page.get_by_role("row", name=name).get_by_role("link", name="Answer").click()
            if name.startswith("ndi"):
                page.get_by_label("rows per second").fill("20")
                expect(page.locator("#mapping-preview")).to_contain_text(
                    "lasts 40.0 s" if path_mm else "lasts 4.9 s"
                )
            if path_mm:
                expect(page.locator("#mapping-preview")).to_contain_text(f"travels {path_mm} mm")
            page.get_by_role("button", name="Import, and save this mapping").click()
            expect(page.locator("#import-report")).to_contain_text(
                re.compile("Imported 1 trial|skipped 1")
            )
            wait_for_jobs(page)
        assert len(list_trials(workspace)) >= 4
        assert round(find_trial(workspace, "dvrk_psm2").duration_s, 1) == 33.2
        page.get_by_role("link", name="ndi_optical_dropouts").click()
        expect(page.get_by_role("heading", name="Review")).to_be_visible()
        settle(page)
