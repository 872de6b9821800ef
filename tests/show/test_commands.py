"""`chalkgrad draw` and `chalkgrad explain`, as someone at a terminal types them."""

import io
import re
import shlex
import sys

import pytest

import autograd as ag
import nn
from nn.cli import main
from tests.show.models import neuron


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


@pytest.mark.parametrize(
    ("line", "last"),
    [
        ('"(a + b) * (b + 1)" a=2 b=1', "∂L/∂b = 3 + 2 = 5"),
        ("x^3 x=2", "∂L/∂x = 12"),
        ("2*x^2+1 x=3", "∂L/∂x = 12"),
        ("-x^2 x=3", "∂L/∂x = −6"),
        ("-h*x h=1 x=-2", "∂L/∂x = −1"),
        ("--(x) x=1", "∂L/∂x = 1"),
        ("3*w w = 0.8", "∂L/∂w = 3"),
        ('a*b "a = 2, b = 3"', "∂L/∂b = 2"),
        ('"f(x) = x² − 3·x" x=1/2', "∂f/∂x = −3 + 1 = −2"),
        ('"sin(pi*x)" x=1', "∂L/∂x = −3.14"),
        ("√x x=4", "∂L/∂x = 0.25"),
        ("3*lambda lambda=1e-3", "∂L/∂λ = 3"),
        ("1/x x=0", "∂L/∂x = −inf"),
        ("x^9^9^9^9 x=2", "∂L/∂x = inf"),
        ('"exp(x)" --digits 6 x=1', "∂L/∂x = 2.71828"),
        ("x^3 x=2 --check", "∂L/∂x = 12   measured slope 12"),
        ("x^3 x=2 --blanks", "∂L/∂x = ____"),
        ("x*y+x x=2 y=3 --focus x", "∂L/∂x = 3 + 1 = 4"),
        ('"(a + b) * (b + 1)" a=2 b=1 --forward-from b', "∂L/∂b = 2 + 3 = 5"),
        ('"z = 2*x; z^2" x=3 --forward-from z --check', "∂L/∂z = 12   measured slope 12"),
        ("x^3 x=2 --latex", r"\end{aligned}"),
    ],
)
def test_explain(run, line, last):
    status, out, err = run(f"explain {line}")
    assert (status, out.splitlines()[-1].strip(), err) == (0, last, "")


@pytest.mark.parametrize("out", ["", "new/neuron.png", "neuron.html"])
def test_draw(run, tmp_path, out):
    flag = f"--out {out}" * bool(out)
    status, said, err = run(f'draw "sigmoid(w*x + b)" w=0.8 {flag} x=1.5 b=-0.4')
    written = tmp_path / said.removeprefix("Wrote ").strip()
    assert (status, err, written) == (0, "", tmp_path / (out or "backward.svg"))
    assert (b"PNG" if out.endswith("png") else b"0.321") in written.read_bytes()


@pytest.mark.parametrize("command", ["draw", "explain"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('"f(x)" x=1', "no function called f"),
        ('"x(x + 1)" x=1', "write x*(...)"),
        ("x*y x=1", "y has no value"),
        ("x x=1 y=2", "does not use it"),
        ("x x=1 x=2", "two values"),
        ("x x=abc", "Cannot read 'x=abc'"),
        ("x x=1,5", "Cannot read 'x=1,5'"),
        ("x + y x=1 y=2", "in quotes"),
        ("2x x=1", "with a *"),
        ('"1if x else 2" x=1', "not arithmetic"),
        ('"sin^2(x)" x=1', "sin is a function"),
        ('"max(x)" x=1', "takes 2"),
        ('"x # 2" x=1', "not an operator"),
        ('""', "Cannot read"),
        ("1+2", "no variable"),
        ("x.real x=1", "not arithmetic"),
        ("\"open('ran', 'w').close()\"", "not arithmetic"),
        ("x x=1 --focus q", "one of the variables"),
        ("x x=1 --digits 0", "from 1 to 17"),
        pytest.param("x+" * 50_000 + "x x=1", "The limit is 1,000", id="long"),
        pytest.param("(" * 400 + "x" + ")" * 400 + " x=1", "nested", id="brackets"),
        pytest.param("-" * 900 + "x x=1", "nested", id="minuses"),
        pytest.param("x^" * 400 + "x x=1", "nested", id="powers"),
        pytest.param("x." * 490 + "x x=1", "not arithmetic", id="dots"),
    ],
)
def test_bad_input_gets_one_line(run, tmp_path, recwarn, command, line, message):
    status, out, err = run(f"{command} {line}")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert len(err) < 250
    assert not recwarn.list
    assert not list(tmp_path.iterdir())


def test_a_file_that_cannot_be_written(run, tmp_path):
    (tmp_path / "taken.svg").mkdir()
    for out in ("a.jpg", "taken.svg"):
        status, _, err = run(f"draw x*x x=1 --out {out}")
        assert (status, err.count("\n"), out in err) == (1, 1, True)


def on_a_windows_console(action):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", console)
        patch.setattr(sys, "stderr", console)
        action()
    return console.buffer.getvalue().decode("cp1252")


def test_a_console_without_greek_gets_plain_aligned_text():
    out = on_a_windows_console(lambda: main(["explain", "σ(w*λ)^2", "w=1", "λ=-2"]))
    assert out.isascii()
    assert "dL/dlambda = 0.025" in out
    steps = re.findall(r"^ +\d\. .*", out, re.MULTILINE)
    assert len(steps) == 4
    assert len({step.index("delta(") for step in steps}) == 1


def test_everything_prints_on_such_a_console(tmp_path):
    loss, _, _ = neuron()
    deep = nn.MLP(1, [2] * 12, "sigmoid")

    def everything():
        print(ag.explain(loss), ag.trace(loss), ag.trace(loss).steps, ag.draw(loss))
        print(nn.diagnose(deep, nn.MSELoss(), [[1.0]], [[1.0, 1.0]]))
        main(["explain", "权*2"])
        main(["draw", "x*x", "x=1", "--out", str(tmp_path / "权.svg")])

    out = on_a_windows_console(everything)
    assert all(part in out for part in ("dloss/dw", "vanishing", "has no value", "Wrote"))
