"""Each tab in a real browser, as `chalkgrad play` serves it and in the exported site."""

import re
from contextlib import ExitStack

import pytest

import autograd as ag
import nn
from nn.play.examples import EXAMPLES
from tests.play.asking import BIRDS, run
from tests.play.exported import hosted
from tests.play.local import served
from tests.screens import started, wait_for

pytestmark = pytest.mark.slow

PLACES = ["local-chromium-projector", "local-firefox-phone"]
PLACES += ["site-firefox-projector", "site-chromium-phone"]
TAG = "<img src=x onerror=alert(1)>"


class Page:
    def __init__(self, screen, address):
        self.screen, self.address = screen, address

    def fill(self, selector, text):
        """Put a text in a box, or choose it from a menu."""
        self.screen.run(
            """(selector, text) => {
                const control = document.querySelector(selector);
                control.value = text;
                if (control.value !== text) throw new Error(`${selector} does not take ${text}`);
                for (const kind of ["input", "change"]) control.dispatchEvent(new Event(kind));
            }""",
            selector,
            text,
        )

    def sees(self, selector, pattern):
        """Wait for that text, and give its match."""

        def found():
            texts = self.screen.each(selector, "part.checkVisibility() ? part.textContent : ''")
            return re.search(pattern, "\n".join(texts))

        return wait_for(found, f"{pattern!r} in {selector}")

    def copied(self, button):
        self.screen.click(button)
        text = wait_for(lambda: self.screen.each("dialog[open] textarea", "part.value"), button)[0]
        self.screen.click("dialog .close")
        return text

    def follow(self, state):
        """Open a link to that state."""
        pack = """async (state) => {
            const { toFragment } = await import(new URL("nn/play/web/state.js", location));
            location.hash = await toFragment(state);
        }"""
        self.screen.run(pack, state)
        wait_for(lambda: not self.screen.run("() => location.hash"), "the link to open")

    def reload(self):
        self.screen.send("browsingContext.reload", context=self.screen.tab, wait="complete")

    def fits(self):
        """A phone scrolls, but only up and down."""
        whole = self.screen.each("html", "[part.scrollWidth, part.scrollHeight]")[0]
        return whole[0] <= self.screen.width and (self.screen.is_phone or whole[1] == 720)


@pytest.fixture(scope="module", params=PLACES)
def opened(request, tmp_path_factory):
    way, browser, size = request.param.split("-")
    with ExitStack() as stack:
        server = served() if way == "local" else hosted(request.getfixturevalue("web_root"))
        address = stack.enter_context(server)
        screen = stack.enter_context(started(browser, size, tmp_path_factory.mktemp("profile")))
        screen.visit(address)
        page = Page(screen, address)
        page.sees(".formula .node", "δ −0.199")  # with no click
        yield page


@pytest.fixture
def page(opened):
    opened.follow({})
    yield opened
    ours = (f"it reached for {opened.address}", "it reached for blob:")
    complaints = [each for each in opened.screen.complaints if not each.startswith(ours)]
    opened.screen.complaints.clear()
    assert complaints == []


def test_formula(page, tmp_path, capsys):
    screen = page.screen
    page.fill("[name=formula]", "L = w*x + w^2 +")
    page.sees(".message", "Cannot read the formula")
    page.fill("[name=formula]", "L = w*x + w^2")
    page.sees(".formula .node", "3.1")  # 1.5 + 2 × 0.8: the inputs have kept their values
    assert screen.text(".message") == "" and page.fits()

    page.fill("[aria-label=x]", "−1/4")
    page.sees(".formula .node", r"1\.35")
    x, y = screen.middle("[aria-label='Drag w']")
    screen.drag([(x + 30, y), (x, y), (x - 30, y), (0, y)])
    page.sees(".formula .node", r"−6\.25")  # at w = −3
    screen.click(".descend")
    page.sees(".changes", "w: −3 → −1.1[23]\nL: 9.75 → 1.55")
    screen.press("PageUp")
    step = screen.text(".formula .count")

    program = page.copied(".copy")
    assert run(program, tmp_path)["L"].data == pytest.approx(1.125**2 + 1.125 / 4)
    page.reload()
    page.sees(".formula .node", "1.55")
    assert screen.text(".formula .count") == step
    screen.click(".worked")
    page.sees(".solution", "∂L/∂w = −2.25 − 0.25 = −2.5")
    assert "∂L/∂w = −2.25 − 0.25 = −2.5" in capsys.readouterr().out


