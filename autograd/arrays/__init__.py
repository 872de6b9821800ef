"""Which of numpy's functions can be differentiated, and what stands in for each.

numpy hands a call such as `np.sum(t)` to its argument, and the argument looks it up here. Each
stand-in names only the arguments that it supports, so any other is refused, never ignored.
"""

from types import ModuleType

import numpy as np

from autograd import ops
from autograd.arrays import habits, linalg, moves, reductions, selection, shapes
from autograd.ops import Rule


def _stand_ins(module: ModuleType, names: str, of: ModuleType = np) -> dict[Rule, Rule]:
    return {getattr(of, name): getattr(module, name) for name in names.split()}


def _like(make: Rule) -> Rule:
    return lambda a, dtype=None: make(a.shape, a.dtype if dtype is None else dtype)


UFUNCS: dict[Rule, Rule] = {op.kernel: op for op in ops.TABLE if isinstance(op.kernel, np.ufunc)}
# These have tuned kernels.
UFUNCS |= _stand_ins(ops, "matmul power expm1 log1p logaddexp")
UFUNCS |= _stand_ins(ops, "tan hypot arcsin arctan arctanh arctan2")

ELEMENTWISE = _stand_ins(selection, "where clip")

FUNCTIONS: dict[Rule, Rule] = {
    **ELEMENTWISE,
    **_stand_ins(reductions, "sum mean prod max min var std cumsum cumprod diff"),
    **_stand_ins(reductions, "argmax argmin any all"),
    **_stand_ins(shapes, "reshape ravel squeeze expand_dims atleast_1d atleast_2d atleast_3d"),
    **_stand_ins(shapes, "transpose swapaxes moveaxis matrix_transpose broadcast_to astype"),
    **_stand_ins(shapes, "concatenate stack hstack vstack dstack column_stack"),
    **_stand_ins(shapes, "split array_split hsplit vsplit dsplit unstack"),
    **_stand_ins(moves, "flip fliplr flipud roll tile repeat pad diag diagonal tril triu"),
    **_stand_ins(moves, "take take_along_axis sort argsort"),
    **_stand_ins(linalg, "dot inner outer tensordot einsum trace"),
    **_stand_ins(linalg, "norm solve", of=np.linalg),
    np.linalg.inv: lambda a: ops.inv(a),
    np.linalg.det: lambda a: ops.det(a),
    np.amax: reductions.max,
    np.amin: reductions.min,
    np.copy: lambda a: ops.astype(a, dtype=a.dtype) if a.dtype == bool else ops.identity(a),
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: a.size if axis is None else a.shape[axis],
    np.zeros_like: _like(np.zeros),
    np.ones_like: _like(np.ones),
}
FUNCTIONS = {
    function: habits.naming_bad_arguments(stand_in, function.__name__)
    for function, stand_in in FUNCTIONS.items()
}
