"""How each optimizer turns a gradient into a step. Arguments and defaults are PyTorch's."""

from autograd.ops import Numbers, sqrt
from nn.optim.optimizer import Group, Memory, Optimizer, Parameters


class SGD(Optimizer):
    """w ← w − lr·grad. With momentum, the step follows a velocity that the gradients push on."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        momentum: float = 0,
        *,
        weight_decay: float = 0,
        nesterov: bool = False,
    ) -> None:
        if nesterov and not momentum:
            raise ValueError(
                "Nesterov's method looks ahead along the momentum. Give momentum= too."
            )
        super().__init__(
            params, lr=lr, momentum=momentum, weight_decay=weight_decay, nesterov=nesterov
        )

    def remembers(self, group: Group) -> tuple[str, ...]:
        return ("momentum_buffer",) if group["momentum"] else ()

    def update(self, w: Numbers, grad: Numbers, memory: Memory, settings: Group) -> Numbers:
        grad, momentum = _with_decay(grad, w, settings), settings["momentum"]
        if momentum:
            velocity = memory["momentum_buffer"] = momentum * memory["momentum_buffer"] + grad
            grad = grad + momentum * velocity if settings["nesterov"] else velocity
        lr: float = settings["lr"]
        return w - lr * grad


class RMSprop(Optimizer):
    """Divides each gradient by the root of its recent mean square, so all weights move at one pace."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
    ) -> None:
        super().__init__(
            params, lr=lr, alpha=alpha, eps=eps, weight_decay=weight_decay, momentum=momentum
        )

    def remembers(self, group: Group) -> tuple[str, ...]:
        return ("square_avg", "momentum_buffer") if group["momentum"] else ("square_avg",)

    def update(self, w: Numbers, grad: Numbers, memory: Memory, settings: Group) -> Numbers:
        grad, alpha = _with_decay(grad, w, settings), settings["alpha"]
        square = memory["square_avg"] = alpha * memory["square_avg"] + (1 - alpha) * grad * grad
        step: Numbers = grad / (sqrt(square) + settings["eps"])
        if momentum := settings["momentum"]:
            step = memory["momentum_buffer"] = momentum * memory["momentum_buffer"] + step
        lr: float = settings["lr"]
        return w - lr * step


class Adam(Optimizer):
    """Momentum and RMSprop together: w ← w − lr·m̂ / (√v̂ + eps)."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay)

    def remembers(self, group: Group) -> tuple[str, ...]:
        return ("step", "exp_avg", "exp_avg_sq")

    def update(self, w: Numbers, grad: Numbers, memory: Memory, settings: Group) -> Numbers:
        return w - self._step(_with_decay(grad, w, settings), memory, settings)

    def _step(self, grad: Numbers, memory: Memory, settings: Group) -> Numbers:
        beta1, beta2 = settings["betas"]
        t = memory["step"] = memory["step"] + 1
        m = memory["exp_avg"] = beta1 * memory["exp_avg"] + (1 - beta1) * grad
        v = memory["exp_avg_sq"] = beta2 * memory["exp_avg_sq"] + (1 - beta2) * grad * grad
        # Both means start at 0, so m̂ = m/(1 − β₁ᵗ) and v̂ = v/(1 − β₂ᵗ) scale them up at first.
        # Moved onto lr and eps, those two divisions take no pass over the arrays.
        root = sqrt(1 - beta2**t)
        rate = settings["lr"] * root / (1 - beta1**t)
        step: Numbers = m / (sqrt(v) + settings["eps"] * root) * rate
        return step


class AdamW(Adam):
    """Adam, with the weight decay applied to the weights themselves, and not to the gradient."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)

    def update(self, w: Numbers, grad: Numbers, memory: Memory, settings: Group) -> Numbers:
        shrink: float = 1 - settings["lr"] * settings["weight_decay"]
        return w * shrink - self._step(grad, memory, settings)


def _with_decay(grad: Numbers, w: Numbers, settings: Group) -> Numbers:
    """The gradient as if the loss had ½·weight_decay·‖w‖² added."""
    return grad + settings["weight_decay"] * w if settings["weight_decay"] else grad