def test_a_name_that_was_data_learns_in_another_formula(page):
    page.follow({"notice": "A point"})
    page.fill("[name=formula]", "x")
    page.sees(".formula .delta", "^δ 1$")
    assert not page.screen.each(".notice", "part.checkVisibility()")[0]
    page.screen.click("[aria-label='x learns']")
    page.sees(".message", "One input at least")
    page.fill("[name=formula]", "x*y + 2*z")
    page.sees(".formula .delta", "^δ 1\nδ 1.5\nδ 2$")


def status_of(program, folder):
    """What the page has to say of the model that this program trains."""
    made = run(program, folder)
    loss, accuracy = nn.evaluate(made["model"], made["loss_fn"], made["x"], made["y"])
    return f"loss {loss:.3g}, {min(int(100 * accuracy + 0.5), 99 + (accuracy == 1))}% right"


def test_network(page, tmp_path):
    screen = page.screen
    screen.click(".tab-network")
    page.sees(".network .status", "Step 0")
    assert page.fits() and screen.smallest_text(".network .stage") >= 9
    screen.click(".one-step")
    page.sees(".network .status", "Step 1:")
    screen.click(".network .point:nth-of-type(4)")
    page.sees(".network .heading", r"\(1, 1\) → 0")
    if screen.is_phone:  # whose picture shows only a part
        page.fill("[name=weight]", "h2.w2")
        screen.click(".weight .number")
        screen.run("() => document.activeElement.select()")
    else:
        screen.click(".network [data-key=n1x1_2]")
    screen.press(*"-1.25")
    page.sees(".network [data-key=n1x1_2]", "−1.25")

    screen.click(".train")
    page.sees(".network .status", r"Step \d\d")
    page.fill(".network [name=rate]", "0.1")  # while it trains
    step = int(page.sees(".network .status", r"Step (\d+)")[1])
    wait_for(lambda: int(page.sees(".network .status", r"Step (\d+)")[1]) > step + 5, "more steps")
    screen.click(".train")
    page.sees(".network .guessing", "Guess")  # so the picture is that of the pause
    program, status = page.copied(".copy"), screen.text(".network .status")
    assert "model[0].weight.data[1, 1] = -1.25" in program and "optimizer.lr = 0.1" in program
    assert status.endswith(status_of(program, tmp_path))

    link = page.copied(".share")
    screen.click(".reset")
    page.sees(".network .status", "Step 0")
    screen.visit(link)
    page.sees(".network .status", re.escape(status))

    page.fill("[name=hidden]", "99999")
    page.sees(".message", "from 1 to 64")
    page.fill("[name=hidden]", "3")
    page.fill("[name=data]", "digits")
    page.sees(".network .heading", "layer by layer")
    assert screen.text(".held-out") and page.fits()


def test_a_file_of_ones_own(page, tmp_path):
    choose = """(text, name) => {
        const files = new DataTransfer();
        files.items.add(new File([text], name));
        const input = Object.assign(document.querySelector("[type=file]"), { files: files.files });
        input.dispatchEvent(new Event("change"));
    }"""
    screen = page.screen
    page.follow({"tab": "network"})
    page.sees(".network .status", "Step 0")
    page.fill("[name=data]", "your CSV file")
    page.sees(".message", "Choose a CSV file")
    screen.run(choose, "a,b\n1,2\n3,4\n5,6,7\n", "bad.csv")
    page.sees(".message", "Row 4 has 3 cells")
    screen.run(choose, BIRDS, "birds.csv")
    page.sees(".says .samples", "<b>wren</b>")
    screen.click(".one-step")
    page.sees(".network .status", "Step 1:")
    (tmp_path / "birds.csv").write_text(BIRDS)
    assert screen.text(".network .status").endswith(status_of(page.copied(".copy"), tmp_path))
    page.fill("[name=target]", "mass")
    page.sees(".network .status", r"Step 0: loss [\d.]+$")
    assert page.fits()


