"""Copy as Python, for a network: a program that takes the steps of a run, and ends at its numbers."""

from collections.abc import Callable
from functools import partial

from nn.module import Module
from nn.play.network.recipe import DIGITS, OPTIMIZERS, OWN_FILE, STARTS, TOYS, Changes, Weight
from nn.play.network.run import Run

_PROGRAM = """import itertools

import nn

nn.seed({seed})
{data}
model = nn.Sequential(
{modules}
)
for layer in model:
    if isinstance(layer, nn.Linear):
        {start}
        nn.init.zeros_(layer.bias)
loss_fn = nn.{loss}()
optimizer = {optimizer}
epochs = itertools.repeat(nn.data.batches(x, y, {batch}))
batches = itertools.chain.from_iterable(epochs)


def train(steps):
    for inputs, targets in itertools.islice(batches, steps):
        optimizer.zero_grad()
        loss_fn(model(inputs), targets).backward()
        optimizer.step()


{history}
print(nn.evaluate(model, loss_fn, x, y))
nn.draw(model, loss_fn, x[{rows}], y[{rows}], lr=optimizer.lr).save("backward.html")
"""


def program_of(run: Run, changes: Changes, steps: int, sample: int) -> str:
    settings = run.settings
    rate = f"lr={settings.rate!r}"
    return _PROGRAM.format(
        seed=settings.seed,
        data=_data(run),
        modules="\n".join(f"    {_module(module)}," for module in run.model),
        start=_call("nn.init", STARTS[settings.start], "layer.weight"),
        loss=type(run.loss_fn).__name__,
        optimizer=_call("nn.optim", OPTIMIZERS[settings.optimizer], "model.parameters()", rate),
        batch=run.batch_size,
        history="\n".join(_history(run, changes, steps)),
        rows=f"{sample}:{sample + 1}",
    )


def _data(run: Run) -> str:
    if run.settings.data == OWN_FILE:
        line = f"(x, y), test = nn.data.table({run.settings.file_name!r}, {run.settings.target!r})"
    elif run.settings.data == DIGITS:
        line = "(x, y), test = nn.data.digits()"
    else:
        line = f"x, y = {_call('nn.data', TOYS[run.settings.data])}"
    return f"{line}\ny = nn.data.one_hot(y)" if run.is_one_hot else line


def _module(module: Module) -> str:
    return f"nn.{type(module).__name__}({module.extra_repr()})"


def _call(module: str, choice: Callable[..., object], *first: str) -> str:
    """A call of one of the recipe's choices, with the arguments that it has been given there."""
    function = partial(choice)
    keywords = [f"{name}={value!r}" for name, value in function.keywords.items()]
    arguments = [*first, *map(repr, function.args), *keywords]
    return f"{module}.{function.func.__name__}({', '.join(arguments)})"


def _history(run: Run, changes: Changes, steps: int) -> list[str]:
    lines, reached = [], 0
    for step, made in sorted(changes.items()):
        if step > reached:
            lines.append(f"train({step - reached})")
        lines += [f"{_name(run, what)} = {value!r}" for what, value in made.items()]
        reached = step
    if steps > reached or not lines:
        lines.append(f"train({steps - reached})")
    return lines


def _name(run: Run, what: Weight | str) -> str:
    if not isinstance(what, Weight):
        return "optimizer.lr"
    layer, (parameter, index) = run.layers[what.layer], run.find(what)
    kind = "weight" if parameter is layer.weight else "bias"
    return f"model[{list(run.model).index(layer)}].{kind}.data{list(index)}"
