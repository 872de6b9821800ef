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


class JitError(RuntimeError):
    """A function does something that `jit` could not replay faithfully."""

    @classmethod
    def reading(cls, what: str) -> "JitError":
        return cls(
            f"{what} needs the numbers of one call, and jit replays the same ops for all calls. "
            "Return the value and use it outside, or leave jit off this function."
        )
