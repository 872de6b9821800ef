"""Marking a network's backward pass that was worked by hand."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from autograd.marking import Marks, marked
from autograd.show import NumberFormat
from nn.module import Module
from nn.running import LossFunction
from nn.show.cards.questions import CardPaper
from nn.show.cards.working import NetworkWorking
from nn.show.drawing import sample_pass


@np.errstate(all="ignore")
def mark(
    model: Module,
    loss_fn: LossFunction,
    x: ArrayLike,
    y: ArrayLike,
    answers: Mapping[str, object],
    *,
    sample: int = 0,
    asked: Iterable[str] | None = None,
    hints: bool = False,
) -> Marks:
    """As `ag.mark`, for one sample's own loss, by the names on the neuron cards.

    A neuron's name, such as "h1", stands for its δ = ∂L/∂z, and "h1.w2" or "h1.b" for a weight's
    gradient. `nn.card_numbers` has every name. By default each weight that learns is asked.
    """
    paper = CardPaper(NetworkWorking(sample_pass(model, loss_fn, x, y, sample), NumberFormat()))
    asked = paper.weights if asked is None else asked
    wanted = [asked] if isinstance(asked, str) else list(asked)
    return marked(list(paper.questions.values()), answers, wanted, hints)
