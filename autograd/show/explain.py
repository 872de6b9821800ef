"""The worked solution: the forward pass, the backward pass and the gradients, line by line."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from autograd.checking.slopes import EPSILON, Slope, Verdict, confirms, judge, measure
from autograd.graph import Node, downstream
from autograd.inspection import notation
from autograd.inspection.names import is_named
from autograd.inspection.notation import SUM, Math, fill, words
from autograd.inspection.tangent_working import TangentWorking
from autograd.inspection.tangents import TangentTrace, sweep
from autograd.inspection.trace import Step, Trace, replayed, trace
from autograd.inspection.working import NumberFormat, Working
from autograd.ops import Array, Numbers
from autograd.show.paths import sum_over_paths

Row = list[Math]


@dataclass(frozen=True, repr=False)
class Explanation:
    """A worked solution. It prints as text, and a notebook typesets it."""

    sections: list[tuple[Math, list[Row]]]

    def text(self) -> str:
        """The solution as plain text, in aligned columns."""
        return self._text(str)

    def _text(self, spell: Callable[[str], str]) -> str:
        return "\n\n".join(
            "\n".join(
                [spell(title.text), *_aligned([[spell(c.text) for c in row] for row in rows])]
            )
            for title, rows in self.sections
        )

    def latex(self) -> str:
        """Mathematics for a document that uses amsmath. Put it between \\[ and \\]."""
        lines = []
        for title, rows in self.sections:
            lines.append(rf"&\underline{{{title.latex}}}")
            lines += [r"&\quad " + r" \quad ".join(c.latex for c in row if c.text) for row in rows]
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def __repr__(self) -> str:
        text = self.text()  # symbols are spelled out first, or the columns would not line up
        return text if notation.printable(text) == text else self._text(notation.spelled_out)

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"


def explain(
    loss: Node,
    seed: ArrayLike | None = None,
    *,
    focus: Node | None = None,
    forward_from: Node | None = None,
    blanks: bool = False,
    check: bool = False,
    digits: int = 3,
    max_lines: int = 100,
) -> Explanation:
    """Work through the backward pass of `loss` as one would on paper. No `.grad` changes.

    `focus` keeps the paths to one node, and sums over them. `blanks` makes an exercise of it.
    `check` nudges each input, and puts the measured slope beside the gradient. Each section is
    cut to `max_lines`.

    `forward_from=w` works through forward mode instead: the tangents that flow from `w` to `loss`.
    `seed` is then the tangent of `w`, which is 1 in every element unless you give it.
    """
    record = sweep(loss, seed, focus, forward_from)
    inner = [node for node in record.nodes if node.op is not None]
    seen = {
        id(x): (x, v) for n in inner for x, v in zip(n.inputs, n.seen, strict=True) if is_named(x)
    }
    givens = [(x, v) for x, v in seen.values() if not (record.follows(x) and x.op)]
    leaves = [x for x, _ in givens if record.follows(x)] or [loss]

    if forward_from is None:
        results, writer = leaves if focus is None else [focus], Working
        sweep_title, last_title = "Backward pass", "Gradients"
    else:
        results, writer = [loss], TangentWorking
        sweep_title, last_title = "Tangents", "Result"
    shown = [*results[:max_lines], *inner[:max_lines]]
    working = writer(record, NumberFormat(digits, blanks), shown, record.steps[:max_lines], 8)

    def given(x: object, numbers: Numbers) -> Row:
        return [fill("{} = {}", working.name(x), working.numbers.named(x, numbers).math)]

    advice = ", or choose a focus" if forward_from is None else ""

    def section[Item](
        title: Math, items: Sequence[Item], write: Callable[[Item], Row]
    ) -> tuple[Math, list[Row]]:
        rows = [write(item) for item in items[:max_lines]]
        if left := len(items) - len(rows):
            rows.append([words(f"... and {left:,} more. Raise the line limit{advice}.")])
        return title, rows

    def gradient(leaf: Node) -> Row:
        row = [fill("{} = {}", working.final_name(leaf), working.gradient(leaf))]
        return [*row, _measured(working, leaf)] if check else row

    v = fill("v")
    meaning = fill("{}{} = {}", words(f"{sweep_title}, where "), working.of(v), working.meaning(v))
    start = fill("{} = {}", working.delta(record.start), working.numbers.grad(record.start).math)
    title, steps = section(meaning, record.steps, lambda step: _step_row(working, step))
    sections = [
        section(words("Given"), givens, lambda pair: given(*pair)),
        section(words("Forward pass"), inner, lambda node: [working.forward(node)]),
        (title, [[start], *steps]),
        section(words(last_title), results, gradient),
    ]
    if focus is not None:
        sections.append(
            (words("As a sum over paths"), [[line] for line in sum_over_paths(working)])
        )
    return Explanation([(title, rows) for title, rows in sections if rows])


def _step_row(working: Working, step: Step) -> Row:
    edge = fill(
        f"{step.number}. {{}} → {{}}",
        working.name(step.sender).within(SUM),
        working.name(step.receiver).within(SUM),
        latex=rf"{step.number}.~{{}} \to {{}}",
    )
    product = working.product(step) if step.op.elementwise else fill("")
    arithmetic = working.passing(step) if step.is_product else product
    return [edge, working.rule(step), arithmetic, working.outcome(step)]


def _aligned(rows: list[list[str]]) -> list[str]:
    columns = itertools.zip_longest(*(row for row in rows if len(row) > 1), fillvalue="")
    widths = [max(map(len, column)) for column in columns] or [0]
    return [("  " + "   ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


@np.errstate(all="ignore")
def _measured(working: Working, node: Node) -> Math:
    """Measure the node's gradient or tangent by a nudge. Of an array, take the largest element."""
    record = working.trace
    grad = np.asarray(record.grads[node])
    if not (grad.size and np.size(record.grads[record.start])):
        return words("nothing to nudge")
    index = tuple(map(int, np.unravel_index(np.argmax(np.abs(grad)), grad.shape)))
    leaf, direction = node, np.zeros(grad.shape)
    direction[index] = 1
    if isinstance(record, TangentTrace):  # nudge the start, and watch that element of the result
        watched, leaf, direction = direction, record.start, np.asarray(record.grads[record.start])
        record = trace(node, watched, focus=leaf)
    start = np.array(record.value(leaf), float)
    x = float(start.flat[np.argmax(np.abs(direction))])
    affected = downstream(record.nodes, [leaf])
    base = _replay(record, affected, start)

    def change(moved: float) -> float:
        return _replay(record, affected, start + (moved - x) * direction) - base

    sizes = (np.sum(np.abs(record.grads[n] * record.value(n))) for n in affected)
    noise = EPSILON * float(np.nan_to_num(sum(sizes), posinf=0))
    dtype = np.asarray(record.grads[leaf]).dtype
    slopes: list[Slope] = []
    for slope in measure(change, x, noise):
        # A float32 gradient carries rounding of its own.
        own = 1e3 * np.finfo(dtype).eps * abs(slope.value) if dtype != np.float64 else 0
        slopes.append(slope._replace(rounding=slope.rounding + own))
        if confirms(slope, grad[index]):
            break
    verdict, value = judge(slopes, float(grad[index]))
    if verdict not in (Verdict.RIGHT, Verdict.FLAT, Verdict.WRONG):
        return words(f"not measured: {verdict.value}")
    place = (
        fill("{}{}", words(f"at {list(index)} it is "), working.format.answer(grad[index]))
        if index
        else fill("")
    )
    remark = ", which disagrees" if verdict is Verdict.WRONG else ""
    label = words("; measured slope " if index else "measured slope ")
    return fill("{}{}{}{}", place, label, working.format.answer(value), words(remark))


def _replay(record: Trace, affected: list[Node], start: Array) -> float:
    """The loss in float64, if the first of these nodes held `start`."""
    values = replayed(affected[1:], {id(affected[0]): start})
    return float(np.sum(values[id(record.root)] * record.grads[record.root]))
