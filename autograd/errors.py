"""The mistakes that would otherwise give a wrong number without a word."""


class LeftGraphError(TypeError):
    """A tracked node was about to become a plain number, which no gradient can flow through."""


class MixedNodesError(TypeError):
    """A Value met a Tensor in one operation."""

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or "A Value and a Tensor cannot be used together: each kind has a graph of its own. "
            "Use Tensor(1.5, requires_grad=True) for the scalar, or .item() if it needs no gradient."
        )
