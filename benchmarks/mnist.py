"""The classic 784-30-10 run on MNIST, here and in PyTorch: time, accuracy and peak memory (Unix).

python benchmarks/mnist.py [EPOCHS]
"""

import resource
import subprocess
import sys
import time

import nn


def chalkgrad(x, y, epochs, jit):
    model = nn.Sequential(nn.Linear(784, 30), nn.Sigmoid(), nn.Linear(30, 10), nn.Sigmoid())
    for parameter in model.parameters():
        nn.init.normal_(parameter)
    optimizer = nn.optim.SGD(model.parameters(), lr=3)
    nn.fit(model, nn.QuadraticLoss(), optimizer, x, y, epochs, 10, progress=False, jit=jit)
    return lambda images: nn.predict(model, images)


def pytorch(x, y, epochs):
    import torch
    from torch.nn import Linear, Sequential, Sigmoid

    torch.manual_seed(0)
    model = Sequential(Linear(784, 30), Sigmoid(), Linear(30, 10), Sigmoid())
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter)
    optimizer = torch.optim.SGD(model.parameters(), lr=3)
    x, y = torch.from_numpy(x), torch.from_numpy(y)
    for _ in range(epochs):
        for rows in torch.randperm(len(x)).split(10):
            optimizer.zero_grad()
            ((model(x[rows]) - y[rows]).square().sum() / 20).backward()
            optimizer.step()
    return lambda images: model(torch.from_numpy(images)).detach().numpy()


RUNS = {
    "PyTorch": pytorch,
    "eager": lambda *args: chalkgrad(*args, jit=False),
    "jit": lambda *args: chalkgrad(*args, jit="numpy"),
    "numba": lambda *args: chalkgrad(*args, jit="numba"),
}

if __name__ == "__main__":
    epochs, *chosen = sys.argv[1:] or ["30"]
    for name in [] if chosen else RUNS:
        subprocess.run([sys.executable, __file__, epochs, name], check=True)
    for name in chosen:
        nn.seed(0)
        (x, y), (x_test, y_test) = nn.data.mnist()
        start = time.perf_counter()
        predict = RUNS[name](x[:50_000], nn.data.one_hot(y[:50_000]), int(epochs))
        seconds, right = time.perf_counter() - start, (predict(x_test).argmax(1) == y_test).mean()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            1 << 20 if sys.platform == "darwin" else 1 << 10
        )
        print(f"{name:8}{seconds:6.1f} s, {right:.2%} right, {peak:.0f} MB", flush=True)
