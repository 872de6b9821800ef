"""The table of derivatives, by family. Start with `op.py`, then `arithmetic.py`."""

from autograd.ops.activations import *
from autograd.ops.arithmetic import *
from autograd.ops.comparisons import *
from autograd.ops.gaussian import *
from autograd.ops.indexing import *
from autograd.ops.matrices import *
from autograd.ops.op import *
from autograd.ops.op import Op
from autograd.ops.piecewise import *
from autograd.ops.probabilities import *
from autograd.ops.reductions import *
from autograd.ops.shapes import *
from autograd.ops.sliding import *
from autograd.ops.trigonometry import *

VIEWS = (reshape, transpose, broadcast_to, index)  # noqa: F405
"""Their result may lie in the memory of their input."""

TABLE: tuple[Op, ...] = tuple(entry for entry in globals().values() if isinstance(entry, Op))
