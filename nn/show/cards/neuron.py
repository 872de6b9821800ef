"""All that one card says: the lines of a neuron, and of each of its weights."""

from dataclasses import dataclass, field

from autograd.inspection.arithmetic import Number
from nn.show.cards.facts import Fact
from nn.show.cards.sample import Place


@dataclass
class Weight:
    """A row of a card."""

    place: Place
    name: str
    value: Number
    input: Number
    grad: Fact | None = None
    """None if it is frozen."""
    uses: dict[Place, Fact] = field(default_factory=dict)
    """δ × input in the other places where it is used."""


@dataclass
class Neuron:
    """The lines of a card. Those of the backward pass are missing if no δ comes this far."""

    k: int
    j: int
    name: str
    weights: dict[int, Weight]
    z: Fact
    constants: dict[str, Number]
    a: Fact
    """It is z itself if there is no activation."""
    p: Fact | None = None
    log_p: Fact | None = None
    target: Number | None = None
    loss_weight: Number | None = None
    arrivals: dict[int, Fact] = field(default_factory=dict)
    """What each neuron of the next layer passes back, or what the loss does."""
    arrived: Fact | None = None
    """Their sum, if there are several."""
    through_softmax: Fact | None = None
    slopes: dict[str, Fact] = field(default_factory=dict)
    delta: Fact | None = None

    @property
    def last(self) -> Fact:
        """The last line of its forward pass."""
        return self.log_p or self.p or self.a

    @property
    def output(self) -> Number:
        """What the next layer gets."""
        return self.last.result

    @property
    def arriving(self) -> Number:
        """All that is passed back to it."""
        return (self.arrived or next(iter(self.arrivals.values()))).result
