"""`ag.play`: the widget by itself, and in a real Jupyter Notebook."""

import importlib.util
import math
import re
import sys

import pytest

import autograd as ag
from tests.browser import chromium
from tests.conftest import need
from tests.screens import wait_for
from tests.show.test_jupyter import own_settings, served

CELL = """import autograd as ag
def neuron(w, b):
    assert w.data < 50, "<b>too large</b>"
    z = w * 1.5 + b
    return z.sigmoid()
sliders = ag.play(neuron, w=0.8, b=-0.4)
sliders"""


@pytest.fixture
def play():
    need("anywidget")
    return ag.play


def words(sliders):
    return re.sub("<[^>]*>", "", sliders.drawing["svg"])


def test_the_picture_follows_the_values_with_the_functions_own_names(play):
    def neuron(w, b):
        z = w * 1.5 + b
        return z.sigmoid()

    sliders = play(neuron, w=0.8, b=-0.4)
    assert "z = v1 + b" in words(sliders) and "δ 0.321" in words(sliders)
    sliders.values = {"b": -1.2}
    assert sliders.values == {"w": 0.8, "b": -1.2}
    assert "δ 0.375" in words(sliders)  # 1.5 × σ′(0)
    assert sys.getprofile() is None


def test_it_follows_a_branch_and_changes_no_grad(play):
    outside = ag.Value(3.0)
    with ag.no_grad():
        sliders = play(lambda f: f * outside if f > 0 else f.exp(), f=1)
    assert "f·outside" in words(sliders)
    sliders.values = {"f": -1}
    assert "outside" not in words(sliders) and "δ 0.368" in words(sliders)
    assert outside.grad == 0


def test_an_error_is_raised_at_the_start_and_shown_later(play):
    def root(w):
        return w * math.sqrt(w.data)

    with pytest.raises(ValueError, match="nonnegative"):
        play(root, w=-1)
    sliders = play(root, w=1)
    sliders.values = {"w": -1}
    assert sliders.problem.startswith("ValueError")
    sliders.values = {"w": 4}
    assert sliders.problem == "" and "δ 2" in words(sliders)


@pytest.mark.parametrize("value", ["1", [1, 2], math.nan, True, None], ids=repr)
def test_a_slider_takes_only_a_number(play, value):
    with pytest.raises(ValueError, match="one finite number, and w is"):
        play(lambda w: w, w=value)


def test_other_mistakes_say_what_to_write(play):
    with pytest.raises(TypeError, match="takes a function"):
        play(ag.Value(1.0) * 2, w=1)
    with pytest.raises(TypeError, match="takes a function"):
        play(lambda w: w)
    with pytest.raises(TypeError, match="returned None"):
        play(lambda w: None, w=1)


def test_a_viewer_without_widgets_gets_a_picture(play):
    data, _ = play(lambda w: w * w, w=2)._repr_mimebundle_()
    assert data["image/png"].startswith(b"\x89PNG")
    assert data["text/plain"] == "Sliders({'w': 2.0}; they show in a notebook)"


def test_without_the_extra_it_names_it(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match="the extra `notebook`"):
        ag.play(lambda w: w, w=1)


@pytest.mark.slow
def test_in_a_notebook(play, tmp_path, pytestconfig):
    nbformat, _ = need("nbformat"), need("notebook")
    expect = need("playwright.sync_api").expect
    expect.set_options(timeout=60_000)
    cells = [nbformat.v4.new_code_cell(source) for source in (CELL, "sliders.values")]
    notebook = nbformat.v4.new_notebook(cells=cells)
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "play.ipynb")
    with (
        own_settings(tmp_path, pytestconfig.rootpath),
        served(tmp_path) as address,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.goto(address("play.ipynb"))
        page.set_default_timeout(120_000)

        def is_running():  # the notebook passes over the key until it has a kernel
            page.locator(".cm-content").first.press("Control+Enter")
            page.wait_for_timeout(1000)
            return page.locator(".jp-InputPrompt").first.text_content() != "[ ]:"

        wait_for(is_running, "the cell to run")
        stage = page.locator(".sliders .stage")
        expect(stage).to_contain_text("δ 0.321")
        page.fill("[aria-label=w]", "99")
        expect(page.locator(".sliders > .wrong")).to_have_text("AssertionError: <b>too large</b>")
        page.fill("[aria-label=w]", "0")
        page.fill("[aria-label='Drag b']", "0.2")
        for _ in range(4):
            page.press("[aria-label='Drag b']", "ArrowLeft")
        expect(stage).to_contain_text("δ 0.375")
        expect(page.locator(".sliders > .wrong")).to_be_empty()
        stage.press("Home")
        expect(page.locator(".sliders .count")).to_have_text("0 / 8")
        page.locator(".cm-content").nth(1).press("Shift+Enter")
        expect(page.locator(".jp-OutputArea-output").last).to_have_text("{'w': 0.0, 'b': 0.0}")
