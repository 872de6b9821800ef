"""Losses as functions, for Tensors and for lists of Values alike. None of them broadcasts.

Each takes `reduction="mean"`, "sum" or "none".
"""

from typing import cast

import numpy as np

import autograd as ag
from autograd import Tensor, hooks, ops
from autograd.ops import Array, Numbers, Shape
from nn.arguments import Batch, Input, Result, as_batch, as_dtype, as_floats, as_indices, extremes


def mse_loss(input: Input, target: Input, reduction: str = "mean") -> Result:
    """(ŷ − y)² for each element."""
    prediction, truth = _same_shape(input, target)
    return _reduced(ops.square(prediction - truth), reduction)


def l1_loss(input: Input, target: Input, reduction: str = "mean") -> Result:
    """|ŷ − y| for each element."""
    prediction, truth = _same_shape(input, target)
    return _reduced(ops.absolute(prediction - truth), reduction)


def quadratic_loss(input: Input, target: Input, reduction: str = "mean") -> Result:
    """½‖ŷ − y‖² for each sample. The first axis counts the samples, if there are two or more axes."""
    squares: Batch = hooks.as_operand(mse_loss(input, target, "none"))
    samples, first_axis = (len(squares), 1) if squares.ndim > 1 else (1, 0)
    if known_reduction(reduction) == "none":
        return cast("Result", squares.sum(axis=tuple(range(first_axis, squares.ndim))) / 2)
    return _reduced(squares, "sum") / (2 * samples if reduction == "mean" else 2)


def binary_cross_entropy(
    input: Input, target: Input, reduction: str = "mean", *, weight: Input | None = None
) -> Result:
    """−y·log ŷ − (1 − y)·log(1 − ŷ) for probabilities ŷ, times each element's `weight`."""
    prediction, truth = _same_shape(input, target)
    _check_probabilities(prediction, "prediction", " Add a Sigmoid, or use BCEWithLogitsLoss.")
    _check_probabilities(truth, "target")
    losses = ops.binary_cross_entropy(prediction, truth)
    return _reduced(_weighted(losses, "weight", weight, prediction), reduction)


def binary_cross_entropy_with_logits(
    input: Input,
    target: Input,
    reduction: str = "mean",
    *,
    weight: Input | None = None,
    pos_weight: Input | None = None,
) -> Result:
    """Binary cross-entropy of σ(scores), which cannot overflow. `pos_weight` scales −y·log σ."""
    scores, truth = _same_shape(input, target)
    _check_probabilities(truth, "target")
    if pos_weight is None:
        losses = ops.logistic_loss(scores, truth)
    else:
        positive = _weighted(truth, "pos_weight", pos_weight, scores)
        losses = positive * ops.softplus(-scores) + (1 - truth) * ops.softplus(scores)
    return _reduced(_weighted(losses, "weight", weight, scores), reduction)


def hinge_loss(input: Input, target: Input, reduction: str = "mean") -> Result:
    """max(0, 1 − y·score), for targets of −1 and 1."""
    scores, signs = _same_shape(input, target)
    hooks.check(_check_signs, signs)
    return _reduced(ops.relu(1 - scores * signs), reduction)


def nll_loss(
    input: Input,
    target: Input,
    reduction: str = "mean",
    *,
    weight: Input | None = None,
    ignore_index: int | None = None,
) -> Result:
    """−log p of the right class, given log-probabilities (samples, classes) and labels.

    `weight` has a number for each class, and the mean divides by the samples' total weight.
    Samples with the label `ignore_index` do not count.
    """
    return _label_loss(input, target, reduction, weight, ignore_index, smoothing=0)


