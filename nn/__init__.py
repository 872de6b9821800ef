"""Neurons, layers, losses and optimizers, on top of chalkgrad's `autograd`."""

from typing import TYPE_CHECKING

import autograd

if not hasattr(autograd, "Value"):
    raise ImportError(
        f"`import autograd` found another library of that name, at {autograd.__file__} (Colab comes "
        "with one). Run `pip uninstall -y autograd`, install chalkgrad again with --force-reinstall, "
        "and restart Python. Or use an environment of chalkgrad's own."
    )

from autograd.support.lazy import on_first_use
from nn import data, functional, init, optim, utils
from nn.containers import ModuleDict, ModuleList, ParameterList, Sequential
from nn.layers.activations import (
    ELU,
    GELU,
    Identity,
    LeakyReLU,
    LogSoftmax,
    ReLU,
    Sigmoid,
    Softmax,
    Softplus,
    Step,
    Tanh,
)
from nn.layers.dense import Embedding, Linear, Perceptron
from nn.layers.images import AvgPool2d, Conv2d, Flatten, MaxPool2d
from nn.layers.regularisers import BatchNorm1d, BatchNorm2d, Dropout, LayerNorm
from nn.losses import (
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    HingeLoss,
    L1Loss,
    MSELoss,
    NLLLoss,
    QuadraticLoss,
)
from nn.module import Buffer, Module, Parameter
from nn.neurons import MLP, Layer, Neuron
from nn.randomness import seed
from nn.running import predict

if TYPE_CHECKING:
    from nn import plot
    from nn.checkpoint import load, save
    from nn.diagnosis import diagnose
    from nn.show.drawing import card_numbers, draw, layer_deltas
    from nn.show.report import report
    from nn.show.tensorboard import TensorBoard
    from nn.sweeps import sweep
    from nn.training import Diverged, History, evaluate, fit
else:
    __getattr__, __dir__ = on_first_use(
        globals(),
        {
            "checkpoint": "load save",
            "diagnosis": "diagnose",
            "show.drawing": "card_numbers draw layer_deltas",
            "show.report": "report",
            "show.tensorboard": "TensorBoard",
            "sweeps": "sweep",
            "training": "Diverged History evaluate fit",
            "plot": "",
        },
    )

__all__ = [
    "ELU",
    "GELU",
    "MLP",
    "AvgPool2d",
    "BCELoss",
    "BCEWithLogitsLoss",
    "BatchNorm1d",
    "BatchNorm2d",
    "Buffer",
    "Conv2d",
    "CrossEntropyLoss",
    "Diverged",
    "Dropout",
    "Embedding",
    "Flatten",
    "HingeLoss",
    "History",
    "Identity",
    "L1Loss",
    "Layer",
    "LayerNorm",
    "LeakyReLU",
    "Linear",
    "LogSoftmax",
    "MSELoss",
    "MaxPool2d",
    "Module",
    "ModuleDict",
    "ModuleList",
    "NLLLoss",
    "Neuron",
    "Parameter",
    "ParameterList",
    "Perceptron",
    "QuadraticLoss",
    "ReLU",
    "Sequential",
    "Sigmoid",
    "Softmax",
    "Softplus",
    "Step",
    "Tanh",
    "TensorBoard",
    "card_numbers",
    "data",
    "diagnose",
    "draw",
    "evaluate",
    "fit",
    "functional",
    "init",
    "layer_deltas",
    "load",
    "optim",
    "plot",
    "predict",
    "report",
    "save",
    "seed",
    "sweep",
    "utils",
]
