"""Seeing a backward pass. Everything here is a view of its record, `inspection/trace.py`.

The names below also let a library draw pictures of its own, as `nn.draw` does.
"""

from autograd.diagnosis import Finding, Findings, diagnose
from autograd.inspection import arithmetic, notation
from autograd.inspection.trace import Step, Trace, trace
from autograd.inspection.working import NumberFormat
from autograd.show import scene
from autograd.show.drawing import draw
from autograd.show.explain import Explanation, explain
from autograd.show.layout import fill_slide, text_height
from autograd.show.options import Options
from autograd.show.parsing import as_python, from_formula, inputs_of
from autograd.show.picture import Picture
from autograd.show.web import Player, bundle, fill_page, player_data

__all__ = [
    "Explanation",
    "Finding",
    "Findings",
    "NumberFormat",
    "Options",
    "Picture",
    "Player",
    "Step",
    "Trace",
    "arithmetic",
    "as_python",
    "bundle",
    "diagnose",
    "draw",
    "explain",
    "fill_page",
    "fill_slide",
    "from_formula",
    "inputs_of",
    "notation",
    "player_data",
    "scene",
    "text_height",
    "trace",
]
