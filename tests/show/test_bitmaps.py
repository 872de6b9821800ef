"""Pixels on a card reach every kind of file."""

import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

from autograd.show import Picture
from autograd.show.bitmaps import bitmap
from autograd.show.scene import Card, Frame, Scene, line

RED, GREEN = (255, 0, 0), (0, 255, 0)


@pytest.fixture
def picture():
    card = Card("a", [line("two colours"), bitmap(np.array([[RED, GREEN]]), 80, 40, since=1)])
    return Picture(Scene("title", [], [card], frames=[Frame("before"), Frame("after")], still=1))


def area(file, color):
    return np.all(np.array(Image.open(file).convert("RGB")) == color, axis=-1).sum()


def test_a_png_has_them_from_their_frame_on(picture, tmp_path):
    before, after = picture.save_frames(tmp_path / "step.png", dpi=72)
    assert Image.open(before).size == Image.open(after).size
    assert area(before, RED) == 0
    assert [area(after, RED), area(after, GREEN)] == pytest.approx([1600, 1600], rel=0.1)


def test_an_svg_holds_them_itself(picture, tmp_path):
    for svg in (picture.svg(), picture.save_frames(tmp_path / "step.svg")[1].read_text()):
        (png,) = re.findall(r'href="data:image/png;base64,(.*?)"', svg)
        pixels = np.array(Image.open(io.BytesIO(base64.b64decode(png))))
        np.testing.assert_array_equal(pixels, [[RED, GREEN]])


def test_a_pdf_has_them_and_dot_names_no_file(picture, tmp_path):
    assert b"/Subtype /Image" in picture.save(tmp_path / "a.pdf").read_bytes()
    assert "IMG" not in picture.source


@pytest.mark.parametrize("channels", [3, 4])
def test_pillow_reads_back_every_pixel(channels):
    colors = np.random.default_rng(0).integers(0, 256, (7, 5, channels)).swapaxes(0, 1)
    np.testing.assert_array_equal(Image.open(io.BytesIO(bitmap(colors, 10, 10).png)), colors)
