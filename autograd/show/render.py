"""Run Graphviz: the copy inside pygraphviz's wheel or, failing that, a `dot` program.

On Linux it finds fonts through Fontconfig, whose settings hold for a whole process. So where the
system lacks our font, Graphviz runs in a process of its own, which is told of matplotlib's copy.
"""

import contextlib
import functools
import html
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from autograd.show import font
from autograd.show.scene import Span

type Renderer = Callable[[str, str], bytes]
"""It takes a graph in DOT and the name of a format."""

_one_at_a_time = threading.Lock()  # Graphviz keeps global state
_given: Renderer | None = None

_PYGRAPHVIZ_AS_A_PROGRAM = """
import sys
sys.path[:] = sys.argv[2:]
import pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""
_FONT_SETTINGS = """<fontconfig>
  <include ignore_missing="yes">{usual}</include>
  <dir>{folder}</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>"""


class NoGraphvizError(RuntimeError):
    """Neither pygraphviz nor a `dot` program is there."""


def render(
    source: str, format: str, dpi: float | None = None, most_pixels: int | None = None
) -> bytes:
    """Lay out a graph that is written in DOT, and draw it as "svg", "png" or "pdf".

    `dpi` is a PNG's dots per inch, where 72 gives a pixel for each point. It shrinks to have
    `most_pixels` a side, and by default to 50 inches.
    """
    if dpi is not None and format == "png":
        inches = most_pixels / dpi if most_pixels else 50
        source = source.rstrip().removesuffix("}") + f'graph [dpi={dpi:f}, size="{inches:f}"]}}'
    with _one_at_a_time:
        return (_given or _renderer())(source, format)


def use_renderer(renderer: Renderer) -> None:
    """Draw with another Graphviz from now on, such as the one that runs in a browser."""
    global _given
    _given = renderer
    line_spacing.cache_clear()


@functools.cache
def line_spacing() -> float:
    """How many times its size a line of text is high, in the font that Graphviz finds."""
    size = 500
    node = f'a [shape=plain, label=<x>, fontname="{font.FAMILIES}", fontsize={size}]'
    try:
        return 72 * float(render(f"digraph {{ {node} }}", "plain").split()[3]) / size
    except NoGraphvizError:
        return font.LINE_SPACING


@functools.cache
def _renderer() -> Renderer:
    try:
        with _no_standard_error():  # on first use its Fontconfig complains of the system's settings
            has_font = _finds_our_font()
    except ImportError:
        return _with_dot_program
    return _in_this_process if has_font or sys.platform != "linux" else _in_another_process


def _finds_our_font() -> bool:
    """Graphviz does not say which font it took, but the width of a text gives it away."""
    text, size = "Wide mill 0123", 500
    node = f'a [shape=plain, label="{text}", fontname="{font.NAME}", fontsize={size}]'
    inches = float(_in_this_process(f"digraph {{ {node} }}", "plain").split()[2])
    return abs(72 * inches / font.width([Span(text)], size) - 1) < 0.005


def _in_this_process(source: str, format: str) -> bytes:
    import pygraphviz

    return bytes(pygraphviz.AGraph(string=source).draw(format=format, prog="dot"))


def _in_another_process(source: str, format: str) -> bytes:
    return _run([sys.executable, "-c", _PYGRAPHVIZ_AS_A_PROGRAM, format, *sys.path], source)


def _with_dot_program(source: str, format: str) -> bytes:
    if (dot := shutil.which("dot")) is None:
        raise NoGraphvizError(
            "Cannot lay the picture out: pygraphviz does not load here, and there is no `dot` "
            "program. Install Graphviz (`apt install graphviz`, `apk add graphviz`, `brew install "
            "graphviz` or `winget install graphviz`), or save the picture as .dot."
        )
    return _run([dot, f"-T{format}"], source)


def _run(command: list[str], source: str) -> bytes:
    """What a program makes of `source`, when it has the system's fonts and matplotlib's."""
    usual = html.escape(os.environ.get("FONTCONFIG_FILE", "fonts.conf"))
    with tempfile.TemporaryDirectory() as temporary:
        settings = Path(temporary, "with-matplotlib.conf")
        folder = html.escape(str(font.folder()))
        settings.write_text(_FONT_SETTINGS.format(usual=usual, folder=folder), "utf-8")
        environment = os.environ | {"FONTCONFIG_FILE": str(settings)}
        done = subprocess.run(command, input=source.encode(), env=environment, capture_output=True)
    if done.returncode != 0:
        said = done.stderr.decode(errors="replace").strip()
        raise RuntimeError(f"Graphviz could not draw the picture. It said: {said}")
    return done.stdout


@contextlib.contextmanager
def _no_standard_error() -> Iterator[None]:
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
