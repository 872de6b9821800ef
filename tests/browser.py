"""Open a saved page in headless Chromium, and hold it to working offline without an error."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import missing, need

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
QUIET = [
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    api = need("playwright.sync_api")
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        missing("chromium")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def opened(path, dark=False):
    """The file at `path` as a playwright page, on a light or a dark desktop."""
    errors, requests = [], []
    with chromium() as browser:
        page = browser.new_page(color_scheme="dark" if dark else "light")
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path(path).resolve().as_uri())
        yield page
        page.evaluate("0")  # a round trip, so that the last events have arrived
    assert errors == [], f"the page reported errors: {errors}"
    outside = [url for url in requests if not url.startswith(("file:", "data:"))]
    assert outside == [], f"the page reached for the network: {outside}"
