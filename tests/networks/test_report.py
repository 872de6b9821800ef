"""The report, as a reader meets it in a browser."""

import json
import os
import re
import sys

import numpy as np
import pytest

import nn
from tests.browser import opened
from tests.networks.conftest import classifier, same

PARTS = (".status", ".answers", ".network", ".loss", ".accuracy", ".deltas", ".backward")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def write(path, model, loss_fn, data, epochs=3, lr=0.5, **options):
    optimizer = nn.optim.SGD(model.parameters(), lr)
    return nn.report(model, loss_fn, optimizer, *data, epochs, path=path, **options)


def data_of(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def test_everything_follows_the_slider(path):
    write(path, classifier(hidden=4), nn.BCEWithLogitsLoss(), nn.data.moons(40), 6)
    with opened(path) as page:
        assert page.inner_text(".status").startswith("epoch 6:")
        last = [page.inner_html(part) for part in PARTS]
        page.keyboard.press("Home")
        assert page.inner_text(".status").startswith("epoch 0:")
        assert all(page.inner_html(part) != then for part, then in zip(PARTS, last, strict=True))
        page.locator(".loss text:text-is('4')").last.click()
        assert page.inner_text(".status").startswith("epoch 4:")
        page.click(".timeline .play")
        page.wait_for_selector(".status:has-text('epoch 6:')")
        page.wait_for_selector(".timeline .play:text-is('Play')")
        assert [page.inner_html(part) for part in PARTS] == last


def test_a_neuron_can_be_pointed_at_and_followed(path):
    write(path, classifier(hidden=4), nn.BCEWithLogitsLoss(), nn.data.moons(40))
    with opened(path, dark=True) as page:
        whole, deltas = page.inner_html(".answers"), page.inner_html(".network")
        page.select_option("select", "weights")
        assert page.inner_html(".network") != deltas and page.locator(".neuron").count() == 5
        page.locator(".neuron").nth(1).hover()
        assert "this neuron" in page.inner_text(".answers p")
        assert page.locator(".link.chosen").count() == 3
        page.hover("h1")
        assert page.inner_html(".answers") == whole
        page.locator(".neuron").nth(1).click()
        page.hover("h1")
        page.fill(".timeline .scrub", "1")
        assert "this neuron" in page.inner_text(".answers p")
        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_its_numbers_are_the_engines(path):
    model, loss_fn, (x, y) = classifier(hidden=3), nn.BCEWithLogitsLoss(), nn.data.xor()
    write(path, model, loss_fn, (x, y))
    z = model[0](x)
    output = model[1:](z)
    loss = loss_fn(output, y)
    loss.backward()
    frame = data_of(path)["frames"][-1]
    assert frame["scores"]["training"]["loss"] == pytest.approx(loss.item(), rel=1e-3)
    own = abs(1 / (1 + np.exp(-output.data)) - y).ravel()  # p − y, without the mean's 1/4
    assert frame["errors"] == pytest.approx(own, rel=1e-3)
    assert frame["layers"][0]["sizes"] == pytest.approx(np.linalg.norm(z.grad, axis=0), rel=1e-3)


def test_the_room_goes_to_moments_and_not_to_guesses(path):
    write(path, classifier(hidden=3), nn.BCEWithLogitsLoss(), nn.data.xor())
    assert not any(frame["picture"]["guesses"] for frame in data_of(path)["frames"])


def test_no_delta_is_shown_below_what_learns(path):
    model = classifier()
    model[0].freeze()
    write(path, model, nn.BCEWithLogitsLoss(), nn.data.xor())
    frozen, head = data_of(path)["frames"][-1]["layers"]
    assert not any(frozen["sizes"]) and all(head["sizes"])


def test_it_trains_exactly_as_fit_does(path):
    data, states = nn.data.moons(40), []
    for train in (nn.fit, lambda *args: nn.report(*args, path=path)):
        nn.seed(1)
        model = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.Dropout(), nn.Linear(3, 1))
        train(model, nn.MSELoss(), nn.optim.Adam(model.parameters()), *data, 2)
        states.append(model.state_dict() | {"next": nn.data.moons(1)[0]})
    assert same(*states)


class WithFeatures(nn.Module):
    def __init__(self):
        self.body, self.head = nn.Linear(2, 3), nn.Linear(3, 1)

    def forward(self, x):
        features = self.body(x).tanh()
        return self.head(features), features


