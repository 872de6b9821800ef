"""δ through time: its numbers against the engine's, on a calculator, and on a slide."""

import re
import tracemalloc

import numpy as np
import pytest

import autograd as ag
import nn
from tests.show.calculator import NUMBER, Calculator
from tests.show.models import captions, noise, texts
from tests.show.reading import evaluate
from tests.show.sequence_models import (
    ATTENDING,
    MODELS,
    RECURRENT,
    Attending,
    BareLoop,
    Functional,
    Layered,
    Looped,
    OwnCell,
    OwnLSTM,
    batch,
    case,
    loss_fn,
)
from tests.show.test_layout import smallest_text


@pytest.fixture(autouse=True)
def seeded():
    nn.seed(0)


def printed(picture, pattern):
    """The text of each card whose key fits, under the numbers in that key."""
    scene = picture.scene
    return {
        tuple(map(int, found.groups())): "".join(s.text for s in card.rows[0].at(scene.still))
        for card in scene.cards
        if (found := re.fullmatch(pattern, card.key))
    }


def bars(picture, lane="lane0"):
    """For each position that is shown, the numbers on its bars."""
    sizes = {}
    for (position, _), text in sorted(printed(picture, rf"{lane}at(\d+)-size(\d)").items()):
        sizes.setdefault(position, []).append(evaluate(text))
    return sizes


def norms(nodes):
    return [np.linalg.norm(node.grad) for node in (nodes if isinstance(nodes, tuple) else [nodes])]


@pytest.mark.parametrize("every_step", [False, True])
@pytest.mark.parametrize("kind", [nn.RNNCell, nn.GRUCell, nn.LSTMCell, OwnCell, OwnLSTM])
def test_a_cells_bars_are_the_engines_gradients(kind, every_step):
    cell, states = kind() if kind in (OwnCell, OwnLSTM) else kind(4, 16), []
    model, (x, y) = Looped(cell, every_step), batch(12, every_step=every_step)
    shown = bars(nn.draw(model, loss_fn, x, y, digits=6))
    model.keep = states.append
    loss_fn(model(x), y).backward()
    assert {0, 1, 10, 11} <= set(shown)
    for t, sizes in shown.items():
        np.testing.assert_allclose(sizes, norms(states[t]), 1e-4)


@pytest.mark.parametrize("batch_first", [True, False])
def test_each_layer_and_direction_agrees_with_cells_in_a_loop(batch_first):
    model = Layered(nn.LSTM, batch_first=batch_first, num_layers=2, bidirectional=True)
    (x, y), weights, lanes = batch(5), model.rnn.state_dict(), []
    inputs = list(x.swapaxes(0, 1))
    picture = nn.draw(model, loss_fn, x if batch_first else np.stack(inputs), y, digits=6)
    for layer in (0, 1):
        for suffix, order in [("", range(5)), ("_reverse", range(4, -1, -1))]:
            cell, state = nn.LSTMCell(inputs[0].shape[1], 16), None
            cell.load_state_dict({k: weights[f"{k}_l{layer}{suffix}"] for k in cell.state_dict()})
            lanes.append({t: (state := cell(inputs[t], state)) for t in order})
        inputs = [np.concatenate([lane[t][0] for lane in lanes[-2:]], axis=1) for t in range(5)]
    loss_fn(model.head(inputs[-1]), y).backward()
    for number, lane in enumerate(lanes):
        shown = bars(picture, f"lane{number}")
        assert len(shown) == 5
        for t, sizes in shown.items():
            np.testing.assert_allclose(
                sizes, 0 if lane[t][0].grad is None else norms(lane[t]), 1e-4
            )
    assert "In reverse the loss reads only the first step taken" in captions(picture)[-1]


def test_a_factor_is_what_the_step_applies_even_where_more_delta_joins():
    model = Layered(nn.RNN, every_step=True, nonlinearity="relu")
    model.rnn.weight_hh_l0.data[...] = 0.25 * np.eye(16)
    model.rnn.bias_hh_l0.data[...] = 10  # so that every ReLU is on
    picture = nn.draw(model, loss_fn, *batch(5, every_step=True))
    factors = printed(picture, r"lane0at(\d+)-factor0").values()
    assert [text.split(" = ")[0] for text in factors] == ["× 0.25"] * 4


