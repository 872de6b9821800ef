"""The Python tab: run a learner's code, and find its picture.

It has a worker to itself, so that whatever the code does, the other tabs go on, and Stop can end it.
"""

import ast
import contextlib
import io
import json
import linecache
import sys
import traceback
from collections.abc import Callable

from tqdm import tqdm

import autograd as ag
from autograd.show import Explanation, Picture, player_data
from autograd.show.scene import Scene

_FILE = "your code"
_MOST_PLACES = 4
_MOST_CALLS = 400  # an `__add__` that calls itself overflows a browser's stack at about 500


class Runner:
    """It answers as `Playground` does. What the code prints goes to `write`, as it is printed."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._output = _Output(write)
        self._last_drawn: Scene | None = None
        tqdm.monitor_interval = 0  # or it would start a thread
        sys.setrecursionlimit(_MOST_CALLS)
        _free_graphs_in_a_loop()
        self._watch_pictures()

    def handle(self, request: str) -> str:
        """The last picture that the code drew, and its error if it had one."""
        reply: dict[str, object] = {}
        self._last_drawn = None
        with contextlib.redirect_stdout(self._output), contextlib.redirect_stderr(self._output):
            try:
                with contextlib.suppress(SystemExit):
                    self._show(_run(json.loads(request)["code"]))
                if self._last_drawn:
                    reply["picture"] = player_data(self._last_drawn)
            except BaseException as error:
                reply = _described(error)
        return json.dumps(reply)

    def _show(self, value: object) -> None:
        if isinstance(value, Picture):
            self._last_drawn = value.scene
        elif value is not None:
            print(value if isinstance(value, Explanation) else repr(value))

    def _watch_pictures(self) -> None:
        """A program that ends by saving its picture, or by printing, shows it all the same."""
        start = Picture.__init__

        def start_and_keep(picture: Picture, scene: Scene) -> None:
            start(picture, scene)
            self._last_drawn = scene

        Picture.__init__ = start_and_keep  # type: ignore[method-assign, assignment]


class _Output(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write

    def write(self, text: str) -> int:
        self._write(text)
        return len(text)


def _run(code: str) -> object:
    """Run it with no variables left from before. As in a notebook, the last line gives a value."""
    linecache.cache[_FILE] = len(code), None, code.splitlines(keepends=True), _FILE
    tree = ast.parse(code, _FILE)
    variables: dict[str, object] = {"__name__": "__main__", "input": _no_input}
    match tree.body:
        case [*lines, ast.Expr(last)]:
            exec(compile(ast.Module(lines), _FILE, "exec"), variables)
            return eval(compile(ast.Expression(last), _FILE, "eval"), variables)
    exec(compile(tree, _FILE, "exec"), variables)
    return None


def _no_input(prompt: object = "") -> str:
    raise EOFError("The playground has no input(). Write the value into your code.")


def _described(error: BaseException) -> dict[str, object]:
    """The error with the learner's own lines, and none of ours."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(each.lineno, each.line) for each in frames if each.filename == _FILE]
    if isinstance(error, SyntaxError) and error.filename == _FILE:
        places, said = [(error.lineno, error.text)], f"{type(error).__name__}: {error.msg}"
    else:
        summary = traceback.TracebackException.from_exception(error)  # with "Did you mean…?"
        said = "".join(summary.format_exception_only()).strip()
    if isinstance(error, ModuleNotFoundError):
        said += "\nThe playground has autograd, nn, numpy and Python's own library."
    lines = [f"Line {number}: {(text or '').strip()}" for number, text in places]
    lines = list(dict.fromkeys(lines))[-_MOST_PLACES:]
    return {"failure": "\n".join([*lines, said]), "line": places[-1][0] if places else None}


def _free_graphs_in_a_loop() -> None:
    """Freeing a node frees its inputs, which free theirs, and so on down the graph.

    In a browser, some 3,000 such calls overflow the stack, and that ends Python. So here a node
    hands its inputs to a list, and only the first node to go empties that list.
    """
    waiting: list[object] = []

    def hand_over_inputs(node: ag.Node) -> None:
        is_first = not waiting
        waiting.append(getattr(node, "inputs", ()))  # a refused node has none
        node.inputs = ()
        if is_first:
            waiting.insert(0, None)  # it keeps the list from looking empty to the others
            while len(waiting) > 1:
                waiting.pop()
            waiting.clear()

    ag.Node.__del__ = hand_over_inputs  # type: ignore[attr-defined]
