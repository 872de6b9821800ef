import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest

import nn
from tests.conftest import missing, need
from tests.networks.trials import GRID, cut_short, outcomes, trial


def test_every_combination_is_tried_and_one_that_diverges_loses_no_other():
    trials = nn.sweep(trial, GRID)
    assert [tuple(t.settings.values()) for t in trials][:3] == [(0.01, 2), (0.01, 5), (0.1, 2)]
    assert [type(t.result) for t in trials] == [nn.History] * 4 + [nn.Diverged] * 2
    assert outcomes(seed=1) == outcomes(seed=1) != outcomes(seed=2)


def test_the_callers_random_numbers_are_left_alone():
    expected = nn.data.moons(2)[0].tolist()
    nn.seed(0)
    outcomes()
    assert nn.data.moons(2)[0].tolist() == expected


def test_threads():
    with ThreadPoolExecutor(3) as pool:
        assert outcomes(pool) == outcomes()


def test_processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert outcomes(pool) == outcomes()


def test_mpi():
    need("mpi4py")
    mpiexec = shutil.which("mpiexec", path=Path(sys.executable).parent) or missing("mpich")
    program = [sys.executable, "-m", "mpi4py.futures", "-m", "tests.networks.trials"]
    done = subprocess.run(
        [mpiexec, "-n", "3", *program],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"UCX_TLS": "self,sm", "PYTHONUTF8": "1"},  # shared memory, and no network
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert str(outcomes()) in done.stdout, done.stderr


@pytest.mark.parametrize("values", [0.1, "adam", []])
def test_a_grid_takes_lists(values):
    with pytest.raises(ValueError, match="list of values to try for lr"):
        nn.sweep(trial, {"lr": values})


POOLS = {
    "serial": nullcontext,
    "threads": lambda: ThreadPoolExecutor(1),
    "processes": lambda: ProcessPoolExecutor(1, multiprocessing.get_context("spawn")),
}


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.parametrize("kind", POOLS)
def test_a_sweep_that_is_cut_short_keeps_its_finished_trials(kind, error, tmp_path):
    grid = {"number": range(8), "error": [error], "log": [tmp_path]}
    with POOLS[kind]() as pool, pytest.raises(error) as caught:
        nn.sweep(cut_short, grid, pool)
    began = sorted(int(file.name) for file in tmp_path.iterdir())
    assert [t.result for t in caught.value.trials] == [10 * n for n in began if n != 2]
    assert ".trials" in caught.value.__notes__[-1]
    if error is KeyboardInterrupt or kind == "serial":  # else a pool may have begun the next
        assert began == [0, 1, 2]


def test_an_error_cancels_the_trials_that_wait():
    futures = []

    class Busy(Executor):
        def submit(self, *call):
            futures.append(Future())
            if len(futures) == 1:
                futures[0].set_exception(OSError())
            return futures[-1]

    with pytest.raises(OSError):
        nn.sweep(trial, GRID, Busy())
    assert [future.cancelled() for future in futures] == [False] + [True] * 5


def test_ctrl_c_ends_a_fit_in_another_thread():
    training, endings = threading.Event(), []

    def endless(first):
        if first:
            training.wait()
            raise KeyboardInterrupt
        model = nn.Linear(2, 1)
        run = (model, nn.MSELoss(), nn.optim.SGD(model.parameters(), 0.1), *nn.data.xor())
        nn.fit(*run, 100_000, callbacks=[lambda *_: training.set()], progress=False, jit=False)
        endings.append("finished")

    with ThreadPoolExecutor(2) as pool, pytest.raises(KeyboardInterrupt) as caught:
        nn.sweep(endless, {"first": [True, False]}, pool)
    assert caught.value.trials == endings == []
    assert len(nn.sweep(trial, GRID)) == 6  # the next sweep is not stopped
