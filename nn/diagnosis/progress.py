"""Has the model learned? Saturation and large numbers are no fault in one that has."""

import math

import numpy as np

import autograd as ag
from autograd.inspection.notation import size_of
from autograd.ops import Array
from nn.diagnosis.examination import Examination
from nn.diagnosis.labels import answers_of
from nn.diagnosis.targets import comparisons
from nn.running import as_array


def has_learned(case: Examination) -> bool | None:
    """Whether the outputs fit their own targets far better than other samples'. None if it is unclear."""
    answers = answers_of(case)
    if case.samples < 8 or np.all(case.y == case.y[0]):
        is_close = answers.cross_entropy < math.log(answers.classes) / 4 if answers else _fits(case)
        return True if is_close else None
    if answers and not answers.cross_entropy < math.log(answers.classes):
        return False
    by_chance = np.mean(_shuffled_losses(case, 3))
    if math.isclose(by_chance, case.loss_value, rel_tol=1e-6):  # the loss may make no use of y
        return None
    if not 0 <= case.loss_value < 0.95 * by_chance:
        return False
    # Noise, or targets between 0 and 1, keep even a good model's loss well above 0.
    return True if case.loss_value < 0.7 * by_chance else None


def is_learning(case: Examination) -> bool:
    """Whether it has learned, or at least is better than chance by more than luck would explain."""
    if (learned := has_learned(case)) is not None:
        return learned
    if case.samples >= 64:
        return True
    answers = answers_of(case)
    if answers and not answers.cross_entropy < 0.95 * math.log(answers.classes):
        return False
    # Luck alone beats 50 shuffles once in 51 times.
    return case.samples >= 8 and bool(case.loss_value < np.min(_shuffled_losses(case, 50)))


def _shuffled_losses(case: Examination, count: int) -> list[Array]:
    """The losses of the same outputs, each time with the targets in another order."""
    orders = [np.random.default_rng(seed).permutation(case.samples) for seed in range(count)]
    with ag.no_grad():
        return [as_array(case.loss_fn(case.output, case.y[rows])) for rows in orders]


def _fits(case: Examination) -> bool:
    """Whether the predictions are within a fifth of their targets."""
    errors, sizes = [], []
    for predictions, targets, _ in comparisons(case):
        numbers = np.ravel(case.trace.value(predictions))
        errors.append(size_of(numbers - targets) if numbers.size == targets.size else math.inf)
        sizes.append(size_of(targets))
    return size_of(errors) < size_of(sizes) / 5
