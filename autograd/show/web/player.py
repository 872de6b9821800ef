"""The player: a scene as data for `player.js`, as a page, and as a notebook's output."""

import base64
import html
import re
from dataclasses import dataclass

from autograd.marking import RULES
from autograd.show.scene import ACTIVE, RULE, Arrow, Card, Line, Scene
from autograd.show.svg import keyed_rows, to_svg
from autograd.show.web.page import FOLDER, fill_page


def player_data(scene: Scene) -> dict[str, object]:
    """What `mountPlayer` takes, ready for JSON: the still picture, and how each part changes."""
    rows = dict(keyed_rows(scene))
    since = {key: row.since for key, row in rows.items() if not isinstance(row, Line)}
    for key, row in rows.items():
        if isinstance(row, Line) and row.fill:
            since[f"{key}_fill"] = max(row.versions)
    return {
        "svg": to_svg(scene),
        "title": scene.title,
        "legend": scene.legend,
        "notes": scene.notes,
        "depth": scene.depth,
        "frames": scene.frames,
        "still": scene.still,
        "lines": {
            key: sorted(row.versions.items())
            for key, row in rows.items()
            if isinstance(row, Line) and list(row.versions) != [0]
        },
        "grids": since,
        "cards": [_fields(card, "key since fill border opens parent") for card in scene.cards],
        "arrows": [_fields(arrow, "key since color width user source") for arrow in scene.arrows],
        "guesses": scene.guesses(),
        "rules": RULES,
        "colors": {"rule": RULE, "active": ACTIVE},
    }


def _fields(part: Card | Arrow, names: str) -> dict[str, object]:
    return {name: getattr(part, name) for name in names.split()}


def to_html(scene: Scene) -> str:
    """The page that steps through this scene, and can open its groups."""
    # The scene's own picture comes first, since a notebook's frame takes its height from that.
    scenes = {scene.depth: scene} | scene.depths()
    pictures = {depth: player_data(each) for depth, each in scenes.items()}
    return fill_page(
        scene.title, FOLDER / "player.js", {"depth": scene.depth, "pictures": pictures}
    )


@dataclass(frozen=True, repr=False)
class Player:
    """A page that shows in a notebook, in a frame of its own so that several can share one."""

    page: str
    still: bytes = b""
    """A PNG, to show where the page may not run."""

    def _repr_html_(self) -> str:
        size = re.search(r'viewBox=\\"\S+ \S+ (\S+) (\S+)\\"', self.page)
        height = 900 * float(size[2]) / max(float(size[1]), 680) if size else 600
        return (
            f'<iframe srcdoc="{html.escape(self.page)}" sandbox="allow-scripts" title="chalkgrad" '
            f'style="width:100%;height:{min(max(height, 240), 560) + 130:.0f}px;border:0"></iframe>'
            + self._stand_in()
        )

    def _stand_in(self) -> str:
        """An untrusted notebook drops the frame, and also the style that keeps this hidden."""
        png = base64.b64encode(self.still).decode()
        image = f'<img src="data:image/png;base64,{png}" alt="The backward pass">' if png else ""
        return (
            "<style>.chalkgrad-stand-in { display: none }</style>"
            f'<div class="chalkgrad-stand-in">{image}'
            "<p>To step through this picture, run the cell again or trust the notebook.</p></div>"
        )

    def __repr__(self) -> str:
        return "Player(it shows in a notebook; elsewhere, save the picture as .html)"