def test_practice_by_keyboard(page):
    screen, answers = page.screen, [*ag.exercise("chain", seed=1).answers.values()]

    def tab_to(selector):
        for _ in range(30):
            if screen.run("(s) => document.activeElement.matches(s)", selector):
                return
            screen.press("Tab")
        pytest.fail(f"Tab does not come to {selector}")

    screen.run("() => document.querySelector('.tab-formula').focus()")
    tab_to(".tab-practice")
    screen.press("Enter")
    page.sees(".practice .answer", "δ")
    tab_to(".answer input")
    screen.press(*f"{answers[0]:.3g}", "Tab", *f"{-answers[1]:.3g}")
    page.sees(".practice .feedback.wrong", "✗")  # with no Enter
    assert len(screen.texts(".feedback.right")) == 1 and page.fits()
    tab_to(".hint")
    screen.press("Enter")
    page.sees(".feedback.missing", "is used in")
    assert f"δ {answers[-1]:.3g}" not in screen.text(".practice .stage")
    tab_to(".practice summary")
    screen.press("Enter")
    page.sees(".practice .stage", f"δ {answers[-1]:.3g}")
    page.reload()
    page.sees(".practice .feedback.wrong", "✗")
    screen.click(".another")
    wait_for(lambda: not any(screen.each(".answer input", "part.value")), "a new problem")
    number = screen.each(".practice [name=number]", "part.value")[0]
    page.fill(".practice [name=number]", str(int(number) - 1))
    page.sees(".practice .feedback.wrong", "✗")


def test_examples_and_a_run_that_diverges(page):
    for place, example in enumerate(EXAMPLES, 1):
        page.screen.click(".examples")
        page.sees(".examples-menu", example["title"])
        page.screen.click(f".examples-menu > :nth-child({place})")
        page.sees(".notice", re.escape(example["point"]))
        if example["tab"] == "network":
            page.sees(".network .status", f"Step {example['state']['step']}:")
        assert page.fits()
        if "diverges" in example["title"]:
            page.screen.click(".train")
            page.sees(".message", "diverged")
            page.fill(".network [name=rate]", "0.3")
            page.sees(".network .status", "Step 0")
            assert page.screen.text(".message") == ""


def test_a_damaged_link_loses_nothing_and_text_stays_text(page):
    screen = page.screen
    page.fill("[name=formula]", "kept^3")
    link = page.copied(".share")
    for damaged in (link[:-9], f"{link[:-30]}{link[-30:].swapcase()}", f"{page.address}#%zz"):
        screen.visit(damaged)
        page.sees(".notice", "damaged")
        page.sees(".formula .node", "kept")
        screen.click(".dismiss")
    for state in ({"formula": {"inputs": 3}}, {"notice": "x" * 3_000_000}):
        page.follow(state)
        page.sees(".notice", "damaged")
        screen.click(".dismiss")
    page.follow({"tab": "network", "network": {"changes": [None], "settings": {"data": TAG}}})
    page.sees(".message", "<img src")
    page.fill("[name=data]", "moons")
    page.sees(".network .heading", "2-3-1")
    page.follow({"notice": TAG, "formula": {"text": TAG, "inputs": [None]}})
    page.sees(".notice", re.escape(TAG))
    page.fill("[name=formula]", "fresh^2")
    page.sees(".formula .node", "fresh")
    assert screen.texts("img[src=x]") == []


def test_the_picture_can_be_saved(page):
    catch = """() => {
        HTMLAnchorElement.prototype.click = async function () {
            window.saved = { name: this.download, blob: window.made };
        };
        URL.createObjectURL = (blob) => Object.assign(window, { made: blob }) && "blob:";
    }"""
    read = """async () =>
        window.saved && [saved.name, await saved.blob.slice(0, 4).text(), saved.blob.size]"""
    page.sees(".formula .node", "δ −0.199")
    page.screen.run(catch)
    for place, (name, start) in enumerate([("backward.png", "PNG"), ("backward.svg", "<svg")], 1):
        page.screen.run("() => delete window.saved")
        page.screen.click(".save")
        page.screen.click(f".save-menu > :nth-child({place})")
        saved = wait_for(lambda: page.screen.run(read), name)
        assert saved[0] == name and saved[1].endswith(start) and saved[2] > 5000
