import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

import nn
from tests.conftest import missing, need
from tests.networks.trials import GRID, outcomes, trial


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
