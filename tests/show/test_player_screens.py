"""The player in each browser, on a projector and on a phone in the dark."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

import autograd as ag
import nn
from autograd.show import bundle, player_data
from autograd.show.web.page import FOLDER
from tests.show.models import captions, neuron, noise, olah, stack

# Whether some text of the active parts lies wholly on the stage, or else spans it.
IN_VIEW = """() => {
    const stage = document.querySelector(".stage").getBoundingClientRect();
    const texts = [...document.querySelectorAll(".active text")].filter((text) => text.textContent);
    return !texts.length || texts.map((text) => text.getBoundingClientRect()).some((box) =>
        box.top >= stage.top && box.bottom <= stage.bottom && box.left >= stage.left
        && (box.right <= stage.right || box.width > stage.width - 30 && box.left < stage.left + 30));
}"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    nn.seed(0)
    chain = ag.Value(0.5, "x")
    for i in range(6):
        chain = (chain * ag.Value(1 + i / 10, f"w{i}") + ag.Value(i / 10, f"b{i}")).tanh()
    pictures = {
        "small": ag.draw(olah()[0]),
        "xor": nn.draw(stack([2, 4, 1], nn.Tanh, nn.Sigmoid()), nn.BCELoss(), *nn.data.xor()),
        "chain": ag.draw(chain),
        "large": nn.draw(stack([6, 6, 6, 2], nn.Tanh), nn.MSELoss(), noise(4, 6), noise(4, 2)),
    }
    folder = tmp_path_factory.mktemp("players")
    return {k: (picture, picture.save(folder / f"{k}.html")) for k, picture in pictures.items()}


@pytest.mark.parametrize("name", ["xor", "chain"])
def test_a_clicker_goes_through_every_step_at_a_readable_size(screen, pages, name):
    picture, path = pages[name]
    screen.open(path)
    least = 14 if name == "xor" and not screen.is_phone else 12
    for caption in captions(picture):
        assert screen.text(".caption") == caption
        assert screen.smallest_text(".player") >= least, caption
        assert screen.run(IN_VIEW), caption
        screen.press("PageDown")
    screen.press("PageUp")
    assert screen.text(".caption") == captions(picture)[-2]
    size = screen.each("html", "[part.scrollWidth, part.scrollHeight]")
    assert size == [[screen.width, screen.height]]


def test_the_active_edge_glows_and_the_rest_of_a_large_picture_is_dim(screen, pages):
    picture, path = pages["large"]
    arrows = {arrow.key for arrow in picture.scene.arrows}
    step = next(i for i, frame in enumerate(picture.scene.frames) if arrows & set(frame.active))
    screen.open(path)
    screen.press(*["ArrowRight"] * step)
    glowing = screen.each(".glow", "part.parentNode.dataset.key")
    assert set(glowing) == arrows & set(picture.scene.frames[step].active)
    assert set(screen.each(".active", "getComputedStyle(part).opacity")) == {"1"}
    opacities = screen.each(".node", "Number(getComputedStyle(part).opacity)")
    assert np.median(opacities) < 0.5


def test_zoom_has_limits_and_a_zoomed_view_follows_the_step(screen, pages):
    screen.open(pages["large"][1])
    screen.press(*"+" * 15)
    assert screen.smallest_text(".stage") == pytest.approx(48, abs=0.1)
    screen.press(*"-" * 25)
    stage, whole = screen.box(".stage"), screen.box(".sheet")
    assert 0.9 < max(whole[side] / stage[side] for side in ("width", "height")) <= 1
    assert screen.text(".fit") == "Follow"
    screen.click(".fit")
    assert screen.smallest_text(".stage") >= 12

    screen.open(pages["small"][1])
    screen.click(".zoom-in")
    zoom = screen.each(".sheet", "part.getScreenCTM().a")
    for _ in captions(pages["small"][0]):
        screen.click(".next")
        assert screen.run(IN_VIEW) and screen.each(".sheet", "part.getScreenCTM().a") == zoom


