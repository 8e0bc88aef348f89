"""Timing in the browser: from an action until every request is answered and every chart drawn."""

from statistics import median
from typing import Any

from playwright.sync_api import Page

from tests.browser.driving import settle

# Runs `act`, then watches each frame. The job bar's polling is no part of an answer.
STOPWATCH = """async ([act, argument]) => {
    const send = window.fetch;
    let open = 0, answered = 0, calm = 0, ended = 0;
    window.fetch = async (...request) => {
        if (String(request[1]?.body).includes('job-clock')) return send(...request);
        open++;
        try { return await send(...request); } finally { open--; answered++; }
    };
    const busy = '[data-dash-is-loading=true]:not(#job-bar), .dash-graph--pending, '
        + '.chart:not(:has(.main-svg))';
    const started = performance.now();
    if (act === 'go') surgeme.go(argument);
    else dash_clientside.set_props(argument[0], {value: argument[1]});
    while (calm < 4 && performance.now() - started < 60000) {
        await new Promise(requestAnimationFrame);
        const shown = [...document.querySelectorAll(busy)].some(node => node.checkVisibility());
        calm = answered && !open && !shown ? calm + 1 : 0;
        if (calm === 1) ended = performance.now();
    }
    window.fetch = send;
    return calm ? ended - started : NaN;
}"""


def opening_ms(page: Page, address: str) -> float:
    elapsed = page.evaluate(STOPWATCH, ["go", address])
    settle(page)
    return elapsed


def control_ms(page: Page, control: str, values: list[Any]) -> float:
    """The median over `values`, of which no two in a row may be equal."""
    return median(page.evaluate(STOPWATCH, ["set", [control, value]]) for value in values)