def test_a_loop_around_bare_weights_has_a_state_for_each_step():
    model, _, x, y = case("bare loop", 6)
    shown, h, states = bars(nn.draw(model, loss_fn, x, y, digits=6)), np.zeros((16, 16)), []
    for t in range(6):
        states.append(h := np.tanh(x[:, t] @ model.U + h @ model.W.T))
    loss_fn(h @ model.V, y).backward()
    np.testing.assert_allclose([shown[t] for t in range(6)], [*map(norms, states)], 1e-4)


def test_attention_shows_the_samples_weights_and_the_deltas_of_values_and_keys():
    model, (x, y), kept = Functional(), batch(6), []
    picture = nn.draw(model, loss_fn, x, y, "time", sample=3, digits=6)
    model.keep = kept.extend
    loss_fn(model(x), y).backward()
    q, k, v = kept
    expected = [np.linalg.norm(part.grad[3], axis=1) for part in (v, k)]
    np.testing.assert_allclose([*bars(picture, "").values()], np.transpose(expected), 1e-4)
    scores = np.where(np.tri(6), q.data[3] @ k.data[3].T / 8**0.5, -np.inf)
    grids = [card.rows[0] for card in picture.scene.cards if re.match(r"at\d+-weights", card.key)]
    weights = [[evaluate(row[0][0].text.strip()) for row in grid.rows] for grid in grids]
    np.testing.assert_allclose(np.transpose(weights), ag.softmax(scores, axis=1), 1e-4)


@pytest.mark.parametrize("steps", [1, 6, 40])
@pytest.mark.parametrize("name", MODELS)
def test_it_fits_a_slide_and_holds_on_a_calculator(name, steps):
    if steps == 1 and isinstance(MODELS[name](), Looped | BareLoop):
        steps = 2  # one call is no loop
    picture, calculator = nn.draw(*case(name, steps), "time"), Calculator()
    assert smallest_text(picture) >= 12
    lines = rf"({NUMBER} × {NUMBER}|\({NUMBER}/{NUMBER}\)\^\(1/\d+\)) = ({NUMBER})"
    for left, result in re.findall(lines, " ".join(captions(picture))):
        calculator.check(left, result)
    is_one_large_map = (name, steps) == ("the function", 40)
    assert calculator.checked or steps == 1 or is_one_large_map or name == "causal, four heads"
    sizes = printed(picture, r"lane(\d)at(\d+)-size(\d)")
    for (lane, t, part), factor in printed(picture, r"lane(\d)at(\d+)-factor(\d)").items():
        others = [at for each, at, _ in sizes if each == lane]
        if "both ways" in name and lane % 2:
            source = max(at for at in others if at < t)
        else:
            source = min(at for at in others if at > t)
        factor, _, result = factor.partition(" = ")
        calculator.check(f"{sizes[lane, source, part]} {factor}", result or sizes[lane, t, part])


@pytest.mark.parametrize("name", MODELS)
def test_the_default_is_time_for_a_recurrence_and_the_other_views_work(name):
    arguments = case(name, 5)
    assert ("through time" in nn.draw(*arguments).scene.title) == (name in RECURRENT)
    for options in ({"view": "layers"}, {"depth": 0}, {"show": "norms"}, {"direction": "down"}):
        assert "layer by layer" in nn.draw(*arguments, **options).scene.title
    assert "<svg" in nn.draw(*case(name, 2, samples=2), "ops", depth=0).svg()


def test_the_layers_view_has_one_card_for_attention_and_the_delta_of_a_cells_h():
    assert not any("shared" in text for text in texts(nn.draw(*case("one query", 5))))
    model, _, x, y = case("LSTMCell", 1)
    states, (size, _) = [], nn.layer_deltas(model, loss_fn, x, y).values()
    model.keep = states.append
    loss_fn(model(x), y).backward()
    assert size == pytest.approx(norms(states[0])[0])


def test_steps_may_come_first_in_every_view():
    model, (x, y) = Layered(nn.GRU, batch_first=False), batch(7)
    for options in ({}, {"view": "ops"}, {"show": "maps", "sample": 12}):
        assert "<svg" in nn.draw(model, loss_fn, x.swapaxes(0, 1).tolist(), y, **options).svg()
    model, _, x, y = case("causal, four heads", 7)
    model.attention.batch_first = False
    picture = nn.draw(model, loss_fn, x.swapaxes(0, 1), y.T, "time")
    assert picture.scene.notes[0].startswith("sample 0 of 16 · the mean weight of 4 heads")


