import ast
import re
import sys
import traceback

import pytest

import autograd as ag
from autograd.testing import check_engine
from tests.checking.engines import IN_A_TUPLE, Paths, Single, Stored, planted, with_backward
from tests.conftest import need

RECURSIVE = with_backward("""\
def visit(node):
    node._backward()
    for child in node._prev:
        visit(child)
self.grad = 1.0
visit(self)""")
LEVEL_BY_LEVEL = with_backward("""\
self.grad, queue = 1.0, [self]
for node in queue:
    node._backward()
    queue += [child for child in node._prev if child not in queue]""")
MARKED_TOO_SOON = with_backward("""\
order, seen, stack = [], {self}, [(self, False)]
while stack:
    node, done = stack.pop()
    if done:
        order.append(node)
        continue
    stack.append((node, True))
    stack += [(child, False) for child in node._prev if child not in seen]
    seen.update(node._prev)
self.grad = 1.0
for node in reversed(order):
    node._backward()""")
DEPTH_FIRST = [
    ("                order.append(node)\n", ""),
    ("seen.add(node)\n", "seen.add(node)\n                order.insert(0, node)\n"),
]
NEW_METHOD = "    def __neg__"

BUGS = {
    "= in +": ([("self.grad += out.grad", "self.grad = out.grad")], r"`\+=` belongs.*__add__"),
    "= for the right factor": ([("other.grad += self", "other.grad = self")], r"`\+=` belongs: b.*__mul__"),
    "= in tanh": ([("self.grad += (1", "self.grad = (1")], r"`\+=` belongs.*tanh"),
    "= in exp, under sigmoid": ([("self.grad += out.data", "self.grad = out.data")], r"`\+=` belongs.*exp"),
    "= everywhere, and recursion": ([(".grad +=", ".grad ="), RECURSIVE], r"`\+=` belongs"),
    "not reversed": ([("reversed(order)", "order")], "order is wrong"),
    "in the order of a set": ([("reversed(order)", "seen")], "order is wrong"),
    "depth first": (DEPTH_FIRST, "order is wrong: c is used twice"),
    "level by level": ([LEVEL_BY_LEVEL], "order is wrong: c is used twice"),
    "marked too soon": ([MARKED_TOO_SOON], "order is wrong: c is used twice"),
    "recursion": ([RECURSIVE], "visited twice"),
    "nothing is seen": ([("seen.add(node)", "pass")], "visited twice"),
    "L twice": ([("visit(self)\n", "visit(self)\n        order.append(self)\n")], "visited twice"),
    "no seed": ([("self.grad = 1.0", "pass")], "seed is missing"),
    "the value as the seed": ([("self.grad = 1.0", "self.grad = self.data")], "seed is wrong"),
    "grads start at 1": ([("self.grad = 0.0", "self.grad = 1.0")], "grad starts at 1"),
    "the wrong way, and each rule once": (
        [("reversed(order)", "order"), ("node._backward()", "node._backward(); node._backward = int")],
        "order is wrong",
    ),
    "rules are not called": ([("node._backward()", "node._backward")], "No operation passes"),
    "only the last rule": ([with_backward("self.grad = 1.0\nself._backward()")], "sweep stops"),
    "an input is forgotten": ([('(self, other), "*"', '(self,), "*"')], "__mul__.* has to remember"),
    "relu forgets its input": ([('(self,), "ReLU"', '(), "ReLU"')], "relu.* has to remember"),
    "the order is kept": (
        [("backward(self):", "backward(self, order=[]):"), ("order, seen = [], ", "seen = ")],
        "second is not",
    ),
    "seen by number": (
        [("node not in seen", "node.data not in seen"), ("add(node)", "add(node.data)")],
        "same number are taken for one",
    ),
    "deltas in a dict": (
        [
            (
                "self.grad += other.data * out.grad\n            other.grad += self.data * out.grad",
                "for x, k in {self: other.data, other: self.data}.items(): x.grad += k * out.grad",
            )
        ],
        "both operands of `a \\* b`",
    ),
    "no chain rule": ([("**2) * out.grad", "**2)")], "tanh.* leaves out the delta from above"),
    "no chain rule in +": ([("other.grad += out.grad", "other.grad += 1")], "__add__.* leaves out"),
    "the delta squared": ([("0) * out.grad", "0) * out.grad**2")], "relu.* only if the result's"),
    "own factor": ([("+= other.data *", "+= self.data *")], "__mul__.* for a: .*own value"),
    "a lost sign": ([("(1 - out.data**2)", "(out.data**2 - 1)")], "rule of `a.tanh.*wrong sign"),
    "tanh from its input": ([("1 - out.data", "1 - self.data")], "tanh.*input in the place of"),
    "the exponent stays": ([("(n - 1)", "n")], "__pow__.*drop by 1"),
    "no factor n": ([("+= n * self", "+= self")], "__pow__.*lacks the factor n"),
    "relu is always open": ([("(self.data > 0) * ", "")], "relu.*no local derivative"),
    "a rule is not stored": ([("out._backward = exp_rule", "pass")], "exp.*no delta arrives"),
    "the rule of * is not stored": ([("out._backward = mul_rule", "pass")], "__mul__.*no delta arrives"),
    "+ for * in a rule": ([("+= self.data * out", "+= self.data + out")], "__mul__.* is wrong for b"),
    "the number is cut": ([("self.data = data", "self.data = int(data)")], "__init__ has to keep"),
    "data for grad": ([("0) * out.grad", "0) * out.data")], "rule of `a.relu"),
    "a step inside the rule": ([("other.grad += out.grad", "other.data += out.grad")], "changes .data"),
    "rsub": ([("-self + other", "self - other")], r"value of `3 - a` \(__rsub__.*wrong way round"),
    "rtruediv": ([("self**-1 * other", "self / other")], "__rtruediv__.*wrong way round"),
    "rmul cuts the graph": (
        [("other):\n        return self * other\n", "other):\n        return Value(self.data * other)\n")],
        "rule of `3 \\* a` \\(__rmul__.*no delta arrives",
    ),
    "neg, under sub": ([("self * -1", "self * 1")], "value of `-a` .*wrong sign"),
    "* adds": ([("self.data * other.data", "self.data + other.data")], "__mul__.*computes add"),
    "relu in place": (
        [("out = Value(max(", "self.data = max(self.data, 0)\n        out = Value(max(")],
        "relu.* changes its input",
    ),
    "only past 6": ([("max(self.data, 0)", "min(max(self.data, 0), 6)")], "value of `a.relu"),
    "clipped deltas": (
        [("node._backward()", "if node._prev: node.grad = max(node.grad, -9); node._backward()")],
        "Each step is right alone",
    ),
}  # fmt: skip


