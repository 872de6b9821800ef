"""Has the model learned? Saturation and large numbers are no fault in one that has."""

import math

import numpy as np

import autograd as ag
from autograd.inspection.notation import size_of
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
    orders = [np.random.default_rng(seed).permutation(case.samples) for seed in range(3)]
    with ag.no_grad():
        by_chance = np.mean([as_array(case.loss_fn(case.output, case.y[rows])) for rows in orders])
    if math.isclose(by_chance, case.loss_value, rel_tol=1e-6):  # the loss may make no use of y
        return None
    if not 0 <= case.loss_value < 0.95 * by_chance:
        return False
    # Noise, or targets between 0 and 1, keep even a good model's loss well above 0.
    return True if case.loss_value < 0.7 * by_chance else None


def _fits(case: Examination) -> bool:
    """Whether the predictions are within a fifth of their targets."""
    errors, sizes = [], []
    for predictions, targets, _ in comparisons(case):
        numbers = np.ravel(case.trace.value(predictions))
        errors.append(size_of(numbers - targets) if numbers.size == targets.size else math.inf)
        sizes.append(size_of(targets))
    return size_of(errors) < size_of(sizes) / 5
