"""Depth costs no recursion, and reference counting alone frees a graph."""

import gc
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import autograd as ag

MILLION = """
import autograd as ag
y = x = ag.Value(0.5)
for _ in range(250_000):
    y = (-(y * 1.0 + 0.0)).abs()
y.backward()
assert x.grad == 1 and repr(y)
del y
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_million_ops_fit_in_400_mb():
    done = subprocess.run(
        [sys.executable, "-c", MILLION], capture_output=True, text=True, check=True
    )
    assert int(done.stdout) * 1024 < 400e6


def test_a_deep_chain_of_tensors():
    y = x = ag.Tensor([1.0], requires_grad=True)
    for _ in range(100_000):
        y = y + 1
    y.backward()
    del y
    assert x.grad == 1


@pytest.mark.parametrize("kind", [ag.Value, ag.Tensor])
def test_memory_stays_flat_without_the_garbage_collector(kind):
    w = kind(1.0, requires_grad=True)

    def train(steps):
        for _ in range(steps):
            w.grad = None
            (np.tanh(w * 2 - 1) ** 2).backward()
            w.data -= 0.01 * w.grad
        return tracemalloc.get_traced_memory()[0]

    gc.disable()
    tracemalloc.start()
    try:
        early, late = train(100), train(10_000)
    finally:
        tracemalloc.stop()
        gc.enable()
    assert late - early < 20_000
