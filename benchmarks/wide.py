"""Time every op, layer, loss and optimizer beside PyTorch, and then the tools: python benchmarks/wide.py"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

import autograd as ag
import nn

rng = np.random.default_rng(0)


def seconds(function, budget=0.05):
    times, end = [], time.perf_counter() + budget
    while time.perf_counter() < end or len(times) < 3:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def both_ways(function, leaves):
    def run():
        for leaf in leaves:
            leaf.grad = None
        function(*leaves).sum().backward()

    return run


def stepping(optimizer, w):
    return lambda: (optimizer.zero_grad(), w.sum().backward(), optimizer.step())


def op_rows():
    """Name, and a function of the library and two square matrices."""
    unary = "abs sqrt square reciprocal exp expm1 log log1p sin cos tan arcsin arctan"
    unary += " sinh tanh arctanh sum mean max std var trace tril diag"
    for name in unary.split():
        yield name, lambda m, a, b, name=name: getattr(m, name)(a)
    for name in "add multiply divide maximum hypot arctan2 logaddexp matmul".split():
        yield name, lambda m, a, b, name=name: getattr(m, name)(a, b)
    for name in "cumsum cumprod prod".split():
        yield name, lambda m, a, b, name=name: getattr(m, name)(a + 0.5, 1)
    for name in "norm inv det".split():
        yield (
            name,
            lambda m, a, b, name=name: getattr(m.linalg, name)(
                a / len(a) + m.eye(len(a), dtype=a.dtype)
            ),
        )
    yield from {
        "power": lambda m, a, b: a**b,
        "cube": lambda m, a, b: (a - 0.5) ** 3,
        "where": lambda m, a, b: m.where(a > b, a, b),
        "clip": lambda m, a, b: m.clip(a, 0.3, 0.6),
        "concatenate": lambda m, a, b: m.concatenate([a, b]),
        "stack": lambda m, a, b: m.stack([a, b]),
        "slice": lambda m, a, b: a[1:, ::2],
        "rows": lambda m, a, b: a[np.arange(len(a)) // 2],
        "flip": lambda m, a, b: m.flip(a, (0,)),
        "roll": lambda m, a, b: m.roll(a, 1, 0),
        "tile": lambda m, a, b: m.tile(a, (2, 1)),
        "sort": lambda m, a, b: np.sort(a) if m is np else m.sort(a)[0],
        "einsum": lambda m, a, b: m.einsum("ij,kj->ik", a, b),
    }.items()


def cases(n):
    """Name, our function, PyTorch's."""

    def leaves(*shapes):
        arrays = [rng.uniform(0.1, 0.9, shape).astype(np.float32) for shape in shapes]
        return [[kind(x, requires_grad=True) for x in arrays] for kind in (ag.Tensor, torch.tensor)]

    for name, f in op_rows():
        pairs = zip((np, torch), leaves((n, n), (n, n)), strict=True)
        yield name, *(both_ways(lambda a, b, m=m, f=f: f(m, a, b), xs) for m, xs in pairs)
    flat, images = (n, n), (n // 8, 6, 20, 20)
    layers = dict.fromkeys(
        "ReLU Sigmoid Tanh LeakyReLU ELU GELU Softplus Dropout".split(), ((), flat)
    )
    layers |= {
        "Softmax": ((1,), flat),
        "LogSoftmax": ((1,), flat),
        "Linear": ((n, n), flat),
        "LayerNorm": ((n,), flat),
    }
    layers |= {
        "BatchNorm1d": ((n,), flat),
        "BatchNorm2d": ((6,), images),
        "Conv2d": ((6, 12, 3, 1, 1), images),
    }
    layers |= {"MaxPool2d": ((2,), images), "AvgPool2d": ((2,), images)}
    for name, (args, shape) in layers.items():
        yield (
            name,
            *(
                both_ways(getattr(m, name)(*args), xs)
                for m, xs in zip((nn, torch.nn), leaves(shape), strict=True)
            ),
        )
    labels, targets = rng.integers(0, n, n), rng.random(flat, np.float32)
    sides = [(nn, np.asarray), (torch.nn, torch.from_numpy)]
    tokens = np.tile(labels, (8, 1))
    tables = [(m.Embedding(n, n), to(tokens)) for m, to in sides]
    yield "Embedding", *(both_ways(lambda w, e=e, i=i: e(i), [e.weight]) for e, i in tables)
    for name in "MSELoss L1Loss BCELoss BCEWithLogitsLoss NLLLoss CrossEntropyLoss".split():
        y = labels if name in ("NLLLoss", "CrossEntropyLoss") else targets
        losses = [(getattr(m, name)(), to(y)) for m, to in sides]
        yield (
            name,
            *(
                both_ways(lambda x, f=f, y=y: f(x, y), xs)
                for (f, y), xs in zip(losses, leaves(flat), strict=True)
            ),
        )
    for name in "SGD RMSprop Adam AdamW".split():
        pairs = zip((nn.optim, torch.optim), leaves(flat), strict=True)
        yield name, *(stepping(getattr(m, name)([w], lr=1e-6), w) for m, (w,) in pairs)
    x = rng.random(min(n, 100))
    yield (
        "hessian",
        lambda: ag.hessian(lambda x: np.tanh(x * x).sum())(x),
        lambda: torch.autograd.functional.hessian(
            lambda x: torch.tanh(x * x).sum(), torch.tensor(x)
        ),
    )
    yield (
        "gradcheck",
        lambda: ag.gradcheck(np.tanh, x),
        lambda: torch.autograd.gradcheck(torch.tanh, torch.tensor(x, requires_grad=True)),
    )


def tools(folder):
    def chain(length):
        y = x = ag.Value(0.5)
        for _ in range(length // 2):
            y = (y * x).tanh()
        return y

    def command(*words):
        return lambda: subprocess.run(
            [sys.executable, "-c", *words], check=True, capture_output=True, cwd=folder
        )

    small, large, (x, y) = chain(10), chain(100_000), nn.data.digits()[0]
    model, loss_fn = (
        nn.Sequential(
            nn.Linear(64, 2000), nn.ReLU(), nn.Linear(2000, 2000), nn.ReLU(), nn.Linear(2000, 10)
        ),
        nn.CrossEntropyLoss(),
    )
    little, main = (
        nn.Sequential(nn.Linear(64, 20), nn.ReLU(), nn.Linear(20, 10)),
        "from nn.cli import main; main()",
    )
    return {
        "import numpy": command("import numpy"),
        "import autograd, nn": command("import autograd, nn"),
        "draw 10 nodes": lambda: ag.draw(small).svg(),
        "draw 100,000 nodes": lambda: ag.draw(large).svg(),
        "explain 10 nodes": lambda: ag.explain(small).text(),
        "explain 100,000 nodes": lambda: ag.explain(large).text(),
        "nn.draw, 4 million weights": lambda: nn.draw(model, loss_fn, x[:64], y[:64]).svg(),
        "nn.diagnose, the same": lambda: nn.diagnose(model, loss_fn, x[:64], y[:64]),
        "save, the same": lambda: nn.save(model, folder / "model.safetensors"),
        "load, the same": lambda: nn.load(model, folder / "model.safetensors"),
        "fit, 1,800 steps of 64-20-10": lambda: nn.fit(
            little, loss_fn, nn.optim.SGD(little.parameters()), x, y, 40, progress=False
        ),
        "chalkgrad explain": command(main, "explain", "x*y", "x=1", "y=2"),
        "chalkgrad draw": command(main, "draw", "x*y", "x=1", "y=2"),
        "chalkgrad train xor": command(main, "train", "xor"),
    }


if __name__ == "__main__":
    for n in (24, 400):
        ratios = {name: seconds(theirs) / seconds(ours) for name, ours, theirs in cases(n)}
        mean = np.exp(np.mean(np.log([*ratios.values()])))
        print(
            f"\nAt {n} x {n}, PyTorch's time over ours, forward and backward (geometric mean {mean:.2f}):"
        )
        print(
            ", ".join(f"{name} {ratios[name]:.2f}" for name in sorted(ratios, key=ratios.get)),
            flush=True,
        )
    with tempfile.TemporaryDirectory() as folder:
        for name, function in {} if "--no-tools" in sys.argv else tools(Path(folder)).items():
            print(f"{name:32}{1e3 * seconds(function, 0.5):9.1f} ms", flush=True)
