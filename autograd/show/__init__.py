"""Seeing a backward pass. `trace.py` records it, and everything else here is a view of that record.

The names below also let a library draw pictures of its own, as `nn.draw` does.
"""

from autograd.show import notation, scene
from autograd.show.chalk import Pen
from autograd.show.diagnosis import Finding, Findings, diagnose
from autograd.show.explain import Explanation, explain
from autograd.show.graph_view import draw
from autograd.show.picture import Picture
from autograd.show.player import Player, fill_page
from autograd.show.trace import Step, Trace, trace
from autograd.show.typed import as_python, from_formula

__all__ = [
    "Explanation",
    "Finding",
    "Findings",
    "Pen",
    "Picture",
    "Player",
    "Step",
    "Trace",
    "as_python",
    "diagnose",
    "draw",
    "explain",
    "fill_page",
    "from_formula",
    "notation",
    "scene",
    "trace",
]
