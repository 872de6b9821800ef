"""Losses as modules. `loss_functions.py` has the formulas.

Each takes `reduction="mean"`, "sum" or "none".
"""

from collections.abc import Callable
from typing import ClassVar

from numpy.typing import ArrayLike

from autograd import Tensor
from nn.arguments import Input, Result
from nn.loss_functions import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    cross_entropy,
    hinge_loss,
    known_reduction,
    l1_loss,
    mse_loss,
    nll_loss,
    quadratic_loss,
)
from nn.module import Buffer, Module

Weights = ArrayLike | Tensor | None


class Loss(Module):
    """A loss function with its settings."""

    function: ClassVar[Callable[..., Result]]
    formula: str
    """What pictures call it."""

    def __init__(self, reduction: str = "mean") -> None:
        self.reduction = known_reduction(reduction)

    def forward(self, input: Input, target: Input) -> Result:
        return type(self).function(input, target, self.reduction)


class MSELoss(Loss):
    """(ŷ − y)² for each element."""

    function, formula = mse_loss, "(ŷ − y)²"


class L1Loss(Loss):
    """|ŷ − y| for each element."""

    function, formula = l1_loss, "|ŷ − y|"


class QuadraticLoss(Loss):
    """½‖ŷ − y‖² for each sample. The first axis counts the samples, if there are two or more axes."""

    function, formula = quadratic_loss, "½‖ŷ − y‖²"


class HingeLoss(Loss):
    """max(0, 1 − y·score), for targets of −1 and 1."""

    function, formula = hinge_loss, "max(0, 1 − y·ŷ)"


class _WeightedLoss(Loss):
    weight: Buffer | None = None

    def __init__(self, reduction: str = "mean", *, weight: Weights = None) -> None:
        super().__init__(reduction)
        if weight is not None:
            self.weight, self.formula = Buffer(weight), f"weighted {self.formula}"


class BCELoss(_WeightedLoss):
    """−y·log ŷ − (1 − y)·log(1 − ŷ) for probabilities ŷ, times each element's `weight`."""

    formula = "cross-entropy"

    def forward(self, input: Input, target: Input) -> Result:
        return binary_cross_entropy(input, target, self.reduction, weight=self.weight)


class BCEWithLogitsLoss(_WeightedLoss):
    """BCELoss for raw scores. It applies the sigmoid itself. `pos_weight` scales the term of y = 1."""

    formula = "cross-entropy of σ(ŷ)"
    pos_weight: Buffer | None = None

    def __init__(
        self, reduction: str = "mean", *, weight: Weights = None, pos_weight: Weights = None
    ) -> None:
        super().__init__(reduction, weight=weight)
        if pos_weight is not None:
            self.pos_weight, self.formula = Buffer(pos_weight), f"weighted {type(self).formula}"

    def forward(self, input: Input, target: Input) -> Result:
        return binary_cross_entropy_with_logits(
            input, target, self.reduction, weight=self.weight, pos_weight=self.pos_weight
        )


class NLLLoss(_WeightedLoss):
    """−log p of the right class, given log-probabilities (samples, classes) and labels.

    `weight` has a number for each class. Samples with the label `ignore_index` do not count.
    """

    formula = "−ŷ[y]"
    ignore_index: int | None = None

    def __init__(
        self, reduction: str = "mean", *, weight: Weights = None, ignore_index: int | None = None
    ) -> None:
        super().__init__(reduction, weight=weight)
        self.ignore_index = ignore_index

    def forward(self, input: Input, target: Input) -> Result:
        return nll_loss(
            input, target, self.reduction, weight=self.weight, ignore_index=self.ignore_index
        )


class CrossEntropyLoss(_WeightedLoss):
    """−log softmax(scores) of the right class. Targets are labels, or a probability for each class.

    `label_smoothing` is the share of each target that is spread evenly over all the classes.
    `weight` and `ignore_index` are as in NLLLoss.
    """

    formula = "−log softmax(ŷ)[y]"
    ignore_index: int | None = None
    label_smoothing = 0.0

    def __init__(
        self,
        reduction: str = "mean",
        *,
        weight: Weights = None,
        ignore_index: int | None = None,
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(reduction, weight=weight)
        self.ignore_index, self.label_smoothing = ignore_index, label_smoothing
        if label_smoothing:
            self.formula = f"smoothed {self.formula}"

    def forward(self, input: Input, target: Input) -> Result:
        return cross_entropy(
            input,
            target,
            self.reduction,
            weight=self.weight,
            ignore_index=self.ignore_index,
            label_smoothing=self.label_smoothing,
        )
