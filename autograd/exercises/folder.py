"""A class's sheets as files: to print, with their keys, and as pages that mark themselves."""

import os
from collections.abc import Sequence
from pathlib import Path

from autograd.exercises import as_html, as_latex
from autograd.exercises.kinds import problems, require_sheet_number
from autograd.exercises.sheet import Sheet


def write_folder(
    folder: str | os.PathLike[str], kinds: Sequence[str], seed: int = 0, count: int = 1
) -> list[Path]:
    """Write `count` sheets, each with one problem of each kind. Returns the files."""
    require_sheet_number("The count", count)
    streams = [problems(kind, seed) for kind in dict.fromkeys(kinds)]
    sheets = [Sheet(seed, n, [next(each) for each in streams]) for n in range(1, count + 1)]
    texts = {
        "sheets.html": as_html.sheets(sheets),
        "keys.html": as_html.keys(sheets),
        "sheets.tex": as_latex.sheets(sheets),
        "keys.tex": as_latex.keys(sheets),
    }
    texts |= {f"practice-{sheet.number:02}.html": as_html.practice(sheet) for sheet in sheets}
    folder = Path(folder).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    return [folder / name for name in texts]
