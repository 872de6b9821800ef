"""The layers view: its norms, where deltas add, how it folds, and how it fits a slide."""

import itertools
import re

import numpy as np
import pytest

import autograd as ag
import nn
from autograd.show.scene import Grid
from tests.show.calculator import NUMBER, Calculator
from tests.show.models import Transformer, arrows, captions, cards, mazur, noise, stack, texts
from tests.show.reading import evaluate
from tests.show.sequence_models import case
from tests.show.test_layout import assert_apart, outlines, smallest_text

X, Y = noise(6, 4), noise(6, 2, seed=1)
TOKENS = np.arange(15).reshape(3, 5) % 10, [1, 2, 3]


@pytest.fixture(autouse=True)
def seeded():
    nn.seed(0)


def layers(model, x=X, y=Y, **options):
    return nn.draw(model, nn.MSELoss(), x, y, "layers", **options)


def transformer(blocks, **options):
    return nn.draw(Transformer(blocks), nn.CrossEntropyLoss(), *TOKENS, **options)


def sigmoids(count):
    return stack([4, *[8] * (count - 1), 2], nn.Sigmoid, nn.Sigmoid())


def size(card, label):
    return evaluate(card[card.index(label) + 1])


def titles(picture):
    return [card.name for card in picture.scene.cards[:-1]]


def joins(picture):
    names = {card.key: card.name.split(":")[0] or "loss" for card in picture.scene.cards}
    return {(names[arrow.user], names[arrow.source]) for arrow in picture.scene.arrows}


class Skip(nn.Module):
    def __init__(self):
        self.a, self.b, self.c = nn.Linear(4, 8), nn.Linear(8, 8), nn.Linear(8, 2)

    def forward(self, x):
        h = self.a(x)
        return self.c(h + ag.tanh(self.b(h)))


def test_ten_sigmoid_layers_are_a_staircase():
    model = sigmoids(10)
    picture = layers(model, digits=6)
    shown = [card for title, card in cards(picture).items() if "Linear" in title]
    h, sums = X, []
    for layer in model:
        sums.append(h := layer(h))
    nn.MSELoss()(h, Y).backward()
    deltas = [np.linalg.norm(z.grad) for z in sums[::2]]
    grads = [np.hypot(*(np.linalg.norm(p.grad) for p in m.parameters())) for m in model[::2]]
    assert [size(card, "‖δ‖") for card in shown] == pytest.approx(deltas, rel=1e-5, abs=0)
    assert [size(card, "‖∇‖") for card in shown] == pytest.approx(grads, rel=1e-5, abs=0)
    bars = [card.rows[-1].widths[2] for card in picture.scene.cards[1:-1]]
    assert all(a < b for a, b in itertools.pairwise(bars))
    assert np.corrcoef(bars, np.log(deltas))[0, 1] > 0.999


def test_the_skip_and_the_branch_each_have_their_rule_and_the_sum_shows():
    model = Skip().double()
    picture = layers(model)
    chain = itertools.pairwise(["loss", "c", "add", "b", "a", "input"])
    assert joins(picture) == {*chain, ("add", "a")}
    labels = {lines[0]: lines[1:] for lines in arrows(picture) if lines}
    assert labels.keys() == {"① skip: δ", "branch: δ", "② δ @ W"}
    assert "δ = arriving ⊙ (1 − a²)" in cards(picture)["b: Linear(8, 8), tanh"]

    h = model.a(X)
    nn.MSELoss()(model.c(total := h + ag.tanh(model.b(h))), Y).backward()
    card = " ".join(cards(picture)["a: Linear(4, 8)"])
    i, j, left, result = re.search(
        rf"δ = ① \+ ② at \[(\d), (\d)\]: (.*) = ({NUMBER})", card
    ).groups()
    Calculator().check(left, result)
    at = int(i), int(j)
    assert evaluate(result) == pytest.approx(h.grad[at], rel=5e-3)
    skip, branch = (evaluate(labels[k][0].split(": ")[1]) for k in ("① skip: δ", "② δ @ W"))
    assert [skip, branch] == pytest.approx([total.grad[at], (h.grad - total.grad)[at]], rel=5e-3)


def test_a_card_that_waits_says_what_has_come():
    scene = layers(Skip()).scene
    (waiting,) = (i for i, frame in enumerate(scene.frames) if "waits for 1 more" in frame.caption)
    rows = scene.cards[1].rows
    said = [span.text for row in rows if not isinstance(row, Grid) for span in row.at(waiting)]
    assert said == ["a: Linear(4, 8)", "shape 6×8", "① so far"]
    assert all(row.since > waiting for row in rows if isinstance(row, Grid))


@pytest.mark.parametrize("seed", range(4))
def test_every_sum_holds_on_a_calculator(seed):
    nn.seed(seed)
    calculator = Calculator()
    for text in captions(transformer(2, depth=2)):
        if found := re.search(rf"add up, at .*?: (.*?) = ({NUMBER})\.", text):
            calculator.check(*found.groups())
    assert calculator.checked == 6  # in each block, two skips and the input of attention


