"""The player in a real browser, and pictures in a notebook."""

import pytest

import autograd as ag
import nn
from autograd.show.dot import heading
from tests.browser import opened
from tests.conftest import need
from tests.show.models import (
    AWKWARD,
    MAZUR_DATA,
    Residual,
    captions,
    mazur,
    neuron,
    noise,
    olah,
    stack,
    texts,
)

SHOWN = """() => [...document.querySelectorAll(".stage text")]
    .filter((text) => getComputedStyle(text).visibility === "visible")
    .map((text) => text.textContent)"""
OUTLINES = """() => [...document.querySelectorAll(".node > path, .node > ellipse, .edge > path")]
    .map((part) => part.getAttribute("d") ?? part.getAttribute("cx"))"""
# Text on text, a card on a card, text that leaves its card, and an edge through bare text.
OVERLAPS = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const box = (part) => part.getBBox();
    const meet = (a, b) => Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x) > 1
        && Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y) > 2;
    const texts = all("svg text").filter((text) => text.textContent.trim());
    const found = [];
    for (const parts of [texts, all(".node")]) {
        const boxes = parts.map(box);
        parts.forEach((part, i) => {
            if (boxes.slice(0, i).some((other) => meet(boxes[i], other))) found.push(part.textContent);
        });
    }
    const points = all(".edge > path").flatMap((path) => {
        const length = path.getTotalLength();
        return Array.from({ length: 60 }, (_, i) => path.getPointAtLength((length * i) / 59));
    });
    for (const text of texts) {
        const outline = text.closest(".node")?.querySelector(":scope > path, :scope > ellipse");
        const { x, y, width, height } = box(text);
        const inside = (x) => outline.isPointInFill(new DOMPoint(x, y + 0.75 * height));
        const crosses = (p) => p.x > x && p.x < x + width && p.y > y + 2 && p.y < y + height - 2;
        if (outline ? !inside(x) || !inside(x + width) : points.some(crosses)) found.push(text.textContent);
    }
    return found;
}"""


def card(page, title):
    return page.locator(".node").filter(has=page.get_by_text(title, exact=True))


def lines(page, title):
    return [line for line in card(page, title).locator("text").all_text_contents() if line]


def test_stepping_with_keys_buttons_and_the_slider(tmp_path):
    picture = ag.draw(neuron()[0])
    said = captions(picture)
    with opened(picture.save(tmp_path / "a.html")) as page:
        layout = page.evaluate(OUTLINES)
        assert lines(page, "v1 = w·x") == ["v1 = w·x"]
        for caption in said:
            assert page.text_content(".caption") == caption
            page.keyboard.press("ArrowRight")
        assert page.text_content(".count") == "13 / 13"
        assert page.evaluate(SHOWN) == texts(picture)[len(heading(picture.scene)) :]
        assert page.evaluate(OUTLINES) == layout

        page.fill(".scrub", "9")
        assert lines(page, "w") == ["w", "0.8", "waiting", "1.6 so far"]
        assert "waiting for 1 more" in page.text_content(".caption")
        page.keyboard.press("ArrowLeft")  # the slider has the focus, and must not step as well
        assert lines(page, "w") == ["w", "0.8"]
        moves = [(".back", 7), (".next", 8), ("End", 13), ("Home", 0), ("ArrowLeft", 0)]
        for control, frame in moves:
            (page.click if control.startswith(".") else page.keyboard.press)(control)
            assert page.text_content(".caption") == said[frame]
            assert page.input_value(".scrub") == str(frame)


def test_playing_and_pausing(tmp_path):
    with opened(ag.draw(olah()[0]).save(tmp_path / "a.html")) as page:

        def after(milliseconds):
            page.clock.run_for(milliseconds)
            return page.text_content(".count"), page.text_content(".play")

        page.clock.install(time=0)
        page.clock.pause_at(3600)
        page.click(".play")
        assert after(3300) == ("3 / 9", "Pause")
        page.keyboard.press("Space")  # the button has the focus, and must be pressed only once
        assert after(5000) == ("3 / 9", "Play")
        page.keyboard.press("Space")
        assert after(20_000) == ("9 / 9", "Play")
        page.click(".play")
        assert after(1) == ("0 / 9", "Pause")


def test_zooming_and_hovering(tmp_path):
    with opened(ag.draw(neuron()[0]).save(tmp_path / "a.html"), dark=True) as page:
        page.emulate_media(reduced_motion="reduce")
        box = card(page, "b").bounding_box
        start = box()
        page.click(".zoom-in")
        assert box()["width"] == pytest.approx(1.4 * start["width"], rel=0.01)
        page.click(".zoom-out")
        page.mouse.move(600, 40)
        page.mouse.wheel(0, -200)
        page.wait_for_selector(".overview", state="visible")
        assert box()["width"] > 1.2 * start["width"]
        page.click(".fit")
        assert box() == pytest.approx(start, abs=0.01)

        card(page, "b").hover()
        lit = page.locator(".node:not(.dim) [data-key$='_0'] > text").all_text_contents()
        assert sorted(lit) == ["L = v3 + v4", "b", "v2 = v1 + b", "v3 = σ(v2)"]
        assert page.locator(".edge:not(.dim)").count() == 3
        page.hover(".caption")
        assert page.locator(".dim").count() == 0


def test_a_network_ends_with_its_update(tmp_path):
    picture = nn.draw(mazur(), nn.QuadraticLoss(), *MAZUR_DATA, lr=0.5)
    with opened(picture.save(tmp_path / "a.html")) as page:
        waiting = next(i for i, text in enumerate(captions(picture)) if "waits for 1" in text)
        page.fill(".scrub", str(waiting))
        assert "0.0554 so far" in page.evaluate(SHOWN)
        assert page.locator("[data-key$=_fill]:visible").count() == 2  # only the outputs have a δ
        page.keyboard.press("End")
        assert {
            "w1 0.400 − 0.5 × 0.0822 = 0.359",
            "w1 0.1500 − 0.5 × 0.000439 = 0.1498",  # three digits would show no change
            "L: 0.298 → 0.280",
        } < {" ".join(text.split()) for text in page.evaluate(SHOWN)}


def test_awkward_names_show_as_typed(tmp_path):
    loss = sum(ag.Value(1.0, name) for name in AWKWARD)
    with opened(ag.draw(loss).save(tmp_path / "a.html")) as page:
        page.keyboard.press("End")
        assert set(AWKWARD) < set(page.evaluate(SHOWN))
        assert page.text_content(".caption").endswith(f"to {AWKWARD[0]}.")


def gallery():
    nn.seed(0)
    x, w = ag.Value(3.0), ag.Tensor(noise(3, 2), requires_grad=True)
    yield from map(ag.draw, [neuron()[0], x * x, (noise(8, 3) @ w + w[0]).tanh().mean()])
    yield nn.draw(mazur(), nn.QuadraticLoss(), *MAZUR_DATA)
    yield nn.draw(Residual(), nn.MSELoss(), noise(4, 4), noise(4, 2))
    xor, data = stack([2, 4, 1], nn.Tanh, nn.Sigmoid()), nn.data.xor()
    nn.fit(xor, nn.BCELoss(), nn.optim.SGD(xor.parameters(), 1.0), *data, 300, progress=False)
    yield nn.draw(xor, nn.BCELoss(), *data, sample=1)  # its small deltas are long to write
    for sizes, view in [
        ([2, 4, 1], None),
        ([2, 6, 1], None),
        ([2, 3, 4, 2], None),
        ([3, 3, 3], None),
        ([784, 30, 10], None),
        ([784, 30, 10], "neurons"),
        ([8] * 11, None),
    ]:
        model = stack(sizes, nn.Sigmoid, nn.Sigmoid())
        yield nn.draw(model, nn.MSELoss(), noise(4, sizes[0]), noise(4, sizes[-1]), view)


def test_nothing_overlaps(tmp_path):
    pictures = list(gallery())
    paths = [picture.save(tmp_path / f"{i}.html") for i, picture in enumerate(pictures)]
    found = {}
    with opened(paths[0]) as page:
        for picture, path in zip(pictures, paths, strict=True):
            page.goto(path.as_uri())
            for frame in {picture.scene.still, len(picture.scene.frames) - 1}:
                page.fill(".scrub", str(frame))
                if overlaps := page.evaluate(OVERLAPS):
                    found[picture.scene.title, frame] = overlaps
    assert found == {}


def test_a_notebook_shows_pictures_players_and_solutions(tmp_path, monkeypatch, pytestconfig):
    nbclient, nbformat, _ = need("nbclient"), need("nbformat"), need("ipykernel")
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    sources = [
        "import autograd as ag\nw = ag.Value(3.0)\nloss = w * w\nloss",
        "ag.draw(loss)",
        "ag.draw(loss).player()",
        "ag.draw(loss + w).player()",
        "ag.explain(loss)",
        "ag.diagnose(loss)",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    nbclient.execute(notebook, cwd=tmp_path, kernel_name="python3")
    assert [len(cell.outputs) for cell in notebook.cells] == [1] * len(sources)
    _, picture, first, second, solution, findings = (c.outputs[0].data for c in notebook.cells)
    assert "Backward pass of loss = w·w" in picture["image/svg+xml"]
    assert r"\partial w} = 3 + 3 = 6" in solution["text/latex"]
    assert findings["text/plain"] == "Nothing looks wrong."

    path = tmp_path / "outputs.html"
    outputs = picture["image/svg+xml"] + first["text/html"] + second["text/html"]
    path.write_text(f'<meta charset="utf-8">{outputs}', "utf-8")
    with opened(path) as page:
        players = [page.locator("iframe").nth(i).content_frame for i in (0, 1)]
        players[0].locator(".next").click()
        page.keyboard.press("ArrowRight")
        assert [player.locator(".count").text_content() for player in players] == ["2 / 4", "0 / 7"]
