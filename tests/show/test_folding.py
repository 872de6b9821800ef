"""A large graph folds into the modules that made it, and into its repeats."""

import pickle

import numpy as np
import pytest

import autograd as ag
import nn
from tests.show.models import Transformer, captions, cards, conv_net, noise, stack, texts
from tests.show.test_layout import assert_apart, smallest_text

TOKENS, LABELS = np.array([[1, 2, 3, 4], [4, 3, 2, 1]]), np.array([0, 1])


def closed(picture):
    return [card.name for card in picture.scene.cards if card.opens]


def test_an_mlp_opens_from_layers_to_neurons_to_ops():
    model = nn.MLP(3, [4, 4, 1], "tanh")
    loss = (model([1.0, -2.0, 0.5]) - 1) ** 2
    layers, neurons, every_op = ag.draw(loss), ag.draw(loss, depth=1), ag.draw(loss, depth=9)
    assert closed(layers) == ["layers.0", "layers.1", "layers.2"]
    assert closed(neurons) == [
        path for path, m in model.named_modules() if isinstance(m, nn.Neuron)
    ]
    assert len(neurons.scene.cards) == 9 + 2
    assert len(every_op.scene.cards) == len(ag.trace(loss).nodes)
    assert smallest_text(layers) >= 12
    loss.backward()
    norm = np.linalg.norm([p.grad for p in model.layers[1].parameters()])
    assert cards(layers)["layers.1"][-1] == f"20 weights, ‖∇‖ {norm:.3g}"


def test_the_samples_of_a_batch_share_their_layers():
    model = nn.MLP(3, [4, 4, 1], "tanh")
    picture = ag.draw(sum((model(x) - 1) ** 2 for x in noise(4, 3)))
    assert closed(picture)[:3] == ["layers.0", "layers.1", "layers.2"]
    assert "4 calls" in cards(picture)["layers.0"][0].replace("\xa0", " ")


def test_a_transformer_folds_into_blocks_and_their_skips_add():
    model = Transformer()
    loss = nn.CrossEntropyLoss()(model(TOKENS), LABELS)
    assert closed(ag.draw(loss)) == ["embed", "blocks.0", "blocks.1", "head"]
    assert smallest_text(ag.draw(loss)) >= 12
    opened = ag.draw(loss, depth=1)
    assert closed(opened)[:4] == [f"blocks.0.{x}" for x in ("norm1", "attention", "norm2", "mlp")]
    assert sum(line.startswith("= sum of") for line in texts(opened)) >= 4
    assert_apart(opened)


def test_the_log_of_calls_gives_the_groups_that_the_parameters_give():
    logged = nn.draw(Transformer(), nn.CrossEntropyLoss(), TOKENS, LABELS, view="ops")
    assert closed(logged) == ["embed", "blocks.0", "blocks.1", "head", "CrossEntropyLoss"]
    model = Transformer()
    guessed = ag.draw(nn.CrossEntropyLoss()(model(TOKENS), LABELS))
    a, b = ([c.name for c in p.scene.depths()[1].cards if c.opens] for p in (logged, guessed))
    assert a == b


def test_repeats_are_counted():
    model = Transformer(blocks=12)
    assert "Block × 12" in closed(ag.draw(model(TOKENS).sum()))
    model = stack([8] * 21, nn.Sigmoid, nn.Sigmoid())
    assert closed(ag.draw(model(noise(2, 8)).sum())) == ["(Linear, sigmoid) × 20"]


def test_a_weight_that_a_repeat_shares_shows_its_sum():
    v, w = ag.Value(0.5, "x"), ag.Value(0.9)
    for _ in range(40):
        v = (v * w + 0.1).tanh()
    v.backward()
    picture = ag.draw(v)
    assert closed(picture) == ["(multiply, add, tanh) × 40"]
    assert cards(picture)["w"] == ["0.9", f"δ {w.grad:.3g}", "= sum of 40 deltas"]


def test_a_layer_that_is_called_twice_leaves_its_weights_outside():
    twice = nn.Linear(3, 3)
    model = nn.Sequential(twice, nn.Tanh(), twice, nn.Tanh(), nn.Linear(3, 1))
    picture = ag.draw(model(noise(2, 3)).sum(), depth=0)
    assert cards(picture)["0.weight"][-1] == "= sum of 2 deltas"
    assert closed(picture) == ["Linear 4"]


@pytest.mark.parametrize("shape", [(2, 1, 8, 8), (1, 8, 8)])
@pytest.mark.parametrize("tracked", [False, True])
def test_convolution_and_pooling_have_their_own_names(shape, tracked):
    model = nn.Sequential(*list(conv_net())[:3], nn.Conv2d(6, 2, 2, bias=False), nn.AvgPool2d(2))
    x = ag.Tensor(noise(*shape).astype(np.float32), requires_grad=tracked)
    picture = ag.draw(model(x).sum())
    everything = " ".join(texts(picture) + captions(picture))
    assert all(f"= {name}(" in everything for name in ("conv2d", "max_pool2d", "avg_pool2d"))
    assert not any(op in everything for op in ("windows", "overlap_add", "first_max", "@"))


def test_the_player_is_given_every_depth():
    model = nn.MLP(3, [4, 4, 1])
    picture = ag.draw(model([1.0, -2.0, 0.5]) ** 2, depth=1)
    depths = picture.scene.depths()
    assert list(depths) == [0, 1, 2]
    assert depths[1] is picture.scene
    for depth in (1, 2):
        opened = {card.key for card in depths[depth - 1].cards if card.opens}
        assert {card.parent for card in depths[depth].cards} - {None} == opened
    assert list(pickle.loads(pickle.dumps(picture)).scene.depths()) == [1]


def test_a_graph_with_nothing_to_fold_by_keeps_its_ends():
    rng, v = np.random.default_rng(0), ag.Value(0.5, "x")
    for op in rng.choice([ag.tanh, ag.sigmoid, np.sin, np.cos], 200):
        v = op(v)
    picture = ag.draw(v)
    assert any(title.endswith("nodes, folded") for title in cards(picture))
    assert "x" in cards(picture)


def test_a_depth_that_cannot_be_drawn_says_why():
    model = nn.MLP(16, [16, 1])
    loss = model(noise(16))
    with pytest.raises(ValueError, match="smaller depth"):
        ag.draw(loss, depth=9)
    with pytest.raises(ValueError, match="how many levels"):
        ag.draw(loss, depth=-1)


def test_a_very_large_picture_has_no_guesses_and_no_other_depths():
    """Making them would take longer than the picture does."""
    v = ag.Value(0.5)
    for _ in range(210):
        v = v.tanh()
    scene = ag.draw(v, max_nodes=500).scene
    assert not scene.guesses() and not scene.other_depths()
    wide = nn.Sequential(nn.Linear(1, 10), nn.Tanh(), nn.Linear(10, 10))
    assert not nn.draw(wide, nn.MSELoss(), [[1.0]], np.ones((1, 10)), "neurons").scene.guesses()
