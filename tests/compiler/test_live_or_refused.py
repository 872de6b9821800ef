"""What stays live, what records again, and what is refused."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pytest

import autograd as ag
import nn
from tests.conftest import need

SCALE, TABLE = 2.0, np.ones(3)


def warmed(function, *args):
    for _ in range(3):
        function(*args)
    return function


def scaled(x):
    return SCALE * x + (TABLE * 2).sum()


def test_globals_of_a_helper_function(jit, monkeypatch):
    f = warmed(jit(lambda x: scaled(x)), np.ones(1))
    monkeypatch.setattr(sys.modules[__name__], "TABLE", np.zeros(3))
    assert (f(np.ones(1)), f.recordings) == (2, 2)
    TABLE[0] = 5
    assert (f(np.ones(1)), f.recordings) == (12, 2)
    monkeypatch.setattr(sys.modules[__name__], "SCALE", 3.0)
    assert (f(np.ones(1)), f.recordings) == (13, 3)


def test_closures_lists_and_attributes(jit):
    class Holder:
        array = np.ones(2)

    w, factor, rows, data = ag.Tensor([1.0, 1.0]), 1, [[1.0]], np.arange(6.0).reshape(3, 2)
    f = warmed(
        jit(lambda i: (w * Holder.array * factor * rows[0][0] * data[i]).sum()), np.array([0])
    )
    assert f(np.array([2])).item() == 9
    Holder.array[0] = 0
    assert f(np.array([2])).item() == 5
    factor = 2
    assert warmed(f, np.array([2]))(np.array([2])).item() == 10
    rows[0][0] = 3.0
    assert f(np.array([2])).item() == 30
    with pytest.raises(IndexError):
        warmed(f, np.array([2]))(np.array([3]))


@pytest.mark.parametrize("w", [ag.Value(3.0), ag.Tensor(3.0, requires_grad=True)], ids=repr)
def test_gradients_accumulate_in_outside_leaves(jit, w):
    w.grad = None
    f = jit(lambda x: (w * w * x).backward())
    for x in range(6):
        f(float(x))
    assert (w.grad, f.recordings <= 3) == (6 * 15, True)


def test_arguments_of_every_kind(jit):
    def f(array, tensor, number, rows, *, flag, pair):
        return {"sum": array.sum() + tensor.sum() * number + rows[1][0] + pair[0], "flag": flag}

    jitted = jit(f)
    for k in range(4):
        args, named = (
            (np.full(2, k), ag.Tensor([k, 1.0]), k / 2, [[0, 1], [k, 3]]),
            {"flag": "a", "pair": (k, None)},
        )
        assert jitted(*args, **named) == f(*args, **named)
    assert jitted.recordings == 2
    assert jitted(*args, flag="b", pair=(1, None))["flag"] == "b"


def test_results_and_arguments_are_never_overwritten(jit):
    f, x = jit(lambda x: (x, x[::-1], x * 2 + 1, np.zeros(2))), np.array([1.0, 2.0])
    results = [f(x + k) for k in range(5)]
    for result in f(x):
        result[:] = -1
    assert x.tolist() == [1, 2]
    assert [r[2][0] for r in results] == [3, 5, 7, 9, 11]
    assert f(x)[3].tolist() == [0, 0]


def test_a_graph_from_before_keeps_its_numbers(jit):
    w = ag.Tensor([2.0], requires_grad=True)
    optimizer = nn.optim.SGD([w], 0.25)
    step = warmed(jit(lambda: (optimizer.zero_grad(), (w * w).sum().backward(), optimizer.step())))
    square, before = (w * w).sum(), w.data
    step()
    w.grad = None
    square.backward()
    assert (before[0], w.grad[0], w.data[0]) == (0.25, 0.5, 0.125)


def test_checks_and_schedules_stay_live(jit):
    model = nn.Linear(2, 3)
    optimizer = nn.optim.SGD(model.parameters(), 1.0)
    schedule = nn.optim.StepLR(optimizer, 1, 0.5)

    @jit
    def step(y):
        nn.CrossEntropyLoss()(model(np.ones((1, 2))), y).backward()
        optimizer.step()
        schedule.step()

    for _ in range(4):
        optimizer.zero_grad()
        step(np.array([1]))
    weights = model.weight.numpy()
    assert (optimizer.lr, step.recordings) == (1 / 16, 2)
    with pytest.raises(RuntimeError, match="zero_grad"):
        step(np.array([1]))
    optimizer.zero_grad()
    for label in (3, -1):
        with pytest.raises(ValueError, match="out of range"):
            step(np.array([label]))
    assert np.array_equal(model.weight.numpy(), weights)


def test_a_learners_own_op(jit):
    bump = ag.elementwise(
        "bump", lambda x: math.sin(x) if x > 0 else 0.0, lambda y, x: math.cos(x) if x > 0 else 0.0
    )
    f = warmed(jit(ag.grad(lambda x: (2 * bump(x + 1)).sum())), np.zeros(2))
    assert f(np.array([-3.0, 1.0])).tolist() == [0, 2 * math.cos(2)]


def test_inf_and_nan(jit):
    def f(x):
        return [
            1 / x,
            np.log(x),
            np.sqrt(x),
            ag.relu(x),
            ag.sigmoid(x),
            x.max(),
            np.minimum(x, 1),
            x.sum(),
        ]

    x = np.array([0.0, -1.0, np.inf, np.nan, -1000.0])
    with np.errstate(all="ignore"):
        np.testing.assert_equal(warmed(jit(f), np.ones(5))(x), f(x))


@pytest.mark.parametrize("kind", [ag.Value, ag.Tensor])
@pytest.mark.parametrize(
    "body",
    [
        lambda w, x: w * 2 if w * x > 0 else w,
        lambda w, x: w * 2 if x > 0 else w,
        lambda w, x: (w * x).item(),
        lambda w, x: w.data * x,
        lambda w, x: w.grad,
        lambda w, x: w * math.exp(x),
        lambda w, x: f"{w * x:.2f}",
    ],
)
def test_reading_or_branching_is_refused_and_changes_nothing(kind, body):
    w = kind(1.5, requires_grad=True)
    with pytest.raises(ag.JitError, match="numbers of one call"):
        ag.jit(lambda x: ((w * w).backward(), body(w, x)))(1.0)
    assert (w.data, w.grad or 0) == (1.5, 0)


def test_python_state_is_refused():
    count, ticks, w = 0, itertools.count(), ag.Tensor(np.ones(2))

    def counting():
        nonlocal count
        count += 1

    bodies = [
        counting,
        lambda: w * next(ticks),
        lambda: w + np.random.rand(2),
        lambda: ag.Value(np.random.rand()) * 2,
    ]
    for body in bodies:
        with pytest.raises(ag.JitError, match="counter"):
            warmed(ag.jit(body))


def test_a_backward_pass_never_silently_stops_at_a_result():
    w = ag.Tensor(2.0, requires_grad=True)
    f = ag.jit(lambda x: w * x)
    for _ in range(3):
        with pytest.raises(ag.JitError, match="backward"):
            (f(1.0) + w).backward()
    assert ag.grad(ag.jit(lambda x: x * x))(3.0) == 6


def test_a_module_that_keeps_state_is_never_stale():
    class Remembering(nn.Module):
        def __init__(self):
            self.last = ag.Tensor(0.0)

        def forward(self, x):
            self.last = self.last + x
            return self.last

    model = Remembering()
    f = ag.jit(lambda x: model(x))
    assert [f(1.0).item() for _ in range(5)] == [1, 2, 3, 4, 5]


def test_source_is_plain_numpy_whatever_the_names():
    w = ag.Tensor(np.ones(2), name="import os\n#")
    f = ag.jit(lambda np_, step: np.tanh(w * np_ + step))
    f(np.ones(2), 1.0)
    assert "tanh(" in f.source
    assert warmed(f, np.ones(2), 1.0)(np.zeros(2), 0.0).tolist() == [0, 0]


def test_without_numba_the_message_says_what_to_install():
    code = "import sys; sys.modules['numba'] = None; import autograd; autograd.jit(backend='numba')"
    assert (
        ".[fast]"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


@pytest.mark.slow
def test_the_cache_is_used_and_damage_costs_only_time(tmp_path, monkeypatch):
    need("numba")
    code = (
        "import autograd as ag, numpy as np\nf = ag.jit(lambda x: (x * x + 1).sum(), backend='numba')\n"
        "print([float(f(np.full(2, 1.0 * k))) for k in range(3)])"
    )

    def run():
        output = subprocess.check_output([sys.executable, "-c", code], text=True)
        assert output.endswith("[2.0, 4.0, 10.0]\n")
        return "data loaded" in output

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("NUMBA_DEBUG_CACHE", "1")
    assert [run(), run()] == [False, True]
    (machine_code,) = tmp_path.rglob("*.nbc")
    machine_code.write_bytes(machine_code.read_bytes().replace(b"\x48", b"\xcc"))
    assert not run()
    monkeypatch.setenv("XDG_CACHE_HOME", str(machine_code))  # no folder can be made in a file
    assert not run()


def test_a_returned_einsum_view_shares_no_memory_with_a_returned_tensor(jit):
    def f(x):
        doubled = x * 2
        return ag.Tensor(doubled), np.einsum("ij->ji", doubled)

    tensor, view = warmed(jit(f), np.ones((2, 3)))(np.ones((2, 3)))
    view[:] = 0
    assert tensor.numpy().tolist() == [[2, 2, 2]] * 2
