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

PARTS = ("#status", "#answers", "#network", "#loss", "#accuracy", "#deltas", "#picture")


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
        assert page.inner_text("#status").startswith("epoch 6:")
        last = [page.inner_html(part) for part in PARTS]
        page.keyboard.press("Home")
        assert page.inner_text("#status").startswith("epoch 0:")
        assert all(page.inner_html(part) != then for part, then in zip(PARTS, last, strict=True))
        page.click("#loss text:text-is('4')")
        assert page.inner_text("#status").startswith("epoch 4:")
        page.click("#play")
        page.wait_for_selector("#status:has-text('epoch 6:')")
        page.wait_for_selector("#play:text-is('Play')")
        assert [page.inner_html(part) for part in PARTS] == last


def test_a_neuron_can_be_pointed_at_and_followed(path):
    write(path, classifier(hidden=4), nn.BCEWithLogitsLoss(), nn.data.moons(40))
    with opened(path, dark=True) as page:
        whole, deltas = page.inner_html("#answers"), page.inner_html("#network")
        page.select_option("#lines", "weights")
        assert page.inner_html("#network") != deltas and page.locator(".neuron").count() == 5
        page.locator(".neuron").nth(1).hover()
        assert "this neuron" in page.inner_text("#answers-note")
        assert page.locator(".link.chosen").count() == 3
        page.hover("h1")
        assert page.inner_html("#answers") == whole
        page.locator(".neuron").nth(1).click()
        page.hover("h1")
        page.fill("#moment", "1")
        assert "this neuron" in page.inner_text("#answers-note")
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
    assert frame["loss"] == pytest.approx(loss.item(), rel=1e-3)  # the page keeps four digits
    assert frame["errors"] == pytest.approx(abs(output.grad.ravel()), rel=1e-3)
    assert frame["network"][0]["sizes"] == pytest.approx(np.linalg.norm(z.grad, axis=0), rel=1e-3)


def test_no_delta_is_shown_below_what_learns(path):
    model = classifier()
    model[0].freeze()
    write(path, model, nn.BCEWithLogitsLoss(), nn.data.xor())
    frozen, head = data_of(path)["frames"][-1]["network"]
    assert not any(frozen["sizes"]) and all(head["sizes"])


def test_it_trains_exactly_as_fit_does(path):
    data, states = nn.data.moons(40), []
    for train in (nn.fit, lambda *args: nn.report(*args, path=path)):
        nn.seed(1)
        model = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.Dropout(), nn.Linear(3, 1))
        train(model, nn.MSELoss(), nn.optim.Adam(model.parameters()), *data, 2)
        states.append(model.state_dict() | {"next": nn.data.moons(1)[0]})
    assert same(*states)


def test_every_kind_of_model_gets_a_page_that_works(tmp_path):
    (x, y), _ = nn.data.digits()
    classes, squares = nn.CrossEntropyLoss(), nn.MSELoss()
    convolution = nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(72, 10))
    words = nn.Sequential(nn.Embedding(10, 2), nn.Flatten(), nn.Linear(4, 10))
    cases = [
        (classifier(64, 5, 10), classes, (x, y), ".neuron"),
        (convolution, classes, (x.reshape(-1, 1, 8, 8), y), ".samples img"),
        (words, classes, (np.column_stack([y, y]), y), ".samples .bar"),
        (classifier(outputs=3), classes, nn.data.blobs(30), ".neuron"),
        (classifier(1, 4, 10), classes, (x[:, 20:21], y), ".samples .bar"),
        (classifier(1), squares, nn.data.noisy_curve(), "#answers polyline"),
        (classifier(3, 4, 2), squares, (x[:, 20:23], x[:, 28:30]), ".samples .bar"),
        (nn.MLP(2, [2, 1], "tanh"), squares, nn.data.xor(), ".neuron"),
        (nn.Linear(2, 1), lambda a, y: abs(a - y).mean(), nn.data.xor(), ".neuron"),
    ]
    for i, (model, loss_fn, data, _) in enumerate(cases):
        write(tmp_path / f"{i}.html", model, loss_fn, data, 1, lr=0.05)
    with opened(tmp_path / "0.html") as page:
        for i, (*_, part) in enumerate(cases):
            page.goto((tmp_path / f"{i}.html").as_uri())
            assert page.locator(part).count(), cases[i][0]
            page.locator(part).first.dispatch_event("pointerenter")
            assert page.locator("#picture svg").is_visible()
            assert not re.search("NaN|undefined", page.inner_html("main"))


def test_a_run_that_diverges_still_gets_its_page_and_names_stay_text(path):
    model, title = nn.Sequential(nn.Linear(1, 4), nn.Linear(4, 1)), "</script><b>$title 权重"
    with pytest.raises(nn.Diverged):
        write(path, model, nn.MSELoss(), nn.data.noisy_curve(20), 30, lr=9, title=title)
    with opened(path) as page:
        assert page.inner_text("h1") == title
        assert "NaN or inf in epoch" in page.inner_text("#ending")
        assert "not finite" in page.inner_text("#status")
        assert page.locator("#picture svg").is_visible()


def test_with_patience_it_opens_at_the_epoch_that_was_kept(path):
    x, y = nn.data.moons(40)
    options = {"validation": (x, 1 - y), "patience": 2}
    history = write(path, classifier(), nn.BCEWithLogitsLoss(), (x, y), 20, **options)
    assert data_of(path)["kept"] == np.argmin(history.val_loss) + 1 < history.epochs


def test_moments_are_dropped_until_it_fits(path, monkeypatch):
    monkeypatch.setattr(sys.modules["nn.show.report"], "MOST_BYTES", 200_000)
    write(path, classifier(), nn.BCEWithLogitsLoss(), nn.data.xor(), 15)
    epochs = [frame["epoch"] for frame in data_of(path)["frames"]]
    assert path.stat().st_size <= 200_000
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
    assert [frame["epoch"] for frame in data_of(path)["frames"]] == [0, 2, 8]
