"""Makes the picture of the playground for the README: `python -m docs.screenshot`. It needs Playwright."""

from pathlib import Path

from PIL import Image

from tests.browser import chromium
from tests.play.local import served

FILE = Path(__file__).parent / "images" / "playground.png"
STATE = {"tab": "network", "network": {"settings": {"data": "circles"}, "step": 600, "sample": 4}}
TO_FRAGMENT = "async (state) => (await import('./nn/play/web/state.js')).toFragment(state)"

if __name__ == "__main__":
    with served() as address, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(address)
        page.goto(address + page.evaluate(TO_FRAGMENT, STATE))
        page.wait_for_selector(".network .node")
        page.screenshot(path=FILE, animations="disabled")
    with Image.open(FILE) as full:
        small = full.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    small.save(FILE, optimize=True)
