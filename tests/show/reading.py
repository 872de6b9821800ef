"""Read a printed formula as a learner would, with numpy and none of the code that wrote it."""

import math
import re

import numpy as np

from autograd import ops

_SPELLINGS = str.maketrans(
    {"−": "-", "·": "*", "⊙": "*", "^": "**", "²": "**2", "³": "**3", "ᵀ": ".mT"}
    | {"≤": "<=", "≥": ">=", "≠": "!="}
)


class _Keys:
    def __getitem__(self, key):
        return key


def _scatter(x, key, shape):
    result = np.zeros(shape)
    np.add.at(result, key, x)
    return result


def _softmax(x, axis=-1):
    return np.exp(x) / np.sum(np.exp(x), axis, keepdims=True)


FUNCTIONS = vars(np) | {
    "π": math.pi,
    "σ": lambda x: 1 / (1 + np.exp(-x)),
    "Φ": lambda x: np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2,
    "relu": lambda x: np.maximum(x, 0),
    "concatenate": lambda *parts, axis=-1: np.concatenate(parts, axis),
    "at": _Keys(),
    "holds": lambda condition: np.asarray(condition, float),
    "scatter": _scatter,
    "softmax": _softmax,
    "einsum": lambda *args: np.einsum(args[-1], *args[:-1]),
    "inv": np.linalg.inv,
    "solve": np.linalg.solve,
    "cofactors": lambda a: np.linalg.det(a)[..., None, None] * np.linalg.inv(a).mT,
    "one_hot": lambda labels, classes: np.eye(classes)[np.asarray(labels)],
    "first_true": lambda x, axis: x * (np.cumsum(x, axis) == 1),
    "windows": ops.windows,
    "overlap_add": lambda x, shape, **settings: ops.overlap_add(x, shape=shape, **settings),
}


def _comparison(match):
    return f"holds({match[1].replace(' = ', ' == ')})"


def evaluate(printed, names=None):
    python = printed.translate(_SPELLINGS)
    side = r"(?:[^\[\]]|\[[^\[\]]*\])+"
    python = re.sub(rf"(?<![\w)\]])\[({side}? (?:[<>]=?|!?=) {side})\]", _comparison, python)
    with np.errstate(all="ignore"):
        return eval(python, {"__builtins__": {}}, FUNCTIONS | (names or {}))


def numbers_in(step):
    """What each name on a step's arrow stands for."""
    nodes = [step.node, *step.node.inputs]
    values = [step.node.result, *step.node.seen]
    pairs = zip(nodes, values, strict=True)
    named = {step.names(n): np.asarray(x) for n, x in pairs if hasattr(n, "op") or np.ndim(n)}
    return named | {"δ": np.asarray(step.delta)}
