import importlib
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["MPLBACKEND"] = "Agg"
# Workers whose BLAS threads fight over the cores run a hundred times slower.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
# A job that a shell starts in the background ignores Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)


def missing(what):
    """The full suite may skip nothing. The README's quick run skips what it was not given."""
    if os.environ.get("CHALKGRAD_FULL_TESTS"):
        pytest.fail(f"the full suite needs {what}")
    pytest.skip(f"needs {what}")


def need(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        missing(module)


def downloaded(name):
    import nn  # only now, so that numpy finds the thread counts above

    try:
        return getattr(nn.data, name.replace("-", "_"))(download=False)
    except FileNotFoundError:
        missing(f"{name} in CHALKGRAD_DATA")


@pytest.fixture(scope="session")
def torch():
    torch = need("torch")
    torch.set_num_threads(1)
    return torch


@pytest.fixture(
    scope="module",
    params=["chromium-projector", "chromium-phone", "firefox-projector", "firefox-phone"],
)
def running_screen(request, tmp_path_factory):
    from tests.screens import started  # which imports this file

    with started(*request.param.split("-"), tmp_path_factory.mktemp("profile")) as screen:
        yield screen


@pytest.fixture
def screen(running_screen):
    """Each browser at each size. Its pages have to work offline, and without an error."""
    running_screen.complaints.clear()
    yield running_screen
    running_screen.settle()
    assert running_screen.complaints == []


@pytest.fixture(scope="session")
def web_root(tmp_path_factory):
    """A folder that holds the exported playground."""
    from tests.play.exported import exported_once  # which imports this file

    return exported_once(tmp_path_factory)