def test_shared_weights_get_a_card_where_their_deltas_add():
    shared = nn.Linear(4, 4)
    model = nn.Sequential(shared, nn.Tanh(), shared, nn.Tanh(), nn.Linear(4, 2)).double()
    picture = layers(model, digits=6)
    nn.MSELoss()(model(X), Y).backward()
    card = cards(picture)["0.weight, 0.bias"]
    whole = np.hypot(np.linalg.norm(shared.weight.grad), np.linalg.norm(shared.bias.grad))
    assert size(card, "‖∇‖") == pytest.approx(whole, rel=1e-5)
    worked = rf"∇ = ① \+ ② at weight\[(\d), (\d)\]: (.*) = ({NUMBER})"
    i, j, left, result = re.search(worked, " ".join(card)).groups()
    Calculator().check(left, result)
    assert evaluate(result) == pytest.approx(shared.weight.grad[int(i), int(j)], rel=1e-5)
    for mark in "①②":
        assert [f"{mark} weight: δᵀ @ x;", "bias: sum(δ, axis=0)"] in [
            x[:2] for x in arrows(picture)
        ]


def test_a_mask_and_a_scale_between_layers_are_named():
    class Masked(Skip):
        def forward(self, x):
            return self.c(ag.relu(self.a(x)) * (np.arange(8) % 2) * 0.5)

    assert "δ·0.5 ⊙ mask" in " ".join(cards(layers(Masked()))["multiply, multiply"])


def test_layers_written_with_bare_parameters_are_told_apart():
    class Bare(nn.Module):
        def __init__(self):
            self.u, self.v = nn.Parameter(noise(4, 3)), nn.Parameter(noise(2, 3))

        def forward(self, x):
            return ag.tanh(x @ self.u) @ self.v.T

    assert titles(layers(Bare())) == ["input", "u: matmul, tanh", "v: matmul"]
    assert ("u", "input") in joins(layers(Bare()))
    assert list(nn.layer_deltas(Bare(), nn.MSELoss(), X, Y)) == ["u: matmul", "v: matmul"]


def test_each_step_of_a_bare_loop_is_joined_to_the_input():
    picture = nn.draw(*case("bare loop", 2), view="layers", depth=9)
    assert {user for user, source in joins(picture) if source == "input"} == {"U"}
    assert sum(arrow.source == picture.scene.cards[0].key for arrow in picture.scene.arrows) == 2


def test_a_layer_that_is_called_a_is_not_read_as_the_output():
    class Gated(Skip):
        def forward(self, x):
            return self.c((h := self.a(x)) * self.b(h))

    assert {"δ ⊙ ‘a’", "① δ ⊙ b"} < {lines[0] for lines in arrows(layers(Gated())) if lines}


def test_a_penalty_in_the_loss_is_named():
    model = stack([4, 3, 2], nn.Tanh)

    def penalised(output, y):
        return nn.MSELoss()(output, y) + (model[2].weight ** 2).sum()

    first, last = list(cards(nn.draw(model, penalised, X, Y, "layers")).values())[1:3]
    assert "a term from the loss itself" in " ".join(last)
    assert "the loss" not in " ".join(first)


def test_other_depths_are_of_the_model_as_it_was():
    model = sigmoids(6)
    picture = layers(model)
    nn.init.zeros_(model[-2].weight)
    assert len({scene.frames[-1].caption for scene in picture.scene.depths().values()}) == 1


def test_frozen_layers_look_frozen():
    model = stack([4, 3, 3, 5, 2], nn.Tanh)
    model[0].freeze(), model[4].freeze()
    shown = cards(picture := layers(model))
    assert shown["0: Linear(4, 3), tanh"][-2:] == ["no δ comes this far", "frozen"]
    assert "frozen" in shown["4: Linear(3, 5), tanh"]
    assert size(shown["4: Linear(3, 5), tanh"], "‖δ‖") > 0
    assert [card.dashed for card in picture.scene.cards[1:-1]] == [True, False, True, False]


def test_layers_of_values_match_layers_of_tensors():
    def sizes(model):
        shown = cards(layers(model, X[:, :2], digits=6)).values()
        return [(size(card, "‖δ‖"), size(card, "‖∇‖")) for card in shown if "‖∇‖" in card]

    assert len(sizes(mazur())) == 2
    assert sizes(mazur(scalar=True)) == sizes(mazur())


def test_twelve_blocks_fold_into_one_card_and_open_level_by_level():
    assert titles(transformer(12)) == [
        "input",
        "embed: Embedding(10, 8)",
        "Block × 12",
        "index",
        "head: Linear(8, 10)",
    ]
    assert titles(transformer(12, depth=1))[2:-2] == [f"blocks.{i}: Block" for i in range(12)]
    inside = [title.split(":")[0] for title in titles(transformer(2, depth=1))[2:8]]
    assert inside == [
        "blocks.0.norm1",
        "blocks.0.attention",
        "add",
        "blocks.0.norm2",
        "blocks.0.mlp",
        "add",
    ]


