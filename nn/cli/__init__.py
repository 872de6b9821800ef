"""The `chalkgrad` command: `train` and `predict`, `draw` or `explain` a formula, or set an `exercise`."""

import argparse
import sys
from collections.abc import Sequence

import autograd as ag
from autograd.inspection.notation import printable
from nn.cli import exercise, formula, play, predict, train
from nn.training import Diverged


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(prog="chalkgrad", description="See backpropagation at work.")
    parser.add_argument("--version", action="version", version=f"chalkgrad {ag.__version__}")
    commands = parser.add_subparsers(required=True, title="commands")
    play.add_command(commands)
    train.add_command(commands)
    predict.add_command(commands)
    formula.add_commands(commands)
    exercise.add_command(commands)
    words = list(map(formula.not_a_flag, sys.argv[1:] if arguments is None else arguments))
    options, left_over = parser.parse_known_args(words or ["--help"])
    # Values may come after a flag too: draw "x*y" --out a.svg x=1 y=2
    if left_over and (not hasattr(options, "values") or any(w.startswith("--") for w in left_over)):
        parser.error(f"unrecognized arguments: {' '.join(left_over)}")
    options.values = [*getattr(options, "values", ()), *left_over]
    try:
        options.run(options)
    except (ValueError, OSError, RuntimeError, MemoryError, Diverged) as error:
        print(printable(f"chalkgrad: {str(error) or type(error).__name__}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("chalkgrad: stopped by Ctrl-C", file=sys.stderr)
        return 130
    return 0
