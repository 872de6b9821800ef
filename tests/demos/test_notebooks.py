"""Each lesson is a notebook too: `# %%` starts a cell."""

import ast
import os
import re

import pytest

from tests.conftest import need
from tests.demos.lessons import DEMOS

pytestmark = pytest.mark.slow


def as_notebook(lesson):
    v4 = need("nbformat").v4
    before, *parts = re.split(r"^# %%(.*)\n", lesson.read_text("utf-8"), flags=re.MULTILINE)
    assert not before
    cells = []
    for kind, text in zip(parts[::2], map(str.strip, parts[1::2]), strict=True):
        if kind:
            assert kind == " [markdown]" and all(line[:1] == "#" for line in text.splitlines())
            cells.append(v4.new_markdown_cell(re.sub(r"(?m)^# ?", "", text)))
        else:
            cells.append(v4.new_code_cell(text))
    return v4.new_notebook(cells=cells)


@pytest.mark.parametrize("lesson", sorted(DEMOS.glob("*.py")), ids=lambda lesson: lesson.stem)
def test_it_converts_and_each_picture_ends_its_cell(lesson):
    notebook = as_notebook(lesson)
    need("nbformat").validate(notebook)
    assert notebook.cells[0].source.startswith(f"# {int(lesson.name[:2])}. ")
    assert "## Things to try" in notebook.cells[-1].source
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        *earlier, _ = map(ast.unparse, ast.parse(cell.source).body)
        assert not any("nn.plot.save" in statement for statement in earlier)


@pytest.mark.parametrize("name", ["01_chain_rule", "09_dataflow"])  # these use no data set
def test_a_kernel_shows_each_picture_once(name, tmp_path):
    need("ipykernel")
    notebook = as_notebook(DEMOS / f"{name}.py")
    environment = os.environ | {"PYTHONPATH": str(DEMOS.parent)}
    del environment["MPLBACKEND"]  # the kernel chooses its own, which shows open figures
    need("nbclient").NotebookClient(notebook, timeout=120).execute(cwd=tmp_path, env=environment)
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        shown = [output.get("data", {}) for output in cell.outputs]
        pictures = [kinds for kinds in shown if any(kind.startswith("image/") for kind in kinds)]
        assert len(pictures) == cell.source.count("nn.plot.save("), cell.source
