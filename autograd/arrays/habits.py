"""What a PyTorch user will try on a Tensor, and how it is spelled here."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NoReturn, ParamSpec

import numpy as np

_Arguments = ParamSpec("_Arguments")

_KEYWORDS = {"dim": "axis", "keepdim": "keepdims", "unbiased": "ddof", "correction": "ddof"}


def naming_bad_arguments(
    function: Callable[_Arguments, Any], name: str = ""
) -> Callable[_Arguments, Any]:
    """Have a function answer an argument that it does not take with those that it does."""

    @functools.wraps(function)
    def checked(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Any:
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


class _Instead:
    """An attribute that does not exist, and says what to write."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, tensor: object, owner: type) -> Any:
        if tensor is None:
            return self
        raise AttributeError(
            f"A Tensor has no .{self.name}: it follows numpy, not PyTorch. Write {self.spelling}."
        )


class PyTorchHabits:
    __slots__ = ()

    view = _Instead("t.reshape(...)")
    view_as = _Instead("t.reshape(other.shape)")
    unsqueeze = _Instead("np.expand_dims(t, axis) or t[:, None]")
    permute = _Instead("np.transpose(t, axes)")
    t = _Instead("t.T")
    expand = _Instead("np.broadcast_to(t, shape)")
    expand_as = _Instead("np.broadcast_to(t, other.shape)")
    contiguous = _Instead("just t")
    split = _Instead("np.split(t, number_of_parts, axis)")
    chunk = _Instead("np.array_split(t, number_of_parts, axis)")
    gather = _Instead("np.take_along_axis(t, indices, axis)")
    sort = _Instead("np.sort(t, axis)")
    dim = _Instead("t.ndim")
    numel = _Instead("t.size")
    clone = _Instead("t.copy()")
    clamp = _Instead("t.clip(low, high)")
    masked_fill = _Instead("np.where(mask, number, t)")
    pow = _Instead("t ** n")
    eq = _Instead("t == other")
    mm = _Instead("t @ other")
    bmm = _Instead("t @ other")
    matmul = _Instead("t @ other")
    norm = _Instead("np.linalg.norm(t)")
    softmax = _Instead("ag.softmax(t, axis)")
    log_softmax = _Instead("ag.log_softmax(t, axis)")
    float = _Instead("t.astype(np.float32)")
    double = _Instead("t.astype(np.float64)")
    long = _Instead("t.astype(int)")
    type = _Instead("t.astype(dtype)")
    to = _Instead("t.astype(dtype); everything runs on the CPU")
    cpu = _Instead("just t; everything runs on the CPU")
    cuda = _Instead("just t; everything runs on the CPU")
    grad_fn = _Instead("t.op")
    retain_grad = _Instead("nothing; every node keeps its .grad")
    requires_grad_ = _Instead("t.requires_grad = True")
    zero_ = _Instead("t.data = 0, or t.grad = None to clear the gradient")
    fill_ = _Instead("t.data = number")
    copy_ = _Instead("t.data = array")
    add_ = _Instead("t.data += ...")
    sub_ = _Instead("t.data -= ...")
    mul_ = _Instead("t.data *= ...")


_ELSEWHERE = {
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
    "nn": "`import nn`",
    "optim": "nn.optim",
    "save": "nn.save(model, path)",
    "load": "nn.load(model, path)",
    "Function": "ag.primitive",
}


def spelling_of(name: str) -> str:
    """What to write for `ag.name`, if PyTorch, JAX or HIPS autograd has such a function."""
    if name in _ELSEWHERE:
        return f". Write {_ELSEWHERE[name]}."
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
