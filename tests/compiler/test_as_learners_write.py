"""Whole small programs give the same with `jit` as without, or else a clear error."""

import dataclasses
import gc
import random
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import autograd as ag
from tests.compiler.stories import STORIES, Trainer, X
from tests.compiler.test_live_or_refused import warmed


def seen(x):
    """The type and a copy of the numbers of everything inside."""
    if isinstance(x, dict | list | tuple):
        for part in x.values() if isinstance(x, dict) else x:
            yield from seen(part)
    elif x is not None:
        numbers = x.numpy() if isinstance(x, ag.Tensor) else x.data if type(x) is ag.Value else x
        yield type(x), np.array(numbers)


def unchanged(function):
    return function


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.__name__)
def test_a_story(jit, story):
    eager, replayed = ([x for each in story(wrap) for x in seen(each)] for wrap in (unchanged, jit))
    assert [kind for kind, _ in replayed] == [kind for kind, _ in eager]
    for (_, ours), (_, theirs) in zip(replayed, eager, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-12, strict=True)


def test_arrays_in_attributes_stay_live_without_recording_again():
    trainer = Trainer(ag.jit)
    warmed(warmed(trainer.step, X), X)
    recordings = trainer.step.recordings
    for k in range(3):
        trainer.shift = np.full(2, 1.0 * k)
        trainer.step(X)
    assert trainer.step.recordings == recordings


def test_positions_from_a_captured_array():
    order, parts = np.array([1, 0]), [2.0, 5.0]
    f = warmed(ag.jit(lambda x: [x * parts[i] for i in order]), 1.0)
    order[0] = 0
    assert f(1.0) == [2, 2]


def test_a_large_whole_number(jit):
    f = warmed(jit(lambda x, n: (x + 10**20, x * n)), np.ones(2), 10**20)
    assert [part.tolist() for part in f(np.ones(2), 10**20)] == [[1e20, 1e20]] * 2


def test_a_masked_array_keeps_its_mask():
    x = np.ma.array([1.0, 2.0], mask=[True, False])
    assert warmed(ag.jit(lambda x: x * 2), x)(x).tolist() == [None, 4]


@pytest.mark.parametrize(
    "body",
    [
        lambda i, row: {0: 1.0}.get(i, 2.0),
        lambda i, row: i in {0, 1},
        lambda i, row: row == [0, 1],
    ],
)
def test_looking_a_number_up_is_refused(body):
    with pytest.raises(ag.JitError, match="numbers of one call"):
        ag.jit(body)(0, [0, 1])


def test_a_mask_can_be_copied():
    assert warmed(ag.jit(lambda x: (x > 0).copy()), X)(X).sum() == 4


def test_the_mean_of_whole_numbers():
    assert warmed(ag.jit(lambda y: y.mean()), np.arange(4))(np.arange(1, 5)) == 2.5


@pytest.mark.parametrize(
    ("change", "argument"),
    [
        (lambda state: state.update(w=state["w"] * 2), {"w": X}),
        (lambda log: log.append(1), []),
        (lambda t: setattr(t, "data", t * 2), ag.Tensor(X)),
        (lambda t: setattr(t, "requires_grad", True), ag.Tensor(X)),
        (lambda x: x.__ipow__(2), X),
        (lambda x: x.__iadd__(2), np.array(1.0)),
    ],
)
def test_changing_an_argument_is_refused(change, argument):
    with pytest.raises(ag.JitError, match="change"):
        ag.jit(change)(argument)


def test_changing_an_array_that_has_a_view_is_refused():
    def f(x):
        y = x * 2
        row = y[0]
        y += 1
        return row

    with pytest.raises(ag.JitError, match="in place"):
        ag.jit(f)(X)


def test_state_that_the_function_changes_is_refused():
    losses, counts, weights, trainer = [], {"n": 0}, [np.ones(2)], Trainer(unchanged)
    bodies = {
        "losses": lambda x: losses.append(ag.Tensor(x).sum()),
        "counts": lambda x: counts.update(n=counts["n"] + 1),
        "weights": lambda x: weights.__setitem__(0, weights[0] - x[0]),
        "trainer.scale": lambda x: setattr(trainer, "scale", trainer.scale / 2),
    }
    for name, body in bodies.items():
        with pytest.raises(ag.JitError, match=f"changes {name}"):
            warmed(ag.jit(body), X)
    assert type(weights[0]) is np.ndarray


def test_random_numbers_are_refused_even_if_both_tosses_agree():
    rng = np.random.default_rng(0)
    for toss in (lambda: np.random.rand(), lambda: random.random(), lambda: rng.random()):
        with pytest.raises(ag.JitError, match="random"):
            warmed(ag.jit(lambda x, toss: -x if toss() < 1e-9 else x), X, toss)
    noisy = warmed(ag.jit(lambda x: x + ag.hooks.afresh(rng.random)), 0.0)
    assert (noisy(0.0) != noisy(0.0), noisy.recordings) == (True, 2)


def test_a_result_of_an_unknown_kind_is_refused():
    Result = dataclasses.make_dataclass("Result", ["loss"])
    with pytest.raises(ag.JitError, match="new Result"):
        warmed(ag.jit(lambda x: Result(ag.Tensor(x) * 2)), 1.0)


def test_an_exception_midway_leaves_plain_numbers_behind():
    trainer = Trainer(ag.jit)
    before = trainer.model.state_dict()
    with pytest.raises(ZeroDivisionError):
        ag.jit(lambda x: (trainer.learn(x), 1 / 0))(X)
    np.testing.assert_equal(trainer.model.state_dict(), before)
    assert type(trainer.shift) is np.ndarray
    assert trainer.step(X).item() == Trainer(unchanged).step(X).item()


def test_other_threads_see_numbers_while_one_records():
    table, w = np.arange(3.0), ag.Tensor(np.ones(3), requires_grad=True)
    recording, done = threading.Event(), threading.Event()

    def plain(x):
        return (w * table[::-1] * x).sum()

    def pause():
        recording.set()
        done.wait(10)

    f = ag.jit(lambda x: (plain(x), ag.hooks.afresh(pause))[0])
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(f, 1.0)
        recording.wait(10)
        second = pool.submit(ag.jit(plain), 3.0)
        try:
            assert plain(2.0).item() == 6
        finally:
            done.set()
        assert (first.result().item(), second.result().item()) == (3, 9)
    assert (type(table), type(w.data), f(4.0).item()) == (np.ndarray, np.ndarray, 12)


def test_work_that_is_handed_to_another_thread_is_refused():
    with ThreadPoolExecutor(1) as pool, pytest.raises(ag.JitError, match=r"pool\.submit"):
        ag.jit(lambda x: x + pool.submit(np.sum, x).result())(np.ones(2))


def test_memory_stays_flat(jit):
    step = warmed(warmed(Trainer(jit).step, X), X)
    tracemalloc.start()
    try:
        sizes = []
        for _ in range(2):
            for _ in range(300):
                step(X)
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[1] - sizes[0] < 2000
