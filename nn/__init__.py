"""Neurons, layers, losses and optimizers, on top of chalkgrad's `autograd`."""

import autograd

if not hasattr(autograd, "Value"):
    raise ImportError(
        f"`import autograd` found another library of that name, at {autograd.__file__} (Colab comes "
        "with one). Run `pip uninstall -y autograd`, install chalkgrad again with --force-reinstall, "
        "and restart Python. Or use an environment of chalkgrad's own."
    )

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
from nn.layers.attention import MultiheadAttention
from nn.layers.cells import GRUCell, LSTMCell, RNNCell
from nn.layers.dense import Embedding, Linear, Perceptron
from nn.layers.images import AvgPool2d, Conv2d, Flatten, MaxPool2d
from nn.layers.recurrent import GRU, LSTM, RNN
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

# These load when they are first used, so that importing nn stays quick.
lazy from nn import plot
lazy from nn.checkpoint import load, load_encoding, save
lazy from nn.diagnosis import diagnose
lazy from nn.marking import mark
lazy from nn.show.drawing import card_numbers, draw, layer_deltas
lazy from nn.show.report import report
lazy from nn.show.tensorboard import TensorBoard
lazy from nn.sweeps import sweep
lazy from nn.training import Diverged, History, evaluate, fit

__all__ = [
    "ELU",
    "GELU",
    "GRU",
    "LSTM",
    "MLP",
    "RNN",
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
    "GRUCell",
    "HingeLoss",
    "History",
    "Identity",
    "L1Loss",
    "LSTMCell",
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
    "MultiheadAttention",
    "NLLLoss",
    "Neuron",
    "Parameter",
    "ParameterList",
    "Perceptron",
    "QuadraticLoss",
    "RNNCell",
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
    "load_encoding",
    "mark",
    "optim",
    "plot",
    "predict",
    "report",
    "save",
    "seed",
    "sweep",
    "utils",
]
