"""`chalkgrad exercise`: sheets of problems for a class, with keys and pages that mark themselves."""

from argparse import ArgumentParser, Namespace, _SubParsersAction

from autograd.exercises import KINDS, write_folder
from autograd.inspection.notation import printable


def add_command(commands: _SubParsersAction[ArgumentParser]) -> None:
    """Add `exercise`, and its flags."""
    command = commands.add_parser("exercise", help="make problems to work by hand")
    command.add_argument(
        "--kind",
        nargs="+",
        action="extend",
        choices=list(KINDS),
        help="a sheet has one problem of each kind that is named (default: all)",
    )
    command.add_argument("--count", type=int, default=1, help="how many sheets (default 1)")
    command.add_argument("--seed", type=int, default=0, help="it decides the problems (default 0)")
    command.add_argument("--out", default="exercises", help="a folder (default exercises)")
    command.set_defaults(run=_run)


def _run(options: Namespace) -> None:
    files = write_folder(options.out, options.kind or list(KINDS), options.seed, options.count)
    pages = files[4].name + (f" to {files[-1].name}" if options.count > 1 else "")
    print(printable(f"Wrote to {files[0].parent}:"))
    print("  sheets.html, sheets.tex  to print, a sheet for each student")
    print("  keys.html, keys.tex      the worked solutions")
    print(f"  {pages}  to mark oneself, in a browser")