def complaint(cls):
    with pytest.raises(AssertionError) as caught:
        check_engine(cls)
    assert caught.value.__context__ is None
    assert len(traceback.extract_tb(caught.tb)) == 2  # this function and check_engine
    return str(caught.value)


def lines_to_paste(text):
    return "\n".join(re.findall(r"(?m)^  (.*)", text.partition("To see it again:")[2]))


@pytest.mark.parametrize("children", [[], [IN_A_TUPLE]], ids=["set", "tuple"])
@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_named_and_its_lines_show_it(bug, children, tmp_path, capsys):
    changes, words = BUGS[bug]
    cls = planted(tmp_path, *changes, *children)
    text = complaint(cls)
    assert re.search(words, text), text
    found, expected = map(float, re.search(r"is (\S+), and should be (\S+)\.\n", text).groups())

    def printed(cls):
        exec(lines_to_paste(text), {"Value": cls})
        numbers = ast.literal_eval(capsys.readouterr().out)
        return sorted(numbers) if isinstance(numbers, set) else [numbers]

    assert printed(ag.Value) == pytest.approx([expected], rel=1e-5)
    assert printed(cls) != pytest.approx([expected], rel=1e-5)
    if "from run to run" not in text:
        assert printed(cls) == pytest.approx([found], rel=1e-5)


@pytest.mark.parametrize("bug", ["depth first", "level by level", "marked too soon", "recursion"])
def test_the_verdict_does_not_depend_on_addresses(bug, tmp_path):
    changes, words = BUGS[bug]
    cls, kept = planted(tmp_path, *changes), []
    for count in range(5):
        kept.append([cls(0.0) for _ in range(count)])
        assert re.search(words, complaint(cls))


def test_the_lines_repeat_a_run_if_the_wrong_number_moves_from_leaf_to_leaf(tmp_path):
    text = complaint(planted(tmp_path, *BUGS["seen by number"][0]))
    assert "for _ in range(1000)" in lines_to_paste(text)


def test_a_failure_found_at_random_is_shrunk(tmp_path):
    text = complaint(planted(tmp_path, *BUGS["only past 6"][0]))
    assert re.match(r"a = Value\(\S+\); L = a.relu\(\)\nprint", lines_to_paste(text))


def test_micrograd_passes_and_no_file_is_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tools = [sys.monitoring.get_tool(i) for i in range(6)]
    report = check_engine(need("micrograd.engine").Value)
    assert {"backward()", "3 / a", "a ** 0.5", "a.relu()"} <= set(report.checked)
    assert {"a ** b", "a.tanh()"} <= set(report.missing)
    assert report.expressions > 100
    assert list(tmp_path.iterdir()) == []
    assert [sys.monitoring.get_tool(i) for i in range(6)] == tools


@pytest.mark.parametrize("cls", [ag.Value, Stored, Single, Paths])
def test_right_engines_in_other_styles_pass(cls):
    assert {"backward()", "a * b", "a - b"} <= set(check_engine(cls).checked)


