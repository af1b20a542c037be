"""Scrolling the timeline of a large library from end to end, in Chromium.

    python benchmarks/scrolling.py [FILES]

The catalogue is made up, around one small picture. Costs are the processor time of the page's
main thread, so other work on the machine does not count.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import lookalike
from lookalike.web.server import Server

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.pictures import write
from tests.web.many import multiply

FRAMES, PIXELS_A_FRAME = 120, 50
# The page asks for 80 files at a time. Larger pages only shorten the way between measurements.
HURRY = """async () => {
    const { Feed } = await import("/static/js/grid/feed.js");
    const { load } = Feed.prototype;
    Feed.prototype.load = function (limit) { return load.call(this, window.pageSize ?? limit); };
}"""
REACH = """async (index) => {
    window.pageSize = 500;
    while ([...document.querySelectorAll(".tile")].at(-1).dataset.index < index) {
        scrollTo(0, document.body.scrollHeight);
        await new Promise((resolve) => setTimeout(resolve, 50));
    }
    window.pageSize = null;
}"""
SCROLL = """async ([frames, pixels]) => {
    for (let frame = 0; frame < frames; frame++) {
        scrollBy(0, pixels);
        await new Promise(requestAnimationFrame);
    }
}"""


def measure(page, tools, label):
    def metrics():
        return {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}

    before = metrics()
    page.evaluate(SCROLL, [FRAMES, PIXELS_A_FRAME])
    cost = 1000 * (metrics()["TaskDuration"] - before["TaskDuration"]) / FRAMES
    tools.send("HeapProfiler.collectGarbage")
    elements = page.evaluate("document.querySelectorAll('*').length")
    heap = metrics()["JSHeapUsedSize"] / 1e6
    print(f"{label}: {cost:.1f} ms a frame, {elements:,} elements, heap {heap:.1f} MB", flush=True)


def scroll_through(address, count):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        page = browser.new_page(viewport={"width": 1440, "height": 900}, device_scale_factor=0.5)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(address)
        page.wait_for_selector(".tile", timeout=120_000)
        page.evaluate(HURRY)
        measure(page, tools, "At the top")
        for index in (count // 10, count // 2, count - 1000):
            page.evaluate(REACH, index)
            measure(page, tools, f"After {index:,}")
        page.evaluate("scrollTo(0, document.body.scrollHeight / 2)")
        measure(page, tools, "Back in the middle")


def main(count="100000"):
    with tempfile.TemporaryDirectory() as home, lookalike.Library(Path(home, "library")) as library:
        library.index([write(Path(home, "photos", "1.jpg"), 1, (32, 24)).parent], ["color"])
        multiply(library, int(count))
        with Server(library) as server:
            scroll_through(server.address, int(count))


if __name__ == "__main__":
    main(*sys.argv[1:])
