"""Make float64 copies of a function's inputs, and name the leaves among them."""

import copy
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.calls import holds
from autograd.graph import Node
from autograd.hooks import read
from autograd.intake import real_array
from autograd.ops import Rule
from autograd.tensor import Tensor
from autograd.value import Value


class CopiedCall:
    """`f` and its arguments, as the checker's own copies. `f` may be a module itself."""

    def __init__(self, f: Rule, inputs: Sequence[Any], as_values: bool) -> None:
        self.leaves: dict[Node, str] = {}
        self.names = _argument_names(f, len(inputs))
        self.labels = 0
        """How many integers are passed on as they are."""
        self._as_values = as_values
        self.f: Rule = self._own_copy("", f) if _is_module(f) else f
        self.args: list[object] = []
        # Integer arrays are labels or indices, unless there is nothing else to check.
        keep_integers = _is_module(f) or not all(map(_is_integers, inputs))
        for name, x in zip(self.names, inputs, strict=True):
            if keep_integers and _is_integers(x):
                self.labels += np.size(x)
                self.args.append(x)
            else:
                self.args.append(self._own_copy(name, x))

    def run(self) -> object:
        """Call the function on nodes."""
        return self.f(*self.args)

    def plain_args(self) -> list[object]:
        """The arguments as fresh numpy arrays and numbers."""
        return list(map(_plain, self.args))

    def _own_copy(self, name: str, x: Any) -> Any:
        if _is_module(x):
            module = copy.deepcopy(x).double()
            for path, parameter in module.named_parameters():
                parameter.requires_grad = True
                self.leaves[parameter] = f"{name}.{path}" if name else path
            return module
        is_list = isinstance(x, list | tuple)
        if (is_list and holds(Node, x)) or (self._as_values and np.ndim(x) > 0):
            parts = [self._own_copy(f"{name}[{i}]", part) for i, part in enumerate(x)]
            return parts if is_list else np.array(parts)
        data = np.array(read(x) if isinstance(x, Node) else real_array(x), float)
        leaf = Value(data.item()) if self._as_values else Tensor(data, requires_grad=True)
        self.leaves[leaf] = name
        return leaf


def _plain(x: object) -> object:
    if isinstance(x, list):
        return list(map(_plain, x))
    if isinstance(x, Tensor):
        return x.numpy()[()]
    return x.copy() if isinstance(x, np.ndarray) else x


def _is_module(x: object) -> bool:
    return hasattr(x, "named_parameters")


def _is_integers(x: object) -> bool:
    if isinstance(x, list | tuple) and not holds(Node, x):
        x = np.asarray(x)
    return isinstance(x, np.ndarray | Tensor) and x.dtype.kind in "iub"


def _argument_names(f: Rule, count: int) -> list[str]:
    code = getattr(getattr(f, "forward", f), "__code__", None)
    names = [name for name in inspect.getargs(code).args if name != "self"] if code else []
    if len(names) >= count:
        return names[:count]
    return ["x"] if count == 1 else [f"input {i}" for i in range(count)]
