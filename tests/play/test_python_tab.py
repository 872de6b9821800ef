"""The exported site's Python tab, in a real browser."""

import re
from contextlib import contextmanager

import pytest

from tests.browser import chromium
from tests.conftest import need
from tests.play.exported import hosted
from tests.show.test_player import OVERLAPS

pytestmark = pytest.mark.slow

START = "import autograd as ag, nn, numpy as np\n"
ENDLESS = "print('going')\nwhile True: pass"
PICTURES = {
    "graph": "w, b = ag.Value(0.8, 'w'), ag.Value(-0.4, 'b')\n"
    "picture = ag.draw(((w * 1.5 + b).sigmoid() - 1) ** 2 + w * w)",
    "arrays": "W = ag.Tensor(np.arange(6.0).reshape(2, 3) / 7, requires_grad=True)\n"
    "picture = ag.draw((W @ W.T).tanh().sum())",
    "neurons": "nn.seed(0)\nmodel = nn.Sequential(nn.Linear(2, 4), nn.Tanh(), nn.Linear(4, 1))\n"
    "picture = nn.draw(model, nn.MSELoss(), *nn.data.xor(), sample=1)",
    "layers": "nn.seed(0)\n(x, y), _ = nn.data.digits()\n"
    "model = nn.Sequential(nn.Linear(64, 30), nn.Sigmoid(), nn.Linear(30, 10))\n"
    "picture = nn.draw(model, nn.CrossEntropyLoss(), x[:1], y[:1])",
}


@pytest.fixture(scope="module")
def address(web_root):
    with hosted(web_root) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def opened(browser, link, **options):
    errors, requests = [], []
    with browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options) as context:
        context.set_default_timeout(180_000)
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(link)
        yield page
    assert errors == []
    site = link.partition("#")[0]
    assert [url for url in requests if not url.startswith((site, "blob:", "data:"))] == []


@pytest.fixture(scope="module")
def page(browser, address):
    with opened(browser, address) as page:
        page.click(".tab-python")
        page.wait_for_selector(".python .node")  # its example runs by itself
        yield page


def run(page, code):
    """What it prints, and then its error."""
    page.fill(".editor textarea", code)
    page.press(".editor textarea", "Control+Enter")
    page.wait_for_selector(".run[aria-disabled=false]")
    return page.text_content(".output")


def size_of(svg):
    return [float(x) for x in re.search(r'viewBox="\S+ \S+ (\S+) (\S+)"', svg).groups()]


@pytest.mark.parametrize("kind", PICTURES)
def test_it_draws_the_picture_that_the_installed_library_draws(page, kind):
    here = {}
    exec(START + PICTURES[kind], here)
    drawn = here["picture"].svg()
    said = run(page, f"{START}{PICTURES[kind]}\nprint(picture.svg()[:300])")
    assert size_of(said) == pytest.approx(size_of(drawn), rel=0.05)
    wanted = page.evaluate(
        """(svg) => [...new DOMParser().parseFromString(svg, "image/svg+xml")
            .querySelectorAll(":is(.node, .edge) text")].map((text) => text.textContent)""",
        drawn,
    )
    assert page.locator(".python :is(.node, .edge) text").all_text_contents() == wanted != []
    assert (
        page.evaluate(OVERLAPS.replace("document.query", "document.querySelector('.python').query"))
        == []
    )


def test_training_gives_the_numbers_that_it_gives_here(page):
    code = (
        f"{START}nn.seed(0)\nmodel = nn.Sequential(nn.Linear(2, 4), nn.Tanh(), nn.Linear(4, 1))\n"
        "optimizer = nn.optim.SGD(model.parameters(), 0.1)\n"
        "history = nn.fit(model, nn.MSELoss(), optimizer, *nn.data.xor(), epochs=50)\n"
    )
    here = {}
    exec(code, here)
    assert run(page, f"{code}history").endswith(f"{here['history']!r}\n")


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        ("def f(x):\n    return 1 / x\nf(0)", 2, "Line 3: f(0)\nLine 2: return 1 / x\nZeroDiv"),
        ("x = 1\ny = (", 2, "Line 2: y = (\nSyntaxError"),
        (f"{START}float(ag.Value(1.0))", 2, "out of the graph"),
        ("import torch", 1, "The playground has autograd, nn, numpy"),
        ("input()", 1, "no input()"),
        ("class A:\n    def __add__(a, b): return a + b\nA() + 1", 2, "RecursionError"),
        (f"{START}ag.draw(ag.Value(1.0) * 2).save('a.png')", 2, "cannot draw a PNG"),
    ],
    ids=["inside", "syntax", "library", "import", "input", "recursion", "png"],
)
def test_an_error_shows_their_line(page, code, line, words):
    said = run(page, code)
    assert words in said and "File" not in said
    assert page.text_content(".editor mark").strip() == str(line)
    assert page.locator(".python .picture").is_hidden()


