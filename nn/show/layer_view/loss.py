"""What the loss passes back, and for a classifier the same class by class.

A formula is printed only if it gives the δ that the engine found.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import nn.loss_functions as functions
from autograd import ops
from autograd.inspection.arithmetic import Equation, Number, Sheet
from autograd.inspection.notation import Math
from autograd.ops import Array
from autograd.show import NumberFormat
from autograd.show.scene import FAINT, INK, Span
from nn import losses
from nn.inspection import Pass, flat
from nn.running import as_array
from nn.show.layer_view.rows import delta_span

SLOPES_OF_THE_OUTPUT = (ops.sigmoid, ops.tanh)
"""Their slope can be worked from the output that the table shows."""


class _Form(NamedTuple):
    text: str
    redo: Callable[[Array, Array], Array]
    of_softmax: bool = False


_SOFTMAX = _Form("p − y", lambda p, y: p - y, of_softmax=True)
_FORMS = [
    (losses.CrossEntropyLoss, functions.cross_entropy, _SOFTMAX),
    (losses.QuadraticLoss, functions.quadratic_loss, _Form("ŷ − y", lambda a, y: a - y)),
    (losses.MSELoss, functions.mse_loss, _Form("2·(ŷ − y)", lambda a, y: 2 * (a - y))),
    (losses.L1Loss, functions.l1_loss, _Form("sign(ŷ − y)", lambda a, y: np.sign(a - y))),
    (losses.NLLLoss, functions.nll_loss, _Form("−y", lambda _, y: -y)),
    (
        losses.BCELoss,
        functions.binary_cross_entropy,
        _Form("(ŷ − y)/(ŷ·(1 − ŷ))", lambda a, y: (a - y) / (a * (1 - a))),
    ),
    (
        losses.BCEWithLogitsLoss,
        functions.binary_cross_entropy_with_logits,
        _Form("σ(ŷ) − y", lambda a, y: ops.sigmoid(a) - y),
    ),
]


class LossRule:
    """∂L/∂ŷ for the whole batch, as `text`. `count` is how many terms the loss is the mean of."""

    def __init__(self, run: Pass) -> None:
        self.run, self.text, self.count = run, "∂L/∂ŷ", 1
        self.form: _Form | None = None
        self.outputs: Array = np.zeros(0)
        self.targets: Array = np.zeros(0)
        self.deltas: Array = np.zeros(0)
        nodes = flat(run.output)
        if isinstance(run.output, tuple | list | dict) or not all(map(run.trace.follows, nodes)):
            return
        self.outputs = np.asarray(as_array(run.output), float)
        self.deltas = np.reshape(
            [run.trace.grads[x] for x in nodes if run.trace.follows(x)], self.outputs.shape
        )
        self.targets = _as_targets(run.y, self.outputs)
        for kind, function, form in _FORMS:
            if self.targets.size and (isinstance(run.loss_fn, kind) or run.loss_fn is function):
                self._try(form)

    def _try(self, form: _Form) -> None:
        said = ops.softmax(self.outputs, axis=(-1,)) if form.of_softmax else self.outputs
        expected = form.redo(said, self.targets)
        for count in (1, len(self.outputs), self.outputs.size):
            if np.allclose(self.deltas * count, expected, rtol=1e-3, atol=1e-6):
                self.form, self.count, self.outputs, self.deltas = (
                    form,
                    count,
                    said,
                    expected / count,
                )
                loose = form.text.endswith(" − y")
                whole = f"({form.text})" if loose else form.text
                self.text = form.text if count == 1 else f"{whole}/{count}"
                return

    @property
    def reduction(self) -> str:
        """How the terms that the loss's formula gives become one number, if there are several."""
        if self.count > 1:
            return f"the mean of {self.count:,}"
        kind = getattr(self.run.loss_fn, "reduction", None)
        return f"the {kind} over the batch" if kind and len(self.run.y) > 1 else ""

    @property
    def takes_softmax(self) -> bool:
        """Whether `outputs` are the probabilities p that the loss makes of the model's scores."""
        return self.form is not None and self.form.of_softmax

    @property
    def has_classes(self) -> bool:
        """Whether each sample has a row of outputs, and one of them is the right one."""
        rows = self.targets.ndim == 2 and self.targets.shape[1] > 1
        return rows and bool(
            np.isin(self.targets, (0, 1)).all() and (self.targets.sum(1) == 1).all()
        )


