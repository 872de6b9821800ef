"""What a node promises: about changed data, updates, copies, types and mistakes."""

import asyncio
import copy
import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import autograd as ag
from autograd import Tensor, Value
from tests.engine.test_known_answers import leaf  # noqa: F401

# ruff: noqa: F811


def param(data, **options):
    return Tensor(data, requires_grad=True, **options)


class TestChangedData:
    def test_assignment(self, leaf):
        x = leaf(3)
        y = x * x
        x.data = 10
        y.backward()
        assert (x.grad, x.data) == (6, 10)

    def test_assignment_to_an_inner_node(self, leaf):
        x = leaf(0)
        y = x.sigmoid()
        y.data = 7
        y.backward()
        assert x.grad == 0.25

    @pytest.mark.parametrize("borrow_early", [False, True])
    def test_writing_into_data(self, borrow_early):
        x = param([3.0])
        early = x.data if borrow_early else None
        y = x.reshape(1, 1) * x
        (early if borrow_early else x.data)[0] = 10
        y.backward()
        assert (x.grad[0], x.data[0]) == (6, 10)

    def test_the_callers_array_index_and_mask(self):
        source, c, i, mask = np.array([1.0, 2.0]), np.array([2.0]), [0], np.array([True, False])
        x, j = param(source), Tensor([0])
        held = j.data
        y = (x * x * c).sum() + x[i].sum() + x[mask].sum() + np.where(mask, x, 0).sum() + x[j].sum()
        source[:], c[0], i[0], mask[:], held[0] = 0, 9, 1, [False, True], 1
        y.backward()
        assert x.grad.tolist() == [8, 8]

    def test_an_untracked_view_does_not_follow_its_source(self):
        x = Tensor([1.0, 2.0])
        held = x.data
        views = [x[:1], x.reshape(2, 1), x.T, x.detach()]
        held[0] = 9
        assert [view.numpy().flat[0] for view in views] == [1] * 4

    def test_gradients_are_not_shared(self):
        a, b, seed = param([1.0]), param([1.0]), np.ones(1)
        total = a + b
        total.backward(seed)
        a.grad[0] = total.grad[0] = seed[0] = 5
        assert b.grad[0] == 1

    def test_numpy_gives_a_copy(self):
        x = param([1.0])
        x.numpy()[0] = 5
        assert x.item() == 1


ACTIONS = st.lists(
    st.tuples(
        st.sampled_from(
            ["forward", "backward", "assign", "edit", "update", "zero", "scale", "peek"]
        ),
        st.integers(-4, 4),
    ),
    max_size=25,
)


@pytest.mark.parametrize("kind", [Value, Tensor])
@given(ACTIONS)
def test_any_sequence_of_actions_matches_a_simple_model(kind, actions):
    x, data, grad, graphs = kind(2.0, requires_grad=True), 2.0, 0.0, []
    for action, n in actions:
        if action == "forward":
            graphs.append((x * x * x + n * x, 3 * data**2 + n))
        elif action == "backward" and graphs:
            y, slope = graphs[n % len(graphs)]
            y.backward()
            grad += slope
        elif action == "assign":
            x.data = data = n
        elif action == "edit":
            x.data += n
            data += n
        elif action == "update":
            with ag.no_grad():
                x -= n
            data -= n
        elif action == "zero":
            x.grad, grad = [None, 0][n % 2], 0.0
        elif action == "scale" and x.grad is not None:
            x.grad *= n
            grad *= n
        elif action == "peek":
            assert x.data == data
    assert (x.item(), x.grad or 0) == (data, grad)


