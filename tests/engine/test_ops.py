"""Every op, driven by the table of cases."""

import importlib
import pkgutil

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import autograd as ag
from autograd import arrays, ops
from autograd.checking import NothingToCheck
from autograd.graph import topological_order
from autograd.testing import check_gradients
from tests.op_cases import CASES, Setting, bound, parts

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
ELEMENTWISE = {name: case for name, case in CASES.items() if case.elementwise}


def examples(case, count):
    drawn = []
    settings(max_examples=count)(given(case.inputs)(lambda inputs: drawn.append(inputs)))()
    return drawn


@every_case
def test_first_and_second_derivatives_match_finite_differences(case):
    drawn = examples(case, 1)[0]
    if case.f is np.matmul and drawn[0].shape == (0, 3):
        a, b = drawn  # the result is empty, so there is no slope to measure
        case.f(a, b).sum().backward()
        assert (a.grad.shape, b.grad.tolist()) == (a.shape, np.zeros(b.shape).tolist())
        return
    if not any(isinstance(x, Setting) for x in drawn):
        assert check_gradients(case.f, case.inputs, order=2, examples=12).checked
        return
    checked = []

    @settings(max_examples=30)
    @given(case.inputs)
    def check(inputs):
        f, tensors = bound(case.f, inputs)
        try:
            checked.append(ag.gradcheck(f, *tensors, order=2).checked)
        except NothingToCheck:
            checked.append(0)

    check()
    assert np.count_nonzero(checked) > len(checked) / 4


@every_case
@settings(max_examples=15)
@given(st.data(), st.sampled_from([np.float32, np.float64]))
def test_forward_is_numpys_and_gradients_fit_their_leaves(case, data, dtype):
    inputs = data.draw(case.inputs)
    f, tensors = bound(case.f, inputs)
    tensors = [ag.Tensor(t.numpy(), requires_grad=True, dtype=dtype) for t in tensors]
    results = parts(f(*tensors))
    expected = parts(bound(case.reference or case.f, inputs)[0](*(t.numpy() for t in tensors)))
    tolerance = 1e-12 if dtype is np.float64 else 1e-4
    for result, wanted in zip(results, expected, strict=True):
        assert result.shape == np.shape(wanted)
        assert case.reference or result.dtype == wanted.dtype
        np.testing.assert_allclose(result.numpy(), wanted, rtol=tolerance, atol=tolerance)
    sum(result.sum() for result in results).backward()
    for tensor in tensors:
        if tensor.grad is not None:
            assert (tensor.grad.shape, tensor.grad.dtype) == (tensor.shape, dtype)


SPECIAL = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -4.0,
    2.0,
    1e-200,
    1e200,
    1000.0,
    -1000.0,
    np.inf,
    -np.inf,
    np.nan,
]


@pytest.mark.parametrize("case", ELEMENTWISE.values(), ids=ELEMENTWISE)
@settings(max_examples=80)
@given(st.lists(st.sampled_from(SPECIAL) | st.floats(-3, 3), min_size=3, max_size=3))
def test_values_agree_with_tensors_inside_the_domain_and_outside(case, numbers):
    numbers = numbers[: case.f.nin if isinstance(case.f, np.ufunc) else arity(case.f)]
    # numpy itself gives both inf and NaN for this, depending on the shape of the exponent.
    assume(not (case.f is np.power and numbers == [-np.inf, 0.5]))
    values = [ag.Value(x) for x in numbers]
    tensors = [ag.Tensor(x, requires_grad=True) for x in numbers]
    with np.errstate(all="ignore"):
        scalar, array = case.f(*values), case.f(*tensors)
    scalar.backward()
    array.backward()
    assert all(type(x) is float for x in [scalar.data, *(v.grad for v in values)])
    np.testing.assert_allclose(
        [scalar.data, *(v.grad for v in values)],
        [array.item(), *(0 if t.grad is None else t.grad for t in tensors)],
        rtol=1e-12,
        atol=1e-15,
    )


def arity(f):
    return len(f.rules) if isinstance(f, ops.Op) else f.__code__.co_argcount


def test_every_differentiable_op_has_a_case():
    defined = {
        op
        for module in pkgutil.iter_modules(ops.__path__)
        for op in vars(importlib.import_module(f"autograd.ops.{module.name}")).values()
        if isinstance(op, ops.Op) and op.rules
    }
    covered = set()
    for case in CASES.values():
        for inputs in examples(case, 4):
            f, tensors = bound(case.f, inputs)
            for result in parts(f(*tensors)):
                covered |= {node.op for node in topological_order(result)}
    assert defined - covered == set()
    assert defined <= set(ops.TABLE)


def test_every_differentiable_numpy_function_has_a_case():
    no_gradient = "argmax argmin argsort any all shape ndim size zeros_like ones_like amax amin"
    names = {function.__name__ for function in arrays.FUNCTIONS}
    assert names - {name.split()[0] for name in CASES} == set(no_gradient.split())