def cross_entropy(
    input: Input,
    target: Input,
    reduction: str = "mean",
    *,
    weight: Input | None = None,
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
) -> Result:
    """−log softmax(scores) of the right class. Targets are labels, or a probability for each class.

    `label_smoothing` is the share of each target that is spread evenly over all the classes.
    `weight` and `ignore_index` are as in `nll_loss`.
    """
    if not 0 <= label_smoothing <= 1:
        raise ValueError(f"label_smoothing is a share, from 0 to 1, not {label_smoothing}.")
    scores, truth = as_floats(as_batch(input)), hooks.as_operand(target)
    axis = 1 if scores.ndim > 1 else 0
    if truth.shape == scores.shape and scores.ndim and scores.shape[axis] > 1:
        if ignore_index is not None and ignore_index >= 0:
            raise ValueError("ignore_index names a label, and these targets are probabilities.")
        losses = _against_probabilities(scores, truth, axis, weight, float(label_smoothing))
        return _reduced(losses, reduction)
    if weight is None and ignore_index is None and not (label_smoothing or scores.dtype.hasobject):
        rows, labels, shape = _rows_and_labels(scores, truth)
        return _reduced(ops.cross_entropy(rows, _as_labels(labels, rows)), reduction, shape)
    log_p = ag.log_softmax(scores, axis)
    return _label_loss(log_p, truth, reduction, weight, ignore_index, float(label_smoothing))


def _against_probabilities(
    scores: Batch, target: Input, axis: int, weight: Input | None, smoothing: float
) -> Batch:
    scores, shares = _same_shape(scores, target)
    _check_probabilities(shares, "target", " For labels, give one for each row of scores.")
    classes = scores.shape[axis]
    if smoothing:
        shares = (1 - smoothing) * shares + smoothing / classes
    if weight is not None:
        later_axes = (1,) * (scores.ndim - axis - 1)
        shares = shares * _class_weights(weight, classes, scores).reshape(classes, *later_axes)
    return cast("Batch", -(ag.log_softmax(scores, axis) * shares).sum(axis=axis))


def _label_loss(
    log_p: Input,
    target: Input,
    reduction: str,
    weight: Input | None,
    ignore_index: int | None,
    smoothing: float,
) -> Result:
    rows, labels, shape = _rows_and_labels(as_floats(as_batch(log_p)), _untracked(target))
    samples, classes = rows.shape
    if weight is None and ignore_index is None and not smoothing:
        return _reduced(-rows[np.arange(samples), _as_labels(labels, rows)], reduction, shape)
    labels = as_floats(labels)  # so that any dtype can be compared with −100
    counted = np.ones(samples, bool) if ignore_index is None else labels != ignore_index
    labels = _as_labels(ops.where(counted, labels, 0), rows)
    weights = _class_weights(np.ones(classes) if weight is None else weight, classes, rows)
    of_labels = ops.index(weights, key=(labels,))  # weights[labels], which jit can follow
    losses = -rows[np.arange(samples), labels] * of_labels
    if smoothing:
        losses = (1 - smoothing) * losses - smoothing / classes * (rows * weights).sum(axis=1)
    losses = ops.where(counted, losses, 0)
    if known_reduction(reduction) != "mean":
        return _reduced(losses, reduction, shape)
    total = (of_labels * counted).sum()
    # As in PyTorch, the mean of no samples is NaN, and yet their gradient is 0.
    mean = _reduced(losses, "sum") / ops.where(total == 0, 1, total)
    return cast("Result", mean + ops.where(total == 0, np.nan, 0 * total))


def _same_shape(input: Input, target: Input) -> tuple[Batch, Batch]:
    prediction, truth = as_floats(as_batch(input)), hooks.as_operand(target)
    if prediction.shape != truth.shape:
        sizes = ", ".join(["-1", *map(str, prediction.shape[1:])])
        fix = f"Reshape the targets, as in y.reshape({sizes})."
        if prediction.size != truth.size:
            fix = "For class labels, use CrossEntropyLoss or nn.data.one_hot."
        raise ValueError(
            f"The predictions have shape {prediction.shape} and the targets {truth.shape}. A loss "
            f"never broadcasts, since that would pair each prediction with every target. {fix}"
        )
    if prediction.dtype.kind == "f":
        return prediction, as_dtype(truth, prediction.dtype)
    return prediction, truth


