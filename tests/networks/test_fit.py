import signal
import time

import numpy as np
import pytest

import nn
from tests.conftest import downloaded
from tests.networks.conftest import classifier, same


def train(model, data, epochs, lr=0.5, loss_fn=None, **options):
    optimizer = nn.optim.SGD(model.parameters(), lr)
    return nn.fit(model, loss_fn or nn.BCEWithLogitsLoss(), optimizer, *data, epochs, **options)


def test_it_equals_a_loop_written_by_hand():
    data, runs = nn.data.moons(50), []
    for by_hand in (False, True):
        nn.seed(1)
        model = classifier()
        optimizer = nn.optim.SGD(model.parameters(), 0.5)
        for _ in range(3 * by_hand):
            for x, y in nn.data.batches(*data, 8):
                optimizer.zero_grad()
                nn.BCEWithLogitsLoss()(model(x), y).backward()
                optimizer.step()
        train(model, data, 3 * (not by_hand), batch_size=8)
        runs.append(model.state_dict())
    assert same(*runs)


def test_validation_is_scored_in_eval_mode():
    data, (x, y) = nn.data.split(*nn.data.blobs())
    model, loss_fn = classifier(outputs=3).append(nn.Dropout(0.2)), nn.CrossEntropyLoss()
    history = train(model, data, 5, loss_fn=loss_fn, validation=(x, y))
    assert [len(curve) for curve in history.curves().values()] == [5] * 4 and model.training
    assert history.val_loss[-1] == pytest.approx(loss_fn(model.eval()(x), y).item())
    assert history.val_accuracy[-1] == np.mean(model(x).numpy().argmax(1) == y) > 0.95


@pytest.mark.parametrize(
    ("loss_fn", "outputs", "targets", "accuracy"),
    [
        (nn.BCELoss(), [[0.6], [0.3], [0.4]], [[1], [0], [1]], 2 / 3),
        (nn.BCEWithLogitsLoss(), [[0.6], [0.3], [-0.4]], [[1], [1], [1]], 2 / 3),
        (nn.HingeLoss(), [[0.2], [-3], [1]], [[1], [-1], [-1]], 2 / 3),
        (nn.QuadraticLoss(), [[0.2, 0.1], [0.7, 0.6]], [[1, 0], [0, 1]], 1 / 2),
        (nn.CrossEntropyLoss(), [[2, 1], [7, 6]], [0, 1], 1 / 2),
        (nn.MSELoss(), [[0.2], [0.7]], [[0.3], [1]], None),
    ],
)
def test_accuracy_suits_the_targets(loss_fn, outputs, targets, accuracy):
    assert nn.evaluate(nn.Identity(), loss_fn, outputs, targets).accuracy == accuracy


def test_a_short_last_batch_counts_for_what_it_is():
    model, data = classifier(), nn.data.moons(10)
    history = train(model, data, 1, lr=0, batch_size=9)
    score = nn.evaluate(model, nn.BCEWithLogitsLoss(), *data)
    assert (*history.loss, *history.accuracy) == pytest.approx(score)


def test_batch_norm_is_never_left_with_one_sample():
    model = nn.Sequential(nn.BatchNorm1d(2), nn.Linear(2, 1))
    train(model, nn.data.moons(9), 1, batch_size=4)
    assert model[0].num_batches_tracked.item() == 2


def test_patience_stops_and_goes_back_to_the_best_epoch():
    model, (x, y) = classifier(), nn.data.moons()
    history = train(model, (x, y), 50, validation=(x, 1 - y), patience=3)
    assert history.stopped == "patience"
    assert history.epochs == np.argmin(history.val_loss) + 1 + 3
    assert nn.evaluate(model, nn.BCEWithLogitsLoss(), x, 1 - y).loss == min(history.val_loss)


def test_callbacks_see_every_epoch_and_can_stop():
    seen = []
    callbacks = [lambda _, h: h.epochs == 3, lambda _, h: seen.append(h.epochs) or "not True"]
    history = train(classifier(), nn.data.xor(), 10, callbacks=callbacks)
    assert (seen, history.stopped) == ([1, 2, 3], "callback")


