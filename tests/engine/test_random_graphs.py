import numpy as np
from hypothesis import given, settings

import autograd as ag
from tests.random_graphs import SCALAR_STEPS, STEPS, programs, run, seeds, start


@given(programs(SCALAR_STEPS), seeds)
def test_scalar_graphs_to_second_order(program, seed):
    assert ag.gradcheck(lambda *xs: run(program, xs), *map(ag.Value, start(seed)), order=2).checked


@settings(max_examples=25)
@given(programs(STEPS), seeds)
def test_tensor_graphs_to_second_order(program, seed):
    assert ag.gradcheck(lambda *xs: run(program, xs), *start(seed, (3, 3)), order=2).checked


@given(programs(SCALAR_STEPS), seeds)
def test_values_equal_tensors(program, seed):
    results = []
    for kind in (ag.Value, ag.Tensor):
        leaves = [kind(x, requires_grad=True) for x in start(seed)]
        y = run(program, leaves)
        y.backward()
        results.append([y.item(), *(float(x.grad) for x in leaves)])
    np.testing.assert_allclose(*results, rtol=1e-11, atol=1e-13)


@given(programs(STEPS), seeds)
def test_agreement_with_pytorch(torch, program, seed):
    ours = [ag.Tensor(x, requires_grad=True) for x in start(seed, (3, 3))]
    theirs = [torch.tensor(x, requires_grad=True) for x in start(seed, (3, 3))]
    y, expected = run(program, ours), run(program, theirs, torch)
    y.sum().backward()
    expected.sum().backward()
    np.testing.assert_allclose(y.numpy(), expected.detach(), rtol=1e-10, atol=1e-12)
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(a.grad, b.grad, rtol=1e-9, atol=1e-11)
    hessian = ag.hessian(lambda x: run(program, [x, ours[1].detach()]).sum())(ours[0].numpy())
    expected = torch.autograd.functional.hessian(
        lambda x: run(program, [x, theirs[1]], torch).sum(), theirs[0]
    )
    np.testing.assert_allclose(hessian, expected, rtol=1e-8, atol=1e-10)
