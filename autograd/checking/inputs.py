"""Make float64 copies of a function's inputs, and name the leaves among them."""

import copy
import inspect
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from autograd.calls import holds, is_one_array
from autograd.graph import Node
from autograd.hooks import read
from autograd.intake import real_array
from autograd.ops import Rule
from autograd.support.nesting import leaves, like, nested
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
        # Integer arrays are labels or indices, unless there is nothing else to check.
        arrays = [array for x in inputs for array in leaves(x, is_one_array)]
        self._keeps_integers = _is_module(f) or not all(map(_is_integers, arrays))
        self.is_nested = any(map(_is_nested, inputs))
        self.args = [self._argument(*pair) for pair in zip(self.names, inputs, strict=True)]

    def run(self) -> object:
        """Call the function on nodes."""
        return self.f(*self.args)

    def plain_args(self) -> list[object]:
        """The arguments as fresh numpy arrays and numbers."""
        return [nested(_plain, arg) for arg in self.args]

    def _argument(self, name: str, x: Any) -> object:
        if isinstance(x, dict | frozendict):
            copies = {key: self._argument(f"{name}[{key!r}]", x[key]) for key in _sorted(x)}
            return {key: copies[key] for key in x}
        if _is_nested(x):
            return like(x, (self._argument(f"{name}[{i}]", part) for i, part in enumerate(x)))
        if self._keeps_integers and _is_integers(x):
            self.labels += np.size(x)
            return x
        return self._own_copy(name, x)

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


def in_order_of_leaves(x: Any) -> list[object]:
    """The arrays in nested gradients. A dict's go by key, in whichever order it was written."""
    if not _is_nested(x):
        return [x]
    parts = [x[key] for key in _sorted(x)] if isinstance(x, dict | frozendict) else x
    return [array for part in parts for array in in_order_of_leaves(part)]


def _sorted(keys: Iterable[object]) -> list[object]:
    return sorted(keys, key=repr)


def _is_nested(x: object) -> bool:
    return isinstance(x, dict | frozendict | list | tuple) and bool(x) and not is_one_array(x)


def _plain(x: object) -> object:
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
