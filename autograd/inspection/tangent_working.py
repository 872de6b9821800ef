"""The working for a sweep of forward mode, where it differs from that for a backward pass."""

import numpy as np

from autograd import ops
from autograd.graph import Node
from autograd.inspection import formula, notation
from autograd.inspection.formula import Term
from autograd.inspection.notation import ATOM, BLANK, SUM, Math, fill, words
from autograd.inspection.trace import Step
from autograd.inspection.working import Working

# These are linear in each input, so they do to a tangent what they do to its node.
_LINEAR = {
    *(ops.matmul, ops.einsum, ops.reduce_sum, ops.reduce_mean, ops.cumsum),
    *(ops.reshape, ops.transpose, ops.broadcast_to, ops.astype, ops.index, ops.scatter),
}


class TangentWorking(Working):
    """Writes the lines for a `TangentTrace`."""

    def of(self, name: Math) -> Math:
        """τ(v)"""
        return fill("τ({})", name, latex=r"\tau_{{{}}}")

    def final_name(self, node: Node) -> Math:
        """∂L/∂w, or τ(L) where a direction makes the two differ."""
        return self.partial(node, self.trace.start) if self.seeded_with_one else self.delta(node)

    def meaning(self, of: Math) -> Math:
        """What the tangent of a node is: ∂v/∂w, or that along a direction."""
        start = self.trace.start
        name, seed = self.name(start).within(ATOM), self.trace.grads[start]
        if self.seeded_with_one:
            return fill("∂{}/∂{}", of, name)
        if np.ndim(seed) == 0:
            return fill("{} × ∂{}/∂{}", self.delta(start), of, name)
        if np.all(seed == 1):
            cause = fill("{}{}{}", words("every element of "), name, words(" moves by 1"))
        else:
            cause = fill("{}{}{}", name, words(" moves in the direction "), self.delta(start))
        return fill("{}{}{}{}", words("how fast "), of, words(" moves as "), cause)

    def rule(self, step: Step) -> Math:
        """∂a/∂z = a·(1 − a), or for an op on whole arrays, τ(W) @ x"""
        if step.op.elementwise:
            return super().rule(step)
        return BLANK if self.format.blanks else self._whole_array_rule(step).within(SUM)

    def _whole_array_rule(self, step: Step) -> Math:
        op, node, position = step.op, step.node, step.position
        tangent, inputs = Term(self.delta(step.input), step.delta), self.terms(node)
        moved = [*inputs[:position], tangent, *inputs[position + 1 :]]
        if op in _LINEAR:
            return formula.applied(op, moved, node.params)
        if op is ops.linear and position == 2:
            return fill("{}{}", tangent.math, self._broadcast(step))
        if op is ops.linear:  # the bias does not move
            return formula.applied(op, moved[:2], node.params)
        if op is ops.concatenate:
            return fill("{}{}", tangent.math, words(" in its place, and 0 elsewhere"))
        if op is ops.softmax:  # its Jacobian is symmetric, so one rule serves both ways
            y = Term(self.name(node), node.result)
            return formula.derivative(op, position, tangent, y, inputs, node.params)
        return fill("{}{}{}", self.local(step), words(" applied to "), tangent.math)

    def product(self, step: Step) -> Math:
        """1.5 × 0.214, or for arrays, τ(z) ⊙ ∂a/∂z"""
        if step.is_product:
            return super().product(step)
        return fill("{} ⊙ {}{}", self.delta(step.input), self.local(step), self._broadcast(step))

    def _broadcast(self, step: Step) -> Math:
        if np.shape(step.delta) == np.shape(step.passed):
            return fill("")
        return fill("{}{}", words(", broadcast to shape "), notation.shape(np.shape(step.passed)))
