"""A classifier's scores against its labels: how sure they are, and how sure they could be."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import autograd as ag
from autograd import Node, Tensor, ops
from autograd.diagnosis import Finding
from autograd.diagnosis.finding import percent
from autograd.diagnosis.reach import reach_of
from autograd.diagnosis.softmaxes import Softmax, op_of
from autograd.diagnosis.twice import WIDEST, at_best
from autograd.inspection.notation import number
from autograd.ops import Array
from nn.diagnosis.examination import Examination


class Answers(NamedTuple):
    """A row of scores for each answer, and its right class."""

    node: Node
    """What turns the scores into probabilities."""
    scores: Array
    labels: Array

    @property
    def classes(self) -> int:
        """How many there are."""
        return int(self.scores.shape[1])

    def of_the_right_class(self, rows: Array) -> Array:
        """One number from each row."""
        return rows[np.arange(len(rows)), self.labels]

    @property
    def cross_entropy(self) -> float:
        """The mean of −log p."""
        return -float(self.of_the_right_class(ag.log_softmax(self.scores)).mean())


def answers_of(case: Examination) -> Answers | None:
    """What goes into the last softmax or sigmoid, if the model is a classifier."""
    return _of_classes(case) or _of_yes_and_no(case)


def _last_softmaxes(case: Examination) -> list[Softmax]:
    """One of Tensors, or one of Values for each sample."""
    # A softmax that the model goes on to use, to weigh its inputs for instance, is no answer.
    answering = {limit for node in case.outputs for limit in reach_of(node).limits}
    answering.update(case.in_the_loss)
    last = [softmax for softmax in case.softmaxes if softmax.node in answering]
    return last[-case.samples :] if last and not last[-1].axes else last[-1:]


def _of_classes(case: Examination) -> Answers | None:
    softmaxes = _last_softmaxes(case)
    rows = [softmax.rows(case.trace) for softmax in softmaxes]
    if len({row.shape for row in rows}) != 1:
        return None
    scores = np.vstack(rows)
    if (labels := labels_for(scores, case.y)) is None:
        return None
    counted = (labels >= 0) & (labels < scores.shape[1])
    counted &= labels != getattr(case.loss_fn, "ignore_index", None)
    return Answers(softmaxes[0].node, scores[counted], labels[counted]) if counted.any() else None


def labels_for(rows: Array, y: Array) -> Array | None:
    """A class for each row of scores, if `y` holds labels or one-hot rows."""
    if rows.shape[1] < 2:
        return None
    if y.size == len(rows) and np.all(y % 1 == 0):
        return y.ravel().astype(int)
    if y.shape == rows.shape and np.allclose(y.sum(axis=1), 1):
        return np.asarray(y.argmax(axis=1))
    return None


def _of_yes_and_no(case: Examination) -> Answers | None:
    """σ(z) is the softmax of (0, z)."""
    nodes, targets = [], []
    for node in case.in_the_loss:
        if node.op is ops.logistic_loss and isinstance(node.inputs[0], Node):
            nodes.append(node)
            targets.append(node.seen[1])
        elif node.op is ops.binary_cross_entropy:
            limits = reach_of(node.inputs[0]).limits
            if limits and op_of(limits[-1]) is ops.sigmoid:
                nodes.append(limits[-1])
                targets.append(node.seen[1])
    if not nodes:
        return None
    z = np.concatenate([np.ravel(node.seen[0]) for node in nodes]).astype(float)
    labels = np.concatenate([np.ravel(target) for target in targets]) > 0.5
    if len(z) != len(labels):
        return None
    return Answers(nodes[0], np.stack([np.zeros_like(z), z], axis=1), labels.astype(int))


def too_confident(case: Examination) -> Iterator[Finding]:
    """A loss far above that of guessing, with many answers wrong. A good model has a few, at most."""
    if (answers := answers_of(case)) is None:
        return
    loss, guessing = answers.cross_entropy, math.log(answers.classes)
    wrong = answers.scores.argmax(axis=1) != answers.labels
    many = max(4, len(wrong) * (1 - 1 / answers.classes) / 2)
    if loss < guessing + 5 or wrong.sum() < many or not case.loss_value > loss / 2:
        return
    if case.is_scalar:
        shrink = "for p in layer.parameters(): p.data *= 0.01"
    else:
        shrink = "layer.weight.data *= 0.01, and nn.init.zeros_(layer.bias)"
    sureness = float(ag.softmax(answers.scores).max(axis=1).mean())
    yield Finding(
        "too-confident",
        f"the scores that go into {case.name(answers.node)}",
        f"The cross-entropy is {number(loss).text}, where an even guess among {answers.classes:,} "
        f"classes gives ln {answers.classes} = {number(guessing, 2).text}. The model is "
        f"{percent(sureness)} sure on average, and wrong in {wrong.sum():,} of {len(wrong):,} "
        "answers. It is too confident, and its next steps will go into shrinking the scores.",
        f"At the start, make the last layer small: {shrink}. If it got here by training, lower "
        "the learning rate, or stop sooner.",
    )


def squashed_scores(case: Examination) -> list[Finding]:
    """An activation between the last layer and the softmax of a classifier."""
    answers = _of_classes(case)
    if answers is None or not (reach := reach_of(_last_softmaxes(case)[0].scores[0])).limits:
        return []
    limit = reach.limits[-1]
    start = f"After {case.name(limit)}, the scores for {case.name(answers.node)} stay {reach}"
    cut_off = answers.of_the_right_class(answers.scores) == reach.low
    if reach.high - reach.low <= WIDEST:
        effect = f", so {at_best(reach, answers.classes)}, however long it trains."
    elif limit.op is ops.relu and cut_off.mean() >= 0.1 and _is_per_answer(limit, answers):
        effect = (
            f". In {cut_off.sum():,} of {len(cut_off):,} answers the right class's score is cut "
            "off there, and no δ gets through to raise it."
        )
    else:
        return []
    repair = f"Remove {case.name(limit)}. A softmax takes raw scores, of any size and sign."
    return [Finding("out-of-reach", case.place(limit), start + effect, repair)]


def _is_per_answer(limit: Node, answers: Answers) -> bool:
    """A ReLU on maps that are then pooled into scores is a usual design."""
    return not isinstance(limit, Tensor) or limit.size == np.size(answers.node.seen[0])
