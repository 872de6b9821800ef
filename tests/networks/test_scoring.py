"""`fit`, `evaluate` and `predict` are right for any callable and any model. They guess from no type."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest

import autograd as ag
import nn
import nn.functional as F
from nn.training import compiling
from tests.conftest import need
from tests.networks.conftest import classifier, same


def at_rest(model, loss_fn, x, y, **options):
    optimizer = nn.optim.SGD(model.parameters(), 0)
    options = {"validation": (x, y), "shuffle": False} | options
    return nn.fit(model, loss_fn, optimizer, x, y, 1, **options)


def by_hand(p, y):
    return -(y * np.log(p) + (1 - y) * np.log(1 - p)).mean()


LOGITS, CHANCES, YES_NO = [[0.3], [-0.3]], [[0.7], [0.3]], [[1], [0]]
ACCURACIES = {
    "logits": (F.binary_cross_entropy_with_logits, LOGITS, YES_NO, 1),
    "wrapped": (lambda z, y: 3 * nn.BCEWithLogitsLoss()(z, y) + 1, LOGITS, YES_NO, 1),
    "sigmoid inside": (lambda z, y: F.mse_loss(ag.sigmoid(z), y), LOGITS, YES_NO, 1),
    "weighted": (nn.BCEWithLogitsLoss(pos_weight=[3.0]), LOGITS, YES_NO, 1),
    "signs inside": (lambda z, y: np.exp(-z * (2 * y - 1)).mean(), LOGITS, YES_NO, 1),
    "by hand": (by_hand, CHANCES, YES_NO, 1),
    "hinge": (F.hinge_loss, LOGITS, [[1], [1]], 0.5),
    "shifted": (lambda z, y: by_hand(ag.sigmoid(z - 3), y), LOGITS, YES_NO, None),
    "distances": (lambda d, y: F.cross_entropy(-d, y), [[1, 2], [2, 1]], [0, 1], None),
    "mean and spread": (lambda out, y: F.mse_loss(out[:, 0], y), [[0, 1], [1, 1]], [0, 1], None),
    "padding": (nn.CrossEntropyLoss(ignore_index=0), [[0, 1], [0, 1]], [0, 1], 1),
    "ignored": (nn.CrossEntropyLoss(ignore_index=-100), [[0, 1], [0, 1]], [-100, 1], 1),
    "classes last": (
        lambda z, y: F.cross_entropy(z.reshape(-1, 2), y.ravel()),
        [[[0, 1], [2, 3]]],
        [[1, 1]],
        1,
    ),
}


@pytest.mark.parametrize(("loss_fn", "outputs", "y", "right"), ACCURACIES.values(), ids=ACCURACIES)
def test_an_accuracy_is_right_or_absent(loss_fn, outputs, y, right):
    outputs = np.array(outputs, float)
    assert nn.evaluate(nn.Identity(), loss_fn, outputs, y).accuracy == right


@pytest.mark.parametrize(
    "loss_fn",
    [
        nn.MSELoss(),
        nn.MSELoss("sum"),
        partial(F.mse_loss, reduction="sum"),
        lambda out, y: ((out - y) ** 2).sum(),
    ],
)
def test_a_loss_is_reported_for_each_sample(loss_fn):
    model, (x, y) = classifier(), nn.data.moons(300)
    history, expected = at_rest(model, loss_fn, x, y), np.mean((nn.predict(model, x) - y) ** 2)
    found = *history.loss, *history.val_loss, nn.evaluate(model, loss_fn, x, y).loss
    assert found == pytest.approx([expected] * 3, rel=1e-5)


def test_a_quadratic_loss_on_flat_values_is_for_each_sample():
    model, (x, y) = nn.MLP(2, [2, 1]), nn.data.moons(50)
    history = at_rest(model, nn.QuadraticLoss(), x, y.ravel(), batch_size=8)
    expected = np.mean((nn.predict(model, x) - y.ravel()) ** 2) / 2
    assert (*history.loss, *history.val_loss) == pytest.approx([expected] * 2)


@pytest.mark.parametrize(
    "loss_fn",
    [lambda out, y: np.linalg.norm(out - y), lambda out, y: F.mse_loss(out, y, "sum") + 9],
)
def test_any_other_loss_is_validated_as_it_is_trained(loss_fn):
    history = at_rest(classifier(), loss_fn, *nn.data.moons())
    assert history.val_loss == pytest.approx(history.loss)


class Autoencoder(nn.Module):
    def __init__(self, returns):
        self.encode, self.decode, self.returns = nn.Linear(2, 1), nn.Linear(1, 2), returns

    def forward(self, x):
        code = self.encode(x)
        if self.returns == "kept":
            self.code = code
            return self.decode(code)
        return self.decode(code), (code**2).sum() if self.returns == "penalty" else code


@pytest.mark.parametrize("returns", ["code", "penalty", "kept"])
def test_a_model_with_a_second_result(returns):
    def loss_fn(output, y):
        again, code = (output, model.code) if returns == "kept" else output
        return F.mse_loss(again, y, "sum") + (code if returns == "penalty" else (code**2).sum())

    model, (x, _) = Autoencoder(returns), nn.data.moons(600)
    history, code = at_rest(model, loss_fn, x, x), model.encode(x).numpy()
    expected = (np.sum((model.decode(code).numpy() - x) ** 2) + np.sum(code**2)) / 600
    found = *history.loss, *history.val_loss, nn.evaluate(model, loss_fn, x, x).loss
    assert found == pytest.approx([expected] * 3, rel=1e-5)
    if returns != "kept":
        again, second = nn.predict(model, x)
        assert again.shape == (600, 2)
        assert second == pytest.approx(code if returns == "code" else np.sum(code**2), rel=1e-5)


def test_the_columns_of_a_table_go_by_name():
    model, (x, y) = classifier(), nn.data.moons(20)
    table = pd.DataFrame(x, columns=["a", "b"])
    history = at_rest(model, nn.MSELoss(), table, y, validation=(table[["b", "a"]], y))
    assert history.val_loss == pytest.approx(history.loss)
    np.testing.assert_allclose(nn.predict(model, table[["b", "a"]]), nn.predict(model, x), 1e-6)
    with pytest.raises(ValueError, match=r"'a', 'b'.*'a', 'c'"):
        nn.evaluate(model, nn.MSELoss(), table.rename(columns={"b": "c"}), y)


def test_training_mode_is_back_after_a_callback():
    model, modes = classifier(), []
    model[1].register_forward_hook(lambda module, *_: modes.append(module.training))
    optimizer = nn.optim.SGD(model.parameters())
    nn.fit(model, nn.MSELoss(), optimizer, *nn.data.xor(), 120, callbacks=[lambda m, _: m.eval()])
    assert modes == [True] * 120


@pytest.mark.parametrize("tells_the_optimizer", [False, True])
def test_a_layer_that_a_callback_puts_in_learns_or_is_refused(tells_the_optimizer):
    def replace(model, history):
        if history.epochs == 110:
            model[2] = new
            if tells_the_optimizer:
                optimizer.add_param_group({"params": new.parameters()})

    model, new = classifier(), nn.Linear(8, 1)
    optimizer, before = nn.optim.Adam(model.parameters()), new.state_dict()
    run = partial(nn.fit, model, nn.MSELoss(), optimizer, *nn.data.xor(), 120, callbacks=[replace])
    if tells_the_optimizer:
        assert run().epochs == 120 and not same(new.state_dict(), before)
    else:
        with pytest.raises(ValueError, match="add_param_group"):
            run()


@pytest.mark.parametrize("make", [classifier, lambda: nn.MLP(2, [2, 1])])
def test_a_step_with_no_gradient_is_refused(make):
    optimizer = nn.optim.SGD(make().parameters())
    with pytest.raises(RuntimeError, match=r"backward\(\)"):
        optimizer.step()


@pytest.mark.slow
@pytest.mark.parametrize("make", [classifier, lambda: nn.MLP(2, [3, 1], "tanh")])
def test_a_run_does_not_depend_on_how_many_epochs_were_asked_for(make, tmp_path, monkeypatch):
    need("numba")
    monkeypatch.setattr(compiling, "_SECONDS_TO_COMPILE", 150 * 15e-6)  # numba from about step 150
    data, outcomes = nn.data.moons(20), []
    for parts in ([120], [7, 53, 60]):
        losses = []
        for i, epochs in enumerate(parts):
            nn.seed(1)
            model = make()
            optimizer = nn.optim.Adam(model.parameters(), 0.05)
            if i:
                nn.load(model, tmp_path / "run", optimizer)
            losses += nn.fit(model, nn.MSELoss(), optimizer, *data, epochs, 8).loss
            nn.save(model, tmp_path / "run", optimizer)
        outcomes.append((losses, model.state_dict()))
    np.testing.assert_equal(*outcomes)


def test_threads_predict_with_one_model():
    class Waiting(nn.Module):
        """The first thread in leaves while the others are still before the dropout."""

        def forward(self, x):
            inside.wait(10)
            if x[0, 0]:
                first_is_done.wait(10)
            return x

    def predict(k):
        answer = nn.predict(model, np.full((1, 50), k))
        first_is_done.set()
        return answer

    model = nn.Sequential(Waiting(), nn.Dropout(0.5))
    inside, first_is_done = threading.Barrier(4), threading.Event()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(predict, range(4)))
    assert [np.unique(answer).tolist() for answer in answers] == [[0], [1], [2], [3]]
    assert all(module.training for module in model.modules())


class WarmingUp(nn.Module):
    def __init__(self):
        self.calls = 0

    def forward(self, output, y):
        self.calls += 1
        return nn.functional.mse_loss(output, y) * min(1, self.calls / 20)


def warming_up_in_a_closure():
    log = []

    def loss_fn(output, y):
        log.append(len(y))
        return nn.functional.mse_loss(output, y) * min(1, len(log) / 20)

    return loss_fn


@pytest.mark.parametrize("make_loss", [WarmingUp, warming_up_in_a_closure])
def test_measuring_a_loss_leaves_its_state_alone(make_loss):
    x = np.linspace(0, 1, 20, dtype=np.float32)[:, None]
    fitted = nn.Linear(1, 1)
    by_hand = copy.deepcopy(fitted)
    optimizer, loss_fn, losses = nn.optim.SGD(by_hand.parameters(), 0.5), make_loss(), []
    for batch in np.split(x, 5):
        optimizer.zero_grad()
        losses.append(loss_fn(by_hand(batch), 3 * batch))
        losses[-1].backward()
        optimizer.step()
    optimizer = nn.optim.SGD(fitted.parameters(), 0.5)
    history = nn.fit(fitted, make_loss(), optimizer, x, 3 * x, 1, 4, shuffle=False)
    assert fitted.weight.item() == by_hand.weight.item()
    assert history.loss[0] == pytest.approx(np.mean([loss.item() for loss in losses]))