class TestUpdates:
    def test_by_hand(self, leaf):
        p = same = leaf(1.0)
        (p * 2).backward()
        p.data -= 0.25 * p.grad
        with ag.no_grad():
            p -= 0.25 * p.grad
        assert p is same
        assert (p.item(), p.requires_grad) == (0, True)

    def test_a_running_total_never_touches_the_bias(self):
        bias, w = Value(1.0), Value(2.0)
        total = bias
        total += w * 3
        with ag.no_grad():
            quiet = bias
            quiet += w * 3
        assert (bias.data, total.data, quiet.data) == (1, 7, 7)

    def test_an_update_that_could_mean_two_things_is_refused(self):
        p = Value(1.0)
        with ag.no_grad(), pytest.raises(TypeError, match=r"p\.data -="):
            p -= 0.1 * (p.grad + 0.01 * p)

    def test_in_place_on_a_tracked_leaf_tensor(self):
        p = param([1.0])
        with pytest.raises(RuntimeError, match="no_grad"):
            p += 1
        with pytest.raises(TypeError, match=r"np\.where"):
            p[0] = 1
        inner = before = p * 2
        inner += 1
        assert (before.item(), inner.item()) == (2, 3)

    def test_data_keeps_its_shape_and_dtype(self):
        p = param([1, 2], dtype=np.float32)
        p.data = np.array([0.5, 0.25])
        assert p.dtype == np.float32
        with pytest.raises(ValueError, match=r"\(2,\).*\(2, 1\)"):
            p.data = np.ones((2, 1))
        whole = Tensor([1, 2])
        whole.data = [0.5, 1.5]
        assert whole.tolist() == [0.5, 1.5]


class TestNoGrad:
    def test_block_and_decorator(self, leaf):
        x = leaf(1.0)
        with ag.no_grad():
            y = x * x
        assert (y.requires_grad, y.op, y.inputs) == (False, None, ())
        assert not ag.no_grad()(lambda: x.exp())().requires_grad
        assert (x * x).requires_grad
        with pytest.raises(RuntimeError, match="no_grad"):
            y.backward()

    def test_another_thread_is_unaffected(self):
        seen = []
        with ag.no_grad():
            thread = threading.Thread(target=lambda: seen.append((Value(1) * 2).requires_grad))
            thread.start()
            thread.join()
        assert seen == [True]

    def test_another_task_is_unaffected(self):
        async def quiet():
            with ag.no_grad():
                await asyncio.sleep(0.01)

        async def tracked():
            return (Value(1) * 2).requires_grad

        async def both():
            return await asyncio.gather(quiet(), tracked())

        assert asyncio.run(both())[1]


class TestTypes:
    def test_dtypes(self):
        single = param([1.0], dtype=np.float32)
        assert Tensor(1.5).dtype == param([1]).dtype == param([True]).dtype == np.float64
        assert Tensor([1]).dtype.kind == "i"
        assert ((single * 2.5 + 1) ** 2 / 3).sigmoid().mean().dtype == np.float32
        (single * np.ones(3)).sum().backward()
        assert (single.grad.dtype, single.grad.tolist()) == (np.float32, [3])
        assert not single.astype(int).requires_grad

    def test_unsigned_pixels_do_not_wrap_around(self):
        pixels = Tensor(np.array([3, 200], np.uint8))
        np.testing.assert_allclose(pixels.sigmoid().numpy(), [0.95257413, 1])
        np.testing.assert_allclose(ag.softmax(pixels).numpy(), [0, 1], atol=1e-80)
        np.testing.assert_allclose(np.linalg.norm(pixels).item(), 40009**0.5)

    @pytest.mark.parametrize("bad", [1j, "3", None, [1, "a"], {"a": 1}])
    def test_only_real_numbers(self, leaf, bad):
        with pytest.raises(TypeError, match="real number"):
            leaf(bad)
        with pytest.raises(TypeError):
            leaf(1.0) * bad

    @pytest.mark.parametrize(
        "mix",
        [
            lambda v, t: v * t,
            lambda v, t: t + v,
            lambda v, t: t < v,
            lambda v, t: np.maximum(v, t),
            lambda v, t: t * np.array([v]),
            lambda v, t: np.stack([t, v]),
            lambda v, t: Tensor([v]),
        ],
    )
    def test_values_and_tensors_do_not_mix(self, mix):
        with pytest.raises(ag.MixedNodesError):
            mix(Value(1.0), param(1.0))

    def test_lists_of_values_work_in_numpy(self):
        a, b = Value(2.0), Value(3.0)
        total = np.sum([a, b]) + np.dot([a, b], [10, 20]) + np.mean(np.exp([a * 0, b * 0]))
        total += (a * np.array([1, 2])).sum() + ag.softmax([a, b]).sum() + ag.relu([a, -b]).sum()
        total.backward()
        assert (a.grad, b.grad) == pytest.approx((15, 21))

    def test_pandas_on_either_side(self):
        x = param([1.0, 1.0])
        (pd.Series([2.0, 3.0]) * x + x * pd.Series([1.0, 1.0])).sum().backward()
        assert x.grad.tolist() == [3, 4]

    def test_comparisons_go_by_value_and_membership_by_identity(self):
        a, b = Value(1.0), Value(1.0)
        assert (a == 1, a <= b, a < b, a == b, a != b) == (True, True, False, False, True)
        assert a in [b, a] and a not in [b, None] and len({a, b}) == 2
        mask = (param([1.0, 2.0]) == 2) | ~(param([1.0, 2.0]) > 0)
        assert (mask.tolist(), mask.requires_grad) == ([False, True], False)

    def test_what_every_node_has(self, leaf):
        x = leaf(2.0)
        x.label = "x"
        y = x * x + 1
        assert (x.name, y.op.name, y.inputs[1], f"{y:.2f}") == ("x", "add", 1, "5.00")
        assert [n is x for n in y.inputs[0].inputs] == [True, True]
        assert Value(1, label="w").name == "w"
        assert "2." in repr(x)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_leaves_copy_whole_and_inner_nodes_refuse(leaf, clone):
    x = leaf(2.0)
    x.name = "x"
    (x * x).backward()
    twin = clone(x)
    twin.data += 1
    (twin * twin).backward()
    assert (twin.name, twin.grad, x.item(), x.grad) == ("x", 10, 2, 4)
    with pytest.raises(TypeError, match="detach"):
        clone(x * x)


