"""The layers view in each browser."""

import nn
from tests.show.models import Transformer, conv_net, noise

MAPS_SEEN = """() => [...document.querySelectorAll("image")]
    .filter((map) => getComputedStyle(map).visibility === "visible").length"""


def test_maps_come_one_by_one_at_a_readable_size(screen, tmp_path):
    nn.seed(0)
    picture = nn.draw(conv_net(), nn.CrossEntropyLoss(), noise(1, 1, 8, 8), [1])
    screen.open(picture.save(tmp_path / "a.html"))
    seen = []
    for _ in range(picture.scene.still + 1):
        seen.append(screen.run(MAPS_SEEN))
        assert screen.smallest_text(".stage") >= 12
        screen.press("PageDown")
    assert seen == [1, 2, 3, 3, 3, 3, 4, 5, 6]


def test_a_click_opens_a_repeat_into_its_blocks(screen, tmp_path):
    picture = nn.draw(Transformer(8), nn.CrossEntropyLoss(), [[1, 2, 3]], [4])
    screen.open(picture.save(tmp_path / "a.html"))
    assert "Block × 8" in screen.texts(".stage text")
    screen.press("PageDown", "PageDown")
    screen.click(".opens")
    assert "blocks.7: Block" in screen.texts(".stage text")
