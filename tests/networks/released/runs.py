"""The runs that were saved. The pickles name the classes here, so keep their names and this path."""

from typing import NamedTuple

import numpy as np

import autograd as ag
import nn
from nn.optim import SGD, Adam, AdamW, CosineAnnealingLR, RMSprop, StepLR


class Mixed(nn.Module):
    """Keeps its parts in every way that a module could."""

    def __init__(self):
        self.embed = nn.Embedding(4, 3)
        self.blocks = nn.ModuleList([nn.Linear(3, 3), nn.Linear(3, 3).freeze()])
        self.named = nn.ModuleDict({"norm": nn.LayerNorm(3), "squash": nn.Tanh()})
        self.shifts = nn.ParameterList([nn.Parameter(np.ones(3, np.float32), "shift")])
        self.plain = {"layers": [nn.Linear(3, 3, bias=False)], "gains": (nn.Parameter(0.5),)}
        self.register_buffer("scale", np.float32([1, 2, 3]))
        self.constant = ag.Tensor(np.float32([0.1, 0.2, 0.3]))
        self.head = nn.Linear(3, 4)
        self.head.weight = self.embed.weight

    def forward(self, indices):
        h = self.embed(indices) + self.shifts[0]
        for block in self.blocks:
            h = self.named["squash"](block(h))
        h = self.plain["layers"][0](self.named["norm"](h)) * self.scale + self.constant
        return self.head(h) * self.plain["gains"][0]


class Line(nn.Module):
    def __init__(self):
        self.slopes = [ag.Value(0.5, "a"), ag.Value(-0.5, "b", requires_grad=False)]
        self.neuron = nn.Neuron(2, activation="sigmoid")

    def forward(self, x):
        return self.slopes[0] * x[0] + self.slopes[1] * x[1] + self.neuron(x)


class Run(NamedTuple):
    model: object
    loss_fn: object
    optimizer: object
    scheduler: object
    x: object
    y: object

    def backward(self):
        outputs = (
            [self.model(row) for row in self.x] if isinstance(self.x, list) else self.model(self.x)
        )
        loss = self.loss_fn(outputs, self.y)
        loss.backward()
        return loss.item()

    def update(self):
        self.optimizer.step()
        self.scheduler.step()

    def train(self, steps):
        losses = []
        for _ in range(steps):
            self.optimizer.zero_grad()
            losses.append(self.backward())
            self.update()
        return losses

    def numbers(self):
        return {
            "state": {name: x.tolist() for name, x in self.model.state_dict().items()},
            "grads": {
                name: None if p.grad is None else np.asarray(p.grad).tolist()
                for name, p in self.model.named_parameters()
            },
            "learns": {name: p.requires_grad for name, p in self.model.named_parameters()},
            "lr": self.optimizer.lr,
        }


def new_runs():
    nn.seed(0)
    rng = np.random.default_rng(0)
    x, images = rng.normal(size=(6, 2)), rng.normal(size=(6, 1, 6, 6))
    labels = np.arange(6) % 3
    yes = (labels[:, None] == 1).astype(float)

    def run(model, loss_fn, kind, x, y, cosine=False, **settings):
        optimizer = kind(model.parameters(), lr=0.05, **settings)
        scheduler = CosineAnnealingLR(optimizer, 10) if cosine else StepLR(optimizer, 2, 0.5)
        return Run(model, loss_fn, optimizer, scheduler, x, y)

    def dense(*middle, last=(), outputs=1):
        return nn.Sequential(nn.Linear(2, 3), *middle, nn.Linear(3, outputs), *last)

    convolution = nn.Sequential(
        nn.Conv2d(1, 2, 3, padding=1, bias=False),
        nn.BatchNorm2d(2),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.AvgPool2d(2, 1),
        nn.Flatten(),
        nn.Dropout(0.25),
        nn.Linear(8, 3),
    )
    normalised = dense(nn.Tanh(), nn.BatchNorm1d(3), nn.GELU(), last=[nn.LogSoftmax(1)], outputs=3)
    smooth = dense(nn.ELU(), nn.GELU("tanh"), nn.Softplus(), nn.Identity(), nn.Softmax()).double()
    stepped = nn.Sequential(nn.Linear(2, 3).freeze(), nn.Step(), nn.Linear(3, 1))
    squashed = dense(nn.LeakyReLU(0.1), last=[nn.Sigmoid()])
    signs, rows, targets = 2 * yes - 1, x.tolist(), yes.ravel().tolist()
    return {
        "convolution": run(convolution, nn.CrossEntropyLoss(), Adam, images, labels, cosine=True),
        "mixed": run(Mixed(), nn.CrossEntropyLoss("sum"), AdamW, labels, labels + 1),
        "normalised": run(normalised, nn.NLLLoss(), SGD, x, labels, momentum=0.9, nesterov=True),
        "smooth": run(smooth, nn.MSELoss(), RMSprop, x, yes, cosine=True, momentum=0.5),
        "stepped": run(stepped, nn.L1Loss(), SGD, x, yes, weight_decay=0.1),
        "squashed": run(squashed, nn.BCELoss(), RMSprop, x, yes),
        "logits": run(dense(nn.Tanh()), nn.BCEWithLogitsLoss(), Adam, x, yes, weight_decay=0.1),
        "hinge": run(dense(nn.ReLU()), nn.HingeLoss(), SGD, x, signs),
        "quadratic": run(dense(nn.Sigmoid()), nn.QuadraticLoss(), SGD, x, yes, cosine=True),
        "values-sgd": run(
            nn.MLP(2, [2, 1], "tanh"), nn.MSELoss(), SGD, rows, targets, momentum=0.9
        ),
        "values-adam": run(nn.MLP(2, [2, 1]), nn.MSELoss(), Adam, rows, targets, cosine=True),
        "values-adamw": run(nn.Layer(2, 1, nonlin=False), nn.L1Loss(), AdamW, rows, targets),
        "values-rmsprop": run(Line(), nn.MSELoss(), RMSprop, rows, targets, cosine=True),
    }


def resumed(run, moment):
    """What a run holds when it is loaded, and what three more steps make of it."""
    nn.seed(1)
    loaded = run.numbers()
    if moment == "before-update":
        run.update()
    return {"loaded": loaded, "losses": run.train(3), "after": run.numbers()}
