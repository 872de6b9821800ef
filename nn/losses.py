"""Losses, for Tensors and for lists of Values alike. None of them broadcasts.

Each takes `reduction="mean"`, "sum" or "none".
"""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

import autograd as ag
from autograd import hooks, ops
from nn.arguments import as_dtype, as_indices, extremes
from nn.module import Module


def mse_loss(input: Any, target: Any, reduction: str = "mean") -> Any:
    """(ŷ − y)² for each element."""
    prediction, target = _alike(input, target)
    return _reduced(ops.square(prediction - target), reduction)


def l1_loss(input: Any, target: Any, reduction: str = "mean") -> Any:
    """|ŷ − y| for each element."""
    prediction, target = _alike(input, target)
    return _reduced(abs(prediction - target), reduction)


def quadratic_loss(input: Any, target: Any, reduction: str = "mean") -> Any:
    """½‖ŷ − y‖² for each sample. The first axis counts the samples, if there are two or more axes."""
    squares = hooks.as_operand(mse_loss(input, target, "none"))
    samples = len(squares) if squares.ndim > 1 else 1
    if reduction == "none":
        return squares.sum(axis=tuple(range(squares.ndim > 1, squares.ndim))) / 2
    return _reduced(squares, "sum") / (2 * samples if _known(reduction) == "mean" else 2)


def binary_cross_entropy(input: Any, target: Any, reduction: str = "mean") -> Any:
    """−y·log ŷ − (1 − y)·log(1 − ŷ), for probabilities ŷ."""
    prediction, target = _alike(input, target)
    _check_probabilities(prediction, "prediction", " Add a Sigmoid, or use BCEWithLogitsLoss.")
    _check_probabilities(target, "target")
    return _reduced(ops.binary_cross_entropy(prediction, target), reduction)


def binary_cross_entropy_with_logits(input: Any, target: Any, reduction: str = "mean") -> Any:
    """The same for raw scores. It applies the sigmoid itself, and cannot overflow."""
    scores, target = _alike(input, target)
    _check_probabilities(target, "target")
    return _reduced(ops.logistic_loss(scores, target), reduction)


def hinge_loss(input: Any, target: Any, reduction: str = "mean") -> Any:
    """max(0, 1 − y·score), for targets of −1 and 1."""
    scores, target = _alike(input, target)
    hooks.check(_check_signs, target)
    return _reduced(ops.relu(1 - scores * target), reduction)


def nll_loss(input: Any, target: Any, reduction: str = "mean") -> Any:
    """−log p of the right class, given log-probabilities (samples, classes) and labels."""
    rows, labels, shape = _rows_and_labels(input, target)
    return _reduced(-rows[np.arange(len(rows)), labels], reduction, shape)


def cross_entropy(input: Any, target: Any, reduction: str = "mean") -> Any:
    """−log softmax(scores) of the right class. Targets are labels, or a probability for each class."""
    scores, target = hooks.as_operand(input), hooks.as_operand(target)
    axis = 1 if scores.ndim > 1 else 0
    if target.shape == scores.shape and scores.ndim and scores.shape[axis] > 1:
        scores, target = _alike(scores, target)
        _check_probabilities(target, "target", " For labels, give one for each row of scores.")
        return _reduced(-(ag.log_softmax(scores, axis) * target).sum(axis=axis), reduction)
    if scores.dtype.hasobject:
        return nll_loss(ag.log_softmax(scores, axis), target, reduction)
    rows, labels, shape = _rows_and_labels(scores, target)
    return _reduced(ops.cross_entropy(rows, labels), reduction, shape)


def _alike(prediction: Any, target: Any) -> tuple[Any, Any]:
    prediction, target = hooks.as_operand(prediction), hooks.as_operand(target)
    if prediction.shape != target.shape:
        fix = f"Reshape the targets, as in y.reshape({', '.join(['-1', *map(str, prediction.shape[1:])])})."
        if prediction.size != target.size:
            fix = "For class labels, use CrossEntropyLoss or nn.data.one_hot."
        raise ValueError(
            f"The predictions have shape {prediction.shape} and the targets {target.shape}. A loss "
            f"never broadcasts, since that would pair each prediction with every target. {fix}"
        )
    return prediction, as_dtype(
        target, prediction.dtype
    ) if prediction.dtype.kind == "f" else target


