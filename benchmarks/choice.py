"""How much longer `nn.fit` takes when it picks its own back end than with the best `jit=`.

python benchmarks/choice.py [MODEL ...]

Each run has a process of its own and an empty cache, and compiling counts. Times are processor time.
"""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

import nn


def dense(inputs, hidden):
    return nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, 1))


def convolution():
    return nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(144, 1))


# The model, a sample's shape, and the batch size.
MODELS = {
    "2-16-1": (lambda: dense(2, 16), (2,), 10),
    "784-30-1": (lambda: dense(784, 30), (784,), 10),
    "convolution": (convolution, (1, 8, 8), 10),
    "Values": (lambda: nn.MLP(2, [8, 1]), (2,), 4),
}
STEPS = [100, 300, 1_000, 10_000, 35_000, 55_000, 100_000, 1_000_000]
CHOICES = ["False", "numpy", "numba"]
"""From the quickest to start to the quickest to run."""


def seconds(model, steps, choice):
    make, shape, batch = MODELS[model]
    per_epoch = min(steps, 1_000)
    x = np.random.default_rng(0).normal(size=(per_epoch * batch, *shape)).astype(np.float32)
    y = np.sin(x.reshape(len(x), -1)[:, :1])
    net, jit = make(), {"None": None, "False": False}.get(choice, choice)
    optimizer = nn.optim.SGD(net.parameters(), 0.001)
    start = time.process_time()
    nn.fit(net, nn.MSELoss(), optimizer, x, y, steps // per_epoch, batch, jit=jit, progress=False)
    return time.process_time() - start


def in_a_process(*words):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"XDG_CACHE_HOME": cache, "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, __file__, "--one", *map(str, words)]
        return float(subprocess.check_output(command, env=environment))


def table(model):
    choices = CHOICES
    for steps in STEPS:
        tried = choices if steps >= 10_000 else [each for each in choices if each != "numba"]
        times = {choice: in_a_process(model, steps, choice) for choice in tried}
        best, default = min(times, key=times.get), in_a_process(model, steps, "None")
        choices = choices[choices.index(best) :]  # one that is overtaken stays behind
        ratio = default / times[best]
        print(f"{model:12}{steps:10,}{default:8.2f} s {ratio:5.2f}× jit={best}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(seconds(sys.argv[2], int(sys.argv[3]), sys.argv[4]))
    else:
        for model in sys.argv[1:] or MODELS:
            table(model)
