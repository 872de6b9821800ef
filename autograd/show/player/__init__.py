"""The page that steps through a scene. Its script and style are the files beside this one."""

import base64
import html
import json
import re
from dataclasses import dataclass
from pathlib import Path
from string import Template

from autograd.show.scene import ACTIVE, RULE, Line, Scene
from autograd.show.svg import keyed_rows, to_svg


def fill_page(template: Path, title: str, data: object, **markup: str) -> str:
    """One file that works offline: the template, with the style and script of the same name."""
    return Template(template.read_text("utf-8")).substitute(
        title=html.escape(title),
        style=template.with_suffix(".css").read_text("utf-8"),
        script=template.with_suffix(".js").read_text("utf-8"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),  # no </script>
        **markup,
    )


def to_html(scene: Scene) -> str:
    """The page that steps through this scene."""
    rows = dict(keyed_rows(scene))
    data = {
        "frames": scene.frames,
        "lines": {k: sorted(r.versions.items()) for k, r in rows.items() if isinstance(r, Line)},
        "grids": {k: r.since for k, r in rows.items() if not isinstance(r, Line)},
        "cards": {c.key: [c.since, c.fill, c.border] for c in scene.cards},
        "arrows": {a.key: [a.since, a.color, a.width, a.user, a.source] for a in scene.arrows},
        "colors": {"rule": RULE, "active": ACTIVE},
    }
    return fill_page(Path(__file__).with_name("player.html"), scene.title, data, svg=to_svg(scene))


@dataclass(frozen=True, repr=False)
class Player:
    """A page that shows in a notebook, in a frame of its own so that several can share one."""

    page: str
    still: bytes = b""
    """A PNG, to show where the page may not run."""

    def _repr_html_(self) -> str:
        size = re.search(r'viewBox="\S+ \S+ (\S+) (\S+)"', self.page)
        height = 900 * float(size[2]) / max(float(size[1]), 680) if size else 600
        return (
            f'<iframe srcdoc="{html.escape(self.page)}" sandbox="allow-scripts" title="chalkgrad" '
            f'style="width:100%;height:{min(height, 700) + 130:.0f}px;border:0"></iframe>'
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
