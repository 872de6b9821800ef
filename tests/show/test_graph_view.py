"""The picture of a graph, op by op, and the files that it becomes."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageSequence

import autograd as ag
from autograd.show import render, scene
from tests.show.models import captions, cards, neuron, noise, olah, texts


def test_a_neuron():
    loss, _, _ = neuron()
    picture = ag.draw(loss)
    lines = texts(picture)
    assert "Backward pass of loss = σ(w·x + b) + w²" in lines
    assert {"④ ∂v3/∂v2 = v3·(1 − v3)", "0.214 × 1.5 = 0.321"} < set(lines)
    assert cards(picture)["w"] == ["0.8", "δ 1.92", "= 1.6 + 0.321"]
    assert cards(picture)["x"] == ["1.5", "no gradient"]


def test_x_times_x_has_two_arrows():
    x = ag.Value(3.0)
    picture = ag.draw(x * x)
    assert texts(picture).count("1 × 3 = 3") == 2
    assert cards(picture)["x"] == ["3", "δ 6", "= 3 + 3"]


def test_colour_gives_sign_and_width_gives_size():
    a, b = ag.Value(1.0), ag.Value(1.0)
    up, down = ag.draw(a * 5 - b).scene.arrows[-1], ag.draw(a * 5 - b).scene.arrows[1]
    assert (up.color, down.color) == (scene.POSITIVE, scene.NEGATIVE)
    assert up.width > down.width
    blues = [int(arrow.color[5:], 16) for arrow in (up, down)]
    assert blues[0] - blues[1] > 128  # they differ in blue, which red-green blindness spares


def test_arrays_show_numbers_or_a_summary():
    W, b = (ag.Tensor(x, requires_grad=True) for x in (noise(3, 2), [0.25, 0.5]))
    h = ag.Tensor(noise(8, 3), requires_grad=True)
    picture = ag.draw(np.tanh(h @ W + b).mean())
    everything = "\n".join(texts(picture))
    assert all(part in everything for part in ("δ @ Wᵀ", "hᵀ @ δ", "summed along axis 0"))
    assert cards(picture)["b"][:3] == ["shape 2", "0.25", "0.5"]
    assert cards(picture)["h"][0] == f"shape 8×3, norm {np.linalg.norm(h.data):.3g}"


@pytest.mark.parametrize("data", [np.zeros((0, 3)), np.ones((2, 1, 3, 2)), [np.nan] * 30, np.inf])
def test_odd_arrays(data):
    x = ag.Tensor(data, requires_grad=True)
    loss = (x * x).sum()
    assert "x" in cards(ag.draw(loss))
    assert "∂loss/∂x" in ag.explain(loss, check=True).text()


@pytest.mark.parametrize("look", [ag.draw, ag.trace, ag.explain, ag.diagnose])
def test_looking_changes_no_gradient(look):
    loss, w, b = neuron()
    t = ag.Tensor([1.0, 2.0], requires_grad=True)
    look(loss), look((t * t).sum())
    assert (w.grad, b.grad, loss.grad, t.grad) == (0, 0, 0, None)
    loss.backward()
    before = w.grad, b.grad
    look(loss)
    assert (w.grad, b.grad) == before


def test_the_picture_is_of_what_the_forward_pass_saw():
    loss, w, _ = neuron()
    before = ag.draw(loss).source
    loss.backward()
    w.data = 10.0
    assert ag.draw(loss).source == before


def test_blanks_hide_the_backward_pass_everywhere():
    loss, _, _ = neuron()
    answers = re.compile(r"(?<![\d.,\"-])(0\.214|0\.321|1\.92)(?![\d\"])")
    for blanks in (False, True):
        picture = ag.draw(loss, blanks=blanks)
        for shown in (" ".join(texts(picture)), picture.player().page, picture.source):
            assert bool(answers.search(shown)) is not blanks
    assert cards(picture)["w"] == ["0.8", "δ ____", "= ____ + ____"]
    assert not {arrow.color for arrow in picture.scene.arrows} & {scene.POSITIVE, scene.NEGATIVE}


def test_focus_keeps_the_paths_to_one_node():
    loss, w, _ = neuron()
    picture = ag.draw(loss, focus=w)
    assert "b" not in cards(picture)
    assert cards(ag.draw(loss, focus=w, blanks=True))["b"] == ["−0.4", "off the paths"]
    assert "∂loss/∂w = 0.321 + 1.6 = 1.92" in texts(picture)
    with pytest.raises(ValueError, match="No delta reaches the focus"):
        ag.draw(loss, focus=ag.Value(1.0))


def test_what_cannot_be_drawn_says_why():
    with pytest.raises(TypeError, match="Expected a Value or a Tensor"):
        ag.draw(3.0)
    with pytest.raises(RuntimeError, match="requires_grad=True"):
        ag.draw(ag.Tensor(1.0) * 2)
    with pytest.raises(ValueError, match="max_nodes"):
        ag.draw(ag.Value(1.0), max_nodes=10**6)


def chain(x, length):
    for _ in range(length):
        x = x + 1.0
    return x


def doubling(x, times):
    for _ in range(times):
        x = x + x
    return x


@pytest.mark.parametrize(
    ("build", "size", "grad"),
    [
        (chain, 100_000, 1),
        pytest.param(chain, 1_000_000, 1, marks=pytest.mark.slow),
        (lambda x, n: sum(x * ag.Value(2.0) for _ in range(n)), 10_000, 20_000),
        (doubling, 200, 2.0**200),
    ],
    ids=["chain", "million", "sum", "doubling"],
)
def test_no_graph_is_too_large(build, size, grad):
    x = ag.Value(1.0, "x")
    loss = build(x, size)
    record = ag.trace(loss)
    assert record.grads[x] == grad
    assert max(len(repr(each)) for each in (loss, record, record.steps[-1])) < 200
    count = len(record.nodes)
    del record
    picture = ag.draw(loss)
    assert "x" in cards(picture)
    assert len(cards(picture)) <= 14
    width, height = map(float, ElementTree.fromstring(picture.svg()).get("viewBox").split()[2:])
    assert width < 4 * height
    assert f"of {count:,} nodes are folded" in " ".join(texts(picture))
    assert "focus=" in " ".join(texts(picture))


def test_a_folded_graph_can_be_unfolded():
    loss = chain(ag.Value(1.0), 60)
    assert "max_nodes=61 shows them all" in " ".join(texts(ag.draw(loss)))
    assert len(cards(ag.draw(loss, max_nodes=61))) == 61


@pytest.mark.parametrize(
    ("suffix", "start"),
    [
        ("svg", b"<svg"),
        ("PNG", b"\x89PNG"),
        ("pdf", b"%PDF"),
        ("dot", b"digraph"),
        ("html", b"<!DOCTYPE html>"),
        ("gif", b"GIF89a"),
    ],
)
def test_each_format_with_no_dot_program(suffix, start, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    path = ag.draw(olah()[0]).save(str(tmp_path / "new folder" / f"δ.{suffix}"))
    assert path.read_bytes().startswith(start)
    assert capfd.readouterr() == ("", "")


def test_an_unknown_format(tmp_path):
    with pytest.raises(ValueError, match=r"End it in \.svg, \.png"):
        ag.draw(olah()[0]).save(tmp_path / "a.jpg")
    assert not list(tmp_path.iterdir())


def test_with_no_graphviz_at_all_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(RuntimeError, match="Install Graphviz"):
        render._with_dot_program("digraph { a }", "svg")


def outlines(path):
    nodes = ElementTree.parse(path).iterfind(".//{*}g[@class='node']")
    return [node.find("{*}path").get("d") for node in nodes]


def test_frames_are_numbered_captioned_and_laid_out_alike(tmp_path):
    picture = ag.draw(neuron()[0])
    paths = picture.save_frames(tmp_path / "step.svg")
    assert [path.name for path in paths] == [f"step-{i:02}.svg" for i in range(1, 15)]
    for path, caption in zip(paths, captions(picture), strict=True):
        assert caption in " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())
        assert outlines(path) == outlines(paths[0])


def test_the_gif_has_every_frame(tmp_path):
    picture = ag.draw(olah()[0])
    with Image.open(picture.save(tmp_path / "a.gif")) as gif:
        assert gif.n_frames == len(captions(picture))
        for frame in ImageSequence.Iterator(gif):
            colours = {colour for _, colour in frame.convert("RGB").getcolors(1000)}
            assert {ImageColor.getrgb(fill) for fill in (scene.WHITE, scene.LEAF)} < colours
    sizes = set()
    for path in picture.save_frames(tmp_path / "a.png"):
        with Image.open(path) as image:
            sizes.add(image.size)
    assert len(sizes) == 1


def test_too_many_frames_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"save it as \.html"):
        ag.draw(chain(ag.Value(1.0), 200), max_nodes=500).save(tmp_path / "a.gif")
