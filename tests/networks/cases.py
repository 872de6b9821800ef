"""One table of layers and one of losses. Each case is made from `nn` or from `torch.nn` alike."""

import numpy as np

ROWS, IMAGES = (4, 3), (2, 2, 5, 4)

# name, arguments, keywords, the shape of an input
LAYERS = [
    ("Linear", (3, 2), {}, ROWS),
    ("Linear", (3, 2), {"bias": False}, (2, 2, 3)),
    ("Linear", (3, 2), {}, (3,)),
    ("Conv2d", (2, 3, 3), {}, IMAGES),
    ("Conv2d", (2, 2, (3, 2), (2, 1), (1, 2)), {"bias": False}, IMAGES),
    ("Conv2d", (2, 1, 3), {"padding": "same"}, IMAGES),
    ("MaxPool2d", (2,), {}, IMAGES),
    ("MaxPool2d", (3, 2, 1), {}, IMAGES),
    ("AvgPool2d", (2,), {}, IMAGES),
    ("AvgPool2d", ((3, 2), 1, 1), {}, IMAGES),
    ("Flatten", (), {}, (2, 2, 3)),
    ("Flatten", (0, 1), {}, (2, 2, 3)),
    ("Dropout", (0.0,), {}, ROWS),
    ("BatchNorm1d", (3,), {}, ROWS),
    ("BatchNorm1d", (3, 1e-3, 0.3, False), {}, (2, 3, 2)),
    ("BatchNorm2d", (2,), {}, (2, 2, 2, 3)),
    ("LayerNorm", (3,), {}, ROWS),
    ("LayerNorm", ((2, 3),), {"bias": False}, (2, 2, 3)),
    ("LayerNorm", (3,), {"elementwise_affine": False}, ROWS),
    ("Embedding", (5, 2), {}, ROWS),
    ("LeakyReLU", (0.2,), {}, ROWS),
    ("ELU", (0.5,), {}, ROWS),
    ("GELU", ("tanh",), {}, ROWS),
    ("Softmax", (0,), {}, ROWS),
    ("Softmax", (-1,), {}, (2, 2, 3)),
    ("LogSoftmax", (1,), {}, ROWS),
    *[(n, (), {}, ROWS) for n in "Identity Sigmoid Tanh ReLU LeakyReLU ELU GELU Softplus".split()],
]


def label(case):
    return f"{case[0]}{case[1]}{case[2] or ''}"


def input_for(name, shape, rng):
    return rng.integers(0, 5, shape) if name == "Embedding" else 2 * rng.normal(size=shape)


def loss_cases():
    """name, predictions, targets"""
    rng = np.random.default_rng(0)
    scores, chances = rng.normal(size=ROWS), rng.dirichlet(np.ones(3), 4)
    labels = np.array([2, 0, 1, 2])
    return [
        ("MSELoss", scores, chances),
        ("L1Loss", scores, chances),
        ("BCELoss", chances, 1.0 * (scores > 0)),
        ("BCELoss", chances, chances[::-1].copy()),
        ("BCEWithLogitsLoss", scores, chances),
        ("NLLLoss", np.log(chances), labels),
        ("CrossEntropyLoss", scores, labels),
        ("CrossEntropyLoss", scores, chances),
        ("CrossEntropyLoss", scores[0], np.array(1)),
        ("CrossEntropyLoss", rng.normal(size=(2, 3, 2)), labels.reshape(2, 2)),
    ]
