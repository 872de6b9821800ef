"""Forward computations that are tuned for speed or for digits. No derivative is in here.

Each gives what its plain formula gives, so a reader of the table can take them on trust. Those that
use only operators and numpy's common functions also run on stand-ins, which lets jit see inside.
"""

from autograd.ops.kernels.elements import normal_cdf, power, relu
from autograd.ops.kernels.placing import broadcast_to, first_true, overlap_add, scatter_all, windows
from autograd.ops.kernels.products import cofactors, einsum, matmul
from autograd.ops.kernels.sums import cumsum, mean, total

__all__ = [
    "broadcast_to",
    "cofactors",
    "cumsum",
    "einsum",
    "first_true",
    "matmul",
    "mean",
    "normal_cdf",
    "overlap_add",
    "power",
    "relu",
    "scatter_all",
    "total",
    "windows",
]