def test_a_layer_that_is_used_again_is_not_taken_for_time():
    shared = nn.Linear(4, 4)
    model = nn.Sequential(*[shared, nn.Tanh()] * 4, nn.Linear(4, 3))
    assert "time" not in nn.draw(model, loss_fn, noise(5, 4), np.zeros(5, int)).scene.title


def test_a_state_may_be_changed_or_detached_between_steps():
    halved = Looped(nn.GRUCell(4, 16), between=lambda h: h / 2)
    assert all(all(sizes) for sizes in bars(nn.draw(halved, loss_fn, *batch(5))).values())
    cut = nn.draw(Looped(nn.GRUCell(4, 16), between=ag.Tensor.detach), loss_fn, *batch(5))
    assert [bool(size) for (size,) in bars(cut).values()] == [False] * 4 + [True]
    assert "No δ reaches step 4." in captions(cut)


def test_underflow_overflow_and_freezing_are_told():
    model, _, x, y = case("RNN", 400)
    assert "too small for float32" in " ".join(captions(nn.draw(model, loss_fn, x, y)))
    model.rnn.freeze()
    assert "frozen" in nn.draw(model, loss_fn, x[:, :5], y).scene.notes[0]
    wild = Layered(nn.RNN, nonlinearity="relu")
    wild.rnn.weight_hh_l0.data[...] = 100 * np.eye(16)
    assert "NaN" in nn.draw(wild, loss_fn, x[:, :40], y).svg()


def test_layer_chooses_what_is_shown():
    arguments = case("RNN, six layers", 5)
    assert nn.draw(*arguments).scene.notes == [
        'Not shown: "rnn.l4", "rnn.l5". Choose one with layer=.'
    ]
    assert "layer 5" in captions(nn.draw(*arguments, "time", layer="rnn.l5"))[1]

    class Both(Attending):
        def __init__(self):
            super().__init__()
            self.rnn = nn.GRU(4, 4, batch_first=True)

        def forward(self, x):
            return super().forward(self.rnn(x)[0])

    model = Both()
    assert '"attention"' in nn.draw(model, loss_fn, *batch(5)).scene.notes[0]
    for layer in ("attention", model.attention):
        assert "Multihead" in nn.draw(model, loss_fn, *batch(5), "time", layer=layer).scene.title
    with pytest.raises(ValueError, match='This model has "rnn", "attention"'):
        nn.draw(model, loss_fn, *batch(5), "time", layer="head")
    with pytest.raises(ValueError, match="none in this model"):
        nn.draw(nn.Linear(4, 3), loss_fn, noise(2, 4), [0, 1], "time")
    with pytest.raises(ValueError, match="run across"):
        nn.draw(model, loss_fn, *batch(5), "time", direction="down")


@pytest.mark.parametrize("name", ["RNN", "LSTM, every step", *ATTENDING])
def test_options(name):
    arguments = case(name, 5)
    forward = nn.draw(*arguments, "time", forward_only=True)
    assert "δ" not in "".join(texts(forward) + captions(forward))
    exercise = nn.draw(*arguments, "time", blanks=True)
    assert "____" in "".join(texts(exercise))
    assert not any("-bar" in card.key for card in exercise.scene.cards)


def test_a_trace_takes_memory_in_proportion_to_the_steps():
    def peak(steps):
        arguments = case("LSTM", steps)
        tracemalloc.start()
        try:
            nn.draw(*arguments)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)  # the first picture loads its libraries
    assert peak(200) < 5 * peak(50)


def test_the_steps_of_picks_still_tell_what_they_pass_and_the_sum_so_far():
    t = ag.Tensor([1.0, 2.0], requires_grad=True)
    steps = ag.trace(5 * t[0] + (7 * t).sum() + 3 * t[1]).arrivals[t]
    assert [step.passed.tolist() for step in steps] == [[0, 3], [7, 7], [5, 0]]
    assert [step.total.tolist() for step in steps] == [[0, 3], [7, 10], [12, 10]]


@pytest.mark.parametrize("name", ["LSTM", "one query"])
def test_the_player_brings_the_bars_one_by_one(screen, tmp_path, name):
    picture = nn.draw(*case(name, 40), "time")
    screen.open(picture.save(tmp_path / "a.html"))
    seen = []
    for _ in picture.scene.frames:
        states = screen.each("[data-key*=-bar][data-key$=_0]", "getComputedStyle(part).visibility")
        seen.append(states.count("visible"))
        assert screen.smallest_text(".stage") >= 12
        screen.press("PageDown")
    assert seen[:3] == [0, 0, 0] and seen == sorted(seen) and len(set(seen)) > 5