def _rows_and_labels(scores: Any, labels: Any) -> tuple[Any, Any, tuple[int, ...]]:
    scores, labels = hooks.as_operand(scores), hooks.as_operand(labels)
    wanted = scores.shape[:1] + scores.shape[2:] if scores.ndim > 1 else ()
    if not scores.ndim or labels.shape != wanted:
        raise ValueError(
            f"Scores of shape {scores.shape}, which is (samples, classes, ...), need labels of "
            f"shape {wanted}, and these have shape {labels.shape}."
        )
    classes = scores.shape[scores.ndim > 1]
    if classes == 1:
        raise ValueError("With one score a sample, softmax is always 1. Use BCEWithLogitsLoss.")
    if scores.ndim != 2:
        scores, labels = (
            np.moveaxis(scores, int(scores.ndim > 1), -1).reshape(-1, classes),
            labels.ravel(),
        )
    return scores, as_indices(labels, classes, "label"), wanted


def _check_probabilities(x: Any, what: str, advice: str = "") -> None:
    hooks.check(_check_range, what, advice, *(x.flat if x.dtype.hasobject else [x]))


def _check_range(what: str, advice: str, *parts: Any) -> None:
    low, high = extremes(parts[0] if len(parts) == 1 else np.array(parts))
    if low < 0 or high > 1:
        raise ValueError(f"The {what} {low if low < 0 else high:g} is not between 0 and 1.{advice}")


def _check_signs(target: Any) -> None:
    if np.any(np.abs(target) != 1):
        wrong = target[np.abs(target) != 1].flat[0]
        raise ValueError(
            f"The label {wrong} is not −1 or 1. For labels of 0 and 1, pass 2 * y - 1."
        )


def _known(reduction: str) -> str:
    if not isinstance(reduction, str) or reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction is 'mean', 'sum' or 'none', not {reduction!r}.")
    return reduction


def _reduced(losses: Any, reduction: str, shape: tuple[int, ...] | None = None) -> Any:
    if _known(reduction) == "none":
        return losses if shape is None or len(shape) == 1 else losses.reshape(shape)[()]
    losses = hooks.as_operand(losses)
    if not losses.dtype.hasobject:
        op = ops.reduce_sum if reduction == "sum" else ops.reduce_mean
        return op(losses, axis=tuple(range(losses.ndim)), keepdims=False)
    # The mean of one Value is itself, and its picture should not show a division by 1.
    return losses.sum() if reduction == "sum" or losses.size == 1 else losses.mean()


class Loss(Module):
    function: ClassVar[Callable[..., Any]]
    formula: ClassVar[str]
    """What pictures call it."""
    threshold: ClassVar[float] = 0.5
    """Above this, a single output means yes."""

    def __init__(self, reduction: str = "mean") -> None:
        self.reduction = _known(reduction)

    def forward(self, input: Any, target: Any) -> Any:
        return type(self).function(input, target, self.reduction)


class MSELoss(Loss):
    function, formula = mse_loss, "(ŷ − y)²"


class L1Loss(Loss):
    function, formula = l1_loss, "|ŷ − y|"


class QuadraticLoss(Loss):
    function, formula = quadratic_loss, "½‖ŷ − y‖²"


class BCELoss(Loss):
    function, formula = binary_cross_entropy, "cross-entropy"


class BCEWithLogitsLoss(Loss):
    function, formula, threshold = binary_cross_entropy_with_logits, "cross-entropy of σ(ŷ)", 0.0


class HingeLoss(Loss):
    function, formula, threshold = hinge_loss, "max(0, 1 − y·ŷ)", 0.0


class NLLLoss(Loss):
    function, formula = nll_loss, "−ŷ[y]"


class CrossEntropyLoss(Loss):
    function, formula = cross_entropy, "−log softmax(ŷ)[y]"