def test_pinching_and_dragging(screen, pages):
    screen.open(pages["large"][1])
    (x, y), size = screen.middle(".stage"), screen.smallest_text(".stage")
    screen.drag(*([(x + side * reach, y) for reach in (40, 60, 80)] for side in (-1, 1)))
    assert screen.smallest_text(".stage") == pytest.approx(2 * size, rel=0.02)
    before = screen.box(".sheet")
    screen.drag([(x, y), (x - 20, y - 20), (x - 50, y - 30)])
    after = screen.box(".sheet")
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((-50, -30), abs=2)
    screen.press(*["Shift ArrowLeft"] * 60)  # it cannot be pushed off the stage
    assert 0 < screen.box(".sheet")["x"] - screen.box(".stage")["x"] < 40
    assert screen.text(".count").startswith("0 /")


def test_a_keyboard_alone_reaches_and_presses_every_control(screen, pages):
    picture, path = pages["small"]
    screen.open(path)
    reached = []
    for _ in range(10):
        screen.press("Tab")
        reached.append(screen.run("() => document.activeElement.classList[0]"))
    assert " ".join(reached) == "stage back play next scrub guessing zoom-out zoom-in fit key"
    screen.press(" ")
    assert screen.box(".legend")["height"] > 0 and screen.text(".play") == "Play"
    assert picture.scene.legend[0] in screen.texts(".legend p")


def test_the_page_is_dark_in_the_dark(screen, pages):
    screen.open(pages["small"][1])
    png = screen.send("browsingContext.captureScreenshot", context=screen.tab)["data"]
    brightness = np.median(Image.open(io.BytesIO(base64.b64decode(png))).convert("L"))
    assert brightness < 40 if screen.is_phone else brightness > 240


def test_players_share_a_page_and_leave_it_alone(screen, tmp_path):
    small, other = (player_data(ag.draw(make()[0]).scene) for make in (olah, neuron))
    path = tmp_path / "host.html"
    path.write_text(
        f"""<!DOCTYPE html><meta charset="utf-8"><link rel="icon" href="data:,">
        <style>{(FOLDER / "web.css").read_text("utf-8")} main {{ height: 320px }}</style>
        <input><main id="a"></main><main id="b" hidden></main>
        <script>
        const {{ mountPlayer }} = {bundle(FOLDER / "player.js")};
        const [small, other] = {json.dumps([small, other])};
        const players = [mountPlayer(a, small, {{ keys: window }}), mountPlayer(b, small)];
        </script>""",
        "utf-8",
    )
    screen.open(path)
    screen.run("() => { b.hidden = false }")
    screen.click("#b .next")
    screen.press("ArrowRight")
    assert screen.texts(".count") == ["0 / 9", "2 / 9"] and screen.smallest_text("#b") >= 12
    screen.click("input")
    screen.press("0", " ", "-", "Home", "PageDown")
    assert screen.each("input", "part.value")[0] == "0 -"
    assert screen.texts(".count") == ["1 / 9", "2 / 9"]
    screen.run("() => { players[0].destroy(); players[1].load(other) }")
    screen.press("PageDown")
    assert screen.texts(".count") == ["2 / 13"] and screen.each("[id]", "part.id") == ["a", "b"]


def test_a_folded_card_opens_and_closes(screen, tmp_path):
    nn.seed(0)
    picture = ag.draw((nn.MLP(3, [4, 4, 1])([1.0, 2.0, 3.0]) - 1) ** 2, depth=0)
    closed, opened = (picture.scene.depths()[depth] for depth in (0, 1))
    group = next(card.key for card in closed.cards if card.opens)
    inside = {card.key for card in opened.cards if card.parent == group}

    def shows(scene):
        return set(screen.each(".node", "part.dataset.key")) == {card.key for card in scene.cards}

    def focus():
        return screen.run("() => document.activeElement.dataset.key")

    screen.open(picture.save(tmp_path / "a.html"))
    screen.press("0")
    screen.click(f"[data-key={group}]")
    assert shows(opened) and inside & set(screen.each(".active", "part.dataset.key"))
    screen.click(".fold")
    assert shows(closed) and screen.box(".fold")["width"] == 0

    screen.open(tmp_path / "a.html")
    screen.press("Tab", "Tab")
    group = focus()
    screen.press("Enter")
    assert shows(opened) and screen.run(IN_VIEW) and screen.smallest_text(".player") >= 12
    assert screen.each("html", "part.scrollWidth") == [screen.width]
    screen.press("Escape")
    assert shows(closed) and focus() == group


def test_without_a_legend_there_is_no_key(screen, tmp_path):
    screen.open(ag.draw(olah()[0], legend=False).save(tmp_path / "a.html"))
    assert screen.box(".key")["width"] == 0 < screen.box(".fit")["width"]
