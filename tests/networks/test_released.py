"""What the first release saved or pickled loads, and goes on as it would have there."""

import copy
import json
import pickle
import zipfile

import numpy as np
import pytest

import nn
from tests.networks.released.runs import Run, new_runs, resumed
from tests.networks.released.write import HERE, MOMENTS

with zipfile.ZipFile(HERE / "pickles.zip") as archive:
    FILES = {name: archive.read(name) for name in archive.namelist()}
EXPECTED = json.loads(FILES["expected.json"])
NAMES = [key.removesuffix(".cleared") for key in EXPECTED if key.endswith(".cleared")]


def unpickled(name, moment, protocol=5):
    return Run(*pickle.loads(FILES[f"{name}.{moment}.{protocol}.pickle"]))


def assert_close(got, wanted, where=""):
    if isinstance(wanted, dict):
        assert list(got) == list(wanted), where
        for key in wanted:
            assert_close(got[key], wanted[key], f"{where}/{key}")
    elif wanted is None or isinstance(wanted, bool):
        assert got is wanted, where
    else:  # float32, on any processor
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, err_msg=where)


@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("name", NAMES)
def test_a_pickled_run_goes_on(name, moment, protocol):
    assert_close(resumed(unpickled(name, moment, protocol), moment), EXPECTED[f"{name}.{moment}"])


@pytest.mark.parametrize("name", NAMES)
def test_a_pickled_run_can_be_copied_and_pickled_again(name):
    run = pickle.loads(pickle.dumps(copy.deepcopy(unpickled(name, "read"))))
    assert_close(resumed(run, "read"), EXPECTED[f"{name}.read"])


@pytest.mark.parametrize("name", NAMES)
def test_a_pickled_run_can_be_printed_fitted_and_saved(name, tmp_path):
    model, loss_fn, optimizer, scheduler, x, y = unpickled(name, "after-update")
    assert type(model).__name__ in repr(model)
    history = nn.fit(model, loss_fn, optimizer, x, y, 2, scheduler=scheduler, progress=False)
    assert history.epochs == 2
    nn.save(model, tmp_path / "model", optimizer, scheduler)
    new = new_runs()[name]
    nn.load(new.model, tmp_path / "model", new.optimizer, new.scheduler)
    np.testing.assert_array_equal(nn.predict(new.model, x), nn.predict(model, x))


@pytest.mark.parametrize("moment", ["after-update", "read"])
@pytest.mark.parametrize("name", ["mixed", "values-sgd"])
def test_a_forgotten_zero_grad_is_still_caught(name, moment):
    run = unpickled(name, moment)
    run.backward()
    with pytest.raises(RuntimeError, match="zero_grad"):
        run.update()


@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.parametrize("moment", MOMENTS)
def test_a_write_into_a_pickled_weight_takes_effect(moment, protocol):
    model = unpickled("mixed", moment, protocol).model
    assert model.head.weight is model.embed.weight
    model.embed.weight.data[0] = 7
    assert model.state_dict()["head.weight"][0].tolist() == [7, 7, 7]


@pytest.mark.parametrize("name", ["convolution", "mixed", "values-adam"])
def test_a_saved_run_goes_on(name):
    run = new_runs()[name]
    nn.load(run.model, HERE / f"{name}.safetensors", run.optimizer, run.scheduler)
    assert_close({"losses": run.train(3), "after": run.numbers()}, EXPECTED[f"{name}.safetensors"])


def test_a_pickled_perceptron_goes_on():
    perceptron = pickle.loads(FILES["perceptron.pickle"])
    errors = perceptron.learn([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    assert_close({"errors": errors, "weight": perceptron.weight.tolist()}, EXPECTED["perceptron"])


def test_a_pickled_history_is_whole():
    history = pickle.loads(FILES["history.pickle"])
    assert {"curves": history.curves(), "repr": repr(history)} == EXPECTED["history"]
