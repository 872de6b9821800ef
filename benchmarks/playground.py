"""Time the playground in Chromium: python -m benchmarks.playground [a folder from --export]

It needs Playwright, as the browser tests do. Each figure is the median of its rounds.
"""

import re
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

from tests.browser import chromium

ROUNDS = 5
TEN_NODES = "L = (sigmoid(w*x + b) - y)^2 / 2"
CHALKGRAD = [sys.executable, "-c", "import sys, nn.cli; sys.exit(nn.cli.main())"]

# From a move of the slider to the frame after the one that shows its numbers.
DRAG = """async () => {
    const slider = document.querySelector("[aria-label='Drag w']");
    const times = [];
    for (let i = 0; i < 60; i++) {
        const redrawn = new Promise((resolve) => {
            new MutationObserver(resolve).observe(document.querySelector(".sheet"), { childList: true });
        });
        const began = performance.now();
        slider.value = i / 20 - 1.5;
        slider.dispatchEvent(new Event("input"));
        await redrawn;
        await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
        times.push(performance.now() - began);
    }
    return times;
}"""
# The frames in five seconds, and then how long the picture of another sample takes.
TRAIN = """async () => {
    const [status, train] = [".network .status", ".train"].map((s) => document.querySelector(s));
    const next = (part) =>
        new Promise((resolve) => new MutationObserver(resolve).observe(part, { childList: true }));
    let frames = 0;
    new MutationObserver(() => frames++).observe(status, { childList: true });
    train.click();
    await new Promise((resolve) => setTimeout(resolve, 5000));
    const [rate, began] = [frames / 5, performance.now()];
    const sample = Object.assign(document.querySelector("[name=sample]"), { value: 2 });
    const heading = document.querySelector(".network .heading");
    sample.dispatchEvent(new Event("input"));
    await next(heading);
    const waited = performance.now() - began;
    train.click();
    return [rate, waited];
}"""


@contextmanager
def serving(site):
    """Gives the address. The clock runs from before the local server starts, and after a site's."""
    command = [*CHALKGRAD, "play", "--no-browser", "--port", "0"]
    if site:
        command = [sys.executable, "-um", "http.server", "-b", "127.0.0.1", "-d", site, "0"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            address = re.search(r"http://[\d.:]+/", server.stdout.readline().decode())[0]
            yield address, time.perf_counter() if site else began
        finally:
            server.terminate()


def one_round(browser, site):
    window = {"viewport": {"width": 1280, "height": 720}}
    with browser.new_page(**window) as page, serving(site) as (address, began):
        page.goto(address)
        page.wait_for_selector(".formula .node", timeout=120_000)
        figures = {"first picture, s": time.perf_counter() - began}
        page.fill("[name=formula]", TEN_NODES)
        page.wait_for_selector(".formula .heading:has-text('/2')")
        assert page.locator(".formula .node").count() == 10
        times = page.evaluate(DRAG)
        figures["a drag, median, ms"] = statistics.median(times)
        figures["a drag, 9 in 10 are under, ms"] = statistics.quantiles(times, n=10)[-1]
        page.click(".tab-network")
        page.wait_for_selector(".network .node")
        for data in ("XOR", "spiral", "digits"):
            page.select_option("[name=data]", data)
            page.wait_for_timeout(1500)
            frames, waited = page.evaluate(TRAIN)
            figures[f"{data}, frames a second"] = frames
            figures[f"{data}, the picture of another sample while it trains, ms"] = waited
    return figures


def main():
    site = sys.argv[1] if sys.argv[1:] else None
    with chromium() as browser:
        rounds = [one_round(browser, site) for _ in range(ROUNDS)]
    for name in rounds[0]:
        figures = [each[name] for each in rounds]
        print(
            f"{name}: {statistics.median(figures):.3g} ({min(figures):.3g} to {max(figures):.3g})"
        )


if __name__ == "__main__":
    main()
