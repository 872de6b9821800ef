"""A δ that fades or explodes through time is named, and a healthy sequence model is left alone."""

import re

import numpy as np
import pytest

import nn
from tests.show.models import texts
from tests.show.sequence_models import MODELS, RECURRENT, Layered, Looped, batch, case, loss_fn
from tests.show.test_healthy import assert_healthy, assert_stays_healthy


@pytest.fixture(autouse=True)
def seeded():
    nn.seed(0)


def kinds(*arguments):
    return [finding.kind for finding in nn.diagnose(*arguments)]


@pytest.mark.parametrize("name", [name for name in RECURRENT if "every step" not in name])
def test_a_long_sequence_fades(name):
    assert kinds(*case(name, 60)) == ["vanishing-in-time"]


def test_the_finding_has_the_numbers_of_the_picture():
    arguments = case("RNN", 60)
    (finding,) = nn.diagnose(*arguments)
    sizes = re.search(r"from (\S+) at step 60 to (\S+) at step 1\.", finding.cause).groups()
    shown = [text.replace("−", "-") for text in texts(nn.draw(*arguments))]
    shown = [float(text) for text in shown if re.fullmatch(r"[-\d.e]+", text)]
    for size in sizes:
        assert pytest.approx(float(size.replace("−", "-")), rel=0.01, abs=0) in shown


def test_the_finding_says_how_far_delta_gets_and_that_this_may_be_enough():
    states = []
    model, (x, y) = Looped(nn.RNNCell(4, 16), keep=states.append), batch(60)
    loss_fn(model(x), y).backward()
    sizes = np.array([np.linalg.norm(h.grad) for h in states])
    (finding,) = nn.diagnose(model, loss_fn, x, y)
    step = int(re.search(r"as far as step (\d+)", finding.cause)[1])
    assert sizes[step - 2] < sizes[-1] / 1000 <= sizes[step - 1]
    assert "no fault if" in finding.cause and "change nothing" in finding.repair


def test_the_finding_tells_h_from_c():
    (finding,) = nn.diagnose(*case("LSTM", 60))
    assert re.search(r"for h at step 60 to \S+ for c at step 1\.", finding.cause)


def test_a_half_trained_model_is_spared_on_a_small_batch():
    model, _, x, _ = case("GRU", 45, samples=512)
    y = x[:, -1, :3].argmax(axis=1)
    nn.fit(model, loss_fn, nn.optim.Adam(model.parameters(), 0.003), x, y, 2, 32, progress=False)
    assert 0.6 < np.mean(nn.predict(model, x).argmax(axis=1) == y) < 0.9
    for count in (16, 32):
        assert kinds(model, loss_fn, x[:count], y[:count]) == []


@pytest.mark.parametrize(
    ("name", "steps"), [("LSTM", 60), ("GRU", 60), ("LSTMCell", 60), ("GRU", 600)]
)
def test_the_repair_mends_it(name, steps):
    model, *rest = case(name, steps)
    (finding,) = nn.diagnose(model, *rest)
    exec(re.search(r"layer\.bias.*? = \d+", finding.repair)[0], {"layer": model.children()[0]})
    assert kinds(model, *rest) == []


def test_steps_may_come_first():
    x, y = batch(60)
    model = Layered(nn.GRU, batch_first=False)
    assert kinds(model, loss_fn, x.swapaxes(0, 1), y) == ["vanishing-in-time"]


@pytest.mark.parametrize("every_step", [False, True])
def test_large_recurrent_weights_explode(every_step):
    model = Layered(nn.RNN, every_step)
    model.rnn.weight_hh_l0.data *= 6
    assert kinds(model, loss_fn, *batch(60, every_step=every_step)) == ["exploding-in-time"]
    overflowing = kinds(model, loss_fn, *batch(600, every_step=every_step))
    assert overflowing == ["non-finite", "exploding-in-time"]


@pytest.mark.parametrize("name", MODELS)
def test_a_fresh_model_on_short_sequences_is_healthy(name):
    assert_healthy(*case(name, 16, samples=100))


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_it_stays_healthy(name):
    assert_stays_healthy(*case(name, 6, samples=128), epochs=10)


def test_forgetting_is_no_fault_where_the_task_allows_it():
    assert_healthy(*case("LSTM, every step", 100))
    assert_healthy(Looped(nn.GRUCell(4, 16), between=lambda h: h.detach()), loss_fn, *batch(60))
    model, _, x, _ = case("RNN", 60, samples=128)
    y = x[:, -1, :3].argmax(axis=1)
    nn.fit(model, loss_fn, nn.optim.Adam(model.parameters(), 0.02), x, y, 10, progress=False)
    assert kinds(model, loss_fn, x, y) == []


def test_a_delta_that_vanishes_in_the_layers_after_the_steps_is_still_named():
    model = Layered(nn.GRU)
    deep = [layer for _ in range(10) for layer in (nn.Linear(16, 16), nn.Sigmoid())]
    model.head = nn.Sequential(*deep, nn.Linear(16, 3))
    assert kinds(model, loss_fn, *batch(5)) == ["vanishing"]


def test_relus_that_are_merely_off_at_some_steps_are_not_dead():
    model = Layered(nn.RNN, nonlinearity="relu")
    x, y = batch(8, samples=100)
    assert_healthy(model, loss_fn, np.eye(4, dtype=np.float32)[x.argmax(axis=-1)], y)


@pytest.mark.parametrize("name", ["GRU", "LSTM", "one query"])
def test_a_forgotten_batch_first_is_named(name):
    model, *rest = case(name, 10)
    if name == "one query":
        model.forward = lambda x: model.head(model.attention(*[model.embed(x)] * 3)[0][:, -1])
        model.attention.batch_first = False
    else:
        model.forward = lambda x: model.head(model.rnn(x)[0][:, -1])
        model.rnn.batch_first = False
    assert kinds(model, *rest) == ["batch-axis"]


@pytest.mark.parametrize("every_step", [False, True])
@pytest.mark.parametrize("steps", [10, 16])
def test_steps_that_really_come_first_are_no_fault(steps, every_step):
    x, y = batch(steps, 16, every_step)
    model = Layered(nn.GRU, every_step, batch_first=False)
    assert kinds(model, loss_fn, x.swapaxes(0, 1), y.T) == []


def test_one_long_sequence_with_a_target_for_each_step_is_no_fault():
    x, y = batch(30, 1, every_step=True)
    assert kinds(Layered(nn.GRU, True, batch_first=False), loss_fn, x.swapaxes(0, 1), y[0]) == []
