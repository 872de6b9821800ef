"""The table of derivatives, by family. Start with `op.py`, then `arithmetic.py`."""

from autograd.ops.activations import *
from autograd.ops.arithmetic import *
from autograd.ops.comparisons import *
from autograd.ops.indexing import *
from autograd.ops.kernels.axes import *
from autograd.ops.kernels.products import is_long as is_long
from autograd.ops.kernels.sums import is_plain_sum as is_plain_sum
from autograd.ops.matrices import *
from autograd.ops.op import *
from autograd.ops.piecewise import *
from autograd.ops.probabilities import *
from autograd.ops.reductions import *
from autograd.ops.shapes import *
from autograd.ops.sliding import *
from autograd.ops.trigonometry import *

# `import *` also brings along what those files imported for their own use.
for _name in (
    "Any Callable Literal Mapping NDArray Sequence dataclass itertools math np operator"
).split():
    globals().pop(_name, None)

VIEWS = (reshape, transpose, broadcast_to, index)
"""Their result may lie in the memory of their input."""

TABLE: tuple[Op, ...] = tuple(entry for entry in globals().values() if isinstance(entry, Op))
"""Every op of the table."""
