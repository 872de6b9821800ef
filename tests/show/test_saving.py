"""The size of saved images."""

import pytest
from PIL import Image

import autograd as ag
from tests.show.models import olah
from tests.show.test_layout import chain


def size_of(path):
    with Image.open(path) as image:
        return image.size


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_dpi_sets_the_size_of_an_image(tmp_path, name):
    picture = ag.draw(olah()[0])
    small, large = (size_of(picture.save(tmp_path / name, dpi=dpi)) for dpi in (30, 90))
    assert large == pytest.approx([3 * side for side in small], rel=0.02)


def test_frames_take_a_dpi_too(tmp_path):
    picture = ag.draw(olah()[0])
    small, large = (size_of(picture.save_frames(tmp_path / "a.png", dpi)[0]) for dpi in (30, 60))
    assert large == pytest.approx([2 * side for side in small], rel=0.02)


@pytest.mark.parametrize("dpi", [0, -72, 1e6, float("nan"), "300", True])
def test_a_dpi_that_makes_no_sense_is_refused(tmp_path, dpi):
    with pytest.raises(ValueError, match="dots per inch"):
        ag.draw(olah()[0]).save(tmp_path / "a.png", dpi=dpi)


def test_without_a_dpi_a_large_picture_shrinks(tmp_path):
    picture = ag.draw(chain(24), direction="right")
    assert max(size_of(picture.save(tmp_path / "a.png"))) == pytest.approx(5000, abs=2)
    assert 1270 < max(size_of(picture.save(tmp_path / "a.gif"))) <= 1280
