"""`chalkgrad predict`: a saved model's answers for new rows, in the table's own words and units."""

import csv
import io
import math
import re
import sys
from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path

import numpy as np

import nn
from autograd.inspection.notation import counted, printable
from autograd.ops import Array
from nn.checkpoint import saved_layers
from nn.cli.recipes import ACTIVATIONS
from nn.cli.tables import add_reading_flags
from nn.data.tables.columns import Numbers
from nn.data.tables.encoding import Encoding
from nn.data.tables.numbers import NumberReader
from nn.data.tables.sheet import Sheet
from nn.files import replacing
from nn.running import as_array

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")
_STARTS_A_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def add_command(commands: _SubParsersAction[ArgumentParser]) -> None:
    """Add `predict` and its flags."""
    command = commands.add_parser(
        "predict",
        help="answer for new rows, with a model that was trained on a table",
        description="It prints the rows as CSV, each with its answer.",
    )
    flag = command.add_argument
    flag("model", type=Path, metavar="DIR", help="the folder that train wrote, or the model's file")
    flag("rows", type=Path, metavar="FILE", help="a CSV file with the columns of the inputs")
    flag("--out", type=Path, metavar="FILE", help="write the rows there, for a spreadsheet")
    add_reading_flags(command)
    command.set_defaults(run=_run)


def _run(options: Namespace) -> None:
    path = options.model.expanduser()
    path = path / "model.safetensors" if path.is_dir() else path
    if path.suffix.lower() in (".csv", ".tsv"):
        raise ValueError("The model comes first, and then the rows: chalkgrad predict DIR FILE")
    out = options.out and options.out.expanduser()
    if out and out.resolve() in (path.resolve(), options.rows.expanduser().resolve()):
        raise ValueError(f"--out would replace {out}, which is being read. Give another name.")
    if out and out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise ValueError(f"The answers are CSV. Give --out {out.with_suffix('.csv')}")
    encoding, model = nn.load_encoding(path), _model(path)
    sheet = encoding.read(options.rows, options.encoding)
    reader = NumberReader(sheet, options.decimal)
    outputs = nn.predict(model, encoding.x_of(reader))
    answers = _answers(encoding, model, outputs, reader.mark)
    _withhold(answers, sheet, encoding)
    text = _as_csv([*sheet.columns.items(), *answers.items()], sheet.separator)
    if out:
        with replacing(out) as draft:
            draft.write_text(text, "utf-8-sig")  # without the BOM, Excel garbles accents
        print(printable(f"Wrote {counted(len(outputs), 'row')} to {out}"), flush=True)
    else:
        print(printable(text), end="", flush=True)
    for note in sheet.notes:
        print(printable(note), file=sys.stderr)


def _model(path: Path) -> nn.Sequential:
    """The network that the file describes, with its weights."""
    activations = {make().describe(): make for make in ACTIVATIONS.values()}
    layers: list[nn.Module] = []
    for description in saved_layers(path):
        if sizes := re.fullmatch(r"Linear\((\d+), (\d+)\)", description):
            layers.append(nn.Linear(int(sizes[1]), int(sizes[2])))
        elif description in activations:
            layers.append(activations[description]())
        elif description.startswith("Dropout("):
            layers.append(nn.Identity())
        else:
            raise ValueError(
                f"The model has {description!r}, and predict builds only a Sequential of Linear, "
                f"Dropout, {', '.join(activations)}. In Python, use nn.load and nn.load_encoding."
            )
    model = nn.Sequential(*layers)
    nn.load(model, path)
    return model


def _answers(
    encoding: Encoding, model: nn.Sequential, outputs: Array, mark: str
) -> dict[str, list[str]]:
    """The columns to add, with numbers that have the decimal `mark`."""

    def cells(numbers: Array, decimals: int) -> list[str]:
        return [f"{x:z.{decimals}f}".replace(".", mark) for x in numbers.tolist()]

    target, answers = encoding.target, encoding.decode(outputs)
    if isinstance(target, Numbers):
        decimals = max(0, 2 - math.floor(math.log10(target.deviation)))
        unit = f" ({target.unit})" if target.unit else ""
        return {f"predicted {target.name}{unit}": cells(np.array(answers), decimals)}
    columns = {f"predicted {target.name}": list(map(str, answers))}
    if isinstance(model[-1], nn.Sigmoid):  # these outputs do not add up to 1
        return columns | {"output": cells(outputs.max(1), 3)}
    return columns | {"probability": cells(as_array(nn.functional.softmax(outputs, 1)).max(1), 3)}


def _withhold(answers: dict[str, list[str]], sheet: Sheet, encoding: Encoding) -> None:
    """Give no answer for a row that has no input at all, such as a remark."""
    inputs = [sheet.columns[sheet.find(column.name)] for column in encoding.columns]
    empty = [i for i, cells in enumerate(zip(*inputs, strict=True)) if not any(cells)]
    for cells in answers.values():
        for i in empty:
            cells[i] = ""
    if empty:
        sheet.notes.append(f"There is no input, and so no answer, in {sheet.rows_at(empty)}.")


def _as_csv(columns: list[tuple[str, list[str]]], separator: str) -> str:
    text = io.StringIO()
    rows = zip(*(map(_as_text, [name, *cells]) for name, cells in columns), strict=True)
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell such as =1+1 as a formula, unless an apostrophe comes first."""
    is_formula = cell.startswith(_STARTS_A_FORMULA) and not _PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