def _rows_and_labels(scores: Batch, labels: Batch) -> tuple[Batch, Batch, Shape]:
    """A row of scores for each label, and the shape that the labels came in."""
    wanted = scores.shape[:1] + scores.shape[2:] if scores.ndim > 1 else ()
    if not scores.ndim or labels.shape != wanted:
        raise ValueError(
            f"Scores of shape {scores.shape}, which is (samples, classes, ...), need labels of "
            f"shape {wanted}, and these have shape {labels.shape}."
        )
    axis = 1 if scores.ndim > 1 else 0
    classes = scores.shape[axis]
    if classes == 1:
        raise ValueError("With one score a sample, softmax is always 1. Use BCEWithLogitsLoss.")
    if scores.ndim != 2:
        scores = np.moveaxis(cast("Array", scores), axis, -1).reshape(-1, classes)
        labels = labels.ravel()
    return scores, labels, wanted


def _as_labels(labels: Input, rows: Batch) -> Array:
    advice = " To leave out the samples with some label, such as -100, give it as ignore_index=."
    return as_indices(labels, rows.shape[1], "label", advice)


def _untracked(x: Input) -> Batch:
    """A Tensor that needs no gradient becomes an array, which can meet Values too."""
    if isinstance(x, Tensor) and not x.requires_grad:
        return cast("Array", hooks.read(x))
    return cast("Batch", hooks.as_operand(x))


def _weights(weight: Input, like: Batch) -> Batch:
    return as_dtype(_untracked(weight), like.dtype if like.dtype.kind == "f" else np.dtype(float))


def _class_weights(weight: Input, classes: int, like: Batch) -> Batch:
    weights = _weights(weight, like)
    if weights.shape != (classes,):
        raise ValueError(
            f"weight needs one number for each of the {classes} classes, not shape {weights.shape}."
        )
    return weights


def _weighted(x: Batch, name: str, weight: Input | None, like: Batch) -> Batch:
    if weight is None:
        return x
    weights = _weights(weight, like)
    sizes = zip(reversed(weights.shape), reversed(like.shape), strict=False)
    if weights.ndim > like.ndim or any(size not in (1, wanted) for size, wanted in sizes):
        raise ValueError(
            f"{name} has shape {weights.shape}, which does not fit predictions of {like.shape}. "
            "Give one number, one for each column, or one for each element."
        )
    return x * weights


def _check_probabilities(x: Batch, what: str, advice: str = "") -> None:
    hooks.check(_check_range, what, advice, *(x.ravel() if x.dtype.hasobject else [x]))


def _check_range(what: str, advice: str, *parts: Numbers) -> None:
    low, high = extremes(np.asarray(parts[0] if len(parts) == 1 else parts))
    if low < 0 or high > 1:
        raise ValueError(f"The {what} {low if low < 0 else high:g} is not between 0 and 1.{advice}")


def _check_signs(target: Array) -> None:
    if np.any(np.abs(target) != 1):
        wrong = target[np.abs(target) != 1].flat[0]
        raise ValueError(
            f"The label {wrong} is not −1 or 1. For labels of 0 and 1, pass 2 * y - 1."
        )


def known_reduction(reduction: object) -> str:
    """Refuse all but the three reductions, and so also what PyTorch takes in that position."""
    if not isinstance(reduction, str):
        raise ValueError(
            f"reduction is 'mean', 'sum' or 'none', not a {type(reduction).__name__}. PyTorch has "
            "another argument in that position. Give it by name, as in weight=weights."
        )
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction is 'mean', 'sum' or 'none', not {reduction!r}.")
    return reduction


def _reduced(losses: Batch, reduction: str, shape: Shape | None = None) -> Result:
    if known_reduction(reduction) == "none":
        return losses if shape is None or len(shape) == 1 else losses.reshape(shape)[()]
    losses = hooks.as_operand(losses)
    if not losses.dtype.hasobject:
        op = ops.reduce_sum if reduction == "sum" else ops.reduce_mean
        return cast("Result", op(losses, axis=tuple(range(losses.ndim)), keepdims=False))
    # The mean of one Value is itself, and its picture should not show a division by 1.
    return cast("Result", losses.sum() if reduction == "sum" or losses.size == 1 else losses.mean())
