"""Optimizers, for Values and Tensors alike. `rules.py` has the formulas."""

from nn.optim import lr_scheduler
from nn.optim.lr_scheduler import CosineAnnealingLR, StepLR
from nn.optim.optimizer import Optimizer
from nn.optim.rules import SGD, Adam, AdamW, RMSprop

__all__ = [
    "SGD",
    "Adam",
    "AdamW",
    "CosineAnnealingLR",
    "Optimizer",
    "RMSprop",
    "StepLR",
    "lr_scheduler",
]
