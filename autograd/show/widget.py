"""The widget that `ag.play` returns. Its other half is `web/widget.js`."""

import math
import numbers
import sys
from collections.abc import Callable, Mapping
from types import FrameType

import anywidget
import numpy as np
import traitlets

from autograd.graph import Node, enable_grad
from autograd.inspection.notation import shortened
from autograd.show.drawing import draw
from autograd.show.web import bundle, player_data
from autograd.show.web.page import FOLDER
from autograd.value import Value


class Sliders(anywidget.AnyWidget):
    """A slider for each input of a function, and the picture of its backward pass."""

    _esm = f"export default {bundle(FOLDER / 'widget.js')};"
    _css = (FOLDER / "web.css").read_text("utf-8")

    values = traitlets.Dict().tag(sync=True)
    """Where each slider is, by its name."""
    drawing = traitlets.Dict().tag(sync=True)
    """What `mountPlayer` takes."""
    problem = traitlets.Unicode().tag(sync=True)
    """Why there is no picture for these values, if the function raised an error."""

    def __init__(self, function: Callable[..., Node], values: Mapping[str, float]) -> None:
        super().__init__(values=dict(values))
        self._function = function
        self._draw()  # a mistake that shows at once belongs in the cell, with its traceback
        self.observe(self._follow, "values")

    @traitlets.validate("values")
    def _as_floats(self, proposal: Mapping[str, Mapping[str, object]]) -> dict[str, float]:
        changed = {name: _number(name, x) for name, x in proposal["value"].items()}
        return self.values | changed

    def _follow(self, change: object) -> None:
        with self.hold_sync():
            try:
                self._draw()
                self.problem = ""
            except Exception as error:
                self.problem = f"{type(error).__name__}: {error}"

    @enable_grad()
    @np.errstate(all="ignore")  # the picture shows an overflow, and where it began
    def _draw(self) -> None:
        inputs = {name: Value(x, name) for name, x in self.values.items()}
        result, names = _call_for_names(self._function, inputs)
        if not isinstance(result, Node):
            raise TypeError(
                f"The function returned {shortened(repr(result))}, which has no backward pass. "
                "Return a Value that is computed from its inputs."
            )
        self._picture = draw(result, names=names, steady=True)
        self.drawing = player_data(self._picture.scene)

    def _repr_mimebundle_(self, **options: object) -> tuple[dict[str, object], dict[str, object]]:
        """With a still picture, for a viewer that runs no widgets."""
        data, metadata = super()._repr_mimebundle_() or ({}, {})
        return data | {"image/png": self._picture._repr_png_()}, metadata

    def __repr__(self) -> str:
        return f"Sliders({self.values}; they show in a notebook)"


def _number(name: str, x: object) -> float:
    if isinstance(x, Value):
        x = x.data
    if isinstance(x, bool) or not isinstance(x, numbers.Real) or not math.isfinite(x):
        raise ValueError(
            f"A slider holds one finite number, and {name} is {shortened(repr(x))}. "
            "Anything else can be written inside the function."
        )
    return float(x)


def _call_for_names(
    function: Callable[..., object], inputs: Mapping[str, Value]
) -> tuple[object, dict[Node, str]]:
    """Its result, and what it called its nodes. Its variables can be seen only as it returns."""
    names: dict[Node, str] = {}

    def note_variables(frame: FrameType, event: str, result: object) -> None:
        if event == "return" and frame.f_code is getattr(function, "__code__", None):
            variables = [*frame.f_globals.items(), *frame.f_locals.items()]
            names.update({x: k for k, x in variables if isinstance(x, Node) and k[0] != "_"})

    before = sys.getprofile()
    sys.setprofile(note_variables)
    try:
        return function(**inputs), names
    finally:
        sys.setprofile(before)
