"""What a PyTorch user will try on a Tensor, and how it is spelled here."""

import functools
import inspect
from collections.abc import Callable
from typing import NoReturn

import numpy as np

_KEYWORDS = {"dim": "axis", "keepdim": "keepdims", "unbiased": "ddof", "correction": "ddof"}


def naming_bad_arguments[**Arguments, Result](
    function: Callable[Arguments, Result], name: str = ""
) -> Callable[Arguments, Result]:
    """Have a function answer an argument that it does not take with those that it does."""

    @functools.wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except TypeError:
            signature = inspect.signature(function)
            try:
                signature.bind(*args, **kwargs)
            except TypeError as mismatch:
                raise TypeError(
                    f"{name or function.__name__}: {mismatch}. "
                    f"Here it takes only ({', '.join(signature.parameters)})."
                    + "".join(f" Write {_KEYWORDS[k]}= for {k}=." for k in kwargs if k in _KEYWORDS)
                ) from None
            raise

    return checked


_METHODS = {
    "view": "t.reshape(...)",
    "view_as": "t.reshape(other.shape)",
    "unsqueeze": "np.expand_dims(t, axis) or t[:, None]",
    "permute": "np.transpose(t, axes)",
    "t": "t.T",
    "expand": "np.broadcast_to(t, shape)",
    "expand_as": "np.broadcast_to(t, other.shape)",
    "contiguous": "just t",
    "split": "np.split(t, number_of_parts, axis)",
    "chunk": "np.array_split(t, number_of_parts, axis)",
    "gather": "np.take_along_axis(t, indices, axis)",
    "sort": "np.sort(t, axis)",
    "dim": "t.ndim",
    "numel": "t.size",
    "clone": "t.copy()",
    "clamp": "t.clip(low, high)",
    "masked_fill": "np.where(mask, number, t)",
    "pow": "t ** n",
    "eq": "t == other",
    "mm": "t @ other",
    "bmm": "t @ other",
    "matmul": "t @ other",
    "norm": "np.linalg.norm(t)",
    "softmax": "ag.softmax(t, axis)",
    "log_softmax": "ag.log_softmax(t, axis)",
    "float": "t.astype(np.float32)",
    "double": "t.astype(np.float64)",
    "long": "t.astype(int)",
    "type": "t.astype(dtype)",
    "to": "t.astype(dtype); everything runs on the CPU",
    "cpu": "just t; everything runs on the CPU",
    "cuda": "just t; everything runs on the CPU",
    "grad_fn": "t.op",
    "retain_grad": "nothing; every node keeps its .grad",
    "requires_grad_": "t.requires_grad = True",
    "zero_": "t.data = 0, or t.grad = None to clear the gradient",
    "fill_": "t.data = number",
    "copy_": "t.data = array",
    "add_": "t.data += ...",
    "sub_": "t.data -= ...",
    "mul_": "t.data *= ...",
}


class PyTorchHabits:
    """Each name in `_METHODS`, as an attribute that only says what to write instead."""

    __slots__ = ()


def _refuse(name: str, tensor: object) -> NoReturn:
    raise AttributeError(
        f"A Tensor has no .{name}: it follows numpy, not PyTorch. Write {_METHODS[name]}."
    )


# Not `__getattr__`, which would also catch the errors of real properties and hide their cause.
for _name in _METHODS:
    setattr(PyTorchHabits, _name, property(functools.partial(_refuse, _name), doc=""))


_FUNCTIONS = {
    "tensor": "ag.Tensor(data)",
    "as_tensor": "ag.Tensor(data)",
    "from_numpy": "ag.Tensor(array)",
    "randn": "np.random.default_rng().normal(size=shape)",
    "rand": "np.random.default_rng().random(shape)",
    "randint": "np.random.default_rng().integers(low, high, shape)",
    "manual_seed": "nn.seed(number)",
    "cat": "np.concatenate",
    "mm": "a @ b",
    "clamp": "np.clip",
    "numpy": "`import numpy as np`: numpy's own functions work on Values and Tensors",
    "elementwise_grad": "ag.grad(lambda x: f(x).sum())",
    "jacfwd": "ag.jacobian, which takes the cheaper direction",
    "jacrev": "ag.jacobian, which takes the cheaper direction",
    "vjp": "ag.grad(lambda x: (f(x) * delta).sum())",
    "nn": "`import nn`",
    "optim": "nn.optim",
    "save": "nn.save(model, path)",
    "load": "nn.load(model, path)",
    "Function": "ag.primitive",
}


def spelling_of(name: str) -> str:
    """What to write for `ag.name`, if PyTorch, JAX or HIPS autograd has such a function."""
    if name in _FUNCTIONS:
        return f". Write {_FUNCTIONS[name]}."
    if not name.startswith("_") and callable(vars(np).get(name)):
        return f". Write np.{name}: numpy's own functions work on Values and Tensors."
    return ""


class Size(int):
    """The number of elements, as in numpy. PyTorch users call it."""

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("t.size is the number of elements. For t.size(i), write t.shape[i].")


def ambiguous(call: str, in_numpy: str, in_pytorch: str) -> TypeError:
    """For a call that PyTorch and numpy would read differently."""
    return TypeError(
        f"{call} does not mean the same in numpy as in PyTorch. "
        f"For numpy's meaning write {in_numpy}, and for PyTorch's write {in_pytorch}."
    )