def test_ctrl_c_in_the_middle_of_an_update_leaves_the_last_whole_step():
    class Interrupted(nn.optim.SGD):
        def update(self, *args):
            if len(kept) == 2 and args[0].shape == (1, 8):
                signal.raise_signal(signal.SIGINT)
            return super().update(*args)

    model, kept = classifier(), []
    history = nn.fit(
        *(model, nn.MSELoss(), Interrupted(model.parameters(), 0.1), *nn.data.xor()),
        callbacks=[lambda model, _: kept.append(model.state_dict())],
    )
    assert (history.epochs, history.stopped) == (2, "interrupt")
    assert same(model.state_dict(), kept[-1])
    assert train(model, nn.data.xor(), 2).epochs == 2


@pytest.mark.parametrize(
    "make",
    [lambda: nn.Sequential(nn.Linear(1, 4), nn.Linear(4, 1)), lambda: nn.MLP(1, [2, 1], None)],
)
def test_divergence_is_diagnosed_and_leaves_the_last_finite_weights(make):
    model, data = make(), nn.data.noisy_curve(16)
    with pytest.raises(nn.Diverged, match="NaN or inf in epoch") as error:
        train(model, data, 100, lr=50, loss_fn=nn.MSELoss(), batch_size=None)
    assert error.value.findings and str(error.value.findings) in str(error.value)
    assert np.isfinite(error.value.history.loss).all()
    assert nn.evaluate(model, nn.MSELoss(), *data).loss == pytest.approx(
        error.value.history.loss[-1]
    )


@pytest.mark.parametrize("shape", [(4,), (4, 1)])
def test_a_scalar_model_learns_xor(shape):
    model, (x, y) = nn.MLP(2, [4, 1], "tanh"), nn.data.xor()
    assert train(model, (x.tolist(), y.reshape(shape).tolist()), 150, lr=1).accuracy[-1] == 1
    assert (nn.predict(model, x) > 0).tolist() == [False, True, True, False]


def test_a_scalar_model_learns_classes():
    history = train(nn.MLP(2, [3]), nn.data.blobs(30), 10, loss_fn=nn.CrossEntropyLoss())
    assert history.accuracy[-1] > 0.9


def test_a_slow_run_shows_its_progress(capsys):
    train(classifier(), nn.data.xor(), 2, callbacks=[lambda *_: time.sleep(0.3)])
    assert "2/2" in capsys.readouterr().err


def test_mistakes_are_named_before_training():
    model, data = classifier(), nn.data.xor()
    with pytest.raises(ValueError, match="Give validation"):
        train(model, data, 1, patience=2)
    with pytest.raises(ValueError, match="batch_size has to be"):
        train(model, data, 1, batch_size=0)
    with pytest.raises(ValueError, match="no parameter of this model"):
        nn.fit(model, nn.MSELoss(), nn.optim.SGD(classifier().parameters()), *data)


def test_an_optimizer_made_before_a_layer_was_replaced_is_refused():
    model, data = classifier(), nn.data.xor()
    optimizer = nn.optim.SGD(model.parameters())
    model[-1] = nn.Linear(8, 1)
    with pytest.raises(ValueError, match="after replacing"):
        nn.fit(model, nn.MSELoss(), optimizer, *data)
    assert nn.fit(model, nn.MSELoss(), nn.optim.SGD(model[-1].parameters()), *data, 1).epochs == 1


@pytest.mark.slow
def test_a_small_convolutional_network_reaches_98_5_percent_in_three_epochs():
    train, test = ((x.reshape(-1, 1, 28, 28), y) for x, y in downloaded("mnist"))
    scores = []
    for seed in range(3):  # single runs end between 98.4% and 98.9%
        nn.seed(seed)
        model = nn.Sequential(
            *(nn.Conv2d(1, 8, 5), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(8, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(256, 10)),
        )
        optimizer = nn.optim.Adam(model.parameters(), lr=0.003)
        history = nn.fit(model, nn.CrossEntropyLoss(), optimizer, *train, 3, 64, validation=test)
        scores.append(history.val_accuracy[-1])
    assert np.median(scores) >= 0.985