def test_every_kind_of_model_gets_a_page_that_works(tmp_path):
    (x, y), _ = nn.data.digits()
    classes, squares = nn.CrossEntropyLoss(), nn.MSELoss()
    convolution = nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(72, 10))
    words = nn.Sequential(nn.Embedding(10, 2), nn.Flatten(), nn.Linear(4, 10))
    cases = [
        (classifier(64, 5, 10), classes, (x, y), ".neuron"),
        (convolution, classes, (x.reshape(-1, 1, 8, 8), y), ".samples img"),
        (words, classes, (np.column_stack([y, y]), y), ".samples .push"),
        (classifier(outputs=3), classes, nn.data.blobs(30), ".neuron"),
        (classifier(1, 4, 10), classes, (x[:, 20:21], y), ".samples .push"),
        (classifier(1), squares, nn.data.noisy_curve(), ".answers polyline"),
        (classifier(3, 4, 2), squares, (x[:, 20:23], x[:, 28:30]), ".samples .push"),
        (nn.MLP(2, [2, 1], "tanh"), squares, nn.data.xor(), ".neuron"),
        (WithFeatures(), lambda out, y: squares(out[0], y), nn.data.xor(), ".samples .push"),
        (nn.Linear(2, 1), lambda a, y: abs(a - y).mean(), nn.data.xor(), ".neuron"),
    ]
    for i, (model, loss_fn, data, _) in enumerate(cases):
        write(tmp_path / f"{i}.html", model, loss_fn, data, 1, lr=0.05)
    with opened(tmp_path / "0.html") as page:
        for i, (*_, part) in enumerate(cases):
            page.goto((tmp_path / f"{i}.html").as_uri())
            assert page.locator(part).count(), cases[i][0]
            page.locator(part).first.dispatch_event("pointerenter")
            assert page.locator(".stage > svg").is_visible()
            assert not re.search("NaN|undefined", page.inner_html(".report"))


def test_a_run_that_diverges_still_gets_its_page_and_names_stay_text(path):
    model, title = nn.Sequential(nn.Linear(1, 4), nn.Linear(4, 1)), "</script><b>$title 权重"
    with pytest.raises(nn.Diverged):
        write(path, model, nn.MSELoss(), nn.data.noisy_curve(20), 30, lr=9, title=title)
    with opened(path) as page:
        assert page.inner_text("h1") == title
        assert "NaN or inf in epoch" in page.inner_text(".ending")
        assert "not finite" in page.inner_text(".status")
        assert page.locator(".stage > svg").is_visible()


def test_with_patience_it_opens_at_the_epoch_that_was_kept(path):
    x, y = nn.data.moons(40)
    options = {"validation": (x, 1 - y), "patience": 2}
    history = write(path, classifier(), nn.BCEWithLogitsLoss(), (x, y), 20, **options)
    assert data_of(path)["kept"] == np.argmin(history.val_loss) + 1 < history.epochs


def test_moments_are_dropped_until_it_fits(path, monkeypatch):
    monkeypatch.setattr(sys.modules["nn.show.report"], "MOST_BYTES", 400_000)
    write(path, classifier(), nn.BCEWithLogitsLoss(), nn.data.xor(), 15)
    epochs = [frame["epoch"] for frame in data_of(path)["frames"]]
    assert path.stat().st_size <= 400_000
    assert (epochs[0], epochs[-1]) == (0, 15) and 2 < len(epochs) < 16


def test_a_long_run_of_a_deep_network_stays_under_5_mb(path):
    hidden = [part for _ in range(5) for part in (nn.Linear(16, 16), nn.Tanh())]
    model = nn.Sequential(nn.Linear(2, 16), nn.Tanh(), *hidden, nn.Linear(16, 1))
    write(path, model, nn.BCEWithLogitsLoss(), nn.data.spiral(400), 60, batch_size=None)
    assert 1_000_000 < path.stat().st_size < 5_000_000


def test_a_wrong_path_is_refused_before_training(tmp_path):
    with pytest.raises(ValueError, match=r"\.html"):
        write(tmp_path / "report.png", classifier(), nn.MSELoss(), nn.data.xor())


@pytest.mark.parametrize(("epochs", "words"), [(0, "in the first epoch"), (2, "after epoch 2")])
def test_an_interrupted_run_shows_only_whole_epochs(path, epochs, words):
    class Interrupted(nn.optim.SGD):
        steps = 0

        def step(self):
            self.steps += 1
            if self.steps == 2 * epochs + 2:  # there are two batches
                raise KeyboardInterrupt
            super().step()

    def frames(kind):
        nn.seed(0)
        model = classifier()
        optimizer = kind(model.parameters(), 0.5)
        nn.report(model, nn.MSELoss(), optimizer, *nn.data.xor(), 3, 2, path=path, jit=False)
        return data_of(path)["frames"]

    assert frames(nn.optim.SGD)[: epochs + 1] == frames(Interrupted)
    assert words in data_of(path)["ending"]


