"""What is wrong with a model, found from one backward pass that leaves no mark on it."""

from numpy.typing import ArrayLike

import autograd as ag
from autograd.diagnosis import Findings
from nn.data.samples import by_name
from nn.inspection import graph_of
from nn.module import Module
from nn.running import LossFunction, as_array, require_model


def diagnose(model: Module, loss_fn: LossFunction, x: ArrayLike, y: ArrayLike) -> Findings:
    """What is wrong with a model on this batch: a list that prints as prose, empty if nothing is.

    Give it 16 samples or more, or it cannot tell a dead ReLU from one that is merely off.
    """
    require_model(model)
    x = as_array(by_name("x", x, model.trained_columns.get("x")))
    y = as_array(by_name("y", y, model.trained_columns.get("y")))
    with graph_of(model, loss_fn, x, y) as (loss, names):
        return ag.diagnose(loss, parameters=model.named_parameters(), names=names)
