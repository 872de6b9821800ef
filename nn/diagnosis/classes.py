"""A softmax makes scores compete. These checks ask whether the right ones do."""

from collections.abc import Iterator

import numpy as np

from autograd import ops
from autograd.diagnosis import Finding
from autograd.diagnosis.softmaxes import Softmax
from autograd.ops import Shape
from nn.diagnosis.examination import Examination


def competing_wrongly(case: Examination) -> Iterator[Finding]:
    """A softmax over the samples of the batch, or over one score."""
    if over_batch := _over_the_batch(case):
        yield _samples_compete(case, over_batch)
        return
    for softmax in case.softmaxes:
        is_alone = softmax.rows(case.trace).shape[1] == 1
        # An attention may rightly have only one token to attend to.
        if is_alone and (softmax.node in case.last or _is_of_one_unit(softmax)):
            yield _one_unit(case, softmax)
            return


def _shape(case: Examination, softmax: Softmax) -> Shape:
    return tuple(np.shape(case.trace.value(softmax.scores[0])))


def _over_the_batch(case: Examination) -> Softmax | None:
    """An axis may be as long as the batch by chance. That of the samples grows with one more."""
    if not case.samples or not any(
        softmax.axes and softmax.rows(case.trace).shape[1] % case.samples == 0
        for softmax in case.softmaxes
    ):
        return None
    larger = case.again(extra=1)
    if larger is None or len(larger.softmaxes) != len(case.softmaxes):
        return None
    for softmax, twin in zip(case.softmaxes, larger.softmaxes, strict=True):
        lengths = zip(_shape(case, softmax), _shape(larger, twin), strict=False)
        grown = {axis for axis, (before, after) in enumerate(lengths) if before != after}
        # If another axis grows too, samples are compared in pairs, and that is meant.
        if grown and grown <= set(softmax.axes):
            return softmax
    return None


def _samples_compete(case: Examination, softmax: Softmax) -> Finding:
    shape = _shape(case, softmax)
    along = f"axis {softmax.axes[0]}" if len(softmax.axes) == 1 else "all the axes"
    if np.prod(shape) == case.samples:
        repair = "There is one score a sample. For a probability, use nn.Sigmoid() in its place."
    else:
        axis = 1 if softmax.axes[0] == 0 or len(shape) > 2 else 0
        if len(shape) > 2:
            repair = "Give it the axis that holds the classes, such as dim=-1 for the last."
        elif softmax.node.op in (ops.softmax, ops.log_softmax):
            repair = f"Give it the axis of the classes: dim={axis}, or axis={axis} in autograd."
        else:
            repair = f"Add up over the classes: .sum(axis={axis}, keepdims=True)."
    if softmax.node.op is ops.cross_entropy:
        repair = "Give the loss a row of scores for each sample: (samples, classes)."
    return Finding(
        "softmax-axis",
        case.place(softmax.node),
        f"This {softmax.name} runs along {along} of shape {shape}, over the samples of the batch. "
        "So the samples compete, not the classes: the probabilities add up to 1 over the batch, "
        "and each sample's answer depends on which others came with it.",
        repair,
    )


def _is_of_one_unit(softmax: Softmax) -> bool:
    scores = softmax.scores[0]
    is_last_axis = softmax.axes == (np.ndim(softmax.node.result) - 1,)
    return is_last_axis and scores.op is ops.linear and np.shape(scores.result)[-1] == 1


def _one_unit(case: Examination, softmax: Softmax) -> Finding:
    shape = _shape(case, softmax)
    if softmax.node in case.last and np.prod(shape) <= max(case.samples, 1):
        repair = (
            "For yes or no, put nn.Sigmoid() in its place, with nn.BCELoss(). For several classes, "
            "give the last layer an output for each. To predict a number, remove it."
        )
    else:
        repair = f"Run it along an axis of shape {shape} that holds several scores, or remove it."
    return Finding(
        "softmax-of-one",
        case.place(softmax.node),
        f"This {softmax.name} is over a single score, and one unit always says "
        f"{'log 1 = 0' if softmax.is_log else '1'}, whatever its input: eᶻ/eᶻ = 1. No δ gets "
        "through, so nothing learns by way of it.",
        repair,
    )
