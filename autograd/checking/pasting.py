"""Write the `gradcheck` call that repeats a failure, in the words of whoever asked for the check."""

import ast
import inspect
import linecache
from collections.abc import Mapping, Sequence
from types import FrameType

import numpy as np

from autograd import ops
from autograd.hooks import read
from autograd.tensor import Tensor
from autograd.value import Value


def line_to_paste(
    caller: FrameType, functions: Mapping[str, object], inputs: Sequence[object], order: int
) -> str:
    """`functions` has `f`, and any hand-written gradient, under the names of their parameters."""
    written = _written_arguments(caller)
    texts = {
        parameter: written.get(parameter) or _name(function, caller) or parameter
        for parameter, function in functions.items()
    }
    args = [texts.pop("f"), *map(_source, inputs)]
    args += [f"{parameter}={text}" for parameter, text in texts.items()]
    if order > 1:
        args.append(f"order={order}")
    return f"ag.gradcheck({', '.join(args)})"


def _written_arguments(caller: FrameType) -> dict[str, str]:
    """The arguments of the call that this frame is making, if its source can be read."""
    place = inspect.getframeinfo(caller, context=0).positions
    try:
        tree = ast.parse("".join(linecache.getlines(caller.f_code.co_filename, caller.f_globals)))
    except SyntaxError:
        return {}
    end = (place.end_lineno, place.end_col_offset) if place else None
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        ends_here = (call.end_lineno, call.end_col_offset) == end
        if ends_here and ast.unparse(call.func).endswith("check_gradients"):
            written = {each.arg: each.value for each in call.keywords if each.arg}
            if call.args and not isinstance(call.args[0], ast.Starred):
                written["f"] = call.args[0]
            return {parameter: ast.unparse(value) for parameter, value in written.items()}
    return {}


def _name(thing: object, caller: FrameType) -> str | None:
    scopes = [
        ("", caller.f_globals | dict(caller.f_locals)),
        ("np.", vars(np)),
        ("ag.ops.", vars(ops)),
    ]
    for prefix, scope in scopes:
        for name, value in scope.items():
            if value is thing and name.isidentifier() and not name.startswith("_"):
                return prefix + name
    return None


def _source(x: object) -> str:
    if isinstance(x, Tensor | np.ndarray):
        return f"np.array({_source(x.tolist())})" if x.size else f"np.zeros({x.shape}, '{x.dtype}')"
    if isinstance(x, list | tuple):
        return f"[{', '.join(map(_source, x))}]"
    if isinstance(x, Value):
        return f"ag.Value({_source(read(x))})"
    return f"float('{x}')" if isinstance(x, float) and not np.isfinite(x) else repr(x)
