"""Functions with kinks and jumps. At a kink the derivative is a convention, noted beside it."""

import numpy as np

from autograd.ops.comparisons import equal, where
from autograd.ops.op import pointwise

sign = pointwise("sign", np.sign, lambda y, x: 0)
floor = pointwise("floor", np.floor, lambda y, x: 0)
ceil = pointwise("ceil", np.ceil, lambda y, x: 0)

absolute = pointwise("abs", np.absolute, lambda y, x: sign(x), scalar=abs)  # 0 at the kink

# A tie splits the delta evenly, so that maximum(x, x) has the derivative 1.
maximum = pointwise(
    "maximum",
    np.maximum,
    lambda y, a, b: where(equal(a, b), 0.5, a > b),
    lambda y, a, b: where(equal(a, b), 0.5, b > a),
)
minimum = pointwise(
    "minimum",
    np.minimum,
    lambda y, a, b: where(equal(a, b), 0.5, a < b),
    lambda y, a, b: where(equal(a, b), 0.5, b < a),
)

clip = pointwise(
    "clip",
    np.clip,
    lambda y, x, low, high: (x >= low) * (x <= high),  # 1 at the bounds
    lambda y, x, low, high: (x < low) * (low <= high),
    lambda y, x, low, high: maximum(x, low) > high,
)
