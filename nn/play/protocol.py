"""All that the page may ask of Python: JSON in, and JSON out.

A request is an object whose "ask" names one of the `answers`. It carries all of the state that the
answer depends on, so a Python that was restarted gives the same reply. What cannot be answered
gets `{"error": a plain message}`.
"""

import json
from collections.abc import Callable
from functools import cached_property

import numpy as np

from nn.play import formula, practice
from nn.play.examples import EXAMPLES
from nn.play.request import Reply, Request
lazy from nn.play.network.tab import NetworkTab


class Playground:
    """It answers one request at a time, and knows nothing of how they travel.

    >>> Playground().handle('{"ask": "formula", "text": "2x", "inputs": []}')[:34]
    '{"error":"Cannot read the formula '
    """

    def __init__(self) -> None:
        self.answers: dict[str, Callable[[Request], Reply]] = {
            "formula": formula.answer,
            "formula descent": formula.descend,
            "formula program": formula.program,
            "network": lambda request: self._network.answer(request),
            "network choices": lambda request: self._network.choices(request),
            "network columns": lambda request: self._network.columns(request),
            "network program": lambda request: self._network.program(request),
            "practice": practice.answer,
            "practice kinds": practice.kinds,
            "practice program": practice.program,
            "examples": lambda request: {"examples": EXAMPLES},
        }

    @cached_property
    def _network(self) -> NetworkTab:
        """It loads much of nn, which the first picture need not wait for."""
        return NetworkTab()

    def handle(self, request: str) -> str:
        """The reply to a request. It never raises."""
        try:
            asked = Request(json.loads(request))
            with np.errstate(all="ignore"):  # the pictures show an overflow, and where it began
                return _as_json(self.answers[asked.choice("ask", self.answers)](asked))
        except ValueError as error:
            return _as_json({"error": str(error)})
        except Exception as error:
            said = f"{type(error).__name__}: {error}"
            return _as_json({"error": f"chalkgrad could not work that out ({said})."})


def _as_json(reply: Reply) -> str:
    return json.dumps(reply, allow_nan=False, separators=(",", ":"))