def test_the_player_has_each_depth_and_knows_which_card_opens_into_which():
    depths = transformer(3).scene.depths()
    assert list(depths) == [0, 1, 2, 3]
    for outer, inner in itertools.pairwise(depths.values()):
        closed = {card.key for card in outer.cards if card.opens}
        assert closed == {card.parent for card in inner.cards} - {None}
    assert not any(card.opens for card in depths[3].cards)


def test_a_closed_card_has_the_gradient_of_all_its_weights():
    model = Transformer(2)
    card = cards(nn.draw(model, nn.CrossEntropyLoss(), *TOKENS, depth=0, digits=6))[
        "blocks.1: Block"
    ]
    nn.CrossEntropyLoss()(model(TOKENS[0]), TOKENS[1]).backward()
    whole = np.linalg.norm([np.linalg.norm(p.grad) for p in model.blocks[1].parameters()])
    assert size(card, "‖∇‖") == pytest.approx(whole, rel=1e-5)


def test_a_long_model_without_repeats_folds_its_middle():
    model = stack([4, *range(5, 64), 2], nn.Tanh)
    assert "52 layers, folded" in titles(layers(model))
    assert len(titles(layers(model, depth=1))) == 61
    assert len(nn.layer_deltas(model, nn.MSELoss(), X, Y)) == 60


def test_a_depth_with_too_many_cards_is_refused():
    with pytest.raises(
        ValueError, match="302 cards and 301 arrows, and with norms the limits are 200"
    ):
        layers(sigmoids(300), depth=1)


PICTURES = {
    **{f"{n} sigmoids": lambda n=n: layers(sigmoids(n)) for n in (1, 4, 5, 10, 11, 12, 18, 40)},
    "histograms": lambda: layers(sigmoids(10), show="histograms"),
    "long rules": lambda: layers(stack([4] * 5 + [2], lambda: nn.LayerNorm(4), nn.Sigmoid())),
    "skip": lambda: layers(Skip()),
    "two blocks": lambda: transformer(2),
    "twelve blocks": lambda: transformer(12),
}


@pytest.mark.parametrize("show", ["norms", "histograms"])
def test_eleven_layers_are_all_open(show):
    assert len(titles(layers(sigmoids(11), show=show))) == 12


@pytest.mark.parametrize("name", PICTURES)
def test_it_is_legible_and_nothing_overlaps(name):
    picture = PICTURES[name]()
    assert smallest_text(picture) >= 12
    assert_apart(picture)


@pytest.mark.parametrize("show", ["norms", "histograms", "maps"])
@pytest.mark.parametrize(("direction", "side"), [("right", 0), ("down", 1)])
def test_a_direction_is_kept(show, direction, side):
    picture = layers(sigmoids(8), show=show, direction=direction, depth=9)
    places = [outlines(picture)[card.key][side] for card in picture.scene.cards]
    assert places == sorted(set(places))


@pytest.mark.parametrize("show", ["norms", "histograms", "maps"])
@pytest.mark.parametrize("model", [Skip, lambda: sigmoids(8)])
def test_the_forward_pass_alone_and_no_legend(model, show):
    picture = layers(model(), show=show, forward_only=True)
    assert not set("δ∇∂①") & set("".join(texts(picture) + captions(picture)))
    assert captions(picture)[-1].startswith("Forward: the loss")
    assert "is the norm" in " ".join(texts(layers(model(), show=show)))
    assert "is the norm" not in " ".join(texts(layers(model(), show=show, legend=False)))


def test_bad_options():
    with pytest.raises(ValueError, match="show is 'maps'"):
        layers(Skip(), show="bars")
    with pytest.raises(ValueError, match="is for the layers view"):
        nn.draw(Skip(), nn.MSELoss(), X, Y, "ops", show="maps")
    with pytest.raises(ValueError, match="Values has no maps"):
        layers(mazur(scalar=True), X[:, :2], show="maps")
    with pytest.raises(ValueError, match="depth is how many levels"):
        layers(Skip(), depth=-1)


@pytest.mark.parametrize("model", [Skip, lambda: sigmoids(3), lambda: sigmoids(8)])
def test_an_exercise_asks_for_rules_and_for_no_number_that_the_sheet_cannot_give(model):
    sheet = layers(model(), blanks=True)
    asked = [text for text in texts(sheet) + captions(sheet) if "____" in text]
    assert any("δ = arriving ⊙ ____" in text for text in asked)
    assert any("passes back ____" in text for text in asked)
    assert not re.search(r"norm|‖|at \[", " ".join(texts(sheet) + captions(sheet)))


@pytest.mark.parametrize(
    ("loss_fn", "how"),
    [
        (nn.MSELoss(), "the mean of 12"),
        (nn.MSELoss("sum"), "the sum over the batch"),
        (nn.HingeLoss(), "the mean over the batch"),
    ],
    ids=["mean", "sum", "hinge"],
)
def test_the_loss_says_how_its_terms_become_one_number(loss_fn, how):
    picture = nn.draw(sigmoids(2), loss_fn, X, np.sign(Y), "layers")
    assert how in texts(picture)
    assert any(caption.endswith(f", as {how}.") for caption in captions(picture))
