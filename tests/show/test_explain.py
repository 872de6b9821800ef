"""The worked solution, and names of every kind in every format."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings

import autograd as ag
import nn
from autograd.show.render import render
from tests.conftest import missing
from tests.op_cases import CASES, bound, parts
from tests.show.models import AWKWARD, cards, neuron, noise, olah, texts


def test_olahs_example_line_by_line():
    e, _, _ = olah()
    assert (
        str(ag.explain(e))
        == """Given
  a = 2
  b = 1

Forward pass
  v1 = a + b = 2 + 1 = 3
  v2 = b + 1 = 1 + 1 = 2
  e = v1·v2 = 3·2 = 6

Backward pass, where δ(v) = ∂e/∂v
  δ(e) = 1
  1. e → v1   ∂e/∂v1 = v2   1 × 2 = 2   δ(v1) = 2
  2. e → v2   ∂e/∂v2 = v1   1 × 3 = 3   δ(v2) = 3
  3. v2 → b   ∂v2/∂b = 1    3 × 1 = 3   δ(b) = 3 so far, waiting for 1 more
  4. v1 → a   ∂v1/∂a = 1    2 × 1 = 2   δ(a) = 2
  5. v1 → b   ∂v1/∂b = 1    2 × 1 = 2   δ(b) = 3 + 2 = 5

Gradients
  ∂e/∂a = 2
  ∂e/∂b = 3 + 2 = 5"""
    )


def test_the_ordinary_solution_is_the_key_to_the_blanks():
    loss, w, _ = neuron()
    exercise, key = (ag.explain(loss, blanks=b, focus=w, check=True) for b in (True, False))
    for asked, answered in zip(exercise.text().split("\n"), key.text().split("\n"), strict=True):
        pattern = ".+".join(map(re.escape, " ".join(asked.split()).split("____")))
        assert re.fullmatch(pattern, " ".join(answered.split()))
    for answer in ("0.214", "0.321", "1.92", "1.6"):
        assert answer not in exercise.text() + exercise.latex()


def test_check_puts_the_measured_slope_beside_the_gradient():
    loss, w, _ = neuron()
    assert re.search(r"= 1\.92 +measured slope 1\.92\n", ag.explain(loss, check=True).text())
    assert (w.data, w.grad) == (0.8, 0)


def test_check_measures_and_does_not_copy():
    wrong = ag.elementwise("cube", lambda x: x**3, lambda y, x: 2 * x**2)
    text = ag.explain(wrong(ag.Value(2.0, "x")), check=True).text()
    assert re.search(r"∂x = 8 +measured slope 12, which disagrees", text)
    assert "not measured" in ag.explain(ag.Value(0.0).relu(), check=True).text()


@pytest.mark.parametrize("seed", range(4))
def test_check_agrees_with_a_float32_network(seed):
    nn.seed(seed)
    model = nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Dropout(0.2), nn.Linear(5, 2))
    loss = nn.CrossEntropyLoss()(model(noise(4, 3)), [0, 1, 1, 0])
    text = ag.explain(loss, check=True).text()
    assert len(re.findall(r"it is (\S+); measured slope \1$", text, re.MULTILINE)) == 4
    assert "∂loss/∂0.weight" in text


def test_ten_paths_are_listed_and_the_rest_counted():
    y = x = ag.Value(1.0, "x")
    for _ in range(6):
        y = y + y
    paths = ag.explain(y, focus=x).text().split("As a sum over paths\n")[1].splitlines()
    assert len(paths) == 12
    assert paths[10:] == ["  54 more paths:  54", f"  ∂y/∂x = {'1 + ' * 10}54 = 64"]


def test_a_long_solution_is_cut_short():
    y = x = ag.Value(1.0)
    for _ in range(2000):
        y = (y + y) / 2
    text = ag.explain(y, focus=x, check=True).text()
    assert len(text.splitlines()) < 250
    assert "... and 3,900 more" in text
    assert "countless more paths" in text


def test_where_names_come_from():
    model = nn.Sequential(nn.Linear(1, 1))
    scale, shifts = ag.Tensor(2.0, "gain", True), [ag.Tensor(1.0, requires_grad=True)]
    record = ag.trace((model(np.ones((1, 1))) * scale + shifts[0]).sum())
    names = {record.names(node) for node in record.nodes}
    assert names >= {"0.weight", "0.bias", "gain", "shifts[0]", "v1", "L"}


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_shows_as_typed(name):
    loss, _, _ = olah(("a", name))
    picture = ag.draw(loss)
    assert cards(picture)[name][1] == "δ 5"
    held_together = rf"[(‘]?{re.escape(name)}[)’]?"
    assert re.search(rf"∂loss/∂{held_together} = 3 \+ 2", ag.explain(loss).text())
    plain = ElementTree.fromstring(render(picture.source, "svg"))
    assert name in [text.text for text in plain.iterfind(".//{*}text")]
    page = picture.player().page
    assert page.count("</script>") == 2
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert re.search(rf"δ\({held_together}\) = 3 \+ 2", data["pictures"]["0"]["frames"][-1][0])


@pytest.mark.parametrize("name", ["long" * 5000, "<&\\" * 7000, "two\nlines\0"], ids=len)
def test_a_long_or_unprintable_name_is_tamed(name):
    loss, _, _ = olah(("a", name))
    lines = texts(ag.draw(loss)) + ag.explain(loss).text().splitlines()
    assert max(map(len, lines)) < 200
    assert any(line.startswith(name[:3]) for line in lines)


def typeset(solutions, folder):
    if not shutil.which("pdflatex"):
        missing("pdflatex")
    body = "\n".join(f"\\[{solution.latex()}\\]" for solution in solutions)
    (folder / "a.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}",
        "utf-8",
    )
    command = [
        "pdflatex",
        "-no-shell-escape",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "a.tex",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]


def test_names_stay_text_in_latex(tmp_path):
    solutions = {}
    for name in [*AWKWARD, "long" * 5000]:
        loss, _, b = olah(("a", name))
        solutions[name] = ag.explain(loss**2, focus=b, check=True)
    assert r"\mathrm{{\backslash}Gamma}" in solutions[r"\Gamma"].latex()
    assert r"\mathrm{\{w\}}" in solutions["{w}"].latex()
    assert r"\text{权}" in solutions.pop("权重").latex()  # that takes XeLaTeX, or a notebook
    typeset(solutions.values(), tmp_path)


def test_the_latex_of_every_op_compiles(tmp_path):
    solutions = [ag.explain(neuron()[0], blanks=True), ag.explain(ag.Value(1e-9) ** 2 * np.inf)]
    for case in CASES.values():

        @settings(max_examples=1)
        @given(case.inputs)
        def add(case, inputs):
            f, tensors = bound(case.f, inputs)
            result = parts(f(*tensors))[0]
            solutions.append(ag.explain(result, np.ones(result.shape)))

        add(case)
    assert len(solutions) > len(CASES)
    typeset(solutions, tmp_path)