def test_ctrl_c_while_writing_keeps_the_old_page_and_the_history(path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    model, data = classifier(), nn.data.xor()
    with pytest.raises(KeyboardInterrupt) as caught:
        write(path, model, nn.MSELoss(), data, validation=data)
    assert caught.value.history.val_loss[2] == nn.evaluate(model, nn.MSELoss(), *data).loss
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "old"


def test_a_large_model_gets_fewer_moments(path, monkeypatch):
    monkeypatch.setattr("nn.show.report.MOST_MEMORY", 3 * 33 * 4)
    write(path, classifier(), nn.MSELoss(), nn.data.xor(), 8)
    assert [frame["epoch"] for frame in data_of(path)["frames"]] == [0, 1, 8]


def test_an_early_stop_keeps_every_epoch_that_ran(path):
    def stop(model, history):
        return history.epochs == 25

    write(path, classifier(), nn.MSELoss(), nn.data.xor(), 100_000, lr=0.05, callbacks=[stop])
    assert [frame["epoch"] for frame in data_of(path)["frames"]] == list(range(26))


def test_a_long_run_has_forty_moments_closer_at_the_start(path):
    write(path, classifier(hidden=2), nn.MSELoss(), nn.data.xor(), 1000, lr=0.05)
    epochs = [frame["epoch"] for frame in data_of(path)["frames"]]
    assert (len(epochs), epochs[0], epochs[-1]) == (40, 0, 1000)
    assert np.diff(epochs)[:3].max() <= 8 and np.diff(epochs).max() <= 100


@pytest.mark.parametrize("labels", [np.arange(29_999) // 15_000, np.arange(29_999) % 3 == 0])
def test_the_order_of_the_rows_does_not_sway_the_score(path, labels):
    model = nn.Linear(3, 1)
    model.load_state_dict({"weight": np.zeros((1, 3)), "bias": [5.0]})  # it always says yes
    data = np.zeros((len(labels), 3)), labels.astype(float)[:, None]
    write(path, model, nn.BCEWithLogitsLoss(), data, 1, batch_size=None)
    score = data_of(path)["frames"][0]["scores"]["training"]
    assert score["accuracy"] == pytest.approx(labels.mean(), abs=0.02)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("lr", "jumps"), [(0.05, False), (0.5, False), (30, True)])
def test_a_loss_that_jumps_about_gets_a_note(path, seed, lr, jumps):
    nn.seed(seed)
    write(path, classifier(), nn.BCEWithLogitsLoss(), nn.data.moons(), 30, lr=lr)
    assert ("jumps about" in data_of(path)["ending"]) == jumps


def test_a_loss_that_ends_far_above_its_start_gets_a_note(path):
    digits, _ = nn.data.digits()
    write(path, classifier(64, 30, 10), nn.CrossEntropyLoss(), digits, 2, lr=30)
    assert "The training loss rose from 2." in data_of(path)["ending"]


def test_the_header_has_every_layer(path):
    same_size = [part for _ in range(9) for part in (nn.Linear(3, 3), nn.Tanh())]
    growing = nn.Sequential(*(nn.Linear(n, n + 1) for n in range(3, 30)))
    model = nn.Sequential(nn.Linear(2, 3), *same_size, growing, nn.Linear(30, 1))
    write(path, model, nn.MSELoss(), nn.data.xor(), 1, lr=1e-9)
    rest = [f"Linear({n}, {n + 1})" for n in range(3, 30)]
    layers = ["Linear(2, 3)", "[Linear(3, 3) → Tanh()] × 9", *rest, "Linear(30, 1)"]
    assert data_of(path)["summary"].startswith(" → ".join(layers) + " · MSELoss")


@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_a_samples_own_delta_does_not_depend_on_the_batch(path, reduction):
    model, (x, y) = classifier(), nn.data.moons(20)
    write(path, model, nn.MSELoss(reduction=reduction), (x, y), 1, lr=0.001)
    own = abs(2 * (nn.predict(model, x) - y)).ravel()
    assert data_of(path)["frames"][-1]["errors"] == pytest.approx(own, rel=1e-3)
