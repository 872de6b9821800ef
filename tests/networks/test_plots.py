import io

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nn
from tests.networks.conftest import classifier


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def drawn(figure):
    figure.savefig(io.BytesIO(), dpi=50)
    return [ax for ax in figure.axes if ax.get_visible()]


def test_curves():
    history = nn.History([9, 1, 0.01], [0.2, 0.5, 1], [8, 2, 3], [0.1, 0.4, 0.6])
    loss, accuracy = drawn(nn.plot.curves(history))
    shown = [list(line.get_ydata()) for line in (*loss.lines, *accuracy.lines)]
    assert shown == [history.loss, history.val_loss, history.accuracy, history.val_accuracy]
    assert loss.get_yscale() == "log"
    (loss,) = drawn(nn.plot.curves({0.1: nn.History([1, 2]), "$x^$": nn.History([2])}))
    assert len(loss.get_legend().texts) == 2


def test_the_boundary_lies_where_the_model_changes_its_mind():
    model = nn.Linear(2, 1)
    model.load_state_dict({"weight": [[2, 1]], "bias": [-1.5]})
    (ax,) = drawn(nn.plot.boundary(model, *nn.data.xor()))
    line = ax.collections[0].get_paths()[0].vertices
    assert line @ [2, 1] == pytest.approx(1.5, abs=1e-3)
    for point in ax.transData.transform(nn.data.xor()[0]):
        assert not ax.get_legend().get_window_extent().contains(*point)


@pytest.mark.parametrize("make", [lambda: nn.MLP(2, [2, 1]), lambda: nn.Perceptron(2)])
def test_any_model_of_the_plane_has_a_boundary(make):
    _, ax = plt.subplots()
    assert drawn(nn.plot.boundary(make(), *nn.data.gate("or"), ax)) == [ax]
    assert [len(points.get_offsets()) for points in ax.collections[-2:]] == [1, 3]
    with pytest.raises(ValueError, match=r"\(samples, 2\)"):
        nn.plot.boundary(make(), np.ones((4, 3)), np.ones(4))


def test_weights_as_images():
    dense, filters = nn.Linear(64, 12), nn.Conv2d(2, 3, 3)
    shown = [ax.images[0].get_array() for ax in drawn(nn.plot.weights(dense))]
    assert np.array_equal(shown, dense.weight.data.reshape(12, 8, 8))
    shown = np.array([ax.images[0].get_array() for ax in drawn(nn.plot.weights(filters))])
    assert np.array_equal(shown[..., 4:], filters.weight.data[:, 1])
    assert len(drawn(nn.plot.weights(nn.Perceptron(2)))) == 1
    assert "(2 of 12)" in nn.plot.weights(dense, most=2).get_suptitle()
    with pytest.raises(TypeError, match=r"model\[0\]"):
        nn.plot.weights(classifier())


def test_the_confusion_matrix_has_a_row_for_each_true_class():
    said, labels = nn.data.one_hot([0, 1, 1, 1, 2]), [0, 0, 0, 1, 2]
    (ax,) = drawn(nn.plot.confusion(nn.Identity(), said, labels, names="abc"))
    cells = {text.get_position()[::-1]: text.get_text() for text in ax.texts}
    assert cells == {(0, 0): "1", (0, 1): "2", (1, 1): "1", (2, 2): "1"}
    assert "60.0% right" in ax.get_title()
    with pytest.raises(ValueError, match="3 classes"):
        nn.plot.confusion(nn.Identity(), said, labels, names="ab")


def test_deltas_through_training():
    model, loss_fn, (x, y) = classifier(), nn.MSELoss(), nn.data.xor()
    log = nn.plot.DeltaLog(loss_fn, x, y)
    nn.fit(model, loss_fn, nn.optim.SGD(model.parameters(), 0.1), x, y, 3, callbacks=[log])
    (ax,) = drawn(nn.plot.deltas(log))
    z = model[0](x)
    loss_fn(model[1:](z), y).backward()
    assert [len(line.get_ydata()) for line in ax.lines] == [3, 3]
    assert ax.lines[0].get_ydata()[-1] == pytest.approx(np.linalg.norm(z.grad))
    assert all(tick % 1 == 0 for tick in ax.get_xticks())


def shown_in(figure):
    return np.array([ax.images[0].get_array() for ax in drawn(figure)])


def test_three_channels_are_colour(rng):
    pixels = rng.integers(0, 200, (2, 6, 5, 3))
    for given in (pixels.astype(np.uint8), pixels.astype(float), pixels / 255):
        for arrays in (given, given.transpose(0, 3, 1, 2)):
            assert shown_in(nn.plot.images(arrays)) == pytest.approx(pixels / 255)
    centred = shown_in(nn.plot.images(pixels - 100.0))
    assert centred == pytest.approx((pixels - pixels.min()) / np.ptp(pixels))
    assert np.array_equal(shown_in(nn.plot.images(pixels[..., :1])), pixels[..., 0])
    assert shown_in(nn.plot.images(np.ones((2, 8, 3, 3)))).shape == (2, 3, 31)


@pytest.mark.parametrize("sizes", [(3, 2, 3), (8, 2, (5, 3))])
def test_filters_keep_their_signs_and_are_never_colour(sizes):
    layer = nn.Conv2d(*sizes)
    assert np.array_equal(shown_in(nn.plot.weights(layer))[..., 4:7], layer.weight.data[:, 1])
    layer.weight.data = np.abs(layer.weight.data)
    image = drawn(nn.plot.weights(layer))[0].images[0]
    assert image.norm.vmin == -image.norm.vmax and image.cmap.name != "gray_r"


@pytest.mark.parametrize(
    ("outputs", "targets", "threshold"),
    [
        ([-0.1, 0.2, 0.8, 1.1], [0, 0, 1, 1], 0.5),
        ([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1], 0.5),
        ([-0.3, -0.3, 0.3, 0.3], [0, 0, 1, 1], 0),
        ([-4, -0.1, 0.1, 4], [0, 0, 1, 1], 0),
        ([0, 0, 0.2, 0.9], [-1, -1, 1, 1], 0),
    ],
)
def test_a_single_output_is_cut_where_it_was_trained_to_be(outputs, targets, threshold):
    batch = (nn.Identity(), np.c_[outputs], np.c_[targets])
    (ax,) = drawn(nn.plot.confusion(*batch))
    assert f"100.0% right (class 1 above {threshold})" in ax.get_title()
    (ax,) = drawn(nn.plot.confusion(*batch, threshold=9))
    assert "50.0% right" in ax.get_title()
