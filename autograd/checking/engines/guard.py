"""Run a learner's code so that it cannot hang, and say where in their code an error came from."""

import contextlib
import inspect
import io
import re
import sysconfig
import threading
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from sys import monitoring
from types import CodeType

import numpy as np

_MOST_LINES, _MOST_SECONDS = 200_000, 3
_FEW_LINES = 1000  # so few are no endless loop, however slow the computer
_TOOL_IDS = (3, 4, 5, 2, 1, 0)  # the first two are not set aside for debuggers and their like
_LIBRARIES = (
    *(sysconfig.get_path(each) for each in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[2]),
    "<frozen",
)
OUR_LINES = "<expression>"
"""The file name of the lines that we have their class run."""

_HINTS = {
    "unhashable type": (
        "A node with __eq__ cannot go into a set. Leave __eq__ out, or write @dataclass(eq=False)."
    ),
    "has no attribute 'grad'$": "In __init__, set self.grad to 0.0.",
    r"for \+=: 'NoneType'": "A grad has to start at 0.0, so that deltas can be added to it.",
    r"for \^:": "In Python a power is written x ** 2.",
    "(?<!'NoneType') object is not iterable": "Does a tuple of one lack its comma, as in (self,)?",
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
        self._deadline, self._thread = 0.0, 0

    def is_theirs(self, file: str) -> bool:
        """Whether the learner wrote this file."""
        return file in self._files or not (file == OUR_LINES or file.startswith(_LIBRARIES))

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """What their code prints meanwhile is dropped, since it runs thousands of times."""
        self.lines, self._deadline = 0, time.process_time() + _MOST_SECONDS
        self._thread = threading.get_ident()
        # Unlike sys.settrace, this goes on after a bare `except:` has caught our EndlessLoop.
        tool = next(i for i in _TOOL_IDS if monitoring.get_tool(i) is None)
        monitoring.use_tool_id(tool, "chalkgrad")
        monitoring.register_callback(tool, monitoring.events.LINE, self._count)
        monitoring.register_callback(tool, monitoring.events.JUMP, self._count)
        with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
            monitoring.set_events(tool, monitoring.events.LINE | monitoring.events.JUMP)
            try:
                yield
            finally:
                monitoring.free_tool_id(tool)

    def _count(self, code: CodeType, *place: int) -> object:
        """Python calls this at each line, and at each jump, since a loop may be on one line."""
        if not self.is_theirs(code.co_filename):
            return monitoring.DISABLE
        if threading.get_ident() == self._thread:
            self.lines += 1
            late = self.lines > _FEW_LINES and time.process_time() > self._deadline
            if late or self.lines > _MOST_LINES:
                raise EndlessLoop
        return None

    def describe(self, error: BaseException) -> str:
        """What went wrong, and on which of their lines."""
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if self.is_theirs(frame.filename)]
        if isinstance(error, RecursionError) and theirs:
            counts = Counter((frame.filename, frame.lineno) for frame in theirs)
            repeated = [frame for frame in theirs if counts[frame.filename, frame.lineno] > 2]
            circle = dict.fromkeys(map(_place, repeated or theirs))
            return "\n".join(["recurses without end, through:", *list(circle)[:3]])
        # What a dataclass has written for them has no source.
        places = [_place(frame) for frame in [x for x in theirs if x.line] or theirs]
        if isinstance(error, EndlessLoop):
            return "\n".join(
                ["does not finish. Does a loop never end? It was stopped at:", *places[-3:]]
            )
        hints = [hint for words, hint in _HINTS.items() if re.search(words, str(error))]
        said = f": {error}" if str(error) else ""
        return "\n".join([f"raises {type(error).__name__}{said}", *places[-1:], *hints])


def _place(frame: traceback.FrameSummary) -> str:
    place = f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}'
    return f"{place}\n    {frame.line}" if frame.line else place
