"""Sliders and a live picture for a learner's own function, in a notebook."""

import importlib.util
from collections.abc import Callable

from autograd.graph import Node
lazy from autograd.show.widget import Sliders


# In quotes, so that `help` can read the signature where the extra is missing.
def play(function: Callable[..., Node], /, **values: float) -> "Sliders":  # noqa: UP037
    """In a notebook, a slider for each of `values`, and the backward pass of `function` at them.

    `function` gets each as a Value, by its name, and is called again at every move. `.values` of
    the result reads the sliders, and sets them. It needs the extra `notebook`.
    """
    if importlib.util.find_spec("anywidget") is None:
        raise ImportError(
            "ag.play needs anywidget, which is in the extra `notebook`: run `pip install anywidget`"
            ", and reload the notebook's page. Outside a notebook, run `chalkgrad play`."
        )
    if not callable(function) or not values:
        raise TypeError(
            "ag.play takes a function, and a number for each of its inputs to start at, as in "
            "ag.play(lambda w, b: (w * 1.5 + b).sigmoid(), w=0.8, b=-0.4)."
        )
    return Sliders(function, values)
