"""What `chalkgrad train` does only for a table: its flags, and its score in the table's own terms."""

import shlex
from argparse import ArgumentParser, Namespace, _ActionsContainer

import numpy as np

import nn
from autograd.inspection.notation import counted, some
from nn.data.tables.columns import Numbers, figure
from nn.data.tables.sheet import read_sheet
from nn.data.tables.table import Table
from nn.data.tables.words import quoted

_LISTS = {
    "ignore": "columns to leave out",
    "words": "columns to take as categories; for the target, as classes",
    "numbers": "columns to take as numbers; for the target, to estimate",
}
_FLAGS = ("target", *_LISTS, "fraction", "decimal", "encoding")


def add_table_flags(command: ArgumentParser) -> None:
    """Add the flags that stand for the arguments of `nn.data.table`."""
    group = command.add_argument_group("for a CSV file")
    group.add_argument("--target", metavar="NAME", help="the column to learn")
    for name, meaning in _LISTS.items():
        group.add_argument(f"--{name}", nargs="+", action="extend", metavar="NAME", help=meaning)
    group.add_argument("--fraction", type=float, help="the share of rows to hold out (default 0.2)")
    add_reading_flags(group)


def add_reading_flags(command: _ActionsContainer) -> None:
    """Add the flags that settle a doubt about a file."""
    flag = command.add_argument
    flag("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    flag("--encoding", metavar="NAME", help="the file's character set, such as cp1250")


def table_flags(options: Namespace) -> str:
    """Those that were given, as they would be typed."""
    words = []
    for name in _FLAGS:
        if (given := getattr(options, name)) is not None:
            words += [f"--{name}", *(given if name in _LISTS else [str(given)])]
    return shlex.join(words)


def read_table(options: Namespace) -> Table:
    """The table that the flags ask for. Its summary is printed."""
    if options.target is None:
        names = list(map(quoted, read_sheet(options.data, [], options.encoding).columns))
        raise ValueError(f"Name the column to learn, with --target. There are {some(names, 20)}.")
    nn.seed(options.seed)
    given = {name: getattr(options, name) for name in _FLAGS}
    return nn.data.table(options.data, **{name: x for name, x in given.items() if x is not None})


def score_lines(model: nn.Module, table: Table, samples: int | None) -> list[str]:
    """How good the answers are, beside the best that can be done without looking at the inputs."""
    target, (x, y) = table.encoding.target, table.training
    parts = {"training": (x[:samples], y[:samples]), "held-out": table.test}
    lines = []
    for name, (x, y) in parts.items():
        outputs = nn.predict(model, x)
        if isinstance(target, Numbers):
            error, plain = (target.deviation * np.abs(off).mean() for off in (outputs - y, y))
            unit = f" {target.unit}" if target.unit else ""
            score = f"{target.name} is off by {figure(error, 3)}{unit} on average"
            baseline = f"always answering the mean: {figure(plain, 3)}"
        else:
            commonest = int(np.argmax(target.shares))
            score = f"accuracy {np.mean(outputs.argmax(1) == y):.2%}"
            word = quoted(target.words[commonest])
            baseline = f"always answering {word}: {np.mean(y == commonest):.2%}"
        lines.append(f"{counted(len(x), f'{name} row')}: {score} ({baseline})")
    return lines
