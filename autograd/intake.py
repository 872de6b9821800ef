"""The one door by which numbers enter a graph."""

import numbers
from typing import Any

import numpy as np

from autograd.arrays.arguments import as_operand, operands_in
from autograd.errors import MixedNodesError
from autograd.graph import Node
from autograd.ops import PYTHON_NUMBERS, Array, Form, Operand


def take_in(x: object, form: Form) -> Any:
    """`x` as real numbers that the caller can no longer change, or an error that says why not.

    The form is "float" for a Value and "array" for a Tensor. With "either", a Python number stays
    one, so that float32 stays float32 beside it.
    """
    if (type(x) is float and form == "float") or (type(x) in PYTHON_NUMBERS and form == "either"):
        return x
    if type(x) is np.ndarray and form != "float":
        return real_array(x).copy("K")
    if isinstance(x, Node) and hasattr(x, "shape") and form != "float":  # a Tensor
        x.refuse_to_leave("Using it as the numbers of another Tensor")
        x = x.raw_data
    if isinstance(x, (list, tuple)) and any(not issubclass(k, Node) for k in operands_in(x)):
        x = as_operand(x)
    if isinstance(x, Operand) and not isinstance(x, Node):
        return x.held_as(form)  # no numbers, but something in their place, such as a symbol
    return _as_float(x) if form == "float" else real_array(x).copy("K")


def holds_several(x: object) -> bool:
    """Whether it is a list or an array, and not a single number or a node."""
    if isinstance(x, (list, tuple, np.ndarray)):
        return True
    return isinstance(x, Operand) and not isinstance(x, Node) and getattr(x, "ndim", 0) > 0


def real_array(x: object) -> Array:
    """`x` as an array of real numbers, copied only if it has to be."""
    array = np.asarray(x)
    if array.dtype.kind in "fiub":
        return array
    if array.dtype == object and any(isinstance(element, Node) for element in array.flat):
        raise MixedNodesError
    found = {"c": "complex numbers", "U": "text", "S": "text"}.get(array.dtype.kind)
    raise TypeError(f"A Tensor holds real numbers, and this is {found or repr(x)[:60]}.")


def _as_float(x: object) -> float:
    number = x[()] if isinstance(x, np.ndarray) and x.ndim == 0 else x
    if isinstance(number, (int, float, numbers.Real, np.bool_)):
        return float(number)
    if isinstance(number, Node):
        if hasattr(number, "shape"):
            raise MixedNodesError
        return float(number.release("Using it as the data of another Value"))
    raise TypeError(
        f"A Value holds one real number, and this is a {type(number).__name__}. "
        "For several numbers, use a Tensor or a list of Values."
    )