def test_their_text_stays_text(page):
    tag = "<img src=x onerror=alert(1)>"
    said = run(page, f"{START}print({tag!r})\nag.draw(ag.Value(1.0, {tag!r}) * 2)\n1 / 0 # {tag}")
    assert said.count(tag) == 2
    run(page, f"{START}ag.draw(ag.Value(1.0, '<img>') * 2)")
    assert "<img>" in page.text_content(".python .stage")
    assert page.locator(".python img").count() == 0


def test_a_long_chain_is_freed_without_ending_python(page):
    code = f"{START}x = ag.Value(1.0)\nfor _ in range(20_000): x = x + 1\nprint(x.data)\ndel x"
    assert run(page, code) == "20001.0\n"


def test_a_flood_of_output_keeps_its_end(page):
    said = run(page, "for i in range(100_000): print(i)")
    assert len(said) == 20_000 and said.endswith("99998\n99999\n")


def test_an_endless_loop_can_be_stopped_and_the_other_tabs_work_meanwhile(page):
    page.fill(".editor textarea", ENDLESS)
    page.click(".run")
    page.wait_for_selector(".printed:has-text('going')")
    page.click(".tab-formula")
    page.fill(".formula .strip input", "q * 123")
    page.wait_for_selector(".formula .node:has-text('123')")
    page.click(".tab-python")
    page.click(".stop")
    page.wait_for_selector(".python .status:has-text('Stopped')")
    assert page.input_value(".editor textarea") == ENDLESS
    assert run(page, "6 * 7") == "42\n"


def test_python_starts_again_after_it_has_crashed(page):
    assert "Python starts again" in run(page, "import os\nos.abort()")
    assert run(page, "6 * 7") == "42\n"


def test_code_in_a_link_waits_for_run_and_a_reload_keeps_it(page, browser):
    code = "print('it ran')"
    page.fill(".editor textarea", code)
    page.click(".share")
    page.wait_for_selector("dialog[open]")
    link = page.input_value("dialog textarea")
    page.keyboard.press("Escape")
    phone = {"viewport": {"width": 375, "height": 667}, "color_scheme": "dark"}
    with opened(browser, link, **phone) as other:
        for _ in ("from the link", "from a reload"):
            other.wait_for_selector(".blank:has-text('has not run')")
            assert other.input_value(".editor textarea") == code
            other.wait_for_timeout(300)
            assert other.workers == []  # there is not even a Python to run it
            other.reload()
        other.click(".run")
        other.wait_for_selector(".printed:has-text('it ran')")
        assert other.evaluate("document.documentElement.scrollWidth") == 375
        editor = other.locator(".editor").bounding_box()
        assert editor["width"] == 375 and editor["height"] > 200


def test_their_code_cannot_reach_another_server(browser, address, web_root):
    code = (
        "import js\nrequest = js.XMLHttpRequest.new()\n"
        "request.open('GET', {!r}, False)\nrequest.send()\nrequest.status"
    )
    with hosted(web_root) as elsewhere, browser.new_page() as page:
        page.set_default_timeout(180_000)
        page.goto(address)
        page.click(".tab-python")
        page.wait_for_selector(".python .node")
        assert run(page, code.format(address)) == "200\n"
        assert "NetworkError" in run(page, code.format(elsewhere))


def test_it_fits_a_projector_and_a_keyboard_leaves_the_editor(page):
    expect = need("playwright.sync_api").expect
    page.fill(".editor textarea", "if 1:")
    page.keyboard.type("\nx = 1\ny = 2")
    assert page.input_value(".editor textarea") == "if 1:\n    x = 1\n    y = 2"
    page.keyboard.press("Tab")
    expect(page.locator(".output")).to_be_focused()
    run(page, "print(1)\n" * 200)
    size = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    assert page.evaluate(size) == [1280, 720]


def test_opened_as_a_file_it_says_that_it_needs_a_server(browser, web_root):
    with opened(browser, next(web_root.rglob("index.html")).parent.as_uri() + "/") as page:
        page.goto(f"{page.url}index.html")
        assert "web server" in page.inner_text("body")
