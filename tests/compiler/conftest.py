import functools

import pytest

import autograd as ag
from tests.conftest import need


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", params=["numpy", pytest.param("numba", marks=pytest.mark.slow)])
def jit(request):
    need(request.param)
    return functools.partial(ag.jit, backend=request.param)