def test_a_shallow_copy_shares_no_array_that_can_change():
    x = param([1.0])
    held = x.data
    twin = copy.copy(x)
    held[0] = 5
    assert twin.item() == 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda t: t.view(4), "reshape"),
        (lambda t: t.unsqueeze(0), "expand_dims"),
        (lambda t: t.zero_(), "t.grad = None"),
        (lambda t: t.sum(dim=0), "axis="),
        (lambda t: t.max(axis=0, keepdim=True), "keepdims="),
        (lambda t: ag.softmax(t, dim=0), "axis="),
        (lambda t: t.size(0), r"shape\[i\]"),
        (lambda t: t.transpose(0, 1), "swapaxes"),
        (lambda t: t.transpose(-2, -1), "swapaxes"),
        (lambda t: t[None].transpose(1, 2), "swapaxes"),
        (lambda t: t.flatten(1), "reshape"),
        (lambda t: t.repeat(2, 1), "np.tile"),
        (lambda t: t.max(1), "argmax"),
        (lambda t: np.sum(t, where=True), "where"),
        (lambda t: np.sum(t, 0, np.float32), "takes only"),
        (lambda t: np.reshape(t, 4, order="F"), "order"),
        (lambda t: np.exp(t, where=False), "where="),
        (lambda t: np.pad(t, 1, "mean"), "mode"),
        (lambda t: np.linalg.norm(t, 2), "ord"),
        (lambda t: np.ones((2, 2)).__iadd__(t), "array = array"),
        (lambda t: np.fft.fft(t), r"np\.fft.*\.numpy\(\)"),
        (lambda t: np.add.accumulate(t), "accumulate"),
        (np.asarray, r"\.numpy\(\)"),
        (lambda t: np.sum([t, t]), r"np\.stack"),
        (Tensor, r"\.numpy\(\)"),
        (bool, r"\.any\(\)"),
        (lambda t: t.backward(), "seed"),
        (lambda t: t.backward(np.ones(2)), r"seed of shape \(2, 2\)"),
        (lambda t: t @ np.ones(3), r"matmul of 'W' with shape \(2, 2\) and shape \(3,\)"),
        (lambda t: t + np.ones(3), r"add of 'W'"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises((TypeError, ValueError, AttributeError), match=message):
        mistake(param(np.ones((2, 2)), name="W"))


def test_an_untracked_tensor_is_free_to_leave():
    t = Tensor([3.0, 1.0, 2.0])
    assert (np.median(t), np.asarray(t).tolist(), float(t[0])) == (2, [3, 1, 2], 3)
    assert (t.argmax().item(), np.argmin(t).item(), "abc"[t.argmin()]) == (0, 1, "b")
    with pytest.raises(ValueError, match="read-only"):
        np.copyto(t, 0)


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp"])
def test_a_lone_value_is_no_list_of_scores(name):
    with pytest.raises(TypeError, match=rf"a single Value.*ag\.{name}\(\[a, b, c\]\)"):
        getattr(ag, name)(Value(1.0))