def test_the_engine_without_a_bug_passes_and_its_prints_are_dropped(tmp_path, capsys):
    cls = planted(tmp_path, ("visit(self)\n", "visit(self)\n        print(order)\n"))
    with ag.no_grad():
        assert "a.sigmoid()" in check_engine(cls).checked
    assert capsys.readouterr().out == ""


def test_a_half_built_engine_is_told_what_is_not_there_yet():
    class Half:
        def __init__(self, data):
            self.data = data

        def __add__(self, other):
            return Half(self.data + other.data)

        def tanh(self):
            raise NotImplementedError

        def gelu(self):
            return self

    report = check_engine(Half)
    assert report.checked == ("a + b",) and report.unknown == ("gelu",)
    assert str(report).startswith("Half: the values are right in")
    assert "\nNot there yet: backward(), a + 3, 3 + a, a * b," in str(report)
    assert "a.tanh()" in report.missing


BROKEN = {
    "raises": (
        ("math.exp(self.data)", "maths.exp(self.data)"),
        r"`L = a.exp\(\)` raises NameError.*\n.*mine.py\", line \d+, in exp\n +out = Value\(maths",
    ),
    "raises at 0": (
        ("+= other.data * out", "+= out.data / self.data * out"),
        r"raises ZeroDivisionError.*\n.*in mul_rule\n.*\nTo see it again:\n  a = Value\(0.0\)",
    ),
    "raises on a large number": (
        ("math.tanh(self.data)", "math.tanh(self.data) + 0 * math.sqrt(7 - self.data)"),
        r"raises ValueError.*\n.*in tanh",
    ),
    "exits": (("self.grad = 1.0", "raise SystemExit"), "raises SystemExit"),
    "recurses": (("-self + other", "other - self"), r"recurses without end.*\n.*\n +return other - self"),
    "recurses in the sweep": (
        ("visit(child)", "seen.clear(); visit(node)"),
        r"`L.backward\(\)` recurses without end.*\n.*in visit",
    ),
    "loops": (
        ("for node in reversed(order):", "while node := order[-1]:"),
        "does not finish.*\n.*mine.py",
    ),
    "loops on a large number": (
        ("out = Value(max(", "while self.data > 6: pass\n        out = Value(max("),
        r"does not finish.*\n.*in relu\n +while",
    ),
    "loops, and catches everything": (
        with_backward("while True:\n    try: self._backward()\n    except: pass"),
        "does not finish.*\n.*in backward",
    ),
    "no grad": (("self.grad = 0.0", "pass"), r"(?s)no attribute 'grad'.*set self.grad to 0.0.\nTo see"),
    "None for a grad": (("self.grad = 0.0", "self.grad = None"), "has to start at 0.0"),
    "^ for a power": (("out.data**2", "out.data^2"), r"written x \*\* 2"),
    "no comma": (('(self,), "exp"', '(self), "exp"'), "lack its comma"),
    "grad by another name": ((".grad", ".gradient"), r"has no \.grad"),
    "no data": ((".data", ".number"), r"has no \.data"),
    "no return": (("tanh_rule\n        return out", "tanh_rule"), "gives None.*lack its `return`"),
    "a float": (("return self * -1", "return -self.data"), "`L = -a` gives a float"),
    "a node in grad": (("+= other.data * out", "+= other * out"), "a.grad is a Value.*its .data"),
    "more arguments": (('_children=(), _op=""', "_children, _op"), r"Value\(2.0\) has to make a leaf"),
    "a rule is called": (("= add_rule", "= add_rule()"), "with no brackets"),
    "eq without hash": (
        (NEW_METHOD, f"    def __eq__(self, other):\n        return self is other\n\n{NEW_METHOD}"),
        "Leave __eq__ out",
    ),
}  # fmt: skip


@pytest.mark.parametrize("fault", BROKEN)
def test_code_that_gives_no_numbers_gets_a_message_about_itself(fault, tmp_path):
    change, words = BROKEN[fault]
    text = complaint(planted(tmp_path, change))
    assert re.search(words, text), text
    assert "checking/engines" not in text and "<expression>" not in text


def test_a_fault_in_a_plus_b_is_not_blamed_on_a_plus_3_which_is_not_there_yet():
    class Half:
        def __init__(self, data):
            self.data = data

        def __add__(self, other):
            return self.data + other.data

    assert "`L = a + b` gives a float" in complaint(Half)


def test_a_grad_that_cannot_be_set_is_no_mistake(tmp_path):
    read_only = (NEW_METHOD, f"    grad = property(lambda self: self.total)\n\n{NEW_METHOD}")
    assert "backward()" in check_engine(planted(tmp_path, (".grad", ".total"), read_only)).checked


def test_what_is_no_engine_is_refused():
    with pytest.raises(TypeError, match="the class itself"):
        check_engine(Stored(2.0))
    with pytest.raises(ValueError, match="1 or more"):
        check_engine(Stored, examples=0)

    class Bare:
        def __init__(self, data):
            self.data = data

    assert "no operator yet" in complaint(Bare)