class ClassTable:
    """One sample's output and δ for each class, or for the `most` with the largest δ.

    If the last layer is `activated`, a further column takes δ back through its activation.
    """

    def __init__(
        self, rule: LossRule, sample: int, pen: NumberFormat, activated: bool, most: int
    ) -> None:
        self.arriving = "arriving" if activated else "δ"
        """The heading for ∂L/∂ŷ."""
        self.rule, self.targets = rule, rule.targets[sample]
        outputs, deltas = rule.outputs[sample], rule.deltas[sample]
        self.label = int(np.argmax(self.targets))
        ranked = np.argsort(-np.where(self.targets, np.inf, np.abs(deltas)), kind="stable")
        self.classes: list[int] = sorted(ranked[:most].tolist())
        sheet = Sheet(pen.digits, pen.blanks)
        self.said = {i: sheet.number(outputs[i]) for i in self.classes}
        self.deltas = {i: sheet.answer(deltas[i]) for i in self.classes}
        self.lines: dict[Number, Equation] = {}
        """How a reader gets each δ from the numbers to its left."""
        if form := rule.form:
            for i in self.classes:
                operands = [self.said[i], sheet.number(self.targets[i])]
                self.lines[self.deltas[i]] = sheet.equation(
                    "", operands, lambda a, y: form.redo(a, y) / rule.count, self.deltas[i]
                )
        self.columns = {self.arriving: self.deltas}
        if activated:
            self.columns["δ"] = {i: self._through_the_activation(sheet, i) for i in self.classes}
        self.loss: Math | None = None
        """−log p = L, where one sample makes the whole loss."""
        if rule.takes_softmax and len(rule.targets) == 1:
            own = sheet.number(-np.log(outputs[self.label]))
            if np.isclose(own.value, rule.run.trace.value(rule.run.trace.root), 1e-3, 1e-6):
                self.loss = sheet.equation(
                    "−log {}", [self.said[self.label]], lambda p: -np.log(p), own
                ).math

    def _through_the_activation(self, sheet: Sheet, i: int) -> Number:
        def redo(arriving: Array, a: Array) -> Array:
            return np.asarray(arriving * self.rule.run.output.op.local(0, a, [None], {}))

        operands = [self.deltas[i], self.said[i]]
        line = sheet.equation("", operands, redo, redo(*(x.value for x in operands)))
        self.lines[line.result] = line
        return line.result

    def _delta_cell(self, delta: Number) -> Span:
        span = delta_span(delta)
        is_rough = delta in self.lines and self.lines[delta].sign != "="
        return span._replace(text=f"≈ {span.text}") if is_rough else span

    def cells(self) -> list[list[Span]]:
        """A heading and a row for each class: its number, its output and its δ."""
        letter = "p" if self.rule.takes_softmax else "ŷ"
        if len(self.columns) > 1:
            letter = "a = ŷ"
        rows = [[Span(text, FAINT) for text in ("class", letter, *self.columns)]]
        for i in self.classes:
            right = i == self.label
            row = [Span(f"{i} ✓" if right else str(i), INK, right), Span(self.said[i].math.text)]
            rows.append(row + [self._delta_cell(column[i]) for column in self.columns.values()])
        return rows


def _as_targets(y: Array, outputs: Array) -> Array:
    """The targets in the outputs' shape, where a label is a row of 0s with one 1. Else nothing."""
    if y.size == outputs.size:
        return np.asarray(y, float).reshape(outputs.shape)
    if outputs.ndim == 2 and y.size == len(outputs):
        return np.asarray(y.reshape(-1, 1) == np.arange(outputs.shape[1]), float)
    return np.zeros(0)
