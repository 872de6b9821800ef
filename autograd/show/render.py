"""Run Graphviz: the copy inside pygraphviz's wheel or, failing that, a `dot` program."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

_one_at_a_time = threading.Lock()  # Graphviz keeps global state


def render(source: str, format: str) -> bytes:
    with _one_at_a_time:
        return _renderer()(source, format)


@functools.cache
def _renderer() -> Callable[[str, str], bytes]:
    try:
        import pygraphviz
    except ImportError:
        return _with_dot_program

    def bundled(source: str, format: str) -> bytes:
        return bytes(pygraphviz.AGraph(string=source).draw(format=format, prog="dot"))

    with _no_standard_error():  # on first use its Fontconfig complains of the system's settings
        bundled("digraph { a }", "png")
    return bundled


def _with_dot_program(source: str, format: str) -> bytes:
    import graphviz

    try:
        return bytes(graphviz.pipe("dot", format, source.encode(), quiet=True))
    except graphviz.ExecutableNotFound:
        raise RuntimeError(
            "Cannot lay the picture out: pygraphviz does not load here, and there is no `dot` "
            "program. Install Graphviz (`apt install graphviz`, `brew install graphviz` or "
            "`winget install graphviz`), or save the picture as .dot."
        ) from None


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
