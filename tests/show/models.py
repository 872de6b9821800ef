"""The graphs and networks that these tests look at, and ways to read a picture's text."""

import itertools
from xml.etree import ElementTree

import numpy as np

import autograd as ag
import nn

AWKWARD = ["a|b", "{w}", "<lambda>", "end\\", r"\Gamma", "&lt;", "</script>", "权重"]
AWKWARD += [r"\N", "$a_b^c$", '50% "#1"', "]]>", "<!--", "it's~", "θ₁", "η·ŷ²", "é"]
MAZUR_DATA = [[0.05, 0.10]], [[0.01, 0.99]]
MAZUR = {
    "0.weight": [[0.15, 0.20], [0.25, 0.30]],
    "0.bias": [0.35, 0.35],
    "2.weight": [[0.40, 0.45], [0.50, 0.55]],
    "2.bias": [0.60, 0.60],
}


def olah(names=("a", "b")):
    a, b = ag.Value(2.0, names[0]), ag.Value(1.0, names[1])
    return (a + b) * (b + 1), a, b


def neuron():
    w, b, x = ag.Value(0.8, "w"), ag.Value(-0.4, "b"), ag.Value(1.5, "x", requires_grad=False)
    return (w * x + b).sigmoid() + w**2, w, b


def mazur(scalar=False):
    if not scalar:
        model = stack([2, 2, 2], nn.Sigmoid, nn.Sigmoid()).double()
        model.load_state_dict(MAZUR)
        return model
    model = nn.MLP(2, [2, 2], "sigmoid", "sigmoid")
    for layer, k in zip(model.layers, "02", strict=True):
        for unit, row, b in zip(
            layer.neurons, MAZUR[f"{k}.weight"], MAZUR[f"{k}.bias"], strict=True
        ):
            unit.w, unit.b = [ag.Value(w) for w in row], ag.Value(b)
    return model


def stack(sizes, activation, *ending):
    pairs = itertools.pairwise(sizes)
    layers = [part for n, m in pairs for part in (nn.Linear(n, m), activation())]
    return nn.Sequential(*layers[:-1], *ending)


def conv_net():
    """For the 8×8 digits."""
    return nn.Sequential(
        nn.Conv2d(1, 6, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(54, 10)
    )


class Residual(nn.Module):
    def __init__(self, inputs=4, width=8, outputs=2):
        self.stem, self.head = nn.Linear(inputs, width), nn.Linear(width, outputs)
        self.inner, self.outer = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, x):
        h = self.stem(x)
        return self.head(h + self.outer(ag.relu(self.inner(h))))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def texts(picture):
    """Each line of text that a reader of the SVG sees."""
    root = ElementTree.fromstring(picture.svg())
    return ["".join(text.itertext()) for text in root.iterfind(".//{*}text")]


def cards(picture):
    """The lines of each card, under its first line."""
    found = {}
    for card in ElementTree.fromstring(picture.svg()).iterfind(".//{*}g[@class='node']"):
        title, *rest = ("".join(text.itertext()).strip() for text in card.iterfind(".//{*}text"))
        found[title] = rest
    return found


def arrows(picture):
    """The lines on each arrow."""
    edges = ElementTree.fromstring(picture.svg()).iterfind(".//{*}g[@class='edge']")
    return [["".join(text.itertext()) for text in edge.iterfind(".//{*}text")] for edge in edges]


def captions(picture):
    return [frame.caption for frame in picture.scene.frames]


class LayerNorm(nn.Module):
    def __init__(self, width):
        self.gain, self.shift = (nn.Parameter(np.full(width, x, np.float32)) for x in (1, 0))

    def forward(self, x):
        centred = x - x.mean(-1, keepdims=True)
        return (
            centred / np.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5) * self.gain + self.shift
        )


class Attention(nn.Module):
    def __init__(self, width):
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))

    def forward(self, x):
        scores = self.query(x) @ self.key(x).swapaxes(-1, -2) / x.shape[-1] ** 0.5
        return self.out(nn.functional.softmax(scores, -1) @ self.value(x))


class Block(nn.Module):
    def __init__(self, width):
        self.norm1, self.attention = LayerNorm(width), Attention(width)
        self.norm2, self.mlp = LayerNorm(width), stack([width, 16, width], nn.ReLU)

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        return x + self.mlp(self.norm2(x))


class Transformer(nn.Module):
    def __init__(self, blocks=2, width=8, words=10):
        self.embed = nn.Embedding(words, width)
        self.blocks = [Block(width) for _ in range(blocks)]
        self.head = nn.Linear(width, words)

    def forward(self, tokens):
        x = self.embed(tokens)
        for block in self.blocks:
            x = block(x)
        return self.head(x[:, -1])


class Times(nn.Module):
    def __init__(self, scale):
        self.scale = scale

    def forward(self, x):
        return x * self.scale
