"""Forward computations that are tuned for speed or for digits. No derivative is in here.

Each gives what its plain formula gives, so a reader of the table can take them on trust. Those that
use only operators and numpy's common functions also run on stand-ins, which lets jit see inside.
"""

from autograd.ops.kernels.composed import (
    arcsin,
    arctan,
    arctan2,
    arctanh,
    expm1,
    hypot,
    log1p,
    logaddexp,
    tan,
)
from autograd.ops.kernels.elements import (
    elu,
    leaky_relu,
    like,
    logistic_loss,
    normal_cdf,
    power,
    relu,
    softplus,
    where,
)
from autograd.ops.kernels.placing import broadcast_to, first_true, overlap_add, scatter_all, windows
from autograd.ops.kernels.products import cofactors, einsum, matmul
from autograd.ops.kernels.sums import cumsum, mean, peaks, total

__all__ = [
    "arcsin",
    "arctan",
    "arctan2",
    "arctanh",
    "broadcast_to",
    "cofactors",
    "cumsum",
    "einsum",
    "elu",
    "expm1",
    "first_true",
    "hypot",
    "leaky_relu",
    "like",
    "log1p",
    "logaddexp",
    "logistic_loss",
    "matmul",
    "mean",
    "normal_cdf",
    "overlap_add",
    "peaks",
    "power",
    "relu",
    "scatter_all",
    "softplus",
    "tan",
    "total",
    "where",
    "windows",
]
