"""The Examples menu. Each makes one point, in one sentence. A state says only what is not the default."""

from nn.play.request import Reply


def _formula(title: str, point: str, text: str, **values: float) -> Reply:
    inputs = [{"name": name, "value": x, "fixed": False} for name, x in values.items()]
    state = {"text": text, "inputs": inputs}
    return {"title": title, "point": point, "tab": "formula", "state": state}


def _network(title: str, point: str, step: int, **settings: object) -> Reply:
    state = {"settings": settings, "step": step}
    return {"title": title, "point": point, "tab": "network", "state": state}


EXAMPLES = [
    _formula(
        "A fork adds",
        "x is used twice, so two deltas come back to it, and its δ is their sum.",
        "a = x^2; b = 3*x; L = a + b",
        x=2,
    ),
    _formula(
        "A product swaps",
        "Each factor's δ is the other factor: drag w, and it is the δ of x that moves.",
        "L = w*x",
        w=2,
        x=-1.5,
    ),
    _network(
        "Sigmoids vanish",
        "A sigmoid's slope is ¼ at most, so ‖δ‖ shrinks with each layer on the way back: now try tanh.",
        step=0,
        data="moons",
        hidden=[4] * 6,
        activation="sigmoid",
    ),
    _network(
        "ReLUs die",
        "Large steps have left z below 0 for every sample, so the slope is 0, and no δ can undo that.",
        step=100,
        data="circles",
        activation="ReLU",
        start="He",
        rate=10,
    ),
    _network(
        "A symmetric start never splits",
        "Neurons that start alike get the same δ, so they stay alike however long you train.",
        step=300,
        start="all 0.5",
    ),
    _network(
        "Too large a rate diverges",
        "The steps overshoot, so the loss soon grows with each: take a few more, then try a rate of 0.3.",
        step=4,
        data="a curve",
        hidden=[],
        loss="squared",
        rate=3,
        batch=0,
    ),
    _network(
        "XOR needs a hidden layer",
        "One neuron draws one straight line, and no line splits XOR: add a hidden layer with +, and train.",
        step=30,
        hidden=[],
    ),
]
