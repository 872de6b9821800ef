"""Keeping numpy's matrix products to one thread for a while.

After a product, BLAS's other threads stay busy for a tenth of a second, in case another comes. They
would take the core that native code needs for its second thread.
"""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

lazy from threadpoolctl import ThreadpoolController

_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


@functools.cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the last of several threads to leave lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
