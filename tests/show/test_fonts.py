"""Pictures on a machine with no fonts, and on one whose only font is narrower than ours."""

import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import autograd as ag
from autograd.show import font, render
from tests.browser import opened
from tests.show.models import neuron
from tests.show.test_player import OVERLAPS, gallery

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="fonts are set through Fontconfig")

SAVE = """
import os, pickle, sys
import autograd.show
sys.platform, before = sys.argv[1], dict(os.environ)
for path, picture in pickle.load(sys.stdin.buffer).items():
    picture.save(path)
assert os.environ == before
"""


def save_with_only(fonts, pictures, folder, platform="linux"):
    """Save each picture under its name, in a process that has these of matplotlib's fonts."""
    (folder / "fonts").mkdir(parents=True)
    for name in fonts:
        shutil.copy(font.folder() / name, folder / "fonts")
    settings = folder / "fonts.conf"
    settings.write_text(
        f"<fontconfig><dir>{folder}/fonts</dir><cachedir>{folder}/cache</cachedir></fontconfig>"
    )
    done = subprocess.run(
        [sys.executable, "-c", SAVE, platform],
        input=pickle.dumps({folder / name: picture for name, picture in pictures.items()}),
        env=os.environ | {"FONTCONFIG_FILE": str(settings)},
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("fonts", [[], ["STIXGeneral.ttf"]], ids=["none", "another"])
def test_linux_without_our_font_draws_the_same(fonts, tmp_path):
    pictures = dict.fromkeys(["a.png", "a.pdf"], ag.draw(neuron()[0]))
    save_with_only(["DejaVuSans.ttf", "DejaVuSans-Bold.ttf"], pictures, tmp_path / "with")
    save_with_only(fonts, pictures, tmp_path / "without")
    wanted, drawn = (np.array(Image.open(tmp_path / f / "a.png")) for f in ("with", "without"))
    assert np.array_equal(drawn, wanted)
    assert b"DejaVuSans" in (tmp_path / "without" / "a.pdf").read_bytes()


def test_text_fits_though_graphviz_measured_a_narrower_font(tmp_path):
    """As on macOS, where Graphviz cannot be given a font."""
    pictures = {f"{i}.html": picture for i, picture in enumerate(gallery())}
    save_with_only(["STIXGeneral.ttf"], pictures, tmp_path, platform="darwin")
    with opened(tmp_path / "0.html") as page:
        for name, picture in pictures.items():
            page.goto((tmp_path / name).as_uri())
            page.fill(".scrub", str(picture.scene.still))
            assert page.evaluate(OVERLAPS) == [], picture.scene.title


def test_a_failure_in_another_process_says_why():
    with pytest.raises(RuntimeError, match=r"(?s)could not draw.*syntax error"):
        render._in_another_process("digraph {", "svg")
