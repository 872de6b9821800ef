"""Property-based gradient checks: hypothesis draws the inputs, and shrinks a failure.

    def test_cube():
        check_gradients(cube)

The strategies are ordinary hypothesis strategies, for use in your own `@given` tests too.
"""

import inspect
import sys
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_st
from numpy.typing import DTypeLike

from autograd.checking import GradcheckReport, NothingToCheck, gradcheck
from autograd.checking.pasting import line_to_paste
from autograd.ops import Op, Rule, Shape
from autograd.tensor import Tensor
from autograd.testing.engines import check_engine
from autograd.testing.searching import repeatable, temporary_storage
from autograd.value import Value

__all__ = [
    "axes",
    "broadcastable_shapes",
    "broadcastable_tensors",
    "check_engine",
    "check_gradients",
    "indices",
    "shapes",
    "tensors",
    "values",
]


def values(low: float = -3, high: float = 3) -> st.SearchStrategy[Value]:
    """Values between `low` and `high`."""
    return _numbers(low, high).map(Value)


def shapes(
    min_dims: int = 0, max_dims: int = 3, min_side: int = 1, max_side: int = 3
) -> st.SearchStrategy[Shape]:
    """Small shapes. With `min_side=0`, some are empty."""
    return numpy_st.array_shapes(
        min_dims=min_dims, max_dims=max_dims, min_side=min_side, max_side=max_side
    )


def tensors(
    shape: Shape | st.SearchStrategy[Shape] | None = None,
    low: float = -3,
    high: float = 3,
    dtype: DTypeLike = float,
) -> st.SearchStrategy[Tensor]:
    """Tensors that require a gradient, with elements between `low` and `high`."""
    shape = shapes() if shape is None else shape
    arrays = numpy_st.arrays(float, shape, elements=_numbers(low, high), fill=st.nothing())
    return arrays.map(lambda array: Tensor(array, requires_grad=True, dtype=dtype))


def broadcastable_shapes(count: int = 2) -> st.SearchStrategy[tuple[Shape, ...]]:
    """`count` shapes that broadcast together."""
    drawn = numpy_st.mutually_broadcastable_shapes(num_shapes=count, max_dims=3, max_side=3)
    return drawn.map(lambda result: result.input_shapes)


def broadcastable_tensors(
    count: int = 2, low: float = -3, high: float = 3
) -> st.SearchStrategy[tuple[Tensor, ...]]:
    """`count` tensors that broadcast together."""
    return broadcastable_shapes(count).flatmap(
        lambda drawn: st.tuples(*(tensors(shape, low, high) for shape in drawn))
    )


def axes(ndim: int) -> st.SearchStrategy[int | Shape | None]:
    """Whatever a reduction takes as `axis`: None, one axis or a tuple, negative ones too."""
    one = st.integers(-ndim, ndim - 1) if ndim else st.nothing()
    return st.none() | one | numpy_st.valid_tuple_axes(ndim)


def indices(shape: Shape) -> st.SearchStrategy[object]:
    """Whatever can index an array of this shape: slices, integer arrays with repeats, masks."""
    kinds: list[st.SearchStrategy[object]] = [
        numpy_st.basic_indices(shape, allow_newaxis=True),
        numpy_st.arrays(bool, shape),
    ]
    if shape and all(shape):
        kinds.append(numpy_st.integer_array_indices(shape, result_shape=shapes(1, 2)))
    return st.one_of(kinds)


def check_gradients(
    f: Rule,
    *strategies: st.SearchStrategy[object],
    order: int = 1,
    grad: Rule | None = None,
    backward: Rule | None = None,
    examples: int = 50,
) -> GradcheckReport:
    """Run `gradcheck` on many drawn inputs. A failure is shrunk, and printed ready to paste.

    Give one strategy for each input, or one that draws a tuple of them all. By default they are
    tensors that broadcast together. A draw that cannot be checked, such as relu at 0, is set
    aside, and it is a failure if fewer than a quarter are left. Every run draws the same inputs.
    `order`, `grad` and `backward` are those of `gradcheck`.
    """
    __tracebackhide__ = True
    reports: list[GradcheckReport | None] = []

    @repeatable(examples)
    @given(st.tuples(*strategies) if strategies else broadcastable_tensors(_arity(f)))
    def check(drawn: tuple[object, ...]) -> None:
        inputs = drawn[0] if len(drawn) == 1 and isinstance(drawn[0], tuple) else drawn
        try:
            reports.append(gradcheck(f, *inputs, order=order, grad=grad, backward=backward))
        except NothingToCheck:
            reports.append(None)
        except AssertionError as error:
            raise _WrongGradient(str(error), inputs) from None

    try:
        with temporary_storage():
            check()
    except _WrongGradient as failure:
        explanation, inputs = failure.args
        given_functions = {"f": f, "grad": grad, "backward": backward}
        functions = {name: each for name, each in given_functions.items() if each is not None}
        line = line_to_paste(sys._getframe(1), functions, inputs, order)
        raise AssertionError(f"{explanation}\nTo see it again:\n  {line}") from None
    usable = [report for report in reports if report]
    if len(usable) < len(reports) / 4:
        raise AssertionError(
            f"Only {len(usable)} of {len(reports)} draws could be checked. The rest lay outside the "
            "domain or on a kink, or the result did not depend on them. Narrow the inputs, as in "
            "tensors(low=0.1, high=10)."
        )
    skipped = sum((Counter(report.skipped) for report in usable), Counter[str]())
    all_zero = all(report.all_zero for report in usable)
    return GradcheckReport(sum(report.checked for report in usable), dict(skipped), all_zero)


class _WrongGradient(Exception):
    """Its arguments are the explanation, and the inputs that were drawn."""


def _numbers(low: float, high: float) -> st.SearchStrategy[float]:
    # On a fine grid: round numbers and ties come up often, and 1e-300 does not crowd out the rest.
    step = 2.0 ** (np.frexp(high - low)[1] - 20)
    return st.floats(low, high).map(
        lambda x: min(max(round(x / step) * float(step), low), high) + 0.0
    )


def _arity(f: Rule) -> int:
    if isinstance(f, np.ufunc):
        return f.nin
    if isinstance(f, Op):
        return len(f.rules)
    parameters = inspect.signature(getattr(f, "forward", f)).parameters.values()
    required = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    return max(1, len(required))
