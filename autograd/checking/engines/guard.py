"""Run a learner's code so that it cannot hang, and say where in their code an error came from."""

import contextlib
import inspect
import io
import sys
import sysconfig
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Self

import numpy as np

_MOST_LINES, _MOST_SECONDS = 200_000, 3
_FEW_LINES = 1000  # so few are no endless loop, however slow the computer
_LIBRARIES = (
    *(sysconfig.get_path(each) for each in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[2]),
    "<frozen",
)
OUR_LINES = "<expression>"
"""The file name of the lines that we have their class run."""

_HINTS = {
    "unhashable type": "A class with __eq__ cannot go into a set. Leave __eq__ out.",
    "'NoneType' object is not callable": (
        "Each node needs a rule that can be called: `lambda: None` for a leaf, and "
        "`out._backward = _backward`, with no brackets, for a result."
    ),
}


class EndlessLoop(BaseException):
    """It is no Exception, so that an `except Exception` in their loop lets it through."""


class Guard:
    """Counts the lines of their code that run, and stops it when they are too many."""

    def __init__(self, cls: type) -> None:
        methods = [each for base in cls.__mro__ for each in vars(base).values()]
        # Their class may be installed, like a library.
        self._files = {each.__code__.co_filename for each in methods if inspect.isfunction(each)}
        self.lines = 0
        self._deadline = 0.0

    def is_theirs(self, file: str) -> bool:
        """Whether the learner wrote this file."""
        return file in self._files or not (file == OUR_LINES or file.startswith(_LIBRARIES))

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """What their code prints meanwhile is dropped, since it runs thousands of times."""
        self.lines, self._deadline = 0, time.process_time() + _MOST_SECONDS
        debugger = sys.gettrace()
        with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
            sys.settrace(self)
            try:
                yield
            finally:
                sys.settrace(debugger)

    def __call__(self, frame: FrameType, event: str, argument: object) -> Self | None:
        """Python calls this at the start of a function and, if it returns itself, at each line."""
        if event == "call" and not self.is_theirs(frame.f_code.co_filename):
            return None
        if event == "line":
            self.lines += 1
            late = self.lines > _FEW_LINES and time.process_time() > self._deadline
            if late or self.lines > _MOST_LINES:
                raise EndlessLoop
        return self

    def describe(self, error: BaseException) -> str:
        """What went wrong, and on which of their lines."""
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if self.is_theirs(frame.filename)]
        if isinstance(error, RecursionError) and theirs:
            counts = Counter((frame.filename, frame.lineno) for frame in theirs)
            repeated = [frame for frame in theirs if counts[frame.filename, frame.lineno] > 2]
            circle = dict.fromkeys(map(_place, repeated or theirs))
            return "\n".join(["recurses without end, through:", *list(circle)[:3]])
        places = [_place(frame) for frame in theirs[-1:]]
        if isinstance(error, EndlessLoop):
            return "\n".join(
                ["does not finish. Does a loop never end? It was stopped at:", *places]
            )
        hints = [hint for words, hint in _HINTS.items() if words in str(error)]
        said = f": {error}" if str(error) else ""
        return "\n".join([f"raises {type(error).__name__}{said}", *places, *hints])


def _place(frame: traceback.FrameSummary) -> str:
    place = f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}'
    return f"{place}\n    {frame.line}" if frame.line else place
