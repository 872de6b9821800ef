"""What the library offers so that the lessons need no helpers of their own."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import autograd as ag
import nn


def test_save_makes_the_folder_closes_the_figure_and_returns_it(tmp_path):
    figure, picture = nn.plot.weights(nn.Linear(4, 2), "Mine"), ag.draw(ag.Value(2) * 3)
    for name, shown in [("plot", figure), ("drawing", picture)]:
        assert nn.plot.save(shown, tmp_path / name / "a.png") is shown
        assert (tmp_path / name / "a.png").read_bytes().startswith(b"\x89PNG")
    assert figure.get_suptitle().startswith("Mine: ")
    assert not plt.fignum_exists(figure.number)
    with pytest.raises(TypeError, match=r"nn\.save"):
        nn.plot.save(nn.Linear(1, 1), tmp_path / "a.png")


def test_enlarged_digits_are_blocks_inside_a_blank_border():
    for (small, labels), (large, same) in zip(nn.data.digits(), nn.data.digits(28), strict=True):
        expected = np.zeros((len(small), 28, 28), np.float32)
        expected[:, 2:-2, 2:-2] = np.kron(small.reshape(-1, 8, 8), np.ones((3, 3)))
        np.testing.assert_array_equal(large, expected.reshape(-1, 784), strict=True)
        np.testing.assert_array_equal(labels, same)
    assert nn.data.digits(9)[0][0].shape == (1438, 81)
    with pytest.raises(ValueError, match="at least 8"):
        nn.data.digits(7)


def test_batches_last_for_many_epochs_as_a_dataloader_does():
    nn.seed(0)
    loader = nn.data.batches(range(10), range(10), 4)
    first, second = (np.concatenate([x for x, _ in loader]).tolist() for _ in range(2))
    assert len(loader) == 3
    assert first != second and sorted(first) == sorted(second) == list(range(10))
